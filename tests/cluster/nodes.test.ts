import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import * as Y from 'yjs';
import { MAX_WRONG_TOKENS } from '../../server/access/login-rate-limit.js';
import { CLOSE } from '../../src/lib/protocol/documents.js';
import { startCluster, type Cluster } from '../support/cluster.js';
import { startExperiment, voteOnItems } from '../support/experiment-review.js';
import { connectDocument, openDocument, openSocket } from '../support/live.js';
import { addKey, addMember, cookieClient } from '../support/members.js';
import { startModelServer } from '../support/model-server.js';
import { startOidcProvider } from '../support/oidc-provider.js';
import { recordSession } from '../support/recording.js';
import { createRun } from '../support/replay.js';
import { invite, voteFor } from '../support/review.js';
import { liking } from '../support/scripted-analyst.js';
import { apiClient } from '../support/server.js';
import { gate, startTownAgent, type TownAgent } from '../support/town-agent.js';

const NEW_MODEL = { dimensions: ['model'], variantModel: 'new-model' };
const viewOf = (turn: number, more = {}) => ({
  turn,
  scroll: null,
  diff: false,
  openTools: [],
  openTurns: [],
  trace: null,
  ...more,
});

let cluster: Cluster;
let agent: TownAgent;
let a: any, b: any;
const opened: { close(): unknown }[] = [];
const closedLater = <Client extends { close(): unknown }>(client: Client) => (opened.push(client), client);

beforeAll(async () => {
  agent = await startTownAgent();
  cluster = await startCluster({ args: ['--agent-url', agent.url, '--trusted-proxies', '127.0.0.1'] });
  [a, b] = cluster.nodes;
});
afterEach(() => opened.splice(0).forEach((client) => client.close()));
afterAll(() => Promise.all([cluster?.dispose(), agent.stop()]));

const socketOn = (node, token = cluster.token, options = {}) =>
  openSocket(node.url, token, options).then(closedLater);
const documentOn = (node, room: string, token = cluster.token) =>
  openDocument(node.url, room, token).then(closedLater);
const statusOn = async (node, token: string) =>
  (await apiClient(node.url, token).request('GET', '/api/me')).status;
const namesIn = ({ room }) => [...room.members.values()].map(({ person }) => person.name).sort();
const lastOf = ({ received }, event: string) => received.findLast(([name]) => name === event)?.[1];
const presentationOf = (client) => lastOf(client, 'presentation')?.presentation;

async function playedRun() {
  const run = await createRun(a, ['one', 'two'], NEW_MODEL);
  await run.post('start', { autoRun: true });
  return { ...run, ...(await run.reaches({ status: 'completed' })) };
}

async function seat(node, runId: string, token?: string) {
  const client = await socketOn(node, token);
  expect(await client.send('room:join', { runId })).toEqual({ success: true });
  return { ...client, act: (name: string, more = {}) => client.send(name, { runId, ...more }) };
}

test('notices reach the other node once, and each guest only as far as they may see', async () => {
  const [run, other] = [await playedRun(), await playedRun()];
  const [viewer, blind] = [await invite(a, run.id, 'viewer'), await invite(a, run.id, 'blind')];
  const ada = await addMember(a, 'member', 'Ada');
  // A polling client works behind the documented balancer.
  const [owner, polling, member, guest, voter] = await Promise.all([
    socketOn(b),
    socketOn(cluster, cluster.token, { transports: ['polling'] }),
    socketOn(b, ada.token),
    socketOn(b, viewer.token),
    socketOn(b, blind.token),
  ]);
  const live = await documentOn(b, run.room);

  await recordSession(a, 'private', ['Hello']);
  await voteFor(a.api, other.path, 0, 'new-model');
  await a.api.post(`${run.path}/comments`, { turn: 0, body: 'Look, @Ada' });
  await voteFor(a.api, run.path, 0, 'new-model');
  await a.api.put(`${run.path}/ballot`, { toolCalls: true });

  const about = (client, topic: string) => client.notices.filter((notice) => notice.topic === topic);
  for (const client of [owner, polling, member, guest, voter])
    await expect.poll(() => about(client, 'ballot')).toContainEqual({ topic: 'ballot', runId: run.id });
  for (const client of [owner, polling]) {
    await expect.poll(() => about(client, 'votes').map(({ runId }) => runId)).toEqual([other.id, run.id]);
    expect(about(client, 'sessions').flatMap(({ sessionIds }) => sessionIds)).toContain('private');
  }
  await expect.poll(() => about(guest, 'votes')).toEqual([{ topic: 'votes', runId: run.id }]);
  expect(JSON.stringify(guest.notices)).not.toMatch(new RegExp(`private|${other.id}|inbox`));
  expect(voter.notices.filter(({ topic }) => topic !== 'ballot')).toEqual([]);
  await expect.poll(() => about(member, 'inbox')).toEqual([{ topic: 'inbox', personId: ada.id }]);
  expect(about(owner, 'inbox')).toEqual([]);
  expect((await apiClient(b.url, ada.token).get('/api/inbox')).total).toBe(1);

  await expect.poll(() => live.run().comments).toMatchObject([{ body: 'Look, @Ada' }]);
  await apiClient(a.url, ada.token).post(`${run.path}/comments`, { turn: 1, body: 'Seen' });
  await apiClient(a.url, ada.token).patch('/api/me', { name: 'Ada L' });
  await expect.poll(() => live.run().comments[1]?.author.name).toBe('Ada L');
});

