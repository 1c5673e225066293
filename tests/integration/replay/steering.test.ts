import { afterEach, beforeEach, expect, test } from 'vitest';
import { openDocument } from '../../support/live.js';
import { createRun, runAt } from '../../support/replay.js';
import { startTestServer } from '../../support/server.js';
import { gate, startTownAgent } from '../../support/town-agent.js';

let agent, server;
beforeEach(async () => {
  agent = await startTownAgent();
  const prices = { 'base-model': { input: 1000, output: 2000 } };
  server = await startTestServer({ agentUrl: agent.url, settings: { prices } });
});
afterEach(async () => {
  await server.dispose();
  await agent.stop();
});

const prompts = () => agent.sessions.map((session) => session.prompts);

test('a message is rewritten for both arms, and only while neither has it', async () => {
  const run = await createRun(server, ['one', 'two']);
  await run.post('start');
  await run.post('edit', { turn: 0, message: 'draft' });
  await run.post('send', { turn: 0, arms: ['control'], message: 'final' });
  expect((await run.attempt('send', { turn: 0, arms: ['variant'], message: 'other' })).status).toBe(409);
  await run.post('send', { turn: 0, arms: ['variant'] });
  const { script, original } = await run.reaches({ queue: { stagedIndex: 1 } });
  expect(prompts()).toEqual([['final'], ['final']]);
  expect(script[0]).toEqual({ text: 'final', source: 'edited', by: 'Owner' });
  expect(original[0].userInput).toBe('one');
});

test('skipping passes over a turn, and typing adds one after the end', async () => {
  const run = await createRun(server, ['one', 'two']);
  await run.post('start');
  await run.post('skip', { turn: 0 });
  await run.post('send', { turn: 1 });
  await run.reaches({
    status: 'completed',
    arms: { control: { turns: [{ status: 'skipped', sentBy: 'Owner' }, {}] } },
  });

  await run.post('add-turn', { turn: 2, message: 'more' });
  expect((await run.attempt('add-turn', { turn: 2, message: 'more' })).status).toBe(409);
  await run.post('send', { turn: 2 });
  await run.reaches({ status: 'completed', script: [{}, {}, { source: 'typed', by: 'Owner' }] });
  expect(prompts()).toEqual(Array(2).fill(['two', 'more']));
});

test('a restarted arm plays from the top in a new session, up to where it was', async () => {
  const run = await createRun(server, ['one', 'two', 'three', 'four']);
  await run.post('start');
  await run.post('skip', { turn: 0 });
  await run.post('send', { turn: 1 });
  await run.reaches({ queue: { stagedIndex: 2 } });
  await run.post('send', { turn: 2 });
  const before = await run.reaches({ queue: { stagedIndex: 3 } });
  await run.post('restart', { arm: 'variant' });
  const after = await run.reaches({ queue: { stagedIndex: 3 } });
  expect(after.variantSessionId).not.toBe(before.variantSessionId);
  expect(prompts()).toEqual(Array(3).fill(['two', 'three']));
});

test('a fork of a stateful agent plays the earlier turns again, marked as inherited', async () => {
  const parent = await createRun(server, ['one', 'two', 'three']);
  const { runId } = await parent.post('fork', { turn: 1, message: 'instead' });
  const fork = runAt(server, runId);
  await fork.reaches({
    status: 'pending',
    parent: { runId: parent.id, turn: 1 },
    userMessages: ['one', 'instead', 'three'],
  });
  await fork.post('start');
  await fork.reaches({ queue: { stagedIndex: 1 } });
  expect(prompts()).toEqual([['one'], ['one']]);
  await fork.post('send', { turn: 1 });
  await fork.reaches({
    queue: { stagedIndex: 2 },
    controlMetrics: { inputTokens: 10 },
    arms: { control: { turns: [{ inherited: true }, { inherited: false, userInput: 'instead' }] } },
  });
  expect(await server.api.get(`/api/comparison-runs?parentRunId=${parent.id}`)).toMatchObject([
    { id: runId },
  ]);
  expect((await parent.attempt('fork', { turn: 3 })).status).toBe(400);
});

