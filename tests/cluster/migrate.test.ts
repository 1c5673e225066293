import { createHash, randomBytes } from 'node:crypto';
import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { migrateFolder } from '../../server/migrate.js';
import { DataFolder } from '../../server/store/data-folder.js';
import { postgresConnection } from '../../server/store/postgres/driver.js';
import { readNotes, RELEASES, unpackRelease } from '../releases/releases.js';
import { addKey, addMember } from '../support/members.js';
import { killCliAt, runCli, startProcess } from '../support/process.js';
import { recordRun, recordSession } from '../support/recording.js';
import { invite } from '../support/review.js';
import { apiClient, scratchFolder, startTestServer } from '../support/server.js';
import { startPostgres } from '../support/services.js';

const postgres = await startPostgres({ fsync: 'off' });
afterAll(postgres.dispose);

function removedLater(folder: string) {
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Each file's bytes and time, and the time of the folder itself, which changes if a file comes and goes. */
const stateOf = (folder: string) => [
  statSync(folder).mtimeMs,
  ...readdirSync(folder).map((name) => {
    const path = join(folder, name);
    return [name, statSync(path).mtimeMs, createHash('sha256').update(readFileSync(path)).digest('hex')];
  }),
];

const migrate = (dataDir: string, databaseUrl: string, workDir = removedLater(scratchFolder())) =>
  migrateFolder({ folder: DataFolder.at(dataDir), databaseUrl, workDir });

/** A server with an empty data folder, so all that it knows comes from PostgreSQL. */
async function serveFrom(databaseUrl: string) {
  const server = await startTestServer({ databaseUrl });
  onTestFinished(() => server.dispose());
  return server;
}

async function runOn(databaseUrl: string, statement: string) {
  const sql = postgresConnection(databaseUrl);
  await sql.run(statement).finally(() => sql.close());
}

test.each(readdirSync(RELEASES))(
  'the data of release %s gives its answers from PostgreSQL',
  async (release) => {
    const expected = JSON.parse(readFileSync(join(RELEASES, release, 'expected.json'), 'utf8'));
    const [dataDir, databaseUrl] = [removedLater(unpackRelease(release)), await postgres.createDatabase()];
    const before = stateOf(dataDir);
    await migrate(dataDir, databaseUrl);
    expect(stateOf(dataDir)).toEqual(before);

    const server = await serveFrom(databaseUrl);
    for (const [path, answer] of Object.entries<object>(expected.answers)) {
      await expect.poll(() => server.api.get(path), { message: path }).toMatchObject(answer);
    }
    expect(await readNotes(server, expected.run)).toEqual(expected.notes);
    const guest = apiClient(server.url, expected.guestToken);
    expect(await guest.get(`${expected.run}/comments`)).toHaveLength(2);
    // New rows are numbered after the copied ones.
    await server.api.post(`${expected.run}/comments`, { body: 'Later', turn: 0 });
    expect((await guest.get(`${expected.run}/comments`))[2].body).toBe('Later');
    await recordRun(server, ['A new session']);
  },
);

test('a crashed server’s folder is copied over two kills, and every way in still works', async () => {
  const [dataDir, workDir] = [removedLater(scratchFolder()), removedLater(scratchFolder())];
  const settings = { redact: { patterns: ['\\w+@example\\.com'] }, retention: { maxAgeDays: 9000 } };
  writeFileSync(join(dataDir, 'settings.json'), JSON.stringify(settings));
  const old = await startProcess({ dataDir, databaseUrl: '' });
  onTestFinished(() => void old.kill('SIGKILL'));
  const { runId, sessionId } = await recordRun(old, ['With\0a zero']);
  const path = `/api/comparison-run/${runId}`;
  const member = await addMember(old);
  const key = await addKey(member.api, 'read');
  const guest = await invite(old as any, runId, 'reviewer');
  await guest.post(`${path}/comments`, { body: 'Also\0here', turn: 0 });
  await recordSession(old, 'ada@example.com', ['First']);
  for (let batch = 0; batch < 4; batch++) {
    const name = (at: number) => `bulk-${batch}-${at}`;
    const scores = Array.from({ length: 5000 }, (_, at) => ({
      sessionId: name(at),
      name: 'reward',
      value: at,
    }));
    await old.api.post('/api/scores/batch', { scores });
    const turns = Array.from({ length: 100 }, () =>
      randomBytes(8000).toString('base64').replace(/[+/]/g, ' '),
    );
    await recordSession(old, name(0), turns);
  }
  const reads = [
    path,
    `${path}/comments`,
    '/api/sessions',
    '/api/sessions?q=zero',
    '/api/members',
    '/api/keys',
  ];
  reads.push(
    `/api/session?sessionId=${sessionId}`,
    '/api/session?sessionId=bulk-3-0',
    '/api/scores?offset=19990',
  );
  const answers = await Promise.all(reads.map((read) => old.api.get(read)));
  // Each server process names a run's document anew.
  answers[0].room = expect.any(String);

  const databaseUrl = await postgres.createDatabase();
  const command = ['migrate', '--data-dir', dataDir, '--work-dir', workDir];
  const env = { LOCKSTEP_DATABASE_URL: databaseUrl };
  await expect(migrate(dataDir, databaseUrl)).rejects.toThrow(`Another Lockstep at ${old.url} is using`);
  await old.kill('SIGKILL');
  expect(statSync(join(dataDir, 'review.db-wal')).size).toBeGreaterThan(0);
  const before = stateOf(dataDir);

  await killCliAt(/Copying runs and reviews: /, command, env);
  await expect(startTestServer({ databaseUrl, dataDir: removedLater(scratchFolder()) })).rejects.toThrow(
    'Run `lockstep migrate` again',
  );
  expect((await killCliAt(/Copying telemetry: /, command, env)).stderr).toContain('Resuming');
  const finished = await runCli(command, env);
  expect(finished).toMatchObject({ code: 0, stdout: expect.stringMatching(/20,000 +scores/) });
  expect(finished.stdout).toMatch(/402 +spans/);
  expect(stateOf(dataDir)).toEqual(before);
  expect(readdirSync(workDir)).toEqual([]);
  expect(await migrate(dataDir, databaseUrl)).toBeNull();

  const server = await serveFrom(databaseUrl);
  expect(server.token).toBe(old.token);
  for (const [at, read] of reads.entries()) {
    await expect.poll(() => server.api.get(read), { message: read }).toEqual(answers[at]);
  }
  const as = (token?: string) => apiClient(server.url, token);
  const login = await as().post('/api/login', { email: member.email, password: member.password });
  const joined = await as().post('/api/join', { token: guest.link.token, name: 'Late' });
  for (const { token } of [member, key, guest, login, joined]) {
    expect(await as(token).get(`${path}/comments`)).toMatchObject([{ body: 'Also\0here' }]);
  }
  // The same rule and the same secret hash this id to the session that it had before.
  await recordSession(server, 'ada@example.com', ['Second']);
  const redacted = (await server.api.get('/api/sessions')).filter((it) =>
    it.session_id.startsWith('[REDACTED'),
  );
  expect(redacted).toMatchObject([{ turn_count: 2 }]);
});

test('a database that holds other data is refused, and so is a folder that is damaged or is not one', async () => {
  const dataDir = removedLater(unpackRelease('0.1.0'));
  const [foreign, served, copied, empty] = await Promise.all(
    [1, 2, 3, 4].map(() => postgres.createDatabase()),
  );
  await runOn(foreign, 'CREATE TABLE orders (id INTEGER)');
  await expect(migrate(dataDir, foreign)).rejects.toThrow('other tables, such as "orders"');
  await serveFrom(served);
  await expect(migrate(dataDir, served)).rejects.toThrow('a Lockstep server has already used the database');
  await migrate(removedLater(unpackRelease('0.2.0')), copied);
  await expect(migrate(dataDir, copied)).rejects.toThrow('a copy of another folder');

  await expect(migrate(removedLater(scratchFolder()), empty)).rejects.toThrow('has no review.db');
  await expect(migrate(dataDir, empty, join(dataDir, 'work'))).rejects.toThrow('--work-dir outside it');
  writeFileSync(join(dataDir, 'review.db'), 'Not a database. '.repeat(100));
  await expect(migrate(dataDir, empty)).rejects.toThrow(`${join(dataDir, 'review.db')} is damaged`);

  // That database is still free. Here it loses a row, which the counts must show.
  await runOn(empty, 'CREATE RULE losing AS ON INSERT TO creators DO INSTEAD NOTHING');
  await expect(migrate(removedLater(unpackRelease('0.1.0')), empty)).rejects.toThrow(
    /creators has 0 rows, and should/,
  );
  await expect(serveFrom(empty)).rejects.toThrow('part of a data folder');
});

test('a search document that the database loses shows in the counts', async () => {
  const dataDir = removedLater(unpackRelease('0.1.0'));
  const databaseUrl = await postgres.createDatabase();
  // A failed try leaves the tables, and no rows.
  const damaged = removedLater(unpackRelease('0.1.0'));
  writeFileSync(join(damaged, 'review.db'), 'Not a database. '.repeat(100));
  await expect(migrate(damaged, databaseUrl)).rejects.toThrow('is damaged');

  await runOn(databaseUrl, 'CREATE RULE losing AS ON INSERT TO search_documents DO INSTEAD NOTHING');
  await expect(migrate(dataDir, databaseUrl)).rejects.toThrow(/search_documents has -?\d+ rows, and should/);
});
