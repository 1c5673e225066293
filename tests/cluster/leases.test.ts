import { afterAll, afterEach, beforeAll, expect, onTestFinished, test } from 'vitest';
import { startCluster, type Cluster, type ClusterNode } from '../support/cluster.js';
import { gate, sendJson, startLoopback } from '../support/loopback.js';
import { startModelServer, type ModelServer } from '../support/model-server.js';
import { recordSession } from '../support/recording.js';
import { createRun, runAt } from '../support/replay.js';
import { viewRun } from '../support/run-viewer.js';
import { reading } from '../support/scripted-analyst.js';
import { startTownAgent, type TownAgent } from '../support/town-agent.js';

const LEASE_SECONDS = Number(process.env.LOCKSTEP_LEASE_SECONDS ?? 2);

let cluster: Cluster;
let agent: TownAgent;
let models: ModelServer;
let a: ClusterNode;
let b: ClusterNode;

beforeAll(async () => {
  [agent, models] = await Promise.all([startTownAgent(), startModelServer()]);
  cluster = await startCluster({
    settings: { agents: [{ id: 'town', kind: 'town', url: agent.url }], providers: [models.provider()] },
    env: { LOCKSTEP_LEASE_SECONDS: LEASE_SECONDS },
  });
  [a, b] = cluster.nodes;
});
afterEach(({ task }) => {
  if (task.result?.state === 'fail') console.log(cluster.nodes.map(({ output }) => output.stderr).join('\n'));
  for (const { child } of cluster.nodes) child.kill('SIGCONT');
  agent.prompts.length = models.requests.length = 0;
  agent.onListen = () => {};
});
afterAll(() => Promise.all([cluster?.dispose(), agent.stop(), models.stop()]));

const leaseOn = async (id: string) =>
  (await cluster.query('SELECT * FROM leases WHERE name LIKE $1', `%:${id}`))[0];
const heard = () => agent.prompts.map(({ text }) => text);
const control = (...turns: object[]) => ({ arms: { control: { turns } } });

/** A run that node A plays, with the control alone, and a viewer of it on node B. */
async function playOnA(turns: string[], config: object = {}) {
  const onA = await createRun(a, turns, { variants: [], ...config });
  const onB = runAt(b, onA.id);
  const viewer = await viewRun(() => [b], onA.id);
  onTestFinished(viewer.close);
  await onA.post('start');
  return { onA, onB, viewer };
}

/** Makes the agent say "Half" and then wait for the gate. */
function pauseHalfway() {
  const rest = gate();
  agent.script = async (turn) => {
    turn.say('Half');
    await turn.hold(rest);
    turn.say(' and whole');
  };
  return rest;
}

async function untilBusWorks(run: ReturnType<typeof runAt>) {
  const command = () => run.attempt('auto', { arm: 'control', enabled: false });
  await expect.poll(async () => (await command()).status).toBe(200);
}

test('any node serves the viewers, commands and telemetry of a run that another plays', async () => {
  const rest = pauseHalfway();
  const { onA, onB, viewer } = await playOnA(['one', 'two']);
  const { number } = await leaseOn(onA.id);

  const clicks = await Promise.all([onA, onB, onB, onA, onB].map((run) => run.attempt('send', { turn: 0 })));
  expect(clicks.map(({ status }) => status).sort()).toEqual([202, 409, 409, 409, 409]);
  await expect.poll(viewer.run).toMatchObject(control({ status: 'streaming', output: 'Half' }));
  expect(await onB.get()).toMatchObject(control({ status: 'streaming', output: 'Half' }));
  rest.open();
  await expect.poll(viewer.run).toMatchObject(control({ status: 'completed', output: 'Half and whole' }));

  const { controlSessionId } = await onB.get();
  await recordSession(b, controlSessionId, [{ user: 'one', reply: 'Half and whole', tokens: [700, 77] }]);
  await expect.poll(viewer.run).toMatchObject(control({ metrics: { totalTokens: 777 } }));
  expect(await leaseOn(onA.id)).toMatchObject({ number });

  pauseHalfway();
  await onB.post('send', { turn: 1 });
  await expect.poll(heard).toEqual(['one', 'two']);
  await b.api.delete(onB.path);
  expect(agent.sessions.at(-1)!.cancels).toBe(1);
  for (const node of [a, b]) expect((await node.api.request('GET', onA.path)).status).toBe(404);
  await expect.poll(() => viewer.closeCodes.length).toBeGreaterThan(0);
  expect(await leaseOn(onA.id)).toBeUndefined();
});

