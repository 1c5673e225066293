import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { gate, startModelServer } from '../support/model-server.js';
import { recordSession } from '../support/recording.js';
import { runAt } from '../support/replay.js';
import { liking } from '../support/scripted-analyst.js';
import { startTestServer } from '../support/server.js';
import { startTownAgent } from '../support/town-agent.js';

const SESSIONS = ['a', 'b', 'c', 'd', 'e', 'f', 'g', 'h'];
const ANSWERS = [{ type: 'contains', text: 'About' }];
const DIRECT = { agentId: 'model', controlModel: 'local/small', variants: [{ model: 'local/large' }] };
const TOWN = { variants: [{ model: 'careful' }] };
const RATE_LIMITED = { error: { status: 429, message: 'Slow down' } };
const asRecorded = ({ prompt }) => `About ${prompt}`;

let agent, models, server;
beforeAll(async () => {
  [agent, models] = await Promise.all([startTownAgent(), startModelServer()]);
  const providers = [
    models.provider(undefined, { retries: 0 }),
    models.provider(undefined, { id: 'patient' }),
  ];
  const price = { input: 1000, output: 1000 };
  const prices = { small: price, large: price, 'base-model': price, careful: price };
  server = await startTestServer({ agentUrl: agent.url, settings: { providers, prices } });
  for (const id of SESSIONS) {
    const system = id < 'c' ? 'Be formal.' : 'Be kind.';
    await recordSession(
      server,
      id,
      [1, 2, 3].map((turn) => ({ user: `order ${id}${turn}`, system })),
    );
  }
});
beforeEach(() => {
  models.script = asRecorded;
  agent.script = (turn) => turn.say(`About ${turn.text}`);
  models.requests.length = agent.prompts.length = 0;
});
afterAll(async () => {
  await server.dispose();
  await Promise.all([agent.stop(), models.stop()]);
});

async function start(config: object, options = {}) {
  const { id: configId } = await server.api.post('/api/comparison-config', config);
  const body = { sessionIds: SESSIONS, configId, checks: ANSWERS, ...options };
  const path = `/api/experiments/${(await server.api.post('/api/experiments', body)).id}`;
  const get = () => server.api.get(path);
  return {
    path,
    retry: () => server.api.post(`${path}/retry`),
    reaches: (shape) => expect.poll(get).toMatchObject(shape).then(get),
    report: (format) => server.api.get(`${path}/report?format=${format}`),
  };
}

test('a rate-limited control loses nothing, and one retry plays every run to its end', async () => {
  models.script = (request) =>
    request.model === 'small' && request.prompt.endsWith('2') ? RATE_LIMITED : asRecorded(request);
  const experiment = await start(DIRECT);
  const { results, runIds } = await experiment.reaches({
    status: 'completed',
    verdict: 'undecided',
    withheld: true,
  });
  expect(results).toMatchObject({
    sentence: 'No conclusion: 8 of 8 runs gave no result.',
    wins: 0,
    passK: { control: [], variant: [] },
    noResult: {
      runs: 8,
      retryable: 8,
      causes: [{ cause: 'outage', example: expect.stringContaining('Slow down') }],
    },
  });
  expect(await experiment.report('md')).toContain('- 8 of 8 runs failed outside the arms');
  expect(await experiment.report('junit')).toMatch(
    /name="verdict"><error message="No conclusion.*outside the arms/,
  );

  const held = gate();
  models.script = (request) => held.opened.then(() => asRecorded(request));
  models.requests.length = 0;
  const clicks = await Promise.all([experiment.retry(), experiment.retry(), experiment.retry()]);
  expect(clicks.map(({ retried }) => retried).sort()).toEqual([0, 0, 8]);
  await experiment.reaches({ status: 'running', withheld: true, progress: { running: 4 } });
  held.open();
  expect(await experiment.reaches({ status: 'completed' })).toMatchObject({
    runIds,
    progress: { completed: 8, spent: expect.closeTo(8 * 6 * 0.11) },
    results: {
      withheld: false,
      ties: 8,
      caveats: [],
      differences: { tokens: { sessions: 8, mean: 0 } },
      reproduction: { turns: 24, sameTools: 24, sameText: 24, wordOverlap: 1 },
    },
  });
  // The control's second turn, and the third of both arms.
  expect(models.requests).toHaveLength(8 * 3);
});

