import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, beforeEach, expect, it } from 'vitest';
import { encodeBatches } from '../../../server/ingest/otlp/encode.js';
import { IMPORTED_VERSION } from '../../../server/store/imported.js';
import { jsonLines, otlpSpan, readImport, traceRequest, upload } from '../../support/otlp.js';
import { startTestServer, type TestServer } from '../../support/server.js';

let server: TestServer;
beforeAll(
  async () => void (server = await startTestServer({ settings: { retention: { maxAgeDays: 3650 } } })),
);
beforeEach(() => server.api.post('/api/reset-database'));
afterAll(() => server.dispose());

const load = async (file: object | string) => (await upload(server, file)).json;
const sessionOf = (id: string) => server.api.get(`/api/session?sessionId=${id}`);
const said = async (id: string) =>
  (await sessionOf(id)).turns.map((turn) => `${turn.userInput}>${turn.llmOutput}`);
const chat = (texts: string, more = {}) => ({
  sessionId: 's',
  messages: texts.split(' ').map((content, at) => ({ role: at % 2 ? 'assistant' : 'user', content })),
  ...more,
});

it('replaces the turns of an edited conversation, and keeps what is attached to the others', async () => {
  await load(chat('a A b B c C', { reward: 0 }));
  const [{ trace_id: traceId }] = (await sessionOf('s')).turns;
  await server.api.post('/api/scores', { traceId, name: 'feedback', value: 'up' });

  expect(await load(chat('a A b edited c C', { reward: 1 }))).toMatchObject({
    replaced: 1,
    scores: 1,
    warnings: ['This file replaced the earlier import of 1 session: "s".'],
  });
  expect(await said('s')).toEqual(['a>A', 'b>edited', 'c>C']);
  expect((await sessionOf('s')).turns[0].trace_id).toBe(traceId);
  const scores = await server.api.get('/api/scores?sessionId=s');
  expect(scores.map(({ name, value }) => `${name}=${value}`).sort()).toEqual(['feedback=up', 'reward=1']);

  await load(chat('first A', { system: 'Be brief.' }));
  expect([await said('s'), (await sessionOf('s')).systemPrompt]).toEqual([['first>A'], 'Be brief.']);
  expect(await server.api.get('/api/telemetry-status')).toMatchObject({ spans: 2 });
  expect(await server.api.get('/api/sessions?q=edited')).toEqual([]);
});

it('keeps the parts of one file, and those from other days', async () => {
  const padding = Array.from({ length: 3 }, (_, n) =>
    chat(`${'x'.repeat(1_000_000)} y`, { sessionId: `other-${n}` }),
  );
  expect(await load(jsonLines(chat('a A'), ...padding, chat('b B')))).toMatchObject({ replaced: 0 });
  expect(await said('s')).toEqual(['a>A', 'b>B']);

  const day = (date: string, texts: string) => `conversation_id,date,question,answer\nd,${date},${texts}\n`;
  await load(day('2026-05-28', 'a,A'));
  expect(await load(day('2026-05-29', 'b,B'))).toMatchObject({ replaced: 0 });
  expect(await load(day('2026-05-28', 'edited,A'))).toMatchObject({ replaced: 1 });
  expect(await said('d')).toEqual(['edited>A', 'b>B']);
});

it("replaces a tool's export with a fuller one, but never what was received as OTLP", async () => {
  const full = JSON.parse(
    readFileSync(new URL('../../fixtures/imports/langfuse.json', import.meta.url), 'utf8'),
  );
  const bare = { ...full, observations: full.observations.map(({ input, output, ...rest }) => rest) };
  expect((await load(bare)).warnings).toEqual([expect.stringContaining('no input or output')]);
  expect(await load(full)).toMatchObject({ replaced: 1 });
  expect((await load(bare)).leftOut).toEqual([{ what: expect.stringContaining('already stored'), count: 3 }]);
  expect((await sessionOf('langfuse-chat')).turns[0].toolCalls[0].output).toBe('shipped');

  await load(traceRequest(otlpSpan({ name: 'first' })));
  expect((await load(traceRequest(otlpSpan({ name: 'second' })))).error).toContain(
    'delete the session first',
  );
});

it('announces the sessions that retention will delete', async () => {
  const file = jsonLines(chat('a A', { timestamp: '2001-01-01' }), chat('b B', { sessionId: 'new' }));
  expect(await load(file)).toMatchObject({
    expired: 1,
    warnings: [expect.stringMatching(/^1 session ended before the retention limit of 3,650 days/)],
  });
});

it('refuses a bad score by its name, and keeps the rest of the file', async () => {
  expect(await load(chat('a A', { reward: 1, scores: { tone: ['dry'] } }))).toMatchObject({
    sessionIds: ['s'],
    scores: 1,
    leftOut: [{ what: 'Scores that were refused', count: 1 }],
    warnings: [expect.stringContaining('tone')],
  });
});

it("keeps an earlier day's part that an older release imported", async () => {
  const { spans } = await readImport(chat('a A', { timestamp: '2026-05-28T10:00:00Z' }));
  for (const { attributes } of spans) {
    delete attributes[IMPORTED_VERSION.revision];
    delete attributes[IMPORTED_VERSION.dated];
  }
  for await (const { text } of encodeBatches([{ spans, logs: [] }])) await load(text);
  expect(await load(chat('b B', { timestamp: '2026-05-29T10:00:00Z' }))).toMatchObject({ replaced: 0 });
  expect(await load(chat('edited A', { timestamp: '2026-05-28T10:00:00Z' }))).toMatchObject({ replaced: 1 });
  expect(await said('s')).toEqual(['edited>A', 'b>B']);
});
