import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { BATCH_CONCURRENCY } from '../../../server/analysis/jobs.js';
import { useAnalysisServer } from '../../support/analysis.js';
import { openSocket } from '../../support/live.js';
import { gate } from '../../support/model-server.js';
import { startProcess } from '../../support/process.js';
import { recordSession } from '../../support/recording.js';
import { reading } from '../../support/scripted-analyst.js';
import { scratchFolder } from '../../support/server.js';

const world = useAnalysisServer();
const BATCH = '/api/analyze-all-sessions';
const asked = () => world.models.requests.map(({ prompt }) => JSON.parse(prompt).turns[0].user);

async function recordMany(server, prefix: string, count: number) {
  const sessionIds = Array.from({ length: count }, (_, n) => `${prefix}-${n}`);
  for (const id of sessionIds) await recordSession(server, id, [id]);
  return sessionIds;
}

test('each session has its own result, and a second batch pays only for what failed or changed', async () => {
  await world.configure({ model: 'local/large' });
  const [good, grown, refused] = await recordMany(world.server, 'mixed', 3);
  world.models.script = ({ prompt }) =>
    prompt.includes(refused) ? { error: { status: 422, message: 'Overloaded' } } : reading();
  const sessionIds = [good, 'nobody', grown, refused, good];
  const { jobId, results } = await world.server.api.post(BATCH, { sessionIds });
  expect(results).toMatchObject([
    { session_id: good, success: true, outcome: 'failure' },
    { session_id: 'nobody', success: false, error: 'There is no session "nobody".' },
    { session_id: grown, success: true },
    { session_id: refused, success: false, error: expect.stringContaining('Overloaded') },
  ]);
  expect(await world.server.api.get(`/api/analysis-jobs/${jobId}?limit=2`)).toMatchObject({
    status: 'completed',
    progress: { total: 4, done: 4, completed: 2, failed: 2 },
    results: [{ session_id: 'nobody' }, { session_id: refused }],
  });

  world.models.requests.length = 0;
  await recordSession(world.server, grown, ['and more']);
  await world.server.api.post(BATCH, { sessionIds });
  expect(asked().sort()).toEqual([grown, refused]);
});

test('a batch by rules does not overwrite what a model was paid for', async () => {
  const sessionIds = await recordMany(world.server, 'paid', 1);
  await world.configure({ model: 'local/large' });
  world.models.script = () => reading();
  await world.server.api.post(BATCH, { sessionIds });
  await world.configure({});
  await world.server.api.post(BATCH, { sessionIds });
  expect((await world.server.api.get('/api/session-analyses?sessionId=paid-0')).method).toBe('model');
});

test('pages are told when a session leaves the queue, and not only when it is done', async () => {
  await world.configure({ model: 'local/large' });
  const { api, url, token } = world.server;
  const sessionIds = await recordMany(world.server, 'watched', 1);
  const thinking = gate();
  world.models.script = () => thinking.opened.then(() => reading());
  const { notices, close } = await openSocket(url, token);
  onTestFinished(() => (thinking.open(), close()));

  const { jobId } = await api.post(BATCH, { sessionIds, background: true });
  const job = `/api/analysis-jobs/${jobId}`;
  // One is for the new job.
  await expect.poll(() => notices.filter(({ id }) => id === jobId)).toHaveLength(2);
  expect((await api.get(job)).results).toMatchObject([{ status: 'running' }]);
  thinking.open();
  await expect.poll(() => api.get(job)).toMatchObject({ status: 'completed' });
});

test('a few run at once over all jobs, and a cancel keeps what was paid for', async () => {
  await world.configure({ model: 'local/large' });
  const { api } = world.server;
  const sessionIds = await recordMany(world.server, 'held', 12);
  const thinking = gate();
  world.models.script = () => thinking.opened.then(() => reading());
  const started = await api.post(BATCH, { sessionIds: sessionIds.slice(0, 10), background: true });
  expect(Object.keys(started)).toEqual(['jobId']);
  const job = `/api/analysis-jobs/${started.jobId}`;
  await expect.poll(() => asked().length).toBe(BATCH_CONCURRENCY);
  const second = await api.post(BATCH, { sessionIds: sessionIds.slice(10), background: true });
  expect((await api.request('DELETE', job)).status).toBe(409);
  await api.post(`${job}/cancel`);
  await api.post(`/api/analysis-jobs/${second.jobId}/cancel`);
  thinking.open();

  await expect
    .poll(() => api.get(job))
    .toMatchObject({
      status: 'cancelled',
      progress: { total: 10, done: 10, completed: BATCH_CONCURRENCY, cancelled: 10 - BATCH_CONCURRENCY },
    });
  expect(asked()).toHaveLength(BATCH_CONCURRENCY);
  await api.delete(job);
  expect((await api.request('GET', job)).status).toBe(404);
});

test('an empty batch ends at once, and a wrong one names its mistake', async () => {
  expect((await world.server.api.post(BATCH, { sessionIds: [] })).results).toEqual([]);
  for (const sessionIds of ['one', Array(10_001).fill('one')]) {
    const { status, body } = await world.server.api.request('POST', BATCH, { sessionIds });
    expect([status, body.error]).toEqual([400, expect.stringContaining('sessionIds')]);
  }
});

test.each(['SIGKILL', 'SIGTERM'] as const)(
  'after %s a job goes on, and no session is sent twice',
  async (signal) => {
    const dataDir = scratchFolder();
    const settings = { providers: [world.models.provider()], analysis: { model: 'local/large' } };
    writeFileSync(join(dataDir, 'settings.json'), JSON.stringify(settings));
    let server = await startProcess({ dataDir });
    onTestFinished(() => server.kill().then(() => rmSync(dataDir, { recursive: true, force: true })));
    const sessionIds = await recordMany(server, signal, 10);
    world.models.script = () => (asked().length <= 2 ? reading() : new Promise(() => {}));
    const { jobId } = await server.api.post(BATCH, { sessionIds, background: true });
    await expect.poll(() => asked().length).toBe(2 + BATCH_CONCURRENCY);
    await server.kill(signal);

    world.models.script = () => reading();
    server = await startProcess({ dataDir });
    const job = () => server.api.get(`/api/analysis-jobs/${jobId}`);
    await expect
      .poll(job)
      .toMatchObject({ status: 'completed', progress: { completed: 6, failed: BATCH_CONCURRENCY } });
    expect((await job()).results[0].error).toContain('not sent again');
    expect(asked().sort()).toEqual(sessionIds);
  },
);
