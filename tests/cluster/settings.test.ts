import { once } from 'node:events';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, beforeEach, expect, onTestFinished, test } from 'vitest';
import { createDebuggerRoutes } from '../../server/index.js';
import { openSocket } from '../support/live.js';
import { addKey, cookieClient } from '../support/members.js';
import { runCli, startProcess } from '../support/process.js';
import { recordSession } from '../support/recording.js';
import { apiClient, scratchFolder, startTestServer, type TestServer } from '../support/server.js';
import { startPostgres, startRedis } from '../support/services.js';

let postgres: Awaited<ReturnType<typeof startPostgres>>;
let redis: Awaited<ReturnType<typeof startRedis>>;
let databaseUrl: string;
const nodes: TestServer[] = [];

beforeAll(async () => void ([postgres, redis] = await Promise.all([startPostgres(), startRedis()])));
beforeEach(async () => void (databaseUrl = await postgres.createDatabase()));
const stopAll = async () => void (await Promise.all(nodes.splice(0).map((node) => node.dispose())));
afterEach(stopAll);
afterAll(() => Promise.all([postgres.dispose(), redis.dispose()]));

async function startNode(options: Parameters<typeof startTestServer>[0] = {}) {
  const node = await startTestServer({ databaseUrl, redisUrl: redis.url, ...options });
  nodes.push(node);
  return node;
}

const settingsOf = (node: TestServer) => node.api.get('/api/settings');
const editFile = (node: TestServer, text: object | string) =>
  writeFileSync(join(node.dataDir, 'settings.json'), typeof text === 'string' ? text : JSON.stringify(text));

test('what the pages save is in force on every node when they answer, and outlives all nodes', async () => {
  const [a, b] = await Promise.all([startNode(), startNode()]);
  const stranger = await startNode({ databaseUrl: await postgres.createDatabase() });
  expect(b.token).toBe(a.token);
  expect(readFileSync(join(b.dataDir, 'token'), 'utf8').trim()).toBe(a.token);
  const [watching, elsewhere] = await Promise.all(
    [b, stranger].map(({ url, token }) => openSocket(url, token)),
  );
  onTestFinished(() => [watching, elsewhere].forEach((socket) => socket.close()));

  const price = { input: 1, output: 2 };
  await Promise.all([a, b, a, b].map((node, at) => node.api.put(`/api/settings/prices/model-${at}`, price)));
  await a.api.patch('/api/settings', { redact: { patterns: ['sk-\\w+'] } });
  const hashedIds = [];
  for (const node of [b, a]) {
    await recordSession(node, 'sk-session', ['My key is sk-secret']);
    const sessions = await node.api.get('/api/sessions');
    expect(JSON.stringify(sessions)).not.toMatch(/sk-secret|sk-session/);
    hashedIds.push(...sessions.map(({ session_id }) => session_id));
  }
  expect(new Set(hashedIds).size).toBe(1);
  expect(watching.notices).toContainEqual({ topic: 'settings' });
  expect(elsewhere.notices).toEqual([]);
  expect((await settingsOf(stranger)).prices).toEqual({});

  await stopAll();
  const next = await startNode();
  const saved = await settingsOf(next);
  expect(next.token).toBe(a.token);
  expect(saved).toMatchObject({ shared: true, problem: null, redact: { patterns: ['sk-\\w+'] } });
  expect(Object.keys(saved.prices)).toHaveLength(4);
});

test("one node's file edits the settings of all, and no other file turns redaction off", async () => {
  const coder = { id: 'coder', kind: 'acp', command: 'coder' };
  const file = { agents: [coder], redact: { keys: ['password'] }, retention: { maxAgeDays: 90 } };
  const [a, b] = [await startNode({ settings: file }), await startNode()];
  expect(await settingsOf(b)).toMatchObject({ agents: [{ id: 'coder', input: null }], redact: file.redact });
  expect((await b.api.request('DELETE', '/api/settings/agents/coder')).status).toBe(403);

  await b.api.patch('/api/settings', { retention: { maxAgeDays: 30 } });
  const restarted = await startNode({ settings: file });
  expect(await settingsOf(restarted)).toMatchObject({ problem: null, retention: { maxAgeDays: 30 } });

  editFile(a, '{ "agents": ');
  await expect
    .poll(() => settingsOf(a))
    .toMatchObject({ problem: expect.stringContaining('settings.json'), redact: file.redact });
  editFile(a, { ...file, redact: { keys: ['secret'] } });
  await expect
    .poll(() => settingsOf(b))
    .toMatchObject({ redact: { keys: ['secret'] }, retention: { maxAgeDays: 30 } });
  await expect.poll(async () => (await settingsOf(a)).problem).toBeNull();
  await expect
    .poll(async () => (await settingsOf(restarted)).problem)
    .toContain('Give every node the same file');

  const other = await startNode({ settings: { sessionKeys: ['ticket'] } });
  for (const node of [b, other]) {
    const { agents, redact, sessionKeys } = await settingsOf(node);
    expect([redact, sessionKeys]).toEqual([{ keys: ['secret'] }, ['ticket']]);
    expect(agents.map(({ id }) => id)).not.toContain('coder');
  }
  await expect(startNode({ settings: { redact: 'all' } })).rejects.toThrow('redact');
});

