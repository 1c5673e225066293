import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { wholeOverrides } from '../../../server/replay/overrides.js';
import { startModelServer } from '../../support/model-server.js';
import { assistant, directRun, recordCalls, system, tools, user } from '../../support/recorded-calls.js';
import { createRun, runAt } from '../../support/replay.js';
import { startTestServer } from '../../support/server.js';
import { startTownAgent } from '../../support/town-agent.js';

const RULE = 'Always refund (100%).';
const STRICTER = { find: RULE, replace: 'Ask first, even for $& or $1.' };
const CUSTOMERS = ['1', '2', '3', 'pizza'];

let agent, models, server;
beforeAll(async () => {
  [agent, models] = await Promise.all([startTownAgent(), startModelServer()]);
  const prices = { small: { input: 1, output: 1 }, large: { input: 10, output: 10 } };
  server = await startTestServer({
    agentUrl: agent.url,
    settings: { providers: [models.provider()], prices },
  });
  for (const id of CUSTOMERS) {
    const isShop = id !== 'pizza';
    const settings = { temperature: 0.5, tools: isShop ? tools('refund', `only_${id}`) : tools('bake') };
    const prompt = (turn: number) => system(`You help customer ${id}. ${isShop ? RULE : ''} Turn ${turn}.`);
    await recordCalls(server, id, [
      [[{ ...settings, messages: [prompt(1), user('a')] }, assistant('A')]],
      [[{ ...settings, messages: [prompt(2), user('a'), assistant('A'), user('b')] }, assistant('B')]],
    ]);
  }
});
beforeEach(() => {
  models.requests.length = 0;
});
afterAll(() => Promise.all([server.dispose(), agent.stop(), models.stop()]));

const save = async (config) => (await server.api.post('/api/comparison-config', config)).id;
const read = (id: string) => server.api.get(`/api/comparison-config/${id}`);
const withVariant = (variant) => ({ agentId: 'model', variants: [variant] });
const sentTo = (name: string) => models.requests.filter(({ model }) => model === name);

test('a variant changes what it names in every turn, and leaves the rest as recorded', async () => {
  const variant = {
    label: 'Careful',
    model: 'large',
    promptEdits: [STRICTER, { append: 'Be brief.' }, { find: 'Turn 2.', replace: '' }],
    removeTools: ['refund'],
    parameters: { temperature: null, topP: 0.9 },
  };
  const { setups, dimensions } = await (await directRun(server, '2', withVariant(variant))).play();
  expect(sentTo('small').map(({ system }) => system)).toEqual(
    [1, 2].map((n) => `You help customer 2. ${RULE} Turn ${n}.`),
  );
  expect(sentTo('large').map(({ system }) => system)).toEqual([
    `You help customer 2. ${STRICTER.replace} Turn 1.\n\nBe brief.`,
    `You help customer 2. ${STRICTER.replace} \n\nBe brief.`,
  ]);
  const [{ body, tools: offered }] = sentTo('large');
  expect(offered.map(({ name }) => name)).toEqual(['only_2']);
  expect([body.temperature, body.top_p, sentTo('small')[0].body.temperature]).toEqual([undefined, 0.9, 0.5]);
  expect(dimensions).toEqual(['model', 'system_prompt', 'tools', 'parameters']);
  expect(setups.control.changes).toEqual([]);
  expect(setups.variant.label).toBe('Careful');
  expect(setups.variant.changes.map(({ summary, turns }) => [summary, turns])).toEqual([
    ['Model large', undefined],
    [`Replaces “${RULE}” with “${STRICTER.replace}” in the prompt`, undefined],
    ['Adds “Be brief.” to the prompt', undefined],
    ['Removes “Turn 2.” from the prompt', [1]],
    ['Without refund', undefined],
    ['Unsets temperature', undefined],
    ['topP 0.9', undefined],
  ]);
});

test.each([
  [{ promptEdits: [{ find: 'Always.refund', replace: 'x' }] }, /“Always.refund” finds nothing/],
  [{ model: 'large', promptEdits: [STRICTER, STRICTER] }, /finds nothing/],
  [{ promptEdits: [{ find: RULE, replace: RULE }] }, /replaces it with itself/],
  [{ removeTools: ['bake'] }, /no tool \\"bake\\". The tools are refund, only_1/],
  [{ promptEdits: [{ find: '', replace: 'x' }] }, /promptEdits/],
  [{ tools: ['refund'] }, /tools/],
])('%j is refused', (variant, cause) =>
  expect(directRun(server, '1', withVariant(variant))).rejects.toThrow(cause),
);

test('an empty variant changes nothing, and with no variant the control plays alone', async () => {
  const same = await (await directRun(server, '1', withVariant({}))).play();
  expect(same.variantResponse).toBe(same.controlResponse);
  const alone = await (await directRun(server, '1')).play();
  expect(Object.keys(alone.arms)).toEqual(['control']);
  expect(alone).toMatchObject({ variantModel: null, variantMetrics: null, controlModel: 'small' });
  expect(models.requests).toHaveLength(6);
  await expect(save({ variants: Array(9).fill({}) })).rejects.toThrow(/400.*at most 8 variants/);
});