test('reading a run takes no lease, and a run at rest gives its lease up', async () => {
  agent.script = (turn) => turn.say('Done');
  const onA = await createRun(a, ['one'], { variants: [] });
  const viewer = await viewRun(() => [a], onA.id);
  onTestFinished(viewer.close);
  await runAt(b, onA.id).get();
  expect(await leaseOn(onA.id)).toBeUndefined();

  await onA.post('start', { autoRun: true });
  await onA.reaches({ status: 'completed' });
  await expect.poll(() => leaseOn(onA.id), { interval: 200, timeout: 90_000 }).toBeUndefined();
  await runAt(b, onA.id).post('add-turn', { turn: 1, message: 'two' });
  await expect
    .poll(viewer.run)
    .toMatchObject(control({ output: 'Done' }, { userInput: 'two', output: 'Done' }));
  expect(viewer.closeCodes).toEqual([]);
});

test('an agent gets a recorded result from whichever node it calls', async () => {
  const service = await startLoopback(async ({ headers }, response) => {
    const { pathname } = new URL(String(headers['x-lockstep-tools-url']));
    const ask = (path: string) =>
      fetch(b.url + path, { method: 'POST', body: JSON.stringify({ name: 'lookup', arguments: { id: 7 } }) });
    const wrong = [(await ask(`${pathname}x`)).status, (await ask('/api/recorded-tools/none_x')).status];
    sendJson(response, 200, { text: `${wrong} ${await (await ask(pathname)).text()}` });
  });
  onTestFinished(service.stop);
  const setting = {
    kind: 'http',
    protocol: 'json',
    url: service.url,
    body: { q: '{message}' },
    answer: 'text',
  };
  await a.api.put('/api/settings/agents/shop', setting);
  const tool = { name: 'lookup', input: { id: 7 }, output: 'a tent' };
  const run = await createRun(a, [{ user: 'one', tool }], { agentId: 'shop', variants: [] });
  await run.post('start', { autoRun: true });
  await run.reaches(control({ status: 'completed', output: '404,404 {"output":"a tent"}' }));
});

test('a node that froze between its commit and its send sends nothing when it wakes', async () => {
  const rest = pauseHalfway();
  const { onA, onB, viewer } = await playOnA(['one']);
  const viewerOnA = await viewRun(() => [a], onA.id);
  onTestFinished(viewerOnA.close);
  agent.onListen = () => {
    agent.onListen = () => {};
    a.child.kill('SIGSTOP');
  };
  const sent = onA.attempt('send', { turn: 0 });
  await expect.poll(viewer.run).toMatchObject(control({ status: 'interrupted', attempt: 1 }));
  await onB.post('retry', { arm: 'control', turn: 0 });
  await expect.poll(viewer.run).toMatchObject(control({ status: 'streaming', output: 'Half' }));

  a.child.kill('SIGCONT');
  await sent;
  await expect
    .poll(viewerOnA.run)
    .toMatchObject(control({ status: 'streaming', attempt: 2, output: 'Half' }));
  rest.open();
  await expect.poll(viewerOnA.run).toMatchObject(control({ status: 'completed', output: 'Half and whole' }));
  expect(heard()).toEqual(['one']);
  expect([viewer.closeCodes, viewerOnA.closeCodes]).toEqual([[], []]);
});

test('a node that froze in mid-turn neither stores its answer nor cancels the retry', async () => {
  const first = pauseHalfway();
  const { onA, onB, viewer } = await playOnA(['one', 'two']);
  await onA.post('auto', { arm: 'control', enabled: true });
  await expect.poll(viewer.run).toMatchObject(control({ output: 'Half' }));
  a.child.kill('SIGSTOP');
  first.open();
  await onB.reaches(control({ status: 'interrupted' }));
  const second = pauseHalfway();
  await onB.post('retry', { arm: 'control', turn: 0 });
  await expect.poll(heard).toEqual(['one', 'one']);

  a.child.kill('SIGCONT');
  await onA.reaches(control({ status: 'streaming', attempt: 2 }));
  await untilBusWorks(onA);
  second.open();
  await onA.reaches(control({ status: 'completed', attempt: 2, output: 'Half and whole' }));
  expect(heard()).toEqual(['one', 'one']);
  expect(agent.sessions.at(-1)!.cancels).toBe(0);
});

test('while Redis is away the holder keeps its run, and commands for it on other nodes answer 503', async () => {
  const rest = pauseHalfway();
  const { onA, onB, viewer } = await playOnA(['one', 'two']);
  const before = await leaseOn(onA.id);
  await cluster.redis.stop();
  try {
    await onA.post('send', { turn: 0 });
    expect((await onB.attempt('cancel')).status).toBe(503);
    await expect.poll(viewer.run).toMatchObject(control({ status: 'streaming', output: 'Half' }));
    await recordSession(b, (await onB.get()).controlSessionId, [{ user: 'one', tokens: [700, 77] }]);
    const outlasted = Number(before.expires_at) + 2000 * LEASE_SECONDS;
    await expect
      .poll(async () => Number((await leaseOn(onA.id)).expires_at), { interval: 200 })
      .toBeGreaterThan(outlasted);
    rest.open();
    await onB.reaches(control({ status: 'completed' }));
  } finally {
    await cluster.redis.start();
  }
  await untilBusWorks(onB);
  await onB.post('send', { turn: 1 });
  const whole = { status: 'completed', output: 'Half and whole' };
  await expect.poll(viewer.run).toMatchObject(control({ ...whole, metrics: { totalTokens: 777 } }, whole));
  expect(await leaseOn(onA.id)).toMatchObject({ number: before.number });
});