test('the status of ingest is that of all nodes', async () => {
  const before = await b.api.get('/api/intake');
  await recordSession(a, 'counted', ['Hello']);
  for (const node of [a, b, a])
    await fetch(`${node.otlpUrl}/v1/traces`, {
      method: 'POST',
      body: '{',
      headers: { 'content-type': 'application/json' },
    });
  const [fromA, fromB] = [await a.api.get('/api/intake'), await b.api.get('/api/intake')];
  expect(fromB).toMatchObject({ latest: { sessionId: 'counted' }, refusals: [{ status: 400, count: 3 }] });
  expect(fromB.spans).toBeGreaterThan(before.spans);
  expect({ ...fromA, receivers: null }).toEqual({ ...fromB, receivers: null });
});

test("any node serves a run document's name, and refuses a copy that another node built", async () => {
  const run = await playedRun();
  const onB = await documentOn(b, run.room);
  expect(onB.run().arms.variant.turns[1].output).toBe('new-model heard: two');
  onB.close();
  const moved = closedLater(connectDocument(a.url, run.room, cluster.token, onB.doc));
  expect(await moved.closed).toBe(CLOSE.stale);
  expect(moved.run().arms.variant.turns).toHaveLength(2);
  expect((await run.get()).room).not.toBe(run.room);
  await closedLater(connectDocument(b.url, run.room, cluster.token, onB.doc)).synced;
});

test('people on two nodes share a room, and one of them presents', async () => {
  const run = await playedRun();
  const [ada, ben] = [
    await invite(a, run.id, 'reviewer', { name: 'Ada' }),
    await invite(a, run.id, 'viewer', { name: 'Ben' }),
  ];
  const owner = await seat(a, run.id);
  await owner.act('presence:update', { turn: 1 });
  await owner.act('presenter:start');
  await owner.act('presenter:view', { view: viewOf(1) });

  // The first on a node gets the whole room at once.
  const guest = await seat(b, run.id, ada.token);
  expect(guest.received.find(([name]) => name === 'presence')![1]).toMatchObject({
    reset: true,
    members: [{ id: owner.id, turn: 1 }, { id: guest.id }],
  });
  expect(presentationOf(guest)).toMatchObject({ presenterId: owner.id, shown: { view: { turn: 1 } } });
  expect(await guest.act('presenter:start')).toMatchObject({ status: 409 });
  const pointer = { anchor: '0:control:text:0', x: 0.5, y: 0.25 };
  await guest.act('presence:update', { pointer, following: true });
  await expect
    .poll(() => owner.room.members.get(guest.id))
    .toMatchObject({ pointer, person: { name: 'Ada' } });
  await expect.poll(() => presentationOf(owner).audience).toEqual({ following: 1, leftOut: 0 });

  await owner.act('presenter:view', { view: viewOf(0, { session: { sessionId: 'private', turn: 0 } }) });
  await expect.poll(() => presentationOf(owner).audience).toEqual({ following: 0, leftOut: 1 });
  await expect.poll(() => presentationOf(guest).shown).toBe('hidden');
  expect(JSON.stringify(guest.received)).not.toContain('private');

  const viewer = await seat(b, run.id, ben.token);
  expect(await owner.act('presenter:give', { memberId: viewer.id })).toMatchObject({ status: 409 });
  await guest.act('presenter:ask');
  await expect.poll(() => presentationOf(owner).asking).toMatchObject([{ id: guest.id }]);
  const { id } = presentationOf(owner);
  await owner.act('presenter:give', { memberId: guest.id });
  expect(await guest.act('presenter:withdraw')).toEqual({ success: true });
  expect(await guest.act('presenter:view', { view: viewOf(1) })).toEqual({ success: true });
  await expect
    .poll(() => owner.room)
    .toMatchObject({ presentation: { id, presenterId: guest.id, askingIds: [] }, view: { turn: 1 } });

  // The presenter reloads, and lands on the other node.
  guest.close();
  await expect.poll(() => presentationOf(owner).presenterId).toBeNull();
  const back = await seat(a, run.id, ada.token);
  await back.act('presenter:start');
  await expect.poll(() => presentationOf(viewer)).toMatchObject({ id, presenterId: back.id });
  await back.act('presenter:stop');
  await expect.poll(() => presentationOf(viewer)).toBeNull();
  expect(namesIn(viewer)).toEqual(['Ada', 'Ben', 'Owner']);

  const rivals = [owner, await seat(b, run.id, ada.token)];
  await Promise.all(rivals.map((rival) => rival.act('presenter:start')));
  const presenterIds = () => [...new Set([...rivals, viewer].map((it) => presentationOf(it)?.presenterId))];
  await expect.poll(presenterIds).toEqual([expect.any(String)]);
});

