import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { ARM_NAMES } from '../../src/lib/protocol/arm-names.js';
import { experiment as experimentSchema } from '../../src/lib/protocol/experiment.js';
import { startModelServer } from '../support/model-server.js';
import { recordSession } from '../support/recording.js';
import { createRun, runAt } from '../support/replay.js';
import { invite } from '../support/review.js';
import { liking } from '../support/scripted-analyst.js';
import { apiClient, startTestServer } from '../support/server.js';
import { gate, startTownAgent } from '../support/town-agent.js';

const SESSIONS = [...'abcdefghij'];
const variantsOn = (...models: string[]) => ({
  variants: models.map((model) => ({ label: `On <${model}>`, model })),
});

/** Each model says its own word, so a test can tell whose answer it is looking at. */
const WORDS = { 'base-model': 'plain', echo: 'plain', kind: 'please', rude: 'never', terse: 'ok' };
const speak = (turn) => turn.say(`${WORDS[turn.model] ?? `like ${turn.model.at(-1)}`} to ${turn.text}`);

let agent, models, server;
beforeAll(async () => {
  [agent, models] = await Promise.all([startTownAgent(), startModelServer(liking('please'))]);
  const settings = { providers: [models.provider()], analysis: { model: 'local/large' } };
  server = await startTestServer({ agentUrl: agent.url, settings });
  for (const id of SESSIONS) await recordSession(server, id, [`${id}1`, `${id}2`]);
});
beforeEach(() => void (agent.script = speak));
afterAll(async () => {
  await server.dispose();
  await Promise.all([agent.stop(), models.stop()]);
});

async function play(config: object, turns = ['one', 'two']) {
  const run = await createRun(server, turns, { dimensions: undefined, ...config });
  await run.post('start', { autoRun: true });
  return run;
}

async function startExperiment(config: object, options: object) {
  const { id: configId } = await server.api.post('/api/comparison-config', config);
  const { id } = await server.api.post('/api/experiments', { sessionIds: SESSIONS, configId, ...options });
  const path = `/api/experiments/${id}`;
  const get = () => server.api.get(path);
  return { id, path, finished: () => expect.poll(get).toMatchObject({ status: 'completed' }).then(get) };
}

async function rate(voter, runPath: string, turn: number) {
  const { answers, version } = (await voter.get(`${runPath}/ballot`)).turns.find((it) => it.turn === turn);
  const ratings = answers.map(({ text }) =>
    text.startsWith('please') ? 5 : text.startsWith('never') ? 1 : 3,
  );
  return voter.post(`${runPath}/votes`, { turn, ratings, version });
}

test('eight variants play beside one control, and the released fields describe the first', async () => {
  const names = Array.from({ length: 8 }, (_, index) => `model-${index + 1}`);
  const run = await play(variantsOn(...names));
  const done = await run.reaches({ status: 'completed' });
  expect(Object.keys(done.arms)).toEqual(ARM_NAMES);
  expect(Object.values<any>(done.arms).map(({ turns }) => turns[1].output)).toEqual([
    'plain to two',
    ...names.map((_, index) => `like ${index + 1} to two`),
  ]);
  expect(done).toMatchObject({ variantModel: 'model-1', variantResponse: 'like 1 to two' });
  expect(done.variants.map(({ model }) => model)).toEqual(names);

  await run.post('comments', { turn: 0, arm: 'variant8', body: 'Odd' });
  const report = await server.api.get(`${run.path}/report?format=html`);
  expect(report).toContain('Variant 8: On &lt;model-8&gt;');
  expect(report).toContain('like 8 to two');
  expect((await run.attempt('update', { status: 'running' })).status).toBe(409);

  // A program that knows only the released fields edits the first variant, and leaves the others.
  const config = await server.api.get(`/api/comparison-config/${done.configId}`);
  await server.api.post('/api/comparison-config', { ...config, variantModel: 'edited' });
  const { variants } = await server.api.get(`/api/comparison-config/${done.configId}`);
  expect(variants.map(({ model }) => model)).toEqual(['edited', ...names.slice(1)]);

  const astray = {
    dimensions: undefined,
    variants: [{}, { promptEdits: [{ find: 'Nowhere', replace: '' }] }],
  };
  await expect(createRun(server, ['one'], astray)).rejects.toThrow(/400.*Variant 2: .*finds nothing/);
});

