import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from '@playwright/test';
import { openDocument } from '../support/live.js';
import { sendTraces, sessionTraces } from '../support/recording.js';
import { SOON, type Load, type Target } from './victim.js';

const TURNS_A_REQUEST = 3;
const REQUESTS_A_SESSION = 4;

/** Sends as an exporter does: sessions grow over several requests, and an unanswered request is sent again. */
export function ingesting(server: Target, name: string): Load {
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

export function commenting(server: Target, runId: string, name = 'Comment'): Load {
  const path = `/api/comparison-run/${runId}/comments`;
  let sent: { body: string; isKept: boolean }[] = [];
  let count = 0;
  return {
    async step() {
      const comment = { body: `${name} ${count++}`, isKept: false };
      sent.push(comment);
      await server.api.post(path, { turn: 0, body: comment.body });
      comment.isKept = true;
      await sleep(20);
    },
    async verify() {
      const all: string[] = (await server.api.get(path)).map(({ body }) => body);
      const bodies = all.filter((body) => body.startsWith(`${name} `));
      // One that got no answer may have been stored or not.
      sent = sent.filter(({ body, isKept }) => isKept || bodies.includes(body));
      for (const comment of sent) comment.isKept = true;
      expect(bodies).toEqual(sent.map(({ body }) => body));
    },
    counts: () => ({ comments: sent.length }),
  };
}

/** Changes its votes on a finished run, turn after turn. Each vote has a reason of its own, which tells it from the others. */
export function voting(server: Target, runId: string, turns: number[]): Load {
  const path = `/api/comparison-run/${runId}/votes`;
  /** For each turn, the last vote that was acknowledged, and those since that got no answer. */
  const possible = new Map<number, (string | undefined)[]>(turns.map((turn) => [turn, [undefined]]));
  let [sent, acknowledged] = [0, 0];
  return {
    async step() {
      const [turn, choice] = [turns[sent % turns.length], ['left', 'right', 'tie'][sent % 3]];
      const reason = `Vote ${sent++}`;
      possible.get(turn)!.push(`${choice}: ${reason}`);
      await server.api.post(path, { turn, choice, reason });
      possible.set(turn, [`${choice}: ${reason}`]);
      acknowledged++;
      await sleep(40);
    },
    async verify() {
      const { mine } = await server.api.get(path);
      for (const turn of turns) {
        const [stored, ...more] = mine
          .filter((vote) => vote.turn === turn)
          .map((it) => `${it.choice}: ${it.reason}`);
        expect(more, 'one vote a turn').toEqual([]);
        expect(possible.get(turn)).toContain(stored);
        possible.set(turn, [stored]);
      }
    },
    counts: () => ({ votes: acknowledged }),
  };
}

/** Its copy is thrown away at each kill. Kept, it would hand the server whatever that had lost. */
export async function editingNotes(server: Target, runId: string, name = 'decision'): Promise<Load> {
  const { notesRoom } = await server.api.get(`/api/comparison-run/${runId}`);
  const open = () => openDocument(server.url, notesRoom, server.token);
  let notes = await open();
  let [saved, typed, edits] = ['', '', 0];
  return {
    async step() {
      const text = notes.doc.getText(name);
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
      // Another node may have the document open, and be about to read what it missed.
      await expect(() => expect([saved, typed]).toContain(notes.text(name))).toPass(SOON);
      saved = typed = notes.text(name);
    },
    counts: () => ({ 'note edits': edits }),
  };
}