test('notes that are written on two nodes at once survive compaction, and carry their cursors', async () => {
  const { id, path, notesRoom } = await playedRun();
  const ada = await invite(a, id, 'reviewer', { name: 'Ada' });
  const writers = [await documentOn(a, notesRoom), await documentOn(b, notesRoom, ada.token)];
  await Promise.all(
    writers.map(async (writer, at) => {
      for (let edit = 0; edit < 120; edit++) {
        writer.doc.getText('decision').insert(0, 'xy'[at]);
        expect(await writer.saved()).toBe(true);
      }
    }),
  );
  const { decision } = await b.api.get(`${path}/report?format=json`);
  expect([...decision].sort().join('')).toBe('x'.repeat(120) + 'y'.repeat(120));
  for (const writer of writers) await expect.poll(() => writer.text('decision')).toBe(decision);

  const head = Y.relativePositionToJSON(
    Y.createRelativePositionFromTypeIndex(writers[1].doc.getText('decision'), 3),
  );
  writers[1].provider.awareness.setLocalState({ cursor: { anchor: head, head } });
  const cursor = () => writers[0].provider.awareness.getStates().get(writers[1].doc.clientID);
  await expect.poll(cursor).toMatchObject({ user: { name: 'Ada' }, cursor: { head } });
  writers[1].close();
  await expect.poll(cursor).toBeUndefined();
});

test("an experiment's review has one progress, one assignment and one judging", async () => {
  const models = await startModelServer();
  const held = gate();
  closedLater({ close: () => (held.open(), models.stop()) });
  const experiment = await startExperiment(a, [['one'], ['two']], NEW_MODEL);
  await experiment.finished();
  const voter = await experiment.invite('blind');
  const { room } = await a.api.get(`${experiment.path}/review`);
  const { doc } = await documentOn(b, room);
  const progress = () => doc.getMap('progress').toJSON();
  expect(progress()).toMatchObject({ turnCount: 2, count: 0 });

  const spread = [a, b].map((node) =>
    node.api.post(`${experiment.path}/assignments`, { personIds: [voter.id] }),
  );
  expect((await Promise.all(spread)).map(({ assigned }) => assigned).sort()).toEqual([0, 2]);
  await voteOnItems(voter, (await voter.get(`${experiment.path}/queue`)).items, 'new-model');
  await expect.poll(progress).toMatchObject({ count: 2, people: { [voter.id]: { assignedDone: 2 } } });
  await a.api.post(`${experiment.path}/reveal`);
  expect(await b.api.get(`${experiment.path}/votes`)).toMatchObject({
    revealed: true,
    tally: { variant: 2 },
  });

  const { id, ...provider } = models.provider();
  await a.api.put(`/api/settings/providers/${id}`, provider);
  await a.api.patch('/api/settings', { analysis: { model: 'small' } });
  models.script = async (request) => held.opened.then(() => liking('new-model')(request));
  await a.api.post(`${experiment.path}/judge`);
  await b.api.post(`${experiment.path}/judge`);
  const judging = async () => (await b.api.get(`${experiment.path}/votes`)).judging;
  expect(await judging()).toMatchObject({ running: true, remaining: 2 });
  held.open();
  await expect.poll(judging).toEqual({ running: false, remaining: 0, error: null });
  // Each run is judged in both orders.
  expect(models.requests).toHaveLength(4);
  await b.api.patch('/api/settings', { analysis: {} });
});