test("waiting out a rate limit is not the arm's time, and leaves its totals whole", async () => {
  let refusals = 0;
  const refusal = { error: { status: 429, headers: { 'retry-after': '2' } } };
  models.script = (request) =>
    request.model === 'small' && refusals++ === 0 ? refusal : asRecorded(request);
  const config = { ...DIRECT, controlModel: 'patient/small' };
  const experiment = await start(config, {
    sessionIds: ['a'],
    checks: [{ type: 'max_duration', ms: 600_000 }],
  });
  const { trials } = await experiment.reaches({ status: 'completed', progress: { completed: 1 } });
  expect(trials[0].arms.control).toMatchObject({ passed: true, tokens: 330, cost: expect.closeTo(0.33) });
  const { turns } = (await runAt(server, trials[0].runId).get()).arms.control;
  const { metrics } = turns[0];
  expect(metrics.partial).toBe(false);
  const wallMs = Date.parse(turns[1].startedAt) - Date.parse(turns[0].startedAt);
  expect(wallMs - metrics.durationMs).toBeGreaterThan(1900);
  const tookMs = turns.reduce((sum, turn) => sum + turn.metrics.durationMs, 0);
  expect(trials[0].arms.control.checks[0].detail).toBe(`It took ${tookMs} ms.`);
  expect(metrics.timeToFirstTokenMs).toBeLessThanOrEqual(metrics.durationMs);
  expect(models.requests).toHaveLength(7);
});

test('an arm that threw beside an outage loses only once the other has answered, and is not sent again', async () => {
  const fail = (control) => (turn) =>
    turn.model === 'careful' ? Promise.reject(new Error('boom')) : control(turn);
  agent.script = fail(() => Promise.reject(new Error('429 Too Many Requests')));
  const experiment = await start(TOWN, { sessionIds: ['a'] });
  await experiment.reaches({ status: 'completed', trials: [{ score: null, noResult: 'outage' }] });
  agent.script = fail((turn) => turn.say('Fine'));
  await experiment.retry();
  await experiment.reaches({ status: 'completed', trials: [{ score: -1, noResult: null, resent: false }] });
  expect(agent.prompts.filter(({ overrides }) => overrides.model)).toHaveLength(1);
  expect(await experiment.retry()).toEqual({ success: true, retried: 0 });
});

test('an agent that crashed and forgot the conversation plays it afresh', async () => {
  const answer = agent.script;
  agent.script = (turn) => (turn.index === 1 ? turn.drop('all') : answer(turn));
  const experiment = await start(TOWN, { sessionIds: ['a'] });
  await experiment.reaches({ status: 'completed', trials: [{ noResult: 'outage' }] });
  agent.sessions.length = 0;
  agent.script = answer;
  await experiment.retry();
  await experiment.reaches({
    status: 'completed',
    trials: [{ status: 'completed', score: 0, resent: false }],
  });
  expect(agent.sessions.map(({ prompts }) => prompts.length)).toEqual([3, 3]);
});

test('a retry plays cancelled and unstarted runs too, and goes on after a restart', async () => {
  const answer = agent.script;
  agent.script = (turn) => turn.hang();
  const experiment = await start(TOWN, { sessionIds: ['a', 'b', 'c'], concurrency: 1 });
  await expect.poll(() => agent.prompts).toHaveLength(2);
  await server.api.post(`${experiment.path}/cancel`);
  await experiment.reaches({ results: { noResult: { causes: [{ cause: 'cancelled', runs: 3 }] } } });

  await experiment.retry();
  await expect.poll(() => agent.prompts).toHaveLength(4);
  agent.script = answer;
  server = await server.restart();
  const causes = ['interrupted', null, null].map((noResult) => ({ noResult }));
  await experiment.reaches({ status: 'completed', trials: causes });
  expect(await experiment.retry()).toMatchObject({ retried: 1 });
  await experiment.reaches({ status: 'completed', progress: { completed: 3 }, results: { ties: 3 } });
});

