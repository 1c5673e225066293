import { rmSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { MAX_MESSAGE_BYTES } from '../../server/agents/town/client.js';
import { MAX_JSON_BODY_BYTES } from '../../server/http/router.js';
import { MAX_MESSAGE_CHARS } from '../../server/http/routes/run-commands.js';
import { MAX_TOOL_VALUE_CHARS } from '../../server/replay/transcript.js';
import { MAX_FACET_VALUES } from '../../server/telemetry/aggregates/facets.js';
import { MAX_PAGE_SIZE } from '../../src/lib/protocol/common.js';
import {
  MAX_CHECKS,
  MAX_CONCURRENCY,
  MAX_EXPERIMENT_RUNS,
  MAX_REPEATS,
} from '../../src/lib/protocol/experiment-limits.js';
import { startProcess } from '../support/process.js';
import { recordSession, sendTraces, sessionTraces } from '../support/recording.js';
import { createRun } from '../support/replay.js';
import { scratchFolder } from '../support/server.js';
import { startTownAgent } from '../support/town-agent.js';

let agent, server, run;
beforeAll(async () => {
  agent = await startTownAgent();
  const env = { NODE_OPTIONS: '--max-old-space-size=384' };
  server = await startProcess({ dataDir: scratchFolder(), args: ['--agent-url', agent.url], env });
  run = await createRun(server, ['one']);
});
afterAll(async () => {
  await Promise.all([server.kill(), agent.stop()]);
  rmSync(server.dataDir, { recursive: true });
});

const text = (length: number) => 'x'.repeat(length);
const get = (path: string) => server.api.request('GET', path);
const config = (fields: object) =>
  server.api.request('POST', '/api/comparison-config', { dimensions: [], ...fields });

async function experiment(fields: object) {
  const body = { sessionIds: [run.sessionId], configId: run.configId, ...fields };
  const answer = await server.api.request('POST', '/api/experiments', body);
  if (answer.body.id) await server.api.post(`/api/experiments/${answer.body.id}/cancel`);
  return answer;
}

test.each<[string, number, (size: number) => Promise<any>]>([
  ['limit', MAX_PAGE_SIZE, (size) => get(`/api/sessions?limit=${size}`)],
  ['q', 1000, (size) => get(`/api/sessions?q=${text(size)}`)],
  ['attr', 1000, (size) => get(`/api/sessions?attr=k%3D${text(size - 2)}`)],
  ['id', 4096, (size) => config({ id: text(size) })],
  ['variantModel', 500, (size) => config({ variantModel: text(size) })],
  ['variantSystemPrompt', 500_000, (size) => config({ variantSystemPrompt: text(size) })],
  ['variantToolDescriptions', 500_000, (size) => config({ variantToolDescriptions: { a: text(size) } })],
  ['hypothesis', 10_000, (size) => config({ hypothesis: text(size) })],
  ['message', MAX_MESSAGE_CHARS, (size) => run.attempt('edit', { turn: 0, message: text(size) })],
  ['repeats', MAX_REPEATS, (repeats) => experiment({ repeats })],
  ['concurrency', MAX_CONCURRENCY, (concurrency) => experiment({ concurrency })],
  ['checks', MAX_CHECKS, (size) => experiment({ checks: Array(size).fill({ type: 'no_tool_error' }) })],
  ['pattern', 2000, (size) => experiment({ checks: [{ type: 'matches', pattern: text(size) }] })],
  ['name', 200, (size) => experiment({ name: text(size) })],
  [
    'name',
    200,
    (size) =>
      server.api.request('POST', '/api/session-sets', { name: text(size), sessionIds: [run.sessionId] }),
  ],
  [
    'stallSeconds',
    3600,
    (stallSeconds) =>
      server.api.request('PUT', '/api/settings/agents/slow', { kind: 'town', url: agent.url, stallSeconds }),
  ],
])('%s may reach %i, and the refusal of more names it', async (field, limit, send) => {
  expect(await send(limit)).toMatchObject({ status: 200 });
  expect(await send(limit + 1)).toMatchObject({
    status: 400,
    text: expect.stringMatching(`${field}.*${limit.toLocaleString('en')}`),
  });
});

test('a JSON body may reach its limit', async () => {
  const padded = (size: number) => config({ padding: text(size - '{"dimensions":[],"padding":""}'.length) });
  expect((await padded(MAX_JSON_BODY_BYTES)).status).toBe(200);
  expect(await padded(MAX_JSON_BODY_BYTES + 1)).toMatchObject({
    status: 413,
    text: expect.stringContaining('4 MiB'),
  });
});

test('an experiment may hold so many runs, and a filter offers so many values', async () => {
  const sessionIds = Array.from({ length: MAX_EXPERIMENT_RUNS / MAX_REPEATS + 1 }, (_, n) => `many-${n}`);
  const resourceSpans = sessionIds.flatMap(
    (id) => JSON.parse(sessionTraces(id, [{ user: 'Hi', model: id }])).resourceSpans,
  );
  await sendTraces(server, JSON.stringify({ resourceSpans }));
  expect((await experiment({ sessionIds: sessionIds.slice(1), repeats: MAX_REPEATS })).status).toBe(200);
  expect((await experiment({ sessionIds, repeats: MAX_REPEATS })).text).toContain('at most 5000 runs');
  expect((await server.api.get('/api/session-facets')).models).toHaveLength(MAX_FACET_VALUES);
});

test("a tool's value is clipped past its limit, and can still be read whole", async () => {
  const outputs = [text(MAX_TOOL_VALUE_CHARS), text(MAX_TOOL_VALUE_CHARS + 1)];
  agent.script = (turn) => outputs.forEach((output) => turn.tool('read', {}, output));
  const played = await createRun(server, ['one']);
  await played.post('start', { autoRun: true });
  const { arms } = await played.reaches({ status: 'completed' });
  expect(arms.control.turns[0].toolCalls).toMatchObject([
    { clipped: false, output: outputs[0] },
    { clipped: true },
  ]);
  const whole = await server.api.get(`${played.path}/tool-call?column=control&turn=0&index=1`);
  expect(whole.output).toBe(outputs[1]);
});

test("a Town agent's answer may reach its limit", async () => {
  const answer = '{"result":{"stopReason":"end_turn","_meta":{"updateCount":0}}}';
  agent.script = (turn) =>
    turn.respond(200, answer.padEnd(MAX_MESSAGE_BYTES + Number(turn.model === 'wordy')));
  const played = await createRun(server, ['one'], { dimensions: ['model'], variantModel: 'wordy' });
  await played.post('start', { autoRun: true });
  await played.reaches({
    arms: { control: { turnIndex: 0 }, variant: { error: expect.stringContaining('over 16 MiB') } },
  });
});

test('nothing in a search or a filter is a pattern', async () => {
  await recordSession(server, 'repetitive', [`${'a'.repeat(100_000)}!`, 'a '.repeat(20_000)]);
  const found = async (query: object) =>
    (await server.api.get(`/api/sessions?${new URLSearchParams({ ...query })}`)).map((row) => row.session_id);
  for (const q of ['(a+)+$', '(a|a)*', 'a-'.repeat(500), '"a" ^a*'])
    expect(await found({ q })).toEqual(['repetitive']);
  for (const q of ['a OR zebra', 'NEAR(a a)', 'a NOT b']) expect(await found({ q })).toEqual([]);
  for (const field of ['model', 'tool', 'user']) expect(await found({ [field]: '%' })).toEqual([]);
});

test('a check with a pattern that would backtrack for ever is scored', async () => {
  agent.script = (turn) => turn.say(`${'a'.repeat(100_000)}!`);
  const checks = ['(a+)+$', '(a|aa)+!'].map((pattern) => ({ type: 'matches', pattern }));
  const { id } = await server.api.post('/api/experiments', {
    sessionIds: [run.sessionId],
    configId: run.configId,
    checks,
  });
  await expect
    .poll(() => server.api.get(`/api/experiments/${id}`))
    .toMatchObject({ trials: [{ arms: { control: { checks: [{ passed: false }, { passed: true }] } } }] });
  const huge = { type: 'matches', pattern: 'a{1000}'.repeat(6) };
  expect(await experiment({ checks: [huge] })).toMatchObject({
    status: 400,
    text: expect.stringContaining('expands to'),
  });
});
