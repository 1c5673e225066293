import { afterAll, beforeAll, expect, test } from 'vitest';
import { ArmTelemetry } from '../../server/replay/telemetry-join.js';
import { withValuesAt } from '../../src/lib/domain/value-paths.js';
import * as schemas from '../../src/lib/protocol/previews.js';
import {
  largeResult,
  otlpSpan,
  postLog,
  postLongSession,
  postSpans,
  turnSpans,
} from '../support/explorer-data.js';
import { apiClient, startTestServer, type TestServer } from '../support/server.js';

let server: TestServer;
const LONG = `${'😀'.repeat(40_000)}\0 needle`;
const START = Date.now() - 60_000;
const system = { 'gen_ai.system_instructions': LONG };
const first = turnSpans('odd', {
  at: START,
  user: LONG,
  reply: LONG,
  userParts: [{ type: 'blob', modality: 'image', mime_type: 'image/png', content: 'AAAA'.repeat(20_000) }],
  tool: {
    name: 'search',
    input: { query: LONG },
    output: { error: 'No access', rows: Array(9000).fill({ id: 7 }) },
  },
  attributes: system,
});
const second = turnSpans('odd', {
  at: START + 1000,
  user: 'And now?',
  tool: { name: 'read', output: `\ud800${largeResult(1, 200_000)}` },
  attributes: system,
});
const trace = `/api/traces/${first[0].traceId}`;

/** Loads every shortened value of a preview into its place. */
async function restore({ shortened, ...preview }, url: string) {
  const values: any[] = [];
  for (const { path } of shortened)
    values.push([
      path,
      (await server.api.get(`${url}&path=${encodeURIComponent(JSON.stringify(path))}`)).value,
    ]);
  return withValuesAt(preview, values);
}

beforeAll(async () => {
  server = await startTestServer();
  await postSpans(server, [...first, ...second]);
  await postLog(server, first[0], 'Short');
  await postLog(server, first[1], LONG);
});
afterAll(() => server.dispose());

test('a session’s head and turns, with their shortened values loaded, are the whole session', async () => {
  const { turns, ...whole } = await server.api.get('/api/session?sessionId=odd');
  const head = schemas.sessionHead.parse(await server.api.get('/api/session-head?sessionId=odd'));
  expect(head).toMatchObject({ turnCount: 2, failedTurns: [0], shortened: [{ path: ['systemPrompt'] }] });
  expect(await restore(head, '/api/session-value?sessionId=odd')).toMatchObject(whole);

  const page = await server.api.request('GET', '/api/session-turns?sessionId=odd');
  expect(page.text.length).toBeLessThan(60_000);
  const previews = schemas.turnPage.parse(page.body).turns;
  expect(previews[0].shortened).toContainEqual(
    expect.objectContaining({ path: ['toolCalls', 0, 'output'], looksFailed: true }),
  );
  for (const [index, preview] of previews.entries())
    expect(await restore(preview, `/api/session-value?sessionId=odd&turn=${index}`)).toEqual(turns[index]);
  expect((await server.api.request('GET', previews[0].userImages[0].url)).text).toBe('\0'.repeat(60_000));
  expect(await server.api.get('/api/session-outline?sessionId=odd')).toEqual(
    [first, second].map(([{ traceId }]) => ({ traceIds: [traceId], hasInput: true })),
  );
});

test('the previews of a trace and a span, with their shortened values loaded, are the whole of them', async () => {
  const {
    logs,
    messages: { userInput, agentMessages },
  } = await server.api.get(trace);
  const preview = await server.api.get(`${trace}/preview`);
  expect(schemas.tracePreview.parse(preview).shortened).toContainEqual({
    path: ['logs', 1, 'body'],
    length: LONG.length,
  });
  expect(await restore(preview, `${trace}/value?`)).toEqual({ userInput, agentMessages, logs });

  for (const { spanId } of first) {
    const span = await server.api.request('GET', `${trace}/spans/${spanId}/preview`);
    expect(span.text.length).toBeLessThan(60_000);
    schemas.spanPreview.parse(span.body);
    expect(await restore(span.body, `${trace}/value?spanId=${spanId}`)).toEqual(
      await server.api.get(`${trace}/spans/${spanId}`),
    );
  }
});

test('turns are found by words anywhere in a value, by trace and by model call', async () => {
  const find = (query: string) => server.api.get(`/api/session-matches?sessionId=odd&${query}`);
  expect((await find('q=NEEDLE')).turns).toEqual([0]);
  expect((await find('q=export-1-done')).turns).toEqual([1]);
  expect((await find('q=tock')).turns).toEqual([]);
  expect((await find(`traceId=${second[0].traceId.toUpperCase()}`)).turns).toEqual([1]);
  expect((await find(`spanId=${first[3].spanId}`)).turns).toEqual([0]);
});

