import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { startModelServer } from '../../support/model-server.js';
import { recordSession } from '../../support/recording.js';
import { createRun, runAt } from '../../support/replay.js';
import { startTestServer } from '../../support/server.js';
import { startTownAgent } from '../../support/town-agent.js';

let agent, models, server;
beforeAll(async () => {
  [agent, models] = await Promise.all([startTownAgent(), startModelServer()]);
  const price = { input: 1000, output: 1000 };
  const settings = { providers: [models.provider()], prices: { small: price, large: price } };
  server = await startTestServer({ agentUrl: agent.url, settings });
});
beforeEach(() => {
  models.requests.length = 0;
});
afterAll(async () => {
  await server.dispose();
  await Promise.all([agent.stop(), models.stop()]);
});

const DIRECT = { agentId: 'model', dimensions: ['model'], controlModel: 'small', variantModel: 'large' };
const saveConfig = async (config) => (await server.api.post('/api/comparison-config', config)).id;
const sentTo = (name: string) =>
  models.requests
    .filter(({ model }) => model === name)
    .map(({ messages }) => messages.map(({ text }) => text));

test('a fork copies the earlier turns, pays nothing for them, and goes on from them', async () => {
  const parent = await createRun(server, ['one', 'two', 'three'], DIRECT);
  await parent.post('start', { autoRun: true });
  const before = await parent.reaches({ status: 'completed' });
  models.requests.length = 0;

  const configId = await saveConfig({ ...DIRECT, costCap: 0.3 });
  const fork = runAt(server, (await parent.post('fork', { turn: 2, message: 'instead', configId })).runId);
  expect((await fork.get()).setups.variant.likelyCost).toBeCloseTo(before.setups.variant.likelyCost / 3);
  // The copied turns cost the parent more than this cap.
  await fork.post('start', { autoRun: true });
  const { arms, variantMetrics } = await fork.reaches({ status: 'completed', parent: { runId: parent.id } });

  expect(sentTo('large')).toEqual([['one', 'large heard: one', 'two', 'large heard: two', 'instead']]);
  expect(models.requests).toHaveLength(2);
  expect(arms.variant.turns).toMatchObject([
    { inherited: true, output: 'large heard: one' },
    { inherited: true, output: 'large heard: two' },
    { inherited: false, output: 'large heard: instead' },
  ]);
  expect(variantMetrics).toMatchObject({ inputTokens: 100, estimatedCost: expect.closeTo(0.11) });
  expect((await parent.get()).userMessages).toEqual(['one', 'two', 'three']);
});

test('one turn is replayed from the recorded history, with its own tool results', async () => {
  const lookup = (output: string) => ({ name: 'lookup', input: { id: 1 }, output });
  await recordSession(server, 'single', [
    { user: 'one', tool: lookup('early') },
    { user: 'two', tool: lookup('late') },
    'three',
  ]);
  const echo = models.script;
  models.script = ({ last }) =>
    last.role === 'user' ? { toolCalls: [{ name: 'lookup', input: { id: 1 } }] } : last.text;
  const asked = { sessionId: 'single', configId: await saveConfig(DIRECT), turn: 1 };
  const run = runAt(server, (await server.api.post('/api/run-comparison', asked)).runId);
  await run.post('start', { autoRun: true });
  await run.reaches({
    status: 'completed',
    userMessages: ['two'],
    original: [{ userInput: 'two' }],
    variantResponse: 'late',
  });
  models.script = echo;
  expect(sentTo('large')[0]).toEqual(['one', '', 'early', 'About one', 'two']);
  expect(models.requests).toHaveLength(4);

  const refusal = (body) => server.api.post('/api/run-comparison', { ...asked, ...body });
  await expect(refusal({ turn: 3 })).rejects.toThrow(/400.*no user message at turn 4/);
  await expect(refusal({ configId: await saveConfig({ dimensions: [] }) })).rejects.toThrow(
    /400.*single turn/,
  );
});

test('control and variant can be two different agents', async () => {
  const run = await createRun(server, [{ user: 'one', model: 'small' }], { variantAgentId: 'model' });
  await run.post('start', { autoRun: true });
  await run.reaches({
    controlResponse: 'base-model heard: one',
    variantResponse: 'small heard: one',
    setups: { control: { runsRealTools: true }, variant: { runsRealTools: false } },
  });
});
