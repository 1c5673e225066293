import { LeaseLost, type Fence, type LeaseRow, type LeaseStore } from '../lease-store.js';
import type { Sql } from './sql.js';

/**
 * Commits `work` only if the lease is still the node's, and keeps the lease from changing hands meanwhile. The count
 * finds a node that is behind because a commit's answer was lost.
 */
export function fenced(
  sql: Sql,
  { name, number, commits }: Fence,
  work: (tx: Sql) => Promise<unknown>,
): Promise<void> {
  return sql.transaction(async (tx) => {
    const query = 'UPDATE leases SET commits = commits + 1 WHERE name = ? AND number = ? AND commits = ?';
    if ((await tx.run(query, name, number, commits)) === 0) throw new LeaseLost();
    await work(tx);
  });
}

/** `now` is an expression for the database's time in milliseconds. Each step is one statement, which holds no lock. */
export function sqlLeaseStore(sql: Sql, now: string): Omit<LeaseStore, 'isShared'> {
  const rows = `SELECT name, node, number,
    CASE WHEN expires_at = 0 THEN 'handedOver' WHEN expires_at < ${now} THEN 'expired' ELSE 'held' END AS state
    FROM leases`;
  return {
    get: async (name) => (await sql.get<LeaseRow>(`${rows} WHERE name = ?`, name)) ?? null,
    abandoned: () => sql.all(`${rows} WHERE expires_at < ${now}`),
    held: () => sql.all(`${rows} WHERE expires_at >= ${now}`),
    async take({ name, node, number }, ms, previous) {
      const changed = previous
        ? await sql.run(
            `UPDATE leases SET node = ?, number = ?, commits = 0, expires_at = ${now} + ?
             WHERE name = ? AND number = ? AND (expires_at < ${now} OR node = ?)`,
            ...[node, number, ms, name, previous.number, node],
          )
        : await sql.run(
            `INSERT INTO leases VALUES (?, ?, ?, 0, ${now} + ?) ON CONFLICT (name) DO NOTHING`,
            ...[name, node, number, ms],
          );
      return changed > 0;
    },
    async renew(node, numbers, ms) {
      const renewed = await sql.all<{ number: number; commits: number }>(
        `UPDATE leases SET expires_at = ${now} + ? WHERE node = ? AND number IN ? AND expires_at > 0
         RETURNING number, commits`,
        ...[ms, node, numbers],
      );
      return new Map(renewed.map(({ number, commits }) => [number, commits]));
    },
    async release(name, number) {
      await sql.run('DELETE FROM leases WHERE name = ? AND number = ?', name, number);
    },
    async handOver(name, number) {
      await sql.run('UPDATE leases SET expires_at = 0 WHERE name = ? AND number = ?', name, number);
    },
  };
}
