import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { CAPTURES, type Capture } from '../support/captures.js';
import { startModelServer, type ModelServer } from '../support/model-server.js';
import { allSentRequests } from '../support/sent-requests.js';
import { startTestServer, type TestServer } from '../support/server.js';
import { importFile, playToEnd, repeating } from '../support/strict-replay.js';

const FILES = join(import.meta.dirname, '../fixtures/replay');

let remote: ModelServer;
let server: TestServer;

beforeAll(async () => {
  remote = await startModelServer();
  const providers = [
    remote.provider('openai', { id: 'responses', api: 'responses' }),
    remote.provider('openai', { id: 'chat', api: 'chat' }),
    remote.provider('anthropic', { id: 'messages' }),
    remote.provider('google', { id: 'gemini' }),
  ];
  server = await startTestServer({ settings: { providers } });
});
afterAll(async () => {
  await server.dispose();
  await remote.stop();
});

async function sendAll(requests: Capture['requests']) {
  for (const { path, headers, body } of requests)
    expect((await fetch(server.otlpUrl + path, { method: 'POST', headers, body })).status).toBe(200);
}

const SOURCES = [
  ...CAPTURES.map(({ name, requests }) => ({ name, load: () => sendAll(requests) })),
  ...allSentRequests().map(({ name, telemetry }) => ({
    name: `sent-requests/${name}`,
    load: () => sendAll(telemetry),
  })),
  ...readdirSync(FILES).map((file) => ({
    name: `replay/${file}`,
    load: () => importFile(server, readFileSync(join(FILES, file))),
  })),
];

/** One run tries two models, one in each arm. Each provider is named for the API that it must use. */
const RUNS = ['own', 'recorded'].flatMap((history) => [
  { history, control: 'responses/gpt-6.1-sol', variant: 'chat/gpt-4o' },
  { history, control: 'messages/claude-opus-5-5', variant: 'gemini/gemini-3.8-flash' },
]);

const pathOf = (sessionId: string) => `/api/session?${new URLSearchParams({ sessionId })}`;

const toolNames = (turns: any[]) => turns.map(({ toolCalls }) => toolCalls.map(({ name }: any) => name));

describe.each(SOURCES)('$name', ({ load }) => {
  let sessions: any[] = [];
  beforeAll(async () => {
    await load();
    const rows = await server.api.get('/api/sessions');
    expect(rows).not.toEqual([]);
    sessions = await Promise.all(rows.map((row: any) => server.api.get(pathOf(row.session_id))));
  });
  afterAll(async () => {
    for (const { sessionId } of sessions) await server.api.delete(pathOf(sessionId));
  });

  it.each(RUNS)(
    'replays on $control and $variant with $history history',
    async ({ history, control, variant }) => {
      for (const session of sessions) {
        remote.script = repeating(session);
        remote.requests.length = remote.refusals.length = 0;
        const config = { history, controlModel: control, variants: [{ model: variant }] };
        const { status, errors, arms } = await playToEnd(server, session.sessionId, config);

        expect({ refusals: remote.refusals, errors, status }).toEqual({
          refusals: [],
          errors: [],
          status: 'completed',
        });
        expect(new Set(remote.requests.map(({ api, model }) => `${api}/${model}`))).toEqual(
          new Set([control, variant]),
        );
        expect(toolNames(arms.control.turns)).toEqual(toolNames(session.turns));
        expect(toolNames(arms.variant.turns)).toEqual(toolNames(session.turns));
      }
    },
  );
});