test('a run goes on without a variant that failed, and takes it back on a retry', async () => {
  agent.script = (turn) => {
    if (turn.model === 'rude') throw new Error('It threw.');
    speak(turn);
  };
  const run = await play(variantsOn('kind', 'rude'));
  await run.reaches({ status: 'failed', arms: { control: { turnIndex: 0 }, variant: { turnIndex: 0 } } });
  for (const arm of ['control', 'variant']) expect((await run.attempt('drop', { arm })).status).toBe(409);
  await run.post('drop', { arm: 'variant2' });
  await run.reaches({
    status: 'completed',
    arms: { variant2: { dropped: true, turns: [{ status: 'failed' }] } },
  });
  expect(await server.api.get(`${run.path}/report?format=md`)).toContain('Variant 2 stopped at turn 1');

  agent.script = speak;
  await run.post('retry', { arm: 'variant2', turn: 0 });
  await run.post('auto', { arm: 'variant2', enabled: true });
  const { arms } = await run.reaches({
    status: 'completed',
    arms: { variant2: { dropped: false, turnIndex: 1 } },
  });
  expect(arms.control.turns.map(({ attempt }) => attempt)).toEqual([1, 1]);
});

test('a blind voter rates each distinct answer once, and every variant is tallied and judged against the control', async () => {
  const slow = gate();
  agent.script = async (turn) => {
    speak(turn);
    if (turn.model === 'terse' && turn.text === 'two') await turn.hold(slow);
  };
  const run = await play(variantsOn('echo', 'kind', 'rude', 'terse'));
  await run.reaches({ arms: { control: { turnIndex: 1 }, variant: { turnIndex: 1 } } });
  const voter = await invite(server, run.id, 'blind');
  expect((await voter.get(`${run.path}/ballot`)).turns).toHaveLength(1);
  slow.open();
  await run.reaches({ status: 'completed' });

  const ballot = await voter.get(`${run.path}/ballot`);
  const [first] = ballot.turns;
  expect(first.answers.map(({ text }) => text).sort()).toEqual(
    ['never', 'ok', 'plain', 'please'].map((it) => `${it} to one`),
  );
  expect([first.left, first.right].sort()).toEqual(['plain to one', 'please to one']);
  await expect(voter.post(`${run.path}/votes`, { turn: 0, ratings: [1, 2] })).rejects.toThrow(/400.*Give 4/);
  const cast = await rate(voter, run.path, 0);
  await rate(voter, run.path, 1);
  const hidden = await voter.get(`${run.path}/votes`);
  expect(hidden).toMatchObject({ count: 2, mine: [cast, { turn: 1 }] });
  expect(JSON.stringify([ballot, cast, hidden])).not.toMatch(/variant|control|echo|On </);

  const { variants, tally } = await run.post('reveal');
  expect(variants.map((it) => [it.arm, it.tally])).toEqual([
    ['variant', { control: 0, variant: 0, tie: 2 }],
    ['variant2', { control: 0, variant: 2, tie: 0 }],
    ['variant3', { control: 2, variant: 0, tie: 0 }],
    ['variant4', { control: 0, variant: 0, tie: 2 }],
  ]);
  expect(tally).toEqual(variants[0].tally);

  const analysis = await server.api.post(`/api/analyze-comparison/${run.id}`);
  expect(analysis.variants.map(({ verdict, agreement }) => [verdict, agreement.share])).toEqual([
    ['tie', 1],
    ['variant', 1],
    ['tie', 0],
    ['tie', 1],
  ]);
  expect(await server.api.get(`${run.path}/report?format=md`)).toContain('Control preferred, 2 to 0');

  // Only the pair whose answer was replaced loses its votes.
  await run.post('restart', { arm: 'variant3' });
  await run.reaches({ status: 'completed', arms: { variant3: { turnIndex: 1 } } });
  const after = await server.api.get(`${run.path}/votes`);
  expect(after.variants.map(({ turns }) => turns.length)).toEqual([2, 2, 0, 2]);
  expect(after.earlier).toMatchObject([{ arm: 'variant3', tally: { control: 2 } }]);
});

test('the control has no fixed place among the answers', async () => {
  const turns = Array.from({ length: 24 }, (_, turn) => `message ${turn}`);
  const run = await play(variantsOn('kind', 'rude'), turns);
  await run.reaches({ status: 'completed' });
  const voters = [await invite(server, run.id, 'blind'), await invite(server, run.id, 'blind')];
  const places = await Promise.all(
    voters.map(async (voter) =>
      (await voter.get(`${run.path}/ballot`)).turns.map(({ answers }) =>
        answers.findIndex(({ text }) => text.startsWith('plain')),
      ),
    ),
  );
  // By chance, each of these fails less than once in 10⁷ runs.
  expect(new Set(places.flat())).toEqual(new Set([0, 1, 2]));
  expect(places[0]).not.toEqual(places[1]);
});

