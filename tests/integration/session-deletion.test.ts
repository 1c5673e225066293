import { afterAll, beforeAll, expect, test } from 'vitest';
import { storedText } from '../support/database.js';
import { gate, startModelServer, type ModelServer } from '../support/model-server.js';
import { recordSession } from '../support/recording.js';
import { createRun, runAt } from '../support/replay.js';
import { startTestServer, type TestServer } from '../support/server.js';
import { startTownAgent } from '../support/town-agent.js';

const EVERYTHING = 'withRuns=true&withCases=true&withExperiments=true';
const DIRECT = {
  agentId: 'model',
  controlModel: 'chat/gpt-4o',
  dimensions: ['model'],
  variantModel: 'chat/gpt-4o-mini',
  onDrift: 'continue',
};
const TOWN = { agentId: 'agent', dimensions: ['model'], variantModel: 'other' };

let model: ModelServer, agent, server: TestServer, api: TestServer['api'];
let held: ReturnType<typeof gate> | undefined;

beforeAll(async () => {
  model = await startModelServer(async ({ prompt }) => {
    await held?.opened;
    return `You said ${prompt}`;
  });
  agent = await startTownAgent();
  const providers = [model.provider('openai', { id: 'chat', api: 'chat' })];
  server = await startTestServer({ agentUrl: agent.url, settings: { providers } });
  api = server.api;
});
afterAll(() => server.dispose().then(() => Promise.all([model.stop(), agent.stop()])));

const remove = (sessionId: string, options = '') =>
  api.delete(`/api/session?sessionId=${sessionId}&${options}`);
const statusOf = async (path: string) => (await api.request('GET', path)).status;
const sessionStatus = (sessionId: string) => statusOf(`/api/session?sessionId=${sessionId}`);
const kinds = (copies) => [...new Set(copies.map(({ kind }) => kind))].sort();
const isStored = async (word: string) => (await storedText(server.dataDir, /./)).includes(word);

async function play(run) {
  await run.post('start', { autoRun: true });
  return run.reaches({ status: 'completed' });
}

async function experimentOn(input: object) {
  const { id } = await api.post('/api/experiments', input);
  const path = `/api/experiments/${id}`;
  await expect.poll(() => api.get(path)).toMatchObject({ status: 'completed' });
  return { ...(await api.get(path)), path };
}

test('a session that was used everywhere leaves no text in the API or the files', async () => {
  const CANARY = 'quixotry';
  const run = await createRun(
    server,
    [
      `My word is ${CANARY}`,
      {
        user: `That is wrong, I said ${CANARY}`,
        tool: { name: 'find', input: {}, output: { error: `No ${CANARY}` } },
      },
    ],
    DIRECT,
  );
  const { sessionId, configId } = run;
  const { controlSessionId: arm } = await play(run);
  await expect.poll(() => sessionStatus(arm)).toBe(200);
  await play(runAt(server, (await run.post('fork', { turn: 1 })).runId));
  await play(runAt(server, (await api.post('/api/run-comparison', { sessionId: arm, configId })).runId));
  await run.post('comments', { turn: 0, body: `They said ${CANARY}`, labels: ['wrong'] });
  await api.post('/api/review-room', { sessionId });
  for (const id of [sessionId, arm])
    await api.post('/api/scores', { sessionId: id, name: 'tone', value: 1, comment: CANARY });
  await api.post('/api/analyze-all-sessions', { sessionIds: [sessionId, arm] });
  await api.post(`/api/analyze-comparison/${run.id}`, {});
  await api.post('/api/label-queues', {
    name: 'Queue',
    rubric: [{ name: 'solved', choices: [true, false] }],
    sessionIds: [sessionId],
  });
  const checks = [{ type: 'contains', text: CANARY }];
  const dataset = await api.post('/api/datasets', {
    name: 'Everything',
    cases: [
      { sessionId, checks },
      { id: 'again', sessionId },
      { sessionId: arm },
      { id: 'other', messages: [{ role: 'user', content: 'A bystander' }] },
    ],
  });
  const onDataset = await experimentOn({ datasetId: dataset.id, configId });
  await experimentOn({ sessionIds: [sessionId], configId, checks });

  const paths = [
    `/api/sessions?replays=true&q=${CANARY}`,
    '/api/comparison-runs',
    '/api/session-analyses',
    `/api/scores?sessionId=${arm}`,
    '/api/export',
    `/api/datasets/${dataset.id}/export`,
    `/api/datasets/${dataset.id}/export?version=${dataset.version}`,
    onDataset.path,
  ];
  const pathsWithCanary = async () => {
    const answers = await Promise.all(paths.map((path) => api.request('GET', path)));
    return paths.filter((_, at) => answers[at]!.text.includes(CANARY));
  };
  expect(await pathsWithCanary()).toEqual(paths);
  expect(await isStored(CANARY)).toBe(true);

  const copies = await api.get(`/api/session-copies?sessionId=${sessionId}`);
  expect(kinds(copies)).toEqual(['case', 'experiment', 'run', 'session']);
  expect(await remove(sessionId, EVERYTHING)).toEqual({ success: true });
  expect(await pathsWithCanary()).toEqual([]);
  expect(await isStored(CANARY)).toBe(false);
  expect(await api.get(`/api/datasets/${dataset.id}/cases`)).toMatchObject([{ id: 'other' }]);
  expect(await api.get('/api/comparison-runs')).toMatchObject([{ sourceSessionId: 'other' }]);
});