test('a turn of many results is shortened further, and a long session comes in pages', async () => {
  const [root, ...rest] = turnSpans('busy', { at: START, user: 'Read them all' });
  const reads = Array.from({ length: 150 }, (_, index) =>
    otlpSpan({
      traceId: root.traceId,
      parent: root.spanId,
      name: 'execute_tool read',
      at: START + 1,
      ms: 1,
      attributes: {
        'gen_ai.operation.name': 'execute_tool',
        'gen_ai.tool.name': 'read',
        'gen_ai.tool.call.id': `call-${index}`,
        'gen_ai.tool.call.result': largeResult(index, 10_000),
      },
    }),
  );
  await postSpans(server, [root, ...rest, ...reads]);
  const busy = await server.api.request('GET', '/api/session-turns?sessionId=busy');
  expect(busy.body.turns[0].toolCalls).toHaveLength(150);
  expect(busy.text.length).toBeLessThan(1_000_000);

  await postLongSession(server, 'long', 300);
  const { turns } = await server.api.get('/api/session?sessionId=long');
  const page = (query: string) => server.api.get(`/api/session-turns?sessionId=long&${query}`);
  expect(await page('offset=290&limit=20')).toEqual({
    turnCount: 300,
    turns: turns.slice(290).map((turn) => ({ ...turn, shortened: [] })),
  });
  expect(await page('offset=300')).toEqual({ turnCount: 300, turns: [] });
});

test('an arm’s telemetry is read from the earliest changed turn, and equals the whole session', async () => {
  const { telemetry } = server.app;
  const arm = new ArmTelemetry(telemetry);
  const factsOf = (session) =>
    session.turns.map(({ userInput, traceIds, metrics }) => [userInput, traceIds, metrics]);
  async function add(...seconds: number[]) {
    await postSpans(
      server,
      seconds.flatMap((at) => turnSpans('arm', { at: START + at * 1000, user: `At ${at}` })),
    );
    const session = (await arm.read('arm'))!;
    expect(factsOf(session)).toEqual(factsOf(await telemetry.session('arm')));
    return session.turns;
  }
  const [first] = await add(...Array.from({ length: 40 }, (_, index) => index + 2));
  expect((await add(50))[0]).toBe(first);
  expect(await add(1)).toHaveLength(42);
  await telemetry.deleteSession('arm');
  expect(await add(3)).toHaveLength(1);
});

test.each([
  ['session-head?sessionId=gone', 404],
  ['session-turns?sessionId=odd&limit=0', 400],
  ['session-matches?sessionId=odd', 400],
  ['session-value?sessionId=odd&path=systemPrompt', 400],
  ['session-value?sessionId=odd&turn=2&path=["userInput"]', 404],
  ['session-value?sessionId=odd&turn=0&path=["toolCalls"]', 404],
  ['session-value?sessionId=odd&turn=0&path=["constructor"]', 404],
  [`traces/${first[0].traceId}/value?path=["logs",9,"body"]`, 404],
])('%s answers %i', async (path, status) => {
  expect((await server.api.request('GET', `/api/${path}`)).status).toBe(status);
});

test('a guest gets no preview and no value of another session in the same trace', async () => {
  const own = turnSpans('guest’s', { user: 'Mine' });
  const other = turnSpans('private', { user: `Secret ${LONG}` }).map((span) => ({
    ...span,
    traceId: own[0].traceId,
  }));
  await postSpans(server, [...own, ...other]);
  await postLog(server, other[1], `Secret ${LONG}`);
  const { runId } = await server.api.post('/api/review-room', { sessionId: 'guest’s' });
  const link = await server.api.post(`/api/comparison-run/${runId}/links`, { role: 'viewer' });
  const guest = apiClient(
    server.url,
    (await apiClient(server.url).post('/api/join', { token: link.token, name: 'Guest' })).token,
  );

  const shared = `/api/traces/${own[0].traceId}`;
  expect(await guest.get(`${shared}/preview`)).toMatchObject({ userInput: 'Mine', logs: [], shortened: [] });
  for (const path of [
    `spans/${other[1].spanId}/preview`,
    `value?spanId=${other[1].spanId}&path=["span","attributes","gen_ai.input.messages"]`,
    'value?path=["logs",0,"body"]',
  ]) {
    expect((await server.api.request('GET', `${shared}/${path}`)).status, path).toBe(200);
    expect((await guest.request('GET', `${shared}/${path}`)).status, path).toBe(404);
  }
});