test('an experiment ranks its variants, and one that fails or meets an outage costs the others nothing', async () => {
  let isDown = true;
  agent.script = (turn) => {
    if (turn.model === 'terse') throw new Error('It threw.');
    speak(turn);
  };
  const analyst = models.script;
  models.script = (request) => {
    if (request.model !== 'small') return analyst(request);
    return isDown ? { error: { status: 401, message: 'No key' } } : `please to ${request.prompt}`;
  };
  const { variants } = variantsOn('terse', 'echo', 'kind');
  const config = { variants: [...variants, { agentId: 'model', model: 'local/small' }] };
  const experiment = await startExperiment(config, { checks: [{ type: 'contains', text: 'please' }] });
  const first = experimentSchema.parse(await experiment.finished());
  expect(first.results.variants).toMatchObject([
    { arm: 'variant3', label: 'On <kind>', verdict: 'better', wins: 10, ties: 0, losses: 0, passRate: 1 },
    { arm: 'variant2', verdict: 'undecided', ties: 10, passRate: 0 },
    { arm: 'variant', verdict: 'worse', losses: 10, passRate: 0 },
    { arm: 'variant4', withheld: true, passRate: null },
  ]);
  expect(first).toMatchObject({ verdict: 'worse', results: { losses: 10, noResult: { retryable: 10 } } });
  expect(first.results.headline).toMatch(
    /^Variant 3 is better .* Variant 1 is worse .* No conclusion for variant 4/,
  );

  isDown = false;
  agent.prompts.length = 0;
  await server.api.post(`${experiment.path}/retry`);
  const { results } = await experiment.finished();
  expect(results.variants.find(({ arm }) => arm === 'variant4')).toMatchObject({
    verdict: 'better',
    passRate: 1,
  });
  expect(results).toMatchObject({ noResult: { runs: 0 }, control: { passRate: 0, decidedRuns: 10 } });
  expect(agent.prompts).toEqual([]);
  expect((await server.api.get('/api/experiments'))[0].variants).toHaveLength(4);
  models.script = analyst;
});

test('a variant that failed first loses, even if the control fails later', async () => {
  agent.script = (turn) => {
    if (turn.model === 'terse' || (turn.model === 'base-model' && turn.text === 'a2'))
      throw new Error('It threw.');
    speak(turn);
  };
  const options = { sessionIds: ['a'], checks: [{ type: 'contains', text: 'please' }] };
  const { trials } = await (await startExperiment(variantsOn('terse', 'kind'), options)).finished();
  expect(trials).toMatchObject([
    { noResult: null, variants: { variant: { score: -1 }, variant2: { score: 1 } } },
  ]);
});

test('people and the judge give a verdict on each variant of an experiment', async () => {
  const experiment = await startExperiment(variantsOn('rude', 'kind'), {
    checks: [{ type: 'not_contains', text: 'never' }],
  });
  await experiment.finished();
  const link = await server.api.post(`${experiment.path}/links`, { role: 'blind' });
  const joined = await apiClient(server.url).post('/api/join', { token: link.token, name: 'Blind' });
  const voter = apiClient(server.url, joined.token);
  const { items } = await voter.get(`${experiment.path}/queue`);
  expect(items).toHaveLength(20);
  for (const { runId, turn } of items) await rate(voter, runAt(server, runId).path, turn);
  expect((await voter.get(`${experiment.path}/queue`)).items.every(({ done }) => done)).toBe(true);
  expect(await voter.get(`${experiment.path}/votes`)).toEqual({
    revealed: false,
    count: 20,
    voterCount: 1,
    turnCount: 20,
    coveredCount: 20,
  });

  await server.api.post(`${experiment.path}/reveal`);
  expect(await server.api.post(`${experiment.path}/judge`)).toMatchObject({ runs: 10 });
  const verdicts = (people, checks, judge) => ({
    people: { verdict: people },
    checks: { verdict: checks },
    judge: { verdict: judge },
  });
  await expect
    .poll(() => server.api.get(`${experiment.path}/votes`))
    .toMatchObject({
      judging: { running: false, remaining: 0 },
      tally: { control: 20 },
      variants: [
        { arm: 'variant', tally: { control: 20 }, verdicts: verdicts('worse', 'worse', 'undecided') },
        { arm: 'variant2', tally: { variant: 20 }, verdicts: verdicts('better', 'undecided', 'better') },
      ],
    });
  expect(await server.api.get(`${experiment.path}/report?format=html`)).toContain(
    'Variant 2 is better: it won 10',
  );
});

test('without checks the judge decides each variant, and with no variant the control has a pass rate', async () => {
  const judged = await (await startExperiment(variantsOn('echo', 'kind'), {})).finished();
  expect(judged.results.variants).toMatchObject([
    { arm: 'variant2', verdict: 'better', passRate: null },
    { arm: 'variant', ties: 10 },
  ]);

  const alone = await (
    await startExperiment({ variants: [] }, { checks: [{ type: 'not_contains', text: 'to j' }] })
  ).finished();
  expect(experimentSchema.parse(alone).results).toMatchObject({
    variants: [],
    control: { passRate: 0.9 },
    headline: 'The control passed all its checks in 9 of 10 runs (90%).',
  });
  expect(alone.results.sessions[0].sessionId).toBe('j');
});