test('the cost cap holds auto-run until a person sends', async () => {
  const run = await createRun(server, ['one', 'two', 'three'], { costCap: 0.05 });
  await run.post('start', { autoRun: true });
  const held = { status: 'waiting', waiting: { kind: 'cost_cap', cap: 0.05, spent: expect.closeTo(0.08) } };
  await run.reaches({ queue: { stagedIndex: 2 }, arms: { control: held, variant: held } });
  await run.post('send', { turn: 2 });
  await run.reaches({ status: 'completed' });
});

const OFFER = [{ user: 'A scarf, please', reply: 'We have:\n1. Red\n2. Blue' }, { user: 'The second one' }];

test('drift is marked, and auto-run goes on by default', async () => {
  agent.script = (turn) => turn.say(turn.model === 'blunt' ? 'Sold out.' : 'Red or blue?');
  const run = await createRun(server, OFFER, { dimensions: ['model'], variantModel: 'blunt' });
  await run.post('start', { autoRun: true });
  await run.reaches({
    status: 'completed',
    firstDriftTurn: 1,
    arms: {
      control: { turns: [{}, { drift: null }] },
      variant: { turns: [{}, { drift: { method: 'rules' } }] },
    },
  });
});

test('on drift a run can pause, until the message is rewritten', async () => {
  agent.script = (turn) => turn.say('Sold out.');
  const run = await createRun(server, OFFER, { onDrift: 'pause' });
  await run.post('start', { autoRun: true });
  const held = { status: 'waiting', waiting: { kind: 'drift' }, stagedDrift: { method: 'rules' } };
  await run.reaches({ arms: { control: held, variant: held } });
  await run.post('edit', { turn: 1, message: 'When is it back?' });
  await run.reaches({ status: 'completed', firstDriftTurn: null });
  expect(prompts()).toEqual(Array(2).fill(['A scarf, please', 'When is it back?']));
});

test('a recorded session opens as one room, with no arms to play', async () => {
  const { sessionId } = await createRun(server, ['one']);
  const { runId } = await server.api.post('/api/review-room', { sessionId });
  expect(await server.api.post('/api/review-room', { sessionId })).toEqual({ runId });
  const room = runAt(server, runId);
  expect(await room.get()).toMatchObject({
    kind: 'review',
    status: 'completed',
    original: [{ output: 'About one' }],
  });
  expect((await room.attempt('add-turn', { turn: 1, message: 'x' })).status).toBe(409);
});

test('a skip can be undone until a later turn is sent, and a cancelled answer comes back with it', async () => {
  const run = await createRun(server, ['one', 'two', 'three']);
  const live = await openDocument(server.url, (await run.get()).room, server.token);
  await run.post('start');
  expect((await run.attempt('unskip', { turn: 0 })).status).toBe(409);
  for (const turn of [0, 1]) await run.post('skip', { turn });
  expect((await run.attempt('unskip', { turn: 0 })).text).toContain('gone past turn 1');
  for (const turn of [1, 0]) await run.post('unskip', { turn });
  expect(await run.get()).toMatchObject({ queue: { stagedIndex: 0 }, arms: { control: { turns: [] } } });

  const { script } = agent;
  agent.script = async (turn) => {
    turn.say('Half');
    await turn.hold(gate());
  };
  await run.post('send', { turn: 0, arms: ['control'] });
  await run.reaches({ arms: { control: { turns: [{ output: 'Half' }] } } });
  await run.post('cancel');
  await run.post('skip', { turn: 0 });
  await run.post('unskip', { turn: 0 });
  const undone = { control: { turns: [{ status: 'cancelled', output: 'Half' }] }, variant: { turns: [] } };
  expect((await run.get()).arms).toMatchObject(undone);
  await expect.poll(() => live.run().arms).toMatchObject(undone);
  live.close();

  agent.script = script;
  await run.post('retry', { arm: 'control', turn: 0 });
  await run.post('send', { turn: 0, arms: ['variant'] });
  const played = await run.reaches({ queue: { stagedIndex: 1 } });
  expect(played.arms).toMatchObject({
    control: { turns: [{ status: 'completed', retries: 1 }] },
    variant: { turns: [{ status: 'completed', retries: 0 }] },
  });
});