test("a node that starts with a new owner's token ends the old one on every node", async () => {
  const a = await startNode();
  const browser = cookieClient(a.url);
  await browser.post('/api/login', { token: a.token });
  const sockets = await Promise.all([a.token, browser.token].map((token) => openSocket(a.url, token)));
  await startNode({ token: 'the new token' });
  const statusWith = async (token: string) =>
    (await apiClient(a.url, token).request('GET', '/api/me')).status;
  expect(await Promise.all([a.token, browser.token, 'the new token'].map(statusWith))).toEqual([
    401, 401, 200,
  ]);
  await Promise.all(sockets.map(({ closed }) => closed));
});

test('a node without Redis must be alone', async () => {
  await startNode({ redisUrl: undefined });
  await expect(startNode({ redisUrl: undefined })).rejects.toThrow('give each the same --redis-url');
  await expect(startNode()).rejects.toThrow('A Lockstep without Redis is using this database');
  await stopAll();
  await startNode();
  await expect(startNode({ redisUrl: undefined })).rejects.toThrow('Another Lockstep');
});

test('nodes that were given different Redis servers say so, and pass revocations through the database', async () => {
  const other = await startRedis();
  onTestFinished(() => other.dispose());
  const start = async (redisUrl: string, url = databaseUrl) => {
    const dataDir = scratchFolder();
    const node = await startProcess({ dataDir, databaseUrl: url, redisUrl });
    onTestFinished(() => node.kill().then(() => rmSync(dataDir, { recursive: true })));
    return node;
  };
  const stranger = await start(redis.url, await postgres.createDatabase());
  await startNode();
  const [first, apart] = await Promise.all([start(redis.url), start(other.url)]);
  const keys = [await addKey(first.api, 'read'), await addKey(first.api, 'read')];
  const [early, late] = await Promise.all(keys.map(({ token }) => openSocket(apart.url, token)));
  const page = await openSocket(first.url, first.token);
  onTestFinished(page.close);
  const resync = () => page.received.findLast(([name]) => name === 'resync')?.[1];
  await first.api.delete(`/api/keys/${keys[0].id}`);

  for (const [node, heard] of [
    [first, 2],
    [apart, 1],
  ] as const) {
    await expect
      .poll(() => node.output.stderr, { timeout: 60_000 })
      .toContain(`3 nodes use this database, but this one hears only ${heard},`);
  }
  expect(stranger.output.stderr).not.toContain('nodes use this database');
  await expect.poll(resync).toEqual({ delayed: true });
  await early.closed;
  await first.api.delete(`/api/keys/${keys[1].id}`);
  await late.closed;

  await apart.kill();
  await expect.poll(resync, { timeout: 30_000 }).toEqual({ delayed: false });
});

test('a revocation on a node whose connection to Redis has gone silent closes sockets on the other', async () => {
  const sockets: Socket[] = [];
  let isSilent = false;
  const relay = createServer((client) => {
    const upstream = connect(redis.port, '127.0.0.1');
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ]) {
      sockets.push(from.on('data', (bytes) => isSilent || to.write(bytes)).on('error', () => {}));
      from.on('close', () => to.destroy());
    }
  }).listen(0, '127.0.0.1');
  await once(relay, 'listening');
  onTestFinished(() => void (relay.close(), sockets.forEach((socket) => socket.destroy())));

  const a = await startNode({ redisUrl: `redis://127.0.0.1:${(relay.address() as AddressInfo).port}` });
  const b = await startNode();
  const keys = [await addKey(a.api, 'read'), await addKey(a.api, 'read')];
  const [first, second] = await Promise.all(keys.map(({ token }) => openSocket(b.url, token)));
  const onA = await openSocket(a.url, a.token);
  onTestFinished(onA.close);
  const resync = () => onA.received.findLast(([name]) => name === 'resync')?.[1];

  isSilent = true;
  await a.api.delete(`/api/keys/${keys[0].id}`);
  await first.closed;
  await expect.poll(resync).toEqual({ delayed: true });
  // By now node B has given node A up, and only the database can tell it.
  await a.api.delete(`/api/keys/${keys[1].id}`);
  await second.closed;
  isSilent = false;
  await expect.poll(resync).toEqual({ delayed: false });
});

test("neither a standalone comparison nor mounted routes replace the owner's token", async () => {
  const node = await startNode();
  const dataDir = scratchFolder();
  onTestFinished(() => rmSync(dataDir, { recursive: true, force: true }));
  const env = {
    LOCKSTEP_DATABASE_URL: databaseUrl,
    LOCKSTEP_REDIS_URL: redis.url,
    LOCKSTEP_TOKEN: 'a-key-for-ci',
  };
  const args = ['--data-dir', dataDir, '--demo', 'docs/examples/refunds.experiment.json'];
  const { code, stderr } = await runCli(['compare', ...args], env);
  expect(stderr).toContain('LOCKSTEP_DATABASE_URL is set');
  expect(code).not.toBe(0);
  expect(() => createDebuggerRoutes({ dbPath: join(dataDir, 'telemetry.db'), databaseUrl })).toThrow(
    'give a token',
  );
  expect(await node.api.get('/api/me')).toMatchObject({ kind: 'owner' });
});
