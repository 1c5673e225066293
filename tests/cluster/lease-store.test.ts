import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { LocalBus } from '../../server/cluster/local-bus.js';
import { Lease } from '../../server/leases/lease.js';
import { Leases, leaseSeconds } from '../../server/leases/leases.js';
import { LeaseLost, type Fence } from '../../server/store/lease-store.js';
import { postgresConnection } from '../../server/store/postgres/driver.js';
import { leaseMigrations, postgresLeases } from '../../server/store/postgres/leases.js';
import { migratePostgres } from '../../server/store/postgres/migrate.js';
import { fenced } from '../../server/store/sql/leases.js';
import type { SqlConnection } from '../../server/store/sql/sql.js';
import { gate } from '../support/loopback.js';
import { startPostgres } from '../support/services.js';

let postgres: Awaited<ReturnType<typeof startPostgres>>;
let sql: SqlConnection;

beforeAll(async () => {
  postgres = await startPostgres();
  // Without the limit on idle transactions, only the takeover itself can end a frozen commit.
  sql = postgresConnection(postgres.url, { idleTransactionMs: 0 });
  await migratePostgres(sql, { leases: leaseMigrations });
});
afterAll(() => sql.close().then(postgres.dispose));

/** Each node has a bus of its own, so it learns only from the database. */
function node(seconds = 600) {
  const leases = new Leases({ store: postgresLeases(sql), bus: new LocalBus(), seconds });
  onTestFinished(() => leases.close());
  return leases;
}
const write = (fence: Fence) => fenced(sql, fence, async () => {});
const expire = (name: string) => sql.run('UPDATE leases SET expires_at = 1 WHERE name = ?', name);

test('one of many nodes gets a free or expired lease, and the last holder can then commit nothing', async () => {
  async function race() {
    const results = await Promise.all(Array.from({ length: 8 }, () => node().acquire('raced')));
    const won = results.filter((result) => result instanceof Lease);
    expect(won).toHaveLength(1);
    return won[0];
  }
  const first = await race();
  await first.commit(write);
  await expire('raced');
  const second = await race();
  await expect(first.commit(write)).rejects.toThrow(LeaseLost);
  expect([first.lost.aborted, second.tookOver]).toEqual([true, true]);
  await first.release();
  await second.commit(write);
});

test('a start on a restored database does not wait for the leases that it has taken itself', async () => {
  await sql.run('DELETE FROM leases');
  const leases = node();
  const own = (await leases.acquire('own')) as Lease;
  await node().acquire('copied');
  await expire('copied');
  await leases.discardAbandoned();
  expect(await sql.column('SELECT name FROM leases')).toEqual(['own']);
  await own.release();
});

test('a commit that is frozen half-way does not hold up the takeover, and is never completed', async () => {
  const lease = (await node().acquire('frozen')) as Lease;
  await expire('frozen');
  const [begun, woken] = [gate(), gate()];
  const commit = lease.commit((fence) =>
    fenced(sql, fence, async () => {
      begun.open();
      await woken.opened;
    }),
  );
  await begun.opened;
  expect(await node().acquire('frozen')).toBeInstanceOf(Lease);
  woken.open();
  await expect(commit).rejects.toThrow('PostgreSQL cannot be used now');
});

test('a node gives a lease up if a commit went through whose answer it never got', async () => {
  const unanswered = (fence: Fence) => write(fence).then(() => Promise.reject(new Error('No answer')));
  const committing = (await node().acquire('committing')) as Lease;
  await expect(committing.commit(unanswered)).rejects.toThrow('No answer');
  await expect(committing.commit(write)).rejects.toThrow(LeaseLost);

  const renewing = (await node(5).acquire('renewing')) as Lease;
  await expect(renewing.commit(() => Promise.reject(new Error('Refused')))).rejects.toThrow('Refused');
  await renewing.commit(write);
  await expect(renewing.commit(unanswered)).rejects.toThrow('No answer');
  await expect.poll(() => renewing.lost.aborted).toBe(true);
});

test('a lease time that makes no sense is refused by name', () => {
  for (const given of ['0', 'soon', '601'])
    expect(() => leaseSeconds(given)).toThrow('LOCKSTEP_LEASE_SECONDS');
  expect([leaseSeconds(undefined), leaseSeconds(''), leaseSeconds('1.5')]).toEqual([10, 10, 1.5]);
});
