import { getHeapStatistics } from 'node:v8';
import type { TelemetryStatus } from '../../../../src/lib/protocol/telemetry.js';
import type { Connection } from './connection.js';

type Report = NonNullable<TelemetryStatus['setAside']>;
type Kind = Report['items'][number]['kind'];

const LISTED = 20;
const heapLimit = () => getHeapStatistics().heap_size_limit;

/** Notes what could not be derived again. Its records stay, and so does what was derived from them before. */
export function setAside(sql: Connection, kind: Kind, id: string): void {
  sql.run('INSERT OR REPLACE INTO set_aside VALUES (?, ?, ?)', kind, id, heapLimit());
}

export const isSetAside = (sql: Connection, traceId: string): boolean =>
  sql.value("SELECT 1 FROM set_aside WHERE kind = 'trace' AND id = ?", traceId) !== undefined;

/** Whether something was set aside under a smaller heap than this one. */
export const mayFitNow = (sql: Connection): boolean =>
  sql.value('SELECT 1 FROM set_aside WHERE heap_limit < ?', heapLimit()) !== undefined;

/** Forgets one kind, or every kind, because it is about to be tried again. */
export function clearSetAside(sql: Connection, kind: Kind | null): void {
  sql.run('DELETE FROM set_aside WHERE kind = coalesce(?, kind)', kind);
}

/** Forgets what has just been derived or deleted. */
export function takeBack(sql: Connection, kind: Kind, ids: string[]): void {
  const query = 'DELETE FROM set_aside WHERE kind = ? AND id IN (SELECT value FROM json_each(?))';
  sql.run(query, kind, JSON.stringify(ids));
}

export function reportSetAside(sql: Connection): Report | undefined {
  const count = sql.value<number>('SELECT count(*) FROM set_aside');
  return count ? { count, items: sql.all('SELECT kind, id FROM set_aside LIMIT ?', LISTED) } : undefined;
}