test('changes that read before they write take turns over both nodes', async () => {
  const made = [a, b, a, b].map((node) => node.api.post('/api/datasets', { name: 'Refunds', cases: [] }));
  expect((await Promise.all(made)).map(({ name }) => name).sort()).toEqual([
    'Refunds',
    'Refunds (2)',
    'Refunds (3)',
    'Refunds (4)',
  ]);

  const sessionIds = ['first', 'second'];
  for (const id of sessionIds) await recordSession(a, id, ['Hello']);
  const rubric = [{ name: 'solved', choices: [true, false] }];
  const path = `/api/label-queues/${(await a.api.post('/api/label-queues', { name: 'Week', sessionIds, rubric })).id}`;
  const ben = await addMember(b, 'member', 'Ben');
  const dealt = await Promise.all([a.api, ben.api].map((api) => api.post(`${path}/next`, {})));
  expect(dealt.map(({ sessionId }) => sessionId).sort()).toEqual(sessionIds);
  await apiClient(a.url, ben.token).put(`${path}/place`, { sessionId: null });
  expect((await b.api.get(path)).people).toMatchObject([
    { person: { name: 'Owner' }, openSessionId: dealt[0].sessionId },
  ]);
});

test('single sign-on that is set up and begun on one node is finished on the other', async () => {
  const account = { email: 'new@example.com', email_verified: true };
  const provider = await startOidcProvider(`${cluster.url}/login/oidc`, { account });
  closedLater({ close: () => provider.stop() });
  const { issuer, clientId, clientSecret } = provider;
  await a.api.put('/api/settings/oidc', { issuer, clientId, clientSecret, allowedDomains: ['example.com'] });
  // The balancer takes the nodes in turn.
  const browser = cookieClient(cluster.url);
  const back = await provider.signIn(new URL((await browser.post('/api/oidc/start')).body.url), 'account');
  expect((await browser.post('/api/oidc/finish', { query: back.search })).status).toBe(200);
  expect(await statusOn(b, browser.token)).toBe(200);
});

/** Opens sockets on node B with a link, an account and a key, takes each away on node A, and sees them closed. */
async function revokeEverything(meanwhile = async () => {}) {
  const run = await playedRun();
  const [guest, member] = [await invite(a, run.id, 'reviewer'), await addMember(a)];
  const key = await addKey(a.api, 'read');
  const tokens = [guest.token, member.token, key.token];
  const sockets = await Promise.all(tokens.map((token) => socketOn(b, token)));
  const documents = await Promise.all(tokens.map((token) => documentOn(b, run.notesRoom, token)));
  const bystander = await socketOn(b);
  await meanwhile();

  await a.api.delete(`/api/links/${guest.link.id}`);
  await a.api.delete(`/api/members/${member.id}`);
  await a.api.delete(`/api/keys/${key.id}`);
  expect(await Promise.all(tokens.map((token) => statusOn(b, token)))).toEqual([401, 401, 401]);
  expect(await Promise.all(documents.map(({ closed }) => closed))).toEqual(Array(3).fill(CLOSE.forbidden));
  await Promise.all(sockets.map(({ closed }) => closed));
  expect(bystander.socket.connected).toBe(true);
}

test('a revoked link, a removed member and a revoked key lose their sockets on the other node', () =>
  revokeEverything());

