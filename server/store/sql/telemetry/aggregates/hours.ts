import { HOUR_MS } from '../../../../../src/lib/domain/clock.js';
import type { Sql } from '../../sql.js';

// `hours` counts the changes to the sessions that start in each hour. Sums are valid until that count changes.

/** Outdates the sums, cached or stored, of the hours that hold these times. */
export async function touchHours(sql: Sql, startsMs: number[]): Promise<void> {
  if (startsMs.length === 0) return;
  const changes = new Map<number, number>();
  for (const ms of startsMs) {
    const hour = Math.floor(ms / HOUR_MS);
    changes.set(hour, (changes.get(hour) ?? 0) + 1);
  }
  // Every writer locks the rows in the same order.
  const rows = [...changes].sort(([a], [b]) => a - b).map(([hour, count]) => [hour, count, Date.now(), 0]);
  await sql.insert(
    'hours (hour, version, changed_ms, is_summed)',
    rows,
    '(hour) DO UPDATE SET version = hours.version + excluded.version, changed_ms = excluded.changed_ms, is_summed = 0',
  );
  await sql.run('DELETE FROM hour_sums WHERE hour IN ?', [...changes.keys()]);
}

/** For a store that has just been emptied, so that there is nothing to sum again. */
export async function outdateAllHours(sql: Sql): Promise<void> {
  await sql.run('UPDATE hours SET version = version + 1, is_summed = 1');
  await sql.run('DELETE FROM hour_sums');
}

/** Returns a function that gives, for a bucket's start, a number that rises whenever a session in the bucket changes. */
export async function versionsOf(
  sql: Sql,
  bucketMs: number,
  fromMs: number,
  toMs: number,
): Promise<(startMs: number) => number> {
  const slotMs = Math.max(bucketMs, HOUR_MS);
  const rows = await sql.all<{ slot: number; version: number }>(
    `SELECT floor(hour / CAST(? AS DOUBLE PRECISION)) AS slot, sum(version) AS version FROM hours
     WHERE hour >= ? AND hour < ? GROUP BY 1`,
    slotMs / HOUR_MS,
    Math.floor(fromMs / HOUR_MS),
    Math.ceil(toMs / HOUR_MS),
  );
  const versions = new Map(rows.map(({ slot, version }) => [slot, version]));
  return (startMs) => versions.get(Math.floor(startMs / slotMs)) ?? 0;
}
