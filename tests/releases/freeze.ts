import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { VERSION } from '../../server/util/package.js';
import { voteOnItems } from '../support/experiment-review.js';
import { openDocument } from '../support/live.js';
import { addKey, addMember } from '../support/members.js';
import { startModelServer } from '../support/model-server.js';
import { directRun, sendRecording } from '../support/recorded-calls.js';
import { recordSession } from '../support/recording.js';
import { invite, voteFor } from '../support/review.js';
import { startTestServer, type TestServer } from '../support/server.js';
import { postgresPrograms, startPostgres } from '../support/services.js';
import {
  DATA_FILES,
  LONG_SESSIONS,
  POSTGRES_FILES,
  readNotes,
  RELEASES,
  sendLongSessions,
} from './releases.js';

// Keeps a data folder and a PostgreSQL database written by this version, what the API says of each, and the OpenAPI document.

const folder = join(RELEASES, process.argv[2] ?? VERSION);
if (existsSync(folder)) throw new Error(`${folder} exists, and a released fixture is never written again.`);

const ODD_SESSION = 'odd/id?with#all & more';
const PIXEL =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';

async function finished(server: TestServer, path: string) {
  for (;;) {
    const state = await server.api.get(path);
    if (state.status === 'completed') return state;
    await delay(50);
  }
}

/** A member reviews an experiment. Returns what lets them in again. */
async function reviewAsMember(server: TestServer, experiment: string) {
  const { id, email, password, api } = await addMember(server, 'member', 'Member');
  await server.api.post(`${experiment}/links`, { role: 'blind' });
  await server.api.post(`${experiment}/assignments`, { personIds: [id] });
  await voteOnItems(api, (await api.get(`${experiment}/queue`)).items, 'tie');
  await server.api.post(`${experiment}/reveal`);
  return { email, password, key: (await addKey(api, 'read')).token };
}

/** From feedback to an experiment with two variants on a dataset. Returns the addresses of what it made. */
async function scoreAndGate(server: TestServer, sessionId: string, checks: object[]) {
  const { api } = server;
  await api.post('/api/scores', { sessionId, name: 'reward', value: 0.5, comment: 'Refunded too late' });
  const rubric = [{ name: 'solved', choices: [true, false] }];
  const queue = await api.post('/api/label-queues', { name: 'Week 1', sessionIds: [sessionId], rubric });
  await api.put('/api/labels', { targets: [{ sessionId }], name: 'solved', value: false });
  const dataset = await api.post('/api/datasets', {
    name: 'Gate',
    cases: [{ sessionId, checks, required: true }],
  });
  const variants = [{ promptEdits: [{ append: 'Never refund.' }] }, {}];
  const { id: configId } = await api.post('/api/comparison-config', { variants });
  const { id } = await api.post('/api/experiments', { datasetId: dataset.id, configId });
  const { runIds } = await finished(server, `/api/experiments/${id}`);
  return [
    `scores?sessionId=${sessionId}`,
    'sessions?score=reward<1',
    `label-queues/${queue.id}`,
    ...['', '/cases', '/export', '/experiments'].map((part) => `datasets/${dataset.id}${part}`),
    `experiments/${id}`,
    `comparison-run/${runIds[0]}`,
  ];
}