test('while Redis is away nothing is lost, no limit or revocation lapses, and afterwards all agree', async () => {
  const run = await playedRun();
  const ada = await invite(a, run.id, 'reviewer', { name: 'Ada' });
  const [owner, guest] = [await seat(a, run.id), await seat(b, run.id, ada.token)];
  const writers = [await documentOn(a, run.notesRoom), await documentOn(b, run.notesRoom)];
  const live = await documentOn(b, run.room);
  await owner.act('presenter:start');
  const logIn = async (node, from: string, body: object) => {
    const options = { method: 'POST', headers: { 'x-forwarded-for': from }, body: JSON.stringify(body) };
    return (await fetch(`${node.url}/api/login`, options)).status;
  };
  const wrongToken = (node, from = '192.0.2.1') => logIn(node, from, { token: 'wrong' });

  await revokeEverything(async () => {
    for (let tries = 0; tries < MAX_WRONG_TOKENS / 2; tries++) expect(await wrongToken(a)).toBe(401);
    await cluster.redis.stop();
  });
  for (let tries = 0; tries < MAX_WRONG_TOKENS / 2; tries++) expect(await wrongToken(b)).toBe(401);
  expect([await wrongToken(a), await wrongToken(b), await wrongToken(b, '192.0.2.2')]).toEqual([
    429, 429, 401,
  ]);
  const wrongPassword = (at: number) =>
    logIn([a, b][at % 2], `198.51.100.${at}`, { email: 'ada@example.com', password: 'wrong password' });
  for (let tries = 0; tries < MAX_WRONG_TOKENS; tries++) expect(await wrongPassword(tries)).toBe(401);
  expect([await wrongPassword(100), await wrongPassword(101)]).toEqual([429, 429]);
  await expect.poll(() => lastOf(guest, 'resync')).toEqual({ delayed: true });

  for (const [at, writer] of writers.entries()) {
    writer.doc.getText(`turn:${at}`).insert(0, `From node ${at}`);
    expect(await writer.saved()).toBe(true);
  }
  await a.api.post(`${run.path}/comments`, { turn: 0, body: 'Meanwhile' });
  await a.api.patch('/api/settings', { redact: { keys: ['password'] } });
  await expect.poll(async () => (await b.api.get('/api/settings')).redact).toEqual({ keys: ['password'] });
  await expect
    .poll(() => [writers[0].text('turn:1'), writers[1].text('turn:0')])
    .toEqual(['From node 1', 'From node 0']);
  await expect.poll(() => live.run().comments).toMatchObject([{ body: 'Meanwhile' }]);
  await expect.poll(() => namesIn(guest)).toEqual(['Ada']);
  // The presenter is shown as away, and after a while the presentation is dropped.
  await expect.poll(() => presentationOf(guest)?.presenterId ?? null).toBeNull();
  expect(await owner.act('presenter:view', { view: viewOf(1) })).toEqual({ success: true });

  await cluster.redis.start();
  for (const client of [owner, guest]) {
    await expect.poll(() => namesIn(client)).toEqual(['Ada', 'Owner']);
    await expect
      .poll(() => presentationOf(client))
      .toMatchObject({ presenterId: owner.id, shown: { view: { turn: 1 } } });
    await expect.poll(() => lastOf(client, 'resync')).toEqual({ delayed: false });
  }
  expect(await wrongPassword(102)).toBe(429);
  const member = await socketOn(b);
  await voteFor(a.api, run.path, 0, 'tie');
  await expect.poll(() => member.notices).toContainEqual({ topic: 'votes', runId: run.id });
});

test('when a node dies its people leave, its presenter can go on elsewhere, and its links still expire', async () => {
  const run = await playedRun();
  const ada = await invite(a, run.id, 'reviewer', { name: 'Ada' });
  const [presenter, follower] = [await seat(a, run.id), await seat(b, run.id, ada.token)];
  await presenter.act('presenter:start');
  await expect.poll(() => presentationOf(follower)?.presenterId).toBe(presenter.id);
  const { id } = presentationOf(follower);
  const brief = await invite(a, run.id, 'viewer', { expiresAt: new Date(Date.now() + 8000).toISOString() });
  const expiring = await documentOn(b, run.notesRoom, brief.token);

  await a.kill('SIGKILL');
  await expect.poll(() => namesIn(follower)).toEqual(['Ada']);
  await expect.poll(() => presentationOf(follower)).toMatchObject({ id, presenterId: null });
  const back = await seat(b, run.id);
  await back.act('presenter:start');
  await expect.poll(() => presentationOf(follower)).toMatchObject({ id, presenterId: back.id });
  expect(await expiring.closed).toBe(CLOSE.forbidden);
});
