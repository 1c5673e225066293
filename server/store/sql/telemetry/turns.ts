import type { TurnPlan } from '../../../telemetry/session/turn-plan.js';
import type { Sql } from '../sql.js';

/** A stored turn. Its fields are text, so that it can be compared with what would be written. */
export interface TurnRow {
  session: number;
  position: number;
  /** The rows of the traces that hold its steps, joined by spaces. */
  traces: string;
  /** A `TurnPlan` as JSON. */
  plan: string;
  /** The digests of its pieces in the search index, joined by spaces. */
  pieces: string;
  /** 1 if anything in it failed, or likely failed. */
  failed: number;
}

export const tracesOfRow = ({ traces }: TurnRow): number[] => traces.split(' ').map(Number);
export const planOfRow = ({ plan }: TurnRow): TurnPlan => JSON.parse(plan) as TurnPlan;

/** In order, from one position up to another. */
export const turnRows = (sql: Sql, session: number, from: number, to: number): Promise<TurnRow[]> =>
  sql.all(
    'SELECT * FROM turns WHERE session = ? AND position >= ? AND position < ? ORDER BY position',
    session,
    from,
    to,
  );

/** Each of these turns and the one after it, in order. */
export const turnRowsWithNext = (
  sql: Sql,
  turns: { session: number; position: number }[],
): Promise<TurnRow[]> =>
  sql.all(
    `SELECT * FROM turns WHERE ${turns.map(() => 'session = ? AND position IN (?, ?)').join(' OR ') || 'FALSE'}
     ORDER BY session, position`,
    ...turns.flatMap(({ session, position }) => [session, position, position + 1]),
  );

export const turnRowsOf = async (sql: Sql, sessions: number[]): Promise<TurnRow[]> =>
  sessions.length > 0
    ? sql.all('SELECT * FROM turns WHERE session IN ? ORDER BY session, position', sessions)
    : [];

export const saveTurns = (sql: Sql, rows: TurnRow[]): Promise<void> =>
  sql.insert(
    'turns (session, position, traces, plan, pieces, failed)',
    rows.map(({ session, position, traces, plan, pieces, failed }) => [
      session,
      position,
      traces,
      plan,
      pieces,
      failed,
    ]),
    `(session, position) DO UPDATE
     SET traces = excluded.traces, plan = excluded.plan, pieces = excluded.pieces, failed = excluded.failed`,
  );

export async function deleteTurnsFrom(sql: Sql, session: number, position: number): Promise<void> {
  await sql.run('DELETE FROM turns WHERE session = ? AND position >= ?', session, position);
}

export const positionsWithTrace = (sql: Sql, session: number, trace: number): Promise<number[]> =>
  sql.column(
    `SELECT position FROM turns WHERE session = ? AND ' ' || traces || ' ' LIKE ? ORDER BY position`,
    session,
    `% ${trace} %`,
  );

export const failedPositions = (sql: Sql, session: number): Promise<number[]> =>
  sql.column('SELECT position FROM turns WHERE session = ? AND failed = 1 ORDER BY position', session);