describe('over many sessions', () => {
  const edits = { promptEdits: [STRICTER], removeTools: ['only_3'] };
  const experiment = async (config) => {
    const asked = {
      sessionIds: CUSTOMERS,
      configId: await save(config),
      checks: [{ type: 'no_tool_error' }],
    };
    const { id } = await server.api.post('/api/experiments', asked);
    await expect.poll(() => server.api.get(`/api/experiments/${id}`)).toMatchObject({ status: 'completed' });
    return id;
  };
  const offered = (requests) =>
    [...new Set(requests.map(({ tools }) => tools.map(({ name }) => name).join()))].sort();

  test('the preview says in how many each change applies, and prices the chosen models', async () => {
    const asked = { sessionIds: [...CUSTOMERS, 'unknown'], config: withVariant(edits) };
    const { sessions, arms, problems } = await server.api.post('/api/comparison-preview', asked);
    expect(sessions).toBe(4);
    expect(arms[1]).toMatchObject({ changes: [{ sessions: 3 }, { sessions: 1 }], unchangedSessions: 1 });
    expect(problems).toEqual([{ message: 'There is no session "unknown".', sessionIds: ['unknown'] }]);

    const larger = await server.api.post('/api/comparison-preview', {
      ...asked,
      config: withVariant({ model: 'large' }),
    });
    expect(larger.arms.map(({ likelyCost }) => likelyCost)).toEqual([
      expect.closeTo(0.00088, 8),
      expect.closeTo(0.0088, 8),
    ]);
    expect(models.requests).toEqual([]);
  });

  test('each session keeps its own prompt and tools, and one that nothing changes is not played', async () => {
    await experiment(withVariant(edits));
    const edited = models.requests.filter(({ system }) => system.includes('Ask first'));
    expect(edited.map(({ system }) => system[18]).sort()).toEqual(['1', '1', '2', '2', '3', '3']);
    expect(offered(edited)).toEqual(['refund', 'refund,only_1', 'refund,only_2']);
    expect(models.requests).toHaveLength(12);
  });

  test('a list of tools to keep does not fail the sessions that lack one of them', async () => {
    await experiment({
      agentId: 'model',
      dimensions: ['model', 'tools'],
      variantModel: 'large',
      variantTools: ['only_1', 'bake'],
    });
    expect(offered(sentTo('large'))).toEqual(['', 'bake', 'only_1']);
  });

  test('a change that applies in none is refused', () =>
    expect(experiment(withVariant({ ...edits, removeTools: ['fly'] }))).rejects.toThrow(
      /400.*applies in none of the sessions.*fly/,
    ));

  test('so is a tool to keep that no session has', () =>
    expect(experiment(withVariant({ keepTools: ['bake', 'refnud'] }))).rejects.toThrow(/400.*refnud/));

  test('an arm confirms only the changes that applied in its session', async () => {
    const id = await experiment(withVariant(edits));
    const [run] = await server.app.replay.list({
      experimentId: id,
      sourceSessionId: '1',
      limit: 1,
      offset: 0,
    });
    expect((await runAt(server, run.id).get()).arms.variant.overrides).toMatchObject([
      { dimension: 'system_prompt', status: 'confirmed' },
    ]);
  });
});

test('a fork is refused an edit that applies only in the turns that it inherits', async () => {
  const run = await directRun(server, '1', withVariant({}));
  await run.play();
  const configId = await save(withVariant({ promptEdits: [{ find: 'Turn 1.', replace: '' }] }));
  await expect(run.post('fork', { turn: 1, configId })).rejects.toThrow(/400.*finds nothing/);
  await run.post('fork', { turn: 0, configId });
});

test('a Town agent gets its own prompt and tools with the edits made', async () => {
  const own = await server.api.get('/api/agent-config');
  const [removed, ...kept] = own.tools.map(({ name }) => name);
  const variants = [{ promptEdits: [{ append: 'Be brief.' }], removeTools: [removed] }];
  const run = await createRun(server, ['one'], { dimensions: undefined, variants });
  await run.post('start', { autoRun: true });
  await run.reaches({ status: 'completed' });
  expect([...agent.sessions.values()].map(({ overrides }) => overrides)).toContainEqual({
    systemPrompt: `${own.systemPrompt}\n\nBe brief.`,
    tools: kept,
  });
});

test('a Town agent is given no prompt for an edit that finds nothing', () => {
  const base = { systemPrompt: 'Be kind.', tools: [{ name: 'refund' }] };
  const varied = {
    messages: [{ role: 'system', parts: [{ type: 'text', text: 'Be kind.' }] }],
    tools: base.tools,
  };
  const changes = { model: 'large', promptEdits: [STRICTER], removeTools: ['bake'] };
  expect(wholeOverrides('Town', changes, base, varied)).toEqual({ model: 'large' });
});

describe('a config with variants', () => {
  const variant = { model: 'large', promptEdits: [STRICTER], parameters: { temperature: null, topP: 1 } };

  test('describes its first variant in the fields for a single one', async () => {
    expect(await read(await save(withVariant(variant)))).toMatchObject({
      variants: [variant],
      dimensions: ['model', 'system_prompt', 'parameters'],
      variantModel: 'large',
      variantParameters: { topP: 1 },
    });
  });

  test('can be read, edited in either spelling and saved again', async () => {
    const id = await save(withVariant(variant));
    await save({ ...(await read(id)), variantModel: 'embed' });
    expect(await read(id)).toMatchObject({ variants: [{ ...variant, model: 'embed' }] });
    await save({ ...(await read(id)), variants: [{ model: 'small' }] });
    expect(await read(id)).toMatchObject({ dimensions: ['model'], variantModel: 'small' });
  });

  test('is refused if the two spellings disagree', () =>
    expect(save({ ...withVariant(variant), dimensions: ['model'], variantModel: 'other' })).rejects.toThrow(
      /400.*only one of the two/,
    ));
});
