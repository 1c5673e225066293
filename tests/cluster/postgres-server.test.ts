import { execFileSync } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { DataFolder } from '../../server/store/data-folder.js';
import { openStores } from '../../server/store/open-stores.js';
import { postgresConnection } from '../../server/store/postgres/driver.js';
import { startExperiment } from '../support/experiment-review.js';
import { openDocument, openSocket } from '../support/live.js';
import { addMember } from '../support/members.js';
import { startProcess } from '../support/process.js';
import { recordSession } from '../support/recording.js';
import { createRun } from '../support/replay.js';
import { invite } from '../support/review.js';
import { scratchFolder, startTestServer } from '../support/server.js';
import { freePort } from '../support/ports.js';
import { postgresPrograms, startPostgres } from '../support/services.js';
import { gate, startTownAgent } from '../support/town-agent.js';

const postgres = await startPostgres({ fsync: 'off' });
afterAll(postgres.dispose);

const CONFIG = { variants: [{ model: 'other' }] };
const PASSWORD = 'open-sesame';
const withPassword = (url: string) => Object.assign(new URL(url), { password: PASSWORD }).href;

function newFolder() {
  const folder = scratchFolder();
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

async function valueOf(url: string, query: string) {
  const sql = postgresConnection(url);
  return sql.value<string>(query).finally(() => sql.close());
}

/** An agent that counts its prompts, and answers none until `held` opens. */
async function startHeldAgent() {
  const state = { held: gate(), prompts: 0 };
  const agent = await startTownAgent({
    async script(turn) {
      state.prompts += 1;
      await turn.hold(state.held);
      turn.say('Done');
    },
  });
  onTestFinished(() => agent.stop());
  return Object.assign(state, { url: agent.url });
}

test('a database that cannot be used is refused with the reason, and without its password', async () => {
  const shared = await postgres.createDatabase();
  const sql = postgresConnection(shared);
  await sql.run('CREATE TABLE people (id INTEGER)');
  await sql.run("CREATE DATABASE latin ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0");
  await sql.close();
  const at = (name: string) => withPassword(Object.assign(new URL(shared), { pathname: name }).href);
  const closed = `127.0.0.1:${await freePort()}`;

  for (const [urls, reason] of [
    [
      { databaseUrl: `postgres://a:${PASSWORD}@${closed}/x` },
      `postgres://${closed}/x: nothing is listening there`,
    ],
    [{ databaseUrl: at('missing') }, 'database "missing" does not exist'],
    [{ databaseUrl: at('latin') }, 'UTF8 is needed'],
    [{ databaseUrl: withPassword(shared) }, 'Lockstep needs a database of its own'],
    [{ databaseUrl: `mysql://a:${PASSWORD}@${closed}/x` }, 'Write --database-url'],
    [{ databaseUrl: `postgres://${closed}/${PASSWORD}@${closed}/x` }, 'Percent-encode'],
    [{ databaseUrl: shared, redisUrl: `${PASSWORD}@${closed}` }, 'Write --redis-url'],
    [{ databaseUrl: '', redisUrl: `redis://:${PASSWORD}@${closed}` }, 'Also give --database-url'],
  ] as const) {
    const error = await startTestServer({ ...urls, dataDir: newFolder() }).catch((failure) => failure);
    expect(error).toMatchObject({ name: 'Fault', message: expect.stringContaining(reason) });
    expect(error.message).not.toContain(PASSWORD);
  }
});

test('while PostgreSQL is away every request answers 503, and then the same process goes on', async () => {
  const agent = await startHeldAgent();
  const server = await startProcess({
    dataDir: newFolder(),
    databaseUrl: withPassword(await postgres.createDatabase()),
    args: ['--agent-url', agent.url],
    env: { LOCKSTEP_LOG_LEVEL: 'debug' },
  });
  onTestFinished(() => void server.kill('SIGKILL'));
  const run = await createRun(server, ['one']);
  const experiment = await startExperiment(server, [['a']], CONFIG, {});
  const [member, guest] = [await addMember(server), await invite(server as any, run.id, 'reviewer')];
  const socket = await openSocket(server.url, guest.token);
  const notes = await openDocument(server.url, (await run.get()).notesRoom, guest.token);
  onTestFinished(() => void [socket.close(), notes.close()]);
  await run.post('start', { autoRun: true });
  await vi.waitUntil(() => agent.prompts === 4, 30_000);

  const writes = {
    comment: () => guest.request('POST', `${run.path}/comments`, { body: 'Hello', turn: 0 }),
    score: () => member.api.request('POST', '/api/scores', { sessionId: 'x', name: 'reward', value: 1 }),
    link: () => server.api.request('POST', `${run.path}/links`, { role: 'viewer' }),
    config: () => server.api.request('POST', '/api/comparison-config', CONFIG),
    dataset: () => server.api.request('POST', '/api/datasets', { name: 'Set', cases: [] }),
    login: () => server.api.request('POST', '/api/login', { email: member.email, password: member.password }),
  };
  const statuses = async () =>
    Object.fromEntries(
      await Promise.all(Object.entries(writes).map(async ([name, write]) => [name, (await write()).status])),
    );
  const all = (status: unknown) => Object.fromEntries(Object.keys(writes).map((name) => [name, status]));

  await postgres.stop();
  try {
    // The turns end, and a note is typed, while nothing can be saved.
    agent.held.open();
    notes.doc.getText('decision').insert(0, 'Typed meanwhile');
    expect(await notes.saved()).toBe(false);
    expect(await statuses()).toEqual(all(503));
    await expect(recordSession(server, 'meanwhile', ['Hello'])).rejects.toThrow('503');
    expect((await guest.request('GET', run.path)).status).toBe(503);
  } finally {
    await postgres.start();
  }

  expect(await statuses()).toEqual(all(expect.toBeOneOf([200, 201])));
  await recordSession(server, 'afterwards', ['Hello']);
  await expect.poll(() => notes.saved()).toBe(true);
  expect((await server.api.get(`${run.path}/comments`)).map(({ body }) => body)).toEqual(['Hello']);
  await experiment.finished();
  await expect.poll(async () => (await run.get()).arms.control.turns[0].status).not.toBe('streaming');
  expect(agent.prompts).toBe(4);

  const backup = await server.api.request('POST', '/api/backup', { path: join(newFolder(), 'backup') });
  expect(backup).toMatchObject({ status: 409, body: { error: expect.stringContaining('pg_dump') } });
  expect(await server.kill()).toBe(0);
  expect(server.output.stdout + server.output.stderr).not.toContain(PASSWORD);
});

test('a restored dump sends nothing until someone asks', async () => {
  const agent = await startHeldAgent();
  const [databaseUrl, restoredUrl] = [await postgres.createDatabase(), await postgres.createDatabase()];
  const original = await startTestServer({ databaseUrl, agentUrl: agent.url });
  onTestFinished(() => original.dispose());
  const experiment = await startExperiment(original, [['a'], ['b']], CONFIG, { concurrency: 1 });
  const run = await createRun(original, ['one', 'two'], CONFIG);
  await run.post('start', { autoRun: true });
  await vi.waitUntil(() => agent.prompts === 4, 30_000);
  const dump = join(newFolder(), 'lockstep.dump');
  execFileSync(join(postgresPrograms(), 'pg_dump'), ['--format=custom', `--file=${dump}`, databaseUrl]);
  agent.held.open();
  await Promise.all([experiment.finished(), run.reaches({ status: 'completed' })]);
  await original.stop();
  expect(agent.prompts).toBe(8);

  execFileSync(join(postgresPrograms(), 'pg_restore'), ['--no-owner', `--dbname=${restoredUrl}`, dump]);
  let restored = await startTestServer({ databaseUrl: restoredUrl, agentUrl: agent.url });
  onTestFinished(() => restored.dispose());
  restored = await restored.restart();
  const { status, results } = await restored.api.get(experiment.path);
  expect(status).toBe('cancelled');
  expect(JSON.stringify(results.noResult)).toContain('a backup or a copy');
  expect((await restored.api.get(run.path)).arms.control.autoRun).toBe(false);
  expect(agent.prompts).toBe(8);

  await restored.api.post(`${experiment.path}/retry`);
  await vi.waitUntil(async () => (await restored.api.get(experiment.path)).status === 'completed', 30_000);
  expect(agent.prompts).toBe(12);
});

test('recovery to a point in time, and the documented statement, make a copy; a crash does not', async () => {
  // As in the manual, the user owns the database and has no other rights.
  await valueOf(postgres.url, 'CREATE USER plain');
  await valueOf(postgres.url, "CREATE DATABASE owned OWNER plain ENCODING 'UTF8' TEMPLATE template0");
  const databaseUrl = `postgres://plain@127.0.0.1:${postgres.port}/owned`;
  const folder = DataFolder.at(newFolder());
  async function wasCopy() {
    const { home, close } = await openStores({ folder, databaseUrl });
    const isCopy = await home.isCopy();
    await home.mark().finally(close);
    return isCopy;
  }
  expect(await wasCopy()).toBe(false);
  const files = (await valueOf(postgres.url, 'SHOW data_directory'))!;
  await postgres.stop();
  await postgres.start();
  expect(await wasCopy()).toBe(false);

  await valueOf(databaseUrl, "UPDATE home SET identity = 'restored'");
  expect([await wasCopy(), await wasCopy()]).toEqual([true, false]);

  await valueOf(postgres.url, "ALTER SYSTEM SET restore_command = 'false'");
  await postgres.stop();
  writeFileSync(join(files, 'recovery.signal'), '');
  await postgres.start();
  expect([await wasCopy(), await wasCopy()]).toEqual([true, false]);
});
