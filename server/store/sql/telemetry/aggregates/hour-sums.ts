import { HOUR_MS } from '../../../../../src/lib/domain/clock.js';
import type { Sql } from '../../sql.js';
import { EVERY_SESSION, narrowed } from '../list/filter.js';
import { callAggregator, labelAggregator, type Aggregator } from './aggregators.js';
import { scanSessions, type Period } from './scan.js';

// An arrival only outdates its hour's sums. They are worked out again in the background, and until then reads use the
// hour's sessions. So sums are never added to or taken from, and no two nodes can disagree about them.

/** An hour is summed once it has not changed for this long, and a millisecond more for each change that it ever had. */
const QUIET_MS = 2000;
const STEP = { hours: 50, sessions: 2000 };
const HOURS_PER_READ = 500;

/** Stores the sums of a few hours, and returns whether there were any. Any number of nodes may do this at once. */
export async function sumSomeHours(sql: Sql): Promise<boolean> {
  const hours = await sql.all<{ hour: number; version: number }>(
    'SELECT hour, version FROM hours WHERE is_summed = 0 AND changed_ms + version < ? ORDER BY hour LIMIT ?',
    Date.now() - QUIET_MS,
    STEP.hours,
  );
  const listed = narrowed(EVERY_SESSION, 's.replay = 0');
  const calls = callAggregator();
  const summed: [hour: number, version: number, labels: string, calls: string][] = [];
  let sessions = 0;
  for (const { hour, version } of hours) {
    const [labelSum, callSum] = [labelAggregator.start(), calls.start()];
    const period = { from: hour * HOUR_MS, to: (hour + 1) * HOUR_MS };
    for await (const rows of scanSessions(sql, listed, period, [
      ...labelAggregator.columns,
      ...calls.columns,
    ])) {
      await labelAggregator.add(
        sql,
        rows.map((row) => [row, labelSum]),
      );
      await calls.add(
        sql,
        rows.map((row) => [row, callSum]),
      );
    }
    summed.push([hour, version, labelSum.save(), callSum.save()]);
    if ((sessions += labelSum.sessions) >= STEP.sessions) break;
  }
  if (summed.length === 0) return false;
  await sql.transaction(async (tx) => {
    for (const [hour, version, ...sums] of summed) {
      // This locks the hour's row. So a writer has either changed the version by now, or will delete the sums afterwards.
      const claim = 'UPDATE hours SET is_summed = 1 WHERE hour = ? AND version = ? AND is_summed = 0';
      if (await tx.run(claim, hour, version))
        await tx.run('INSERT INTO hour_sums VALUES (?, ?, ?)', hour, ...sums);
    }
  });
  return true;
}

/** Adds the stored sums of a period's whole hours, and returns the parts of the period that are left to read. */
export async function addStoredSums<Sum>(
  sql: Sql,
  { column, add }: NonNullable<Aggregator<Sum>['stored']>,
  { from, to }: Period,
  sumAt: (ms: number) => Sum,
): Promise<Period[]> {
  const [first, end] = [Math.ceil(from / HOUR_MS), Math.floor(to / HOUR_MS)];
  if (first >= end) return [{ from, to }];
  const left: Period[] = [{ from, to: first * HOUR_MS }];
  for (let next = first; next < end;) {
    const rows = await sql.all<{ hour: number; isSummed: number; saved: string | null }>(
      `SELECT h.hour, h.is_summed AS "isSummed", (SELECT ${column} FROM hour_sums WHERE hour = h.hour) AS saved
       FROM hours h WHERE h.hour >= ? AND h.hour < ? ORDER BY h.hour LIMIT ${HOURS_PER_READ}`,
      next,
      end,
    );
    // An hour without a row has no sessions, so a part that is left to read can run across it.
    for (const { hour, isSummed, saved } of rows) {
      const ms = hour * HOUR_MS;
      if (saved !== null) {
        add(sumAt(ms), saved);
        left.push({ from: ms + HOUR_MS, to: ms + HOUR_MS });
      } else if (!isSummed) left.at(-1)!.to = ms + HOUR_MS;
    }
    next = rows.length < HOURS_PER_READ ? end : rows.at(-1)!.hour + 1;
  }
  return [...left, { from: end * HOUR_MS, to }].filter((period) => period.from < period.to);
}
