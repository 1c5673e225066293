import { afterEach, beforeEach, expect, test } from 'vitest';
import { recordSession } from '../support/recording.js';
import { runAt } from '../support/replay.js';
import { startTestServer } from '../support/server.js';
import { gate, startTownAgent } from '../support/town-agent.js';

const SESSIONS = ['a', 'b', 'c', 'd', 'e', 'f', 'g'];
const prices = { 'base-model': { input: 1000, output: 2000 }, careful: { input: 2000, output: 4000 } };
const NO_REFUND = [{ type: 'tool_not_called', tool: 'refund' }];

function shop(turn) {
  if (turn.model !== 'careful') turn.tool('refund', { order: turn.text }, 'done');
  turn.say(`${turn.model} on ${turn.text}`);
  turn.usage(10, 5);
}

let agent, server, configId;
beforeEach(async () => {
  agent = await startTownAgent({ script: shop });
  server = await startTestServer({ agentUrl: agent.url, settings: { prices } });
  for (const id of SESSIONS) await recordSession(server, id, [`order ${id}`]);
  configId = (
    await server.api.post('/api/comparison-config', { dimensions: ['model'], variantModel: 'careful' })
  ).id;
});
afterEach(async () => {
  await server.dispose();
  await agent.stop();
});

async function start(options) {
  const { id } = await server.api.post('/api/experiments', { sessionIds: SESSIONS, configId, ...options });
  const get = () => server.api.get(`/api/experiments/${id}`);
  return { id, reaches: (shape) => expect.poll(get).toMatchObject(shape).then(get) };
}

test('a real improvement is found, with the session as the unit', async () => {
  const experiment = await start({ repeats: 2, checks: NO_REFUND });
  const { results, runIds, progress } = await experiment.reaches({ status: 'completed' });
  expect(results.noResult.causes).toEqual([]);
  expect(new Set(runIds).size).toBe(14);
  expect(progress).toMatchObject({ total: 14, done: 14, completed: 14, spent: expect.closeTo(14 * 0.06) });
  expect(results).toMatchObject({
    sentence: 'The variant is better: it won 7, tied 0 and lost 0 of 7 sessions.',
    differences: {
      checks: { sessions: 7, control: 0, variant: 1 },
      cost: { mean: expect.closeTo(0.02) },
      tokens: { mean: 0 },
    },
    checks: [{ control: { passed: 0, of: 14 }, variant: { passed: 14, of: 14 } }],
    passK: { control: [0, 0], variant: [1, 1] },
    noise: { answersDiffer: 0, outcomesDiffer: 0, tokens: 0 },
    caveats: [],
  });
  expect(await server.api.get('/api/experiments')).toMatchObject([{ id: experiment.id, verdict: 'better' }]);
});

test('each kind of check reads its own arm', async () => {
  const checks = [
    { type: 'contains', text: 'CAREFUL' },
    { type: 'not_contains', text: 'careful' },
    { type: 'matches', pattern: '^base-\\w+ on (a+)+$|^base' },
    { type: 'tool_called', tool: 'refund' },
    { type: 'no_tool_error' },
    { type: 'max_cost', dollars: 0.03 },
    { type: 'max_duration', ms: 600_000 },
  ];
  const { trials } = await (await start({ sessionIds: ['a'], checks })).reaches({ status: 'completed' });
  const passed = (arm) => trials[0].arms[arm].checks.map((it) => it.passed);
  expect(passed('control')).toEqual([false, true, true, true, true, true, true]);
  expect(passed('variant')).toEqual([true, false, false, false, true, false, true]);
});

test('a run that fails is a loss for the arm that broke, until a retry mends it', async () => {
  agent.script = (turn) =>
    turn.model === 'careful' && turn.text === 'order c' ? Promise.reject(new Error('boom')) : shop(turn);
  const experiment = await start({ checks: NO_REFUND });
  const { results, trials } = await experiment.reaches({
    status: 'completed',
    progress: { failed: 1, completed: 6 },
  });
  expect(results).toMatchObject({
    wins: 6,
    losses: 1,
    caveats: [expect.stringContaining('1 of 7 runs failed')],
  });
  expect(results.sessions[0].sessionId).toBe('c');
  expect(trials[2].error).toMatch(/^variant: .*boom/);

  agent.script = shop;
  await runAt(server, trials[2].runId).post('retry', { arm: 'variant', turn: 0 });
  await experiment.reaches({ progress: { failed: 0, completed: 7 }, verdict: 'better' });
});

test('no more runs go at once than asked, and cancelling stops them all', async () => {
  agent.script = (turn) => turn.hang();
  const experiment = await start({ concurrency: 2 });
  await expect.poll(() => agent.prompts).toHaveLength(4);
  await server.api.post(`/api/experiments/${experiment.id}/cancel`);
  const { runIds } = await experiment.reaches({
    status: 'cancelled',
    progress: { cancelled: 7, running: 0 },
  });
  expect(runIds).toHaveLength(2);
  expect((await runAt(server, runIds[0]).get()).status).toBe('cancelled');
  expect(agent.prompts).toHaveLength(4);
});

test('no run starts once the cost cap is reached', async () => {
  const experiment = await start({ concurrency: 1, costCap: 0.1 });
  await experiment.reaches({ status: 'capped', progress: { completed: 2, cancelled: 5 } });
});

test('it goes on after a restart, and counts the run that was cut off without sending it again', async () => {
  const never = gate();
  agent.script = (turn) => (turn.text === 'order b' ? turn.hold(never) : shop(turn));
  const experiment = await start({ concurrency: 1, checks: NO_REFUND });
  await expect.poll(() => agent.prompts).toHaveLength(4);
  server = await server.restart();
  const { results } = await experiment.reaches({
    status: 'completed',
    progress: { completed: 6, interrupted: 1 },
  });
  expect(agent.prompts).toHaveLength(14);
  expect(results.caveats).toEqual([expect.stringContaining('1 of 7 runs stopped with the server')]);
});

test.each([
  [{ sessionIds: ['a', 'ghost'] }, 404, 'ghost'],
  [{ checks: [{ type: 'matches', pattern: '(' }] }, 400, 'pattern'],
  [{ checks: [{ type: 'rubric', rubric: 'polite' }] }, 400, 'analysis model'],
  [{ checks: [{ type: 'vibes' }] }, 400, 'checks[0]'],
  [{ repeats: 21 }, 400, 'repeats'],
  [{ sessionIds: Array.from({ length: 1667 }, (_, n) => `s${n}`), repeats: 3 }, 400, '5000'],
])('bad input %# is refused before anything runs', async (options, status, cause) => {
  const answer = await server.api.request('POST', '/api/experiments', {
    sessionIds: SESSIONS,
    configId,
    ...options,
  });
  expect(answer).toMatchObject({ status, body: { error: expect.stringContaining(cause) } });
  expect(await server.api.get('/api/experiments')).toEqual([]);
});