/** Leaves something in every table, and gives the addresses at which it can be read. */
async function use(server: TestServer) {
  const { api } = server;
  const { sessionId, configId, checks } = (await api.get('/api/demo')).suggestion;
  const tool = { name: 'lookup', input: { query: '返品' }, output: { found: true } };
  await recordSession(server, ODD_SESSION, [{ user: 'これは何ですか 🙂', image: PIXEL, tool }]);
  await api.post('/api/session-sets', { name: 'Refunds', sessionIds: [sessionId, ODD_SESSION] });

  const { runId } = await api.post('/api/run-comparison', { sessionId, configId });
  const run = `/api/comparison-run/${runId}`;
  await api.post(`${run}/start`, { autoRun: true });
  const { notesRoom } = await finished(server, run);
  const fork = await api.post(`${run}/fork`, { turn: 1, message: 'Can I have store credit?' });

  const guest = await invite(server, runId, 'reviewer', { name: 'Reviewer' });
  const blind = await invite(server, runId, 'blind', { name: 'Blind voter' });
  const range = { start: 0, end: 8 };
  const comment = await guest.post(`${run}/comments`, {
    turn: 1,
    arm: 'control',
    range,
    body: 'Against <policy>',
  });
  await api.post(`${run}/comments`, { turn: 1, parentId: comment.id, body: 'Agreed 👍' });
  for (const voter of [guest, blind]) await voteFor(voter, run, 1, 'credit', 'Follows the policy');
  await api.post(`${run}/reveal`);

  const notes = await openDocument(server.url, notesRoom, guest.token);
  notes.doc.getText('decision').insert(0, 'Ship the stricter prompt ✅');
  notes.doc.getText('turn:1').insert(0, 'The control refunds here.');
  await notes.saved();
  notes.close();

  const { id } = await api.post('/api/experiments', { sessionIds: [sessionId], configId, checks });
  await finished(server, `/api/experiments/${id}`);
  const member = await reviewAsMember(server, `/api/experiments/${id}`);
  await api.post(`/api/analyze-session/${sessionId}`);
  await api.post(`/api/analyze-comparison/${runId}`);

  await sendRecording(server, 'handoff.jsonl');
  const variants = [
    { promptEdits: [{ find: 'billing specialist', replace: 'accountant' }], removeTools: ['lookup_order'] },
  ];
  const direct = await directRun(server, 'conv-3', { variants });
  await api.post(`${direct.path}/start`, { autoRun: true });
  await finished(server, direct.path);

  const gate = await scoreAndGate(server, sessionId, checks);

  await sendLongSessions(server, 0, LONG_SESSIONS.steps);

  const conversation = await api.get(`/api/session-conversation?sessionId=${sessionId}`);
  const paths = [
    ...[
      'sessions',
      'sessions?q=jacket',
      'session-sets',
      'comparison-session-ids',
      'comparison-runs',
      'experiments',
    ],
    ...[sessionId, ODD_SESSION]
      .map(encodeURIComponent)
      .flatMap((it) => [`session-conversation?sessionId=${it}`, `session-metrics/${it}`]),
    `traces/${conversation[1].trace_id}`,
    `comparison-config/${configId}`,
    ...['', '/comments', '/votes', '/links'].map((part) => `comparison-run/${runId}${part}`),
    `comparison-run/${fork.runId}`,
    `comparison-run/${direct.id}`,
    `comparison-run/${direct.id}/requests?arm=variant&turn=0`,
    ...['', '/links', '/assignments', '/votes'].map((part) => `experiments/${id}${part}`),
    ...gate,
    ...LONG_SESSIONS.ids.map((it) => `session-head?sessionId=${it}`),
    `session-turns?sessionId=${LONG_SESSIONS.ids[0]}&limit=2&offset=40`,
    'people',
    'audit',
    `session-analyses?sessionId=${sessionId}`,
    `comparison-analysis/${runId}`,
  ];
  return { run, guestToken: guest.token, member, paths: paths.map((path) => `/api/${path}`) };
}

/** Uses a new store, and returns what a later version must find in it. The server is left stopped. */
async function fill(databaseUrl?: string) {
  // The demo's stack traces would name the folders of whoever runs this.
  const redact = { patterns: ['/[^\\s(]*/(server|node_modules)/'] };
  const model = await startModelServer();
  const providers = [model.provider('openai-compatible', { models: ['gpt-4o', 'gpt-4o-mini'] })];
  const first = await startTestServer({
    demo: true,
    paceMs: 0,
    settings: { redact, providers },
    databaseUrl,
  });
  const { paths, ...room } = await use(first);
  await Promise.all([first.stop(), model.stop()]);

  // Read from a server that has only what was stored, as a later version will.
  const server = await startTestServer({ dataDir: first.dataDir, databaseUrl });
  const answers: Record<string, unknown> = {};
  for (const path of paths) answers[path] = await server.api.get(path);
  const notes = await readNotes(server, room.run);
  const openapi = await server.api.get('/api/openapi.json');
  await server.stop();
  // A room's name is made afresh each time that it is opened.
  const expected = JSON.stringify({ ...room, notes, answers }, (key, value) =>
    key === 'room' ? undefined : value,
  );
  return { server, expected, openapi };
}

const postgres = await startPostgres();
try {
  const databaseUrl = await postgres.createDatabase();
  const [onSqlite, onPostgres] = [await fill(), await fill(databaseUrl)];
  const dump = execFileSync(join(postgresPrograms(), 'pg_dump'), ['--no-owner', databaseUrl], {
    maxBuffer: Infinity,
  });

  mkdirSync(folder, { recursive: true });
  const keep = (name: string, content: string | Buffer) => writeFileSync(join(folder, name), content);
  for (const name of DATA_FILES)
    keep(`${name}.gz`, gzipSync(readFileSync(join(onSqlite.server.dataDir, name)), { level: 9 }));
  keep('expected.json', onSqlite.expected);
  keep(POSTGRES_FILES.dump, gzipSync(dump, { level: 9 }));
  keep(POSTGRES_FILES.expected, onPostgres.expected);
  keep('openapi.json', JSON.stringify(onSqlite.openapi));
  await Promise.all([onSqlite.server.dispose(), onPostgres.server.dispose()]);
} finally {
  await postgres.dispose();
}
console.log(`Wrote ${folder}`);