test('each cost cap is named, and a retry passes neither', async () => {
  const perRun = await start({ ...DIRECT, costCap: 0.1 }, { sessionIds: ['a'] });
  await perRun.reaches({ status: 'completed', withheld: true, trials: [{ noResult: 'run_cost_cap' }] });
  expect(await perRun.report('md')).toContain('stopped at the cost cap for each run');
  expect(await perRun.retry()).toMatchObject({ retried: 0 });

  models.script = (request) => (request.model === 'small' ? RATE_LIMITED : asRecorded(request));
  const total = await start(DIRECT, { sessionIds: ['a', 'b'], concurrency: 1, costCap: 0.1 });
  await total.reaches({ status: 'capped', trials: [{ noResult: 'outage' }, { noResult: 'total_cost_cap' }] });
  await expect(total.retry()).rejects.toThrow(/409.*total cost cap of \$0\.10/);
});

test('a session in which the edit finds nothing is not played, and the report says what applied where', async () => {
  const variants = [{ promptEdits: [{ find: 'formal', replace: 'brief | <b>' }], removeTools: [] }];
  const experiment = await start({ ...DIRECT, variants });
  expect(await experiment.reaches({ status: 'completed' })).toMatchObject({
    withheld: false,
    sessionsTried: 8,
    changes: [{ kind: 'prompt_edit', before: 'formal', after: 'brief | <b>', sessions: 2 }],
    progress: { completed: 2, unchanged: 6 },
    results: { ties: 2, unchangedSessions: 6, noResult: { runs: 0, of: 2 } },
  });
  expect(models.requests).toHaveLength(12);
  expect(await experiment.retry()).toMatchObject({ retried: 0 });
  const report = await experiment.report('md');
  expect(report).toContain('| formal | brief \\| \\<b\\> | 2 of 8 sessions |');
  expect(report).toContain('6 sessions were not played');
  expect(await experiment.report('junit')).toContain('errors="0" skipped="6"');
});

test('a config with no variant is refused if there are no checks', async () => {
  await expect(start({ ...DIRECT, variants: [] }, { checks: [] })).rejects.toThrow(
    /400.*this config has none/,
  );
});

test('a retry redoes a failed judging without playing the run again', async () => {
  await server.api.patch('/api/settings', { analysis: { model: 'local/large' } });
  agent.script = (turn) => turn.say(turn.model === 'careful' ? 'fancy' : 'plain');
  models.script = () => RATE_LIMITED;
  const experiment = await start(TOWN, { sessionIds: ['a'], checks: [] });
  await experiment.reaches({
    status: 'completed',
    trials: [{ status: 'completed', noResult: 'judge_failed' }],
  });
  expect(await experiment.report('md')).toContain('The control is far from the original');
  models.script = liking('fancy');
  await experiment.retry();
  await experiment.reaches({ status: 'completed', trials: [{ score: 1, noResult: null, error: null }] });
  expect(agent.prompts).toHaveLength(6);
});

test("a turn's warning reaches the experiment's caveats, even when every check passes", async () => {
  models.script = (request) => ({
    text: asRecorded(request),
    finish: request.prompt.endsWith('a2') ? 'length' : undefined,
  });
  const experiment = await start(DIRECT, { sessionIds: ['a', 'b'] });
  const { results } = await experiment.reaches({ status: 'completed' });
  expect(results.caveats).toEqual([expect.stringMatching(/^1 of 2 runs had a turn with a warning.* limit/)]);
});