test('turns that end while PostgreSQL is away for longer than a lease are stored when it is back', async () => {
  const rest = pauseHalfway();
  models.script = () => ({ text: 'Paid for', afterText: rest });
  const { onA, onB, viewer } = await playOnA(['one', 'two']);
  const direct = await createRun(b, ['three'], { agentId: 'model', controlModel: 'small', variants: [] });
  await Promise.all([
    direct.post('start', { autoRun: true }),
    onA.post('auto', { arm: 'control', enabled: true }),
  ]);
  await Promise.all([
    onA.reaches(control({ output: 'Half' })),
    direct.reaches(control({ output: 'Paid for' })),
  ]);

  await cluster.postgres.stop();
  try {
    const expired = Date.now() + 1500 * LEASE_SECONDS;
    rest.open();
    for (const run of [onA, onB])
      expect((await run.attempt('add-turn', { turn: 2, message: 'x' })).status).toBe(503);
    await expect.poll(viewer.run).toMatchObject(control({ status: 'streaming', output: 'Half and whole' }));
    await expect.poll(Date.now).toBeGreaterThan(expired);
  } finally {
    await cluster.postgres.start();
  }
  const whole = { status: 'completed', attempt: 1, output: 'Half and whole' };
  await expect.poll(viewer.run).toMatchObject(control(whole, whole));
  await direct.reaches(control({ status: 'completed', attempt: 1, output: 'Paid for' }));
  expect([heard(), models.requests.length]).toEqual([['one', 'two'], 1]);
});

test('an analysis that is asked for on both nodes is paid for once', async () => {
  const answer = gate();
  models.script = () => answer.opened.then(() => reading());
  await a.api.patch('/api/settings', { analysis: { model: 'small' } });
  onTestFinished(() => b.api.patch('/api/settings', { analysis: {} }));
  await expect
    .poll(async () => JSON.stringify(await b.api.get('/api/settings')))
    .toContain('"model":"small"');
  await recordSession(a, 'analysed', ['one']);
  const path = '/api/session-analysis?sessionId=analysed';

  const first = a.api.post(path);
  await expect.poll(() => models.requests.length).toBe(1);
  const second = b.api.post(path);
  expect(await b.api.get(path)).toMatchObject({ running: true });
  await b.api.get(path);
  answer.open();
  expect(await second).toEqual(await first);
  expect(models.requests).toHaveLength(1);
});

test('another node finishes the experiment and the job of a node that was killed', async () => {
  const sessionIds = ['s0', 's1', 's2', 's3', 's4', 's5'];
  for (const id of sessionIds) await recordSession(b, id, [id]);
  const rest = pauseHalfway();
  models.script = () => rest.opened.then(() => reading());
  await a.api.patch('/api/settings', { analysis: { model: 'small' } });
  const { id: configId } = await a.api.post('/api/comparison-config', { dimensions: [], variants: [] });
  const checks = [{ type: 'contains', text: 'whole' }];
  const { id } = await a.api.post('/api/experiments', { sessionIds, configId, checks, concurrency: 2 });
  const { jobId } = await a.api.post('/api/analyze-all-sessions', { sessionIds, background: true });
  await expect.poll(() => [heard().length, models.requests.length]).toEqual([2, 4]);

  await a.kill('SIGKILL');
  rest.open();
  const experiment = () => b.api.get(`/api/experiments/${id}`);
  await expect
    .poll(experiment)
    .toMatchObject({ status: 'completed', progress: { completed: 4, interrupted: 2 } });
  expect(heard().sort()).toEqual(sessionIds);
  await expect
    .poll(() => b.api.get(`/api/analysis-jobs/${jobId}`))
    .toMatchObject({ status: 'completed', progress: { completed: 2, failed: 4 } });
  expect(models.requests).toHaveLength(6);

  a = await cluster.startNode(0);
  expect(await a.api.post(`/api/experiments/${id}/retry`)).toMatchObject({ retried: 2 });
  await expect.poll(experiment).toMatchObject({ status: 'completed', progress: { completed: 6 } });
  expect(heard()).toHaveLength(8);
  await a.api.delete(`/api/experiments/${id}`);
  expect(await leaseOn(id)).toBeUndefined();
});
