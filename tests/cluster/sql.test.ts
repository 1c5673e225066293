import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { afterAll, describe, expect, test } from 'vitest';
import { postgresConnection } from '../../server/store/postgres/driver.js';
import { migratePostgres } from '../../server/store/postgres/migrate.js';
import { Sqlite } from '../../server/store/sqlite/database.js';
import { sqliteConnection } from '../../server/store/sqlite/driver.js';
import { startPostgres } from '../support/services.js';

const server = await startPostgres();
const postgres = postgresConnection(server.url);
afterAll(() => postgres.close().then(server.dispose));

describe.each([sqliteConnection(new Sqlite(':memory:')), postgres])('$dialect', (sql) => {
  test('text, numbers and bytes read back exactly, and lists select them', async () => {
    const bytes = sql.dialect === 'sqlite' ? 'BLOB' : 'BYTEA';
    await sql.run(`CREATE TABLE things (name TEXT PRIMARY KEY, size BIGINT, body ${bytes})`);
    const names = ['\0', '\0a', '\x01', '\x01\x01', '\x01\x02', '"\\{?}', 'NULL', 'é😀'];
    const rows = names.map((name, at) => [name, 2 ** 40 + at, Buffer.from([0, at, 255])]);
    await sql.insert('things (name, size, body)', rows);
    await sql.insert('things (name, size, body)', rows, 'DO NOTHING');

    const found = await sql.all('SELECT * FROM things WHERE name IN ? ORDER BY name', names);
    expect(found.map(Object.values)).toEqual(rows);
    expect(await sql.column('SELECT name FROM things WHERE name NOT IN ?', names.slice(1))).toEqual(['\0']);
    expect(await sql.value('SELECT count(*) FROM things WHERE size IN ?', [2 ** 40, 1])).toBe(1);
    expect(await sql.value('SELECT EXISTS (SELECT 1 FROM things WHERE name IN ?)', [])).toBe(0);
  });

  test('transactions that share a lock take turns, and one that fails leaves nothing', async () => {
    await sql.run('CREATE TABLE counter (n INTEGER)');
    await sql.run('INSERT INTO counter VALUES (0)');
    const add = (fails: boolean) =>
      sql.transaction(async (tx) => {
        await tx.lock(['counter']);
        await tx.run('UPDATE counter SET n = ?', (await tx.value<number>('SELECT n FROM counter'))! + 1);
        if (fails) throw new Error('no');
      });
    await Promise.allSettled(Array.from({ length: 30 }, (_, at) => add(at % 3 === 0)));
    expect(await sql.value('SELECT n FROM counter')).toBe(20);
  });
});

test('nodes that start together migrate once, and an older one refuses the result', async () => {
  const steps = ['CREATE TABLE once (n INTEGER); CREATE INDEX ON once (n)', 'INSERT INTO once VALUES (1)'];
  await Promise.all([1, 2, 3].map(() => migratePostgres(postgres, { part: steps })));
  expect(await postgres.column('SELECT n FROM once')).toEqual([1]);
  await expect(migratePostgres(postgres, { part: steps.slice(0, 1) })).rejects.toThrow('newer Lockstep');
});

test('while PostgreSQL is away calls fail as unavailable, and then they work again', async () => {
  await server.stop();
  await expect(postgres.value('SELECT 1')).rejects.toMatchObject({ kind: 'unavailable' });
  await expect(postgres.transaction((tx) => tx.value('SELECT 1'))).rejects.toMatchObject({
    kind: 'unavailable',
  });
  await server.start();
  expect(await postgres.value('SELECT 1')).toBe(1);
});

test('a statement fails as unavailable when PostgreSQL goes silent, and a slow one does not', async () => {
  const slow = postgresConnection(server.url);
  let isSilent = false;
  const sockets: Socket[] = [];
  // Like a network that drops everything, it closes no connection.
  const network = createServer((near) => {
    const far = connect(server.port, '127.0.0.1');
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.push(from.on('data', (bytes) => isSilent || to.write(bytes)).on('error', () => {}));
    }
  }).listen(0, '127.0.0.1');
  await once(network, 'listening');
  const cutOff = postgresConnection(
    server.url.replace(`:${server.port}`, `:${(network.address() as AddressInfo).port}`),
  );
  await cutOff.value('SELECT 1');

  isSilent = true;
  const sleeping = slow.value('SELECT 1 FROM pg_sleep(6)');
  await expect(cutOff.transaction((tx) => tx.value('SELECT 1'))).rejects.toMatchObject({
    kind: 'unavailable',
    message: expect.stringContaining('it does not answer'),
  });
  expect(await sleeping).toBe(1);
  isSilent = false;
  expect(await cutOff.value('SELECT 1')).toBe(1);
  await Promise.all([slow.close(), cutOff.close()]);
  for (const socket of sockets) socket.destroy();
  network.close();
});
