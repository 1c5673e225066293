import { afterEach, beforeEach, expect, test } from 'vitest';
import { MAX_TURN_CHARS, MAX_TURN_TOOL_CALLS } from '../../../server/replay/turn-recorder.js';
import { openDocument } from '../../support/live.js';
import { recordSession } from '../../support/recording.js';
import { createRun, runAt } from '../../support/replay.js';
import { startTestServer } from '../../support/server.js';
import { gate, startTownAgent } from '../../support/town-agent.js';

const OTHER_MODEL = { dimensions: ['model'], variantModel: 'other-model' };
const prices = { 'base-model': { input: 1000, output: 2000 }, 'other-model': { input: 100, output: 200 } };

let agent, server;
beforeEach(async () => {
  agent = await startTownAgent();
  server = await startTestServer({ agentUrl: agent.url, settings: { prices } });
});
afterEach(async () => {
  await server.dispose();
  await agent.stop();
});

test('creating a run sends nothing, and freezes what each arm will use', async () => {
  const run = await createRun(server, ['one', 'two'], OTHER_MODEL);
  await server.api.post('/api/reset-database');
  expect(await run.get()).toMatchObject({
    status: 'pending',
    userMessages: ['one', 'two'],
    original: [{ output: 'About one' }, { output: 'About two' }],
    queue: { currentIndex: -1, stagedIndex: 0, status: 'idle' },
    setups: {
      control: { model: 'base-model', likelyCost: expect.closeTo(0.28) },
      variant: { model: 'other-model', likelyCost: expect.closeTo(0.028) },
    },
  });
  expect(agent.sessions).toEqual([]);
});

test('a run on auto finishes with nobody watching', async () => {
  const run = await createRun(server, ['one', 'two', 'three'], OTHER_MODEL);
  await run.post('start', { autoRun: true });
  const done = await run.reaches({ status: 'completed' });
  expect(done.queue).toEqual({ currentIndex: 2, stagedIndex: 3, status: 'completed' });
  expect(done.arms.variant.turns.map((turn) => turn.output)).toEqual(
    ['one', 'two', 'three'].map((text) => `other-model heard: ${text}`),
  );
  expect(done.controlResponse).toBe('base-model heard: three');
  expect(done.controlMetrics).toMatchObject({
    inputTokens: 30,
    totalTokens: 45,
    estimatedCost: expect.closeTo(0.06),
  });
  expect(done.variantMetrics.estimatedCost).toBeCloseTo(0.006);
  expect(agent.prompts).toHaveLength(6);
  const { sessionIds } = await server.api.get('/api/comparison-session-ids');
  expect(sessionIds.sort()).toEqual([done.controlSessionId, done.variantSessionId].sort());
});

test('twenty simultaneous sends reach the agent once per arm', async () => {
  const run = await createRun(server, ['one', 'two']);
  await run.post('start');
  const answers = await Promise.all(Array.from({ length: 20 }, () => run.attempt('send', { turn: 0 })));
  expect(answers.map(({ status }) => status).sort()).toEqual([202, ...Array(19).fill(409)]);
  expect(answers.find(({ status }) => status === 409).body.error).toContain('by Owner');
  await run.reaches({ queue: { stagedIndex: 1 } });
  expect(agent.sessions.map((session) => session.prompts)).toEqual([['one'], ['one']]);
});

test('the next turn is staged only when both arms have finished', async () => {
  const run = await createRun(server, ['one', 'two']);
  expect((await run.attempt('send', { turn: 0 })).status).toBe(409);
  await run.post('start');
  await run.post('auto', { arm: 'control', enabled: true });
  await run.reaches({ arms: { control: { turnIndex: 0, status: 'idle' } }, queue: { stagedIndex: 0 } });
  expect((await run.attempt('send', { turn: 1, arms: ['control'] })).status).toBe(409);
  await run.post('send', { turn: 0 });
  await run.reaches({ arms: { control: { turnIndex: 1 }, variant: { turnIndex: 0 } }, status: 'running' });
});

