import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from '@playwright/test';
import { openDocument } from '../support/live.js';
import { sendTraces, sessionTraces } from '../support/recording.js';
import type { Load, Victim } from './victim.js';

const TURNS_A_REQUEST = 3;
const REQUESTS_A_SESSION = 4;

/** Sends as an exporter does: sessions grow over several requests, and an unanswered request is sent again. */
export function ingesting(server: Victim, name: string): Load {
  const sessionOf = (request: number) => `${name}-${Math.floor(request / REQUESTS_A_SESSION)}`;
  const messagesOf = (request: number) =>
    Array.from({ length: TURNS_A_REQUEST }, (_, turn) => `${name}x${request}x turn ${turn}`);
  let [acknowledged, verified] = [0, 0];
  let unanswered: string | null = null;

  async function step() {
    const turns = messagesOf(acknowledged).map((user, turn) => ({
      user,
      startMs: 1.7e12 + 10 * (acknowledged * TURNS_A_REQUEST + turn),
    }));
    await sendTraces(server, (unanswered ??= sessionTraces(sessionOf(acknowledged), turns)));
    unanswered = null;
    acknowledged++;
    await sleep(5);
  }

  async function stored(request: number) {
    const { status, body } = await server.api.request(
      'GET',
      `/api/session-conversation?sessionId=${sessionOf(request)}`,
    );
    const messages: string[] = status === 404 ? [] : body.map(({ userInput }) => userInput);
    return messages.filter((message) => message.startsWith(`${name}x${request}x`));
  }

  async function verify() {
    for (; verified < acknowledged; verified++) expect(await stored(verified)).toEqual(messagesOf(verified));
    expect(
      [[], messagesOf(acknowledged)],
      'an unanswered request is stored whole or not at all',
    ).toContainEqual(await stored(acknowledged));
    await step();
    const found = await server.api.get(`/api/sessions?q=${name}x${acknowledged - 1}x`);
    expect(found.map(({ session_id }) => session_id)).toEqual([sessionOf(acknowledged - 1)]);

    const rows = await server.api.get(`/api/sessions?limit=10000`);
    const own = rows.filter(({ session_id }) => session_id.startsWith(`${name}-`));
    const tokens = own.reduce((sum, row) => sum + row.input_tokens, 0);
    expect(tokens, 'every token ever acknowledged, once').toBe(100 * TURNS_A_REQUEST * acknowledged);
  }

  return { step, verify, counts: () => ({ spans: TURNS_A_REQUEST * acknowledged }) };
}

export function commenting(server: Victim, runId: string): Load {
  const path = `/api/comparison-run/${runId}/comments`;
  const kept: string[] = [];
  let sent = 0;
  let unanswered: string | null = null;
  return {
    async step() {
      await server.api.post(path, { turn: 0, body: (unanswered = `Comment ${sent++}`) });
      kept.push(unanswered);
      unanswered = null;
      await sleep(20);
    },
    async verify() {
      const bodies = (await server.api.get(path)).map(({ body }) => body);
      if (unanswered && bodies.includes(unanswered)) kept.push(unanswered);
      unanswered = null;
      expect(bodies).toEqual(kept);
    },
    counts: () => ({ comments: kept.length }),
  };
}

/** Its copy is thrown away at each kill. Kept, it would hand the server whatever that had lost. */
export async function editingNotes(server: Victim, runId: string): Promise<Load> {
  const { notesRoom } = await server.api.get(`/api/comparison-run/${runId}`);
  const open = () => openDocument(server.url, notesRoom, server.token);
  let notes = await open();
  let [saved, typed, edits] = ['', '', 0];
  return {
    async step() {
      const text = notes.doc.getText('decision');
      if (edits % 5 === 4) text.delete(0, Math.min(3, text.length));
      else text.insert(text.length, ` word${edits}`);
      typed = text.toString();
      if (!(await notes.saved())) throw new Error('The notes were cut off.');
      saved = typed;
      edits++;
      await sleep(5);
    },
    hangUp: () => notes.close(),
    async verify() {
      notes = await open();
      expect([saved, typed]).toContain(notes.text('decision'));
      saved = typed = notes.text('decision');
    },
    counts: () => ({ 'note edits': edits }),
  };
}
