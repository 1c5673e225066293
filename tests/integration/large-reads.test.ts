import { rmSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { largeResult, postLargeResults } from '../support/explorer-data.js';
import { dropDatabaseOf } from '../support/database.js';
import { startProcess } from '../support/process.js';
import { scratchFolder } from '../support/server.js';

const TURNS = 20;
const LENGTH = 5_000_000;

let server: Awaited<ReturnType<typeof startProcess>>;
let posted: Awaited<ReturnType<typeof postLargeResults>>;

const open = (path: string, signal?: AbortSignal) =>
  fetch(server.url + path, { headers: { authorization: `Bearer ${server.token}` }, signal });
// A failed comparison of such values would print megabytes.
const isResult = (value: unknown, number: number) => value === largeResult(number, LENGTH);

beforeAll(async () => {
  server = await startProcess({
    dataDir: scratchFolder(),
    env: { NODE_OPTIONS: '--max-old-space-size=256' },
  });
  posted = await postLargeResults(server, 'large', TURNS, LENGTH);
});
afterAll(async () => {
  await server.kill();
  await dropDatabaseOf(server.dataDir);
  rmSync(server.dataDir, { recursive: true });
});

test('pages of a session with 20 results of 5 MB are small, and give each value on demand', async () => {
  const page = await server.api.request('GET', '/api/session-turns?sessionId=large');
  expect(page.text.length).toBeLessThan(200_000);
  expect(page.body.turns).toHaveLength(TURNS);
  const { shortened, toolCalls } = page.body.turns[6];
  expect(toolCalls[0].output).toBe(`${largeResult(7, LENGTH).slice(0, 2000)}…`);
  expect(shortened).toContainEqual({ path: ['toolCalls', 0, 'output'], length: LENGTH });
  const path = encodeURIComponent('["toolCalls",0,"output"]');
  expect(
    isResult((await server.api.get(`/api/session-value?sessionId=large&turn=6&path=${path}`)).value, 7),
  ).toBe(true);

  const { turns, excerpts } = await server.api.get('/api/session-matches?sessionId=large&q=export-13-done');
  expect(turns).toEqual([12]);
  expect(excerpts[0].text).toMatch(/finished export-13-done$/);

  const { traceId, spanId } = posted[0][3];
  for (const preview of [`${traceId}/preview`, `${traceId}/spans/${spanId}/preview`])
    expect((await server.api.request('GET', `/api/traces/${preview}`)).text.length).toBeLessThan(20_000);
});

test('the trace, the metrics and the export give everything under a 256 MB heap', async () => {
  const { spans, messages } = await server.api.get(`/api/traces/${posted[2][0].traceId}`);
  expect(isResult(spans[2].attributes['gen_ai.tool.call.result'], 3)).toBe(true);
  expect(isResult(messages.agentMessages[1].parts[0].output, 3)).toBe(true);

  const { toolCalls, toolCallCount } = await server.api.get('/api/session-metrics/large');
  expect([toolCallCount, toolCalls.length, isResult(toolCalls[19].output, 20)]).toEqual([TURNS, TURNS, true]);

  let bytes = 0;
  for await (const chunk of (await open('/api/export?sessionId=large')).body as any) bytes += chunk.length;
  expect(bytes).toBeGreaterThan(2 * TURNS * LENGTH);
});

test('what needs the whole session in memory is refused with the cause, and the server lives on', async () => {
  const config = { agentId: 'model', variants: [{ model: 'other' }] };
  const { id: configId } = await server.api.post('/api/comparison-config', config);
  const cause = expect.stringMatching(
    /too large to replay.* over \d+ million characters.*max-old-space-size/,
  );
  for (const [path, body] of [
    ['/api/review-room', { sessionId: 'large' }],
    ['/api/run-comparison', { sessionId: 'large', configId }],
    ['/api/analyze-session/large', {}],
  ] as const) {
    const { status, body: answer } = await server.api.request('POST', path, body);
    expect([path, status, answer.error]).toEqual([path, 413, cause]);
  }
  const { problems } = await server.api.post('/api/comparison-preview', { sessionIds: ['large'], config });
  expect(problems).toEqual([{ message: cause, sessionIds: ['large'] }]);

  await postLargeResults(server, 'just under', 2, LENGTH);
  expect(await server.api.post('/api/review-room', { sessionId: 'just under' })).toHaveProperty('runId');
  await server.api.delete('/api/session?sessionId=just under&withRuns=true');
});

test('a download that is abandoned makes room for the next', async () => {
  for (let count = 0; count < 6; count++) {
    const leaving = new AbortController();
    expect((await open('/api/session-conversation?sessionId=large', leaving.signal)).status).toBe(200);
    leaving.abort();
  }
});

test('the whole session streams from one snapshot, and the list does not wait for it', async () => {
  const unread = await open('/api/session?sessionId=large');
  expect(await server.api.get('/api/sessions')).toMatchObject([{ turn_count: TURNS }]);
  await postLargeResults(server, 'large', 1, 100);

  const session: any = await unread.json();
  expect(session.metrics.toolCallCount).toBe(TURNS);
  expect(
    session.turns.map(
      ({ toolCalls, agentMessages }, index) =>
        isResult(toolCalls[0].output, index + 1) && agentMessages[1].parts[0].output === toolCalls[0].output,
    ),
  ).toEqual(Array(TURNS).fill(true));
  expect(server.output.stderr + server.output.stdout).not.toMatch(/worker failed/);
});