test('a failure stops that arm alone, and a retry is a new attempt', async () => {
  const working = agent.script;
  agent.script = (turn) =>
    turn.model === 'other-model' ? Promise.reject(new Error('out of ink')) : working(turn);
  const run = await createRun(server, ['one', 'two'], OTHER_MODEL);
  await run.post('start', { autoRun: true });
  await run.reaches({
    status: 'failed',
    arms: {
      control: { turnIndex: 0, autoRun: true },
      variant: { status: 'failed', autoRun: false, error: expect.stringContaining('out of ink') },
    },
  });
  expect((await run.attempt('retry', { arm: 'control', turn: 0 })).status).toBe(409);

  agent.script = working;
  await run.post('retry', { arm: 'variant', turn: 0 });
  await run.reaches({
    status: 'running',
    arms: { variant: { error: null, turns: [{ status: 'completed', attempt: 2 }] } },
  });
});

test('an agent that is down fails the turn with the cause', async () => {
  await agent.stop();
  const run = await createRun(server, ['one']);
  await run.post('start', { autoRun: true });
  await run.reaches({ status: 'failed', arms: { control: { error: expect.stringContaining(agent.url) } } });
});

test('cancel stops a stream and keeps what had arrived', async () => {
  agent.script = (turn) => (turn.say('half'), turn.tool('lookup', {}), turn.hang());
  const run = await createRun(server, ['one']);
  await run.post('start', { autoRun: true });
  const streaming = { turns: [{ output: 'half', toolCalls: [{ status: 'running' }] }] };
  await run.reaches({ arms: { control: streaming, variant: streaming } });
  await run.post('cancel', { arm: 'control' });
  await run.reaches({
    arms: {
      control: {
        status: 'failed',
        turns: [{ status: 'cancelled', output: 'half', toolCalls: [{ status: 'failed' }] }],
      },
      variant: { status: 'streaming' },
    },
  });
  await expect.poll(() => agent.sessions.map((session) => session.cancels).sort()).toEqual([0, 1]);
});

test('after a restart an unfinished turn is interrupted, and is sent again only by a retry', async () => {
  const working = agent.script;
  agent.script = (turn) => (turn.index === 1 ? (turn.say('so far'), turn.hang()) : working(turn));
  const created = await createRun(server, ['one', 'two']);
  await created.post('start', { autoRun: true });
  const midway = { turns: [{}, { output: 'so far' }] };
  await created.reaches({ arms: { control: midway, variant: midway } });

  server = await server.restart();
  const run = runAt(server, created.id);
  expect((await run.get()).arms.control.turns[1]).toMatchObject({ status: 'interrupted', output: 'so far' });
  for (const arm of ['control', 'variant']) await run.post('retry', { arm, turn: 1 });
  await run.reaches({ status: 'completed' });
  expect(agent.sessions.map((session) => session.prompts)).toEqual(Array(2).fill(['one', 'two', 'two']));
});

test('the run document equals the run, even with an emoji sent in halves', async () => {
  const rest = gate();
  agent.script = async (turn) => {
    turn.say('a\ud83d');
    await turn.hold(rest);
    turn.say('\ude00');
    turn.tool('lookup', { id: 1 }, 'x'.repeat(10_000));
  };
  const run = await createRun(server, ['one', 'two']);
  const document = await openDocument(server.url, (await run.get()).room, server.token);
  await run.post('start', { autoRun: true });
  await expect.poll(() => document.run().arms.control.turns[0]?.output).toBe('a');
  rest.open();
  const { queue, arms } = await run.reaches({ status: 'completed' });
  await expect.poll(() => [document.run().queue, document.run().arms]).toEqual([queue, arms]);
  expect(arms.control.turns[1]).toMatchObject({
    output: 'a😀',
    toolCalls: [{ clipped: true, outputOffset: 3 }],
  });
  const whole = await server.api.get(`${run.path}/tool-call?column=control&turn=1&index=0`);
  expect(whole).toEqual({ input: { id: 1 }, output: 'x'.repeat(10_000) });
  document.close();
});

test('telemetry that lands later updates the turn, and exposes an ignored override', async () => {
  const run = await createRun(server, ['same', 'same'], OTHER_MODEL);
  await run.post('start', { autoRun: true });
  const { variantSessionId } = await run.reaches({ status: 'completed' });
  const lateClock = Date.now() + 3_600_000;
  await recordSession(server, variantSessionId, [
    { user: 'same', tokens: [700, 70], startMs: lateClock },
    { user: 'same', tokens: [900, 90], startMs: lateClock + 10 },
  ]);
  await run.reaches({
    variantMetrics: { inputTokens: 1600, estimatedCost: expect.closeTo(1.92) },
    arms: {
      variant: {
        overrides: [{ dimension: 'model', status: 'contradicted' }],
        turns: [
          { metrics: { inputTokens: 700 }, traceId: expect.any(String) },
          { metrics: { inputTokens: 900 } },
        ],
      },
    },
  });
});

