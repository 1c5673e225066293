import type { SessionRow } from '../../../../../src/lib/protocol/telemetry.js';
import type { Sql } from '../../sql.js';

/** The sessions' rows in the list, without scores. */
export async function loadRows(sql: Sql, ids: number[]): Promise<Map<number, SessionRow>> {
  const rows = await sql.all<{ id: number; summary: string }>(
    'SELECT id, summary FROM sessions WHERE id IN ?',
    ids,
  );
  return new Map(rows.map(({ id, summary }) => [id, JSON.parse(summary) as SessionRow]));
}
