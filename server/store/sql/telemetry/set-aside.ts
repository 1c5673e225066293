import { getHeapStatistics } from 'node:v8';
import type { TelemetryStatus } from '../../../../src/lib/protocol/telemetry.js';
import type { Sql } from '../sql.js';

type Report = NonNullable<TelemetryStatus['setAside']>;
type Kind = Report['items'][number]['kind'];

const LISTED = 20;
const heapLimit = () => getHeapStatistics().heap_size_limit;

/** Notes what could not be derived again. Its records stay, and so does what was derived from them before. */
export async function setAside(sql: Sql, kind: Kind, id: string): Promise<void> {
  await takeBack(sql, kind, [id]);
  await sql.insert('set_aside', [[kind, id, heapLimit()]]);
}

export const tracesSetAside = async (sql: Sql): Promise<Set<string>> =>
  new Set(await sql.column<string>("SELECT id FROM set_aside WHERE kind = 'trace'"));

/** Whether something was set aside under a smaller heap than this one. */
export const mayFitNow = async (sql: Sql): Promise<boolean> =>
  (await sql.value('SELECT 1 FROM set_aside WHERE heap_limit < ?', heapLimit())) !== undefined;

/** Forgets one kind, or every kind, because it is about to be tried again. */
export async function clearSetAside(sql: Sql, kind: Kind | null): Promise<void> {
  await sql.run('DELETE FROM set_aside WHERE kind = coalesce(?, kind)', kind);
}

/** Forgets what has just been derived or deleted. */
export async function takeBack(sql: Sql, kind: Kind, ids: string[]): Promise<void> {
  if (ids.length > 0) await sql.run('DELETE FROM set_aside WHERE kind = ? AND id IN ?', kind, ids);
}

export async function reportSetAside(sql: Sql): Promise<Report | undefined> {
  const count = await sql.value<number>('SELECT count(*) FROM set_aside');
  if (!count) return undefined;
  return { count, items: await sql.all('SELECT kind, id FROM set_aside ORDER BY kind, id LIMIT ?', LISTED) };
}