test('only what was asked for goes, the rest is named, and it can be deleted later', async () => {
  const run = await createRun(server, ['My word is zugzwang'], DIRECT);
  const { sessionId, configId } = run;
  await play(run);
  const { id: datasetId } = await api.post('/api/datasets', { name: 'Later', cases: [{ sessionId }] });
  const experiment = await experimentOn({ datasetId, configId });
  const copies = await api.get(`/api/session-copies?sessionId=${sessionId}`);

  expect((await remove(sessionId, 'withRuns=false')).kept).toEqual(copies);
  expect(await statusOf(run.path)).toBe(200);
  await expect(remove(sessionId)).rejects.toThrow('404');
  expect(kinds((await remove(sessionId, 'withRuns=true')).kept)).toEqual(['case', 'experiment']);
  expect((await api.get(experiment.path)).trials).toMatchObject([{ runId: null, firstUserMessage: null }]);
  expect((await remove(sessionId, 'withCases=true')).kept).toMatchObject([{ id: experiment.id }]);
  expect((await api.request('GET', `/api/datasets/${datasetId}/export?version=1`)).text).toContain(
    'zugzwang',
  );
  expect(await remove(sessionId, 'withExperiments=true')).toEqual({ success: true });
  expect(await isStored('zugzwang')).toBe(false);
});

test("an arm's session that may be a real one stays, and is named", async () => {
  const run = await createRun(server, ['Hello'], TOWN);
  const { controlSessionId: own, variantSessionId: mixed } = await play(run);
  await recordSession(server, own, ['Hello']);
  await recordSession(server, mixed, ['Hello', 'A customer wrote this']);
  await recordSession(server, 'real', ['Hello']);
  const { runId } = await api.post('/api/run-comparison', {
    sessionId: run.sessionId,
    configId: run.configId,
  });
  await api.post(`/api/comparison-run/${runId}/update`, { status: 'completed', controlSessionId: 'real' });
  expect(await api.get('/api/session-copies?sessionId=real')).toMatchObject([{ id: runId, deletedBy: null }]);

  expect((await remove(run.sessionId, EVERYTHING)).kept).toMatchObject([
    { id: mixed, deletedBy: null, reason: expect.stringContaining('may not have made') },
    { id: 'real', deletedBy: null, reason: expect.stringContaining('Another program') },
  ]);
  expect(await Promise.all([own, mixed, 'real'].map(sessionStatus))).toEqual([404, 200, 200]);
});

test("a written case that shares a session's id is no copy of it", async () => {
  const { sessionId, configId } = await createRun(server, ['Hello'], DIRECT);
  const cases = [{ id: sessionId, messages: [{ role: 'user', content: 'Unrelated' }] }];
  const { id: datasetId } = await api.post('/api/datasets', { name: 'Namesake', cases });
  const { path, runIds } = await experimentOn({ datasetId, configId });
  await remove(sessionId, EVERYTHING);
  expect([await statusOf(path), await statusOf(`/api/comparison-run/${runIds[0]}`)]).toEqual([200, 200]);
});

test('a running experiment refuses the deletion, and a run in mid-turn leaves nothing', async () => {
  held = gate();
  const run = await createRun(server, ['My word is syzygy'], DIRECT);
  const { sessionId, configId } = run;
  await run.post('start', { autoRun: true });
  const { id } = await api.post('/api/experiments', { sessionIds: [sessionId], configId });
  await run.reaches({ arms: { control: { status: 'streaming' }, variant: { status: 'streaming' } } });
  await expect(remove(sessionId, EVERYTHING)).rejects.toThrow(/409.*Cancel the experiment/);
  expect([await sessionStatus(sessionId), await statusOf(run.path)]).toEqual([200, 200]);
  await api.post(`/api/experiments/${id}/cancel`);
  await remove(sessionId, EVERYTHING);
  held.open();
  expect(await api.get('/api/sessions?replays=true&q=syzygy')).toEqual([]);
  expect(await isStored('syzygy')).toBe(false);
});