test('usage that was never sent is unknown', async () => {
  agent.script = (turn) => turn.say('no usage');
  const run = await createRun(server, ['one']);
  await run.post('start', { autoRun: true });
  await run.reaches({ status: 'completed', controlMetrics: { totalTokens: null, estimatedCost: null } });
});

test.each([
  [
    'characters',
    MAX_TURN_CHARS,
    (turn, count) => [count / 2, count / 2].forEach((n, i) => turn.say('x'.repeat(i ? Math.ceil(n) : n))),
  ],
  [
    'tool calls',
    MAX_TURN_TOOL_CALLS,
    (turn, count) => Array.from({ length: count }, () => turn.tool('lookup', {})),
  ],
])('a turn may hold so many %s, and no more', async (what, limit, produce) => {
  agent.script = (turn) => produce(turn, limit + Number(turn.model === 'other-model'));
  const run = await createRun(server, ['one'], OTHER_MODEL);
  await run.post('start', { autoRun: true });
  await expect.poll(async () => (await server.api.get('/api/comparison-runs'))[0].status).toBe('failed');
  await run.reaches({
    arms: { control: { turnIndex: 0 }, variant: { error: expect.stringContaining(`${limit} ${what}`) } },
  });
});

test('a program that drives the agents itself reports back', async () => {
  const run = await createRun(server, ['one', 'two']);
  await recordSession(server, 'mine', ['one', 'two']);
  const report = { controlSessionId: 'mine', variantSessionId: 'late', controlMetrics: { durationMs: 77 } };
  expect(await run.post('update', { status: 'running', ...report })).toEqual({ success: true });
  expect((await run.attempt('start')).status).toBe(409);
  await run.post('update', { status: 'completed', variantResponse: 'as told' });
  await recordSession(server, 'late', [{ user: 'one', reply: 'arrived late' }]);
  await run.reaches({
    status: 'completed',
    controlMetrics: { durationMs: 77, inputTokens: 200 },
    controlResponse: 'About two',
    variantResponse: 'as told',
    arms: { control: { turnIndex: 1 }, variant: { turns: [{ output: 'arrived late' }] } },
  });

  const started = await createRun(server, ['one']);
  await started.post('start');
  expect((await started.attempt('update', { status: 'completed' })).status).toBe(409);
});

test('bad input is refused with its cause, and changes nothing', async () => {
  const run = await createRun(server, ['one']);
  await run.post('start');
  const before = await run.get();
  const { sessionId, configId } = run;
  for (const [path, body, status, cause] of [
    [`${run.path}/send`, { turn: 'first' }, 400, 'turn'],
    [`${run.path}/send`, { turn: 0, arms: ['left'] }, 400, 'arms[0]'],
    [`${run.path}/send`, { turn: 0, message: ' ' }, 400, 'blank'],
    [`${run.path}/send`, { turn: 5, message: 'new' }, 409, 'not staged'],
    [`${run.path}/start`, {}, 409, 'already'],
    ['/api/comparison-run/nothing/start', {}, 404, 'nothing'],
    ['/api/comparison-config', { dimensions: ['model'] }, 400, 'variantModel'],
    ['/api/comparison-config', { dimensions: [], agentId: 'ghost' }, 404, 'ghost'],
    ['/api/run-comparison', { sessionId: 'ghost', configId }, 404, 'ghost'],
    ['/api/run-comparison', { sessionId, configId, turn: 0 }, 400, 'single turn'],
  ]) {
    expect(await server.api.request('POST', path, body)).toMatchObject({
      status,
      body: { error: expect.stringContaining(cause) },
    });
  }
  expect(await run.get()).toEqual({ ...before, room: expect.any(String) });
  expect((await server.api.get('/api/comparison-config')).id).toBe(configId);
});

test('deleting a run stops it', async () => {
  agent.script = (turn) => turn.hang();
  const run = await createRun(server, ['one']);
  await run.post('start', { autoRun: true });
  await expect.poll(() => agent.prompts).toHaveLength(2);
  await server.api.delete(run.path);
  expect((await server.api.request('GET', run.path)).status).toBe(404);
  expect(await server.api.get('/api/comparison-runs')).toEqual([]);
  await expect.poll(() => agent.sessions.map((session) => session.cancels)).toEqual([1, 1]);
});
