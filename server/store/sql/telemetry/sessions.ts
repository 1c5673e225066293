import { hash } from 'node:crypto';
import type { SessionRow } from '../../../../src/lib/protocol/telemetry.js';
import { LABEL_KINDS, type Labels } from '../../../telemetry/aggregates/calls.js';
import { DERIVATION_VERSION } from '../../../telemetry/index.js';
import type { Reporters } from '../../../telemetry/session/resume.js';
import type { TraceSummary } from '../../../telemetry/session/trace-summary.js';
import type { SessionListing } from '../../../telemetry/session/turn-summary.js';
import { toMs } from '../../../telemetry/time.js';
import type { Sql, SqlValue } from '../sql.js';
import { forgetLongSessions } from './long-sessions.js';
import { addReplayMarks } from './replay-marks.js';
import { IndexWriter } from './search/index-writer.js';
import type { WriteTransaction } from './transaction.js';

/** What a long session would otherwise have to read all its fragments for. */
export interface LongState {
  traces: TraceSummary;
  reporters: Reporters;
}

/** How a session's turns were stored. */
export interface Assembly {
  derivation: number;
  /** Ascending: a version, and the first turn that it or any later version changed. */
  changes: [version: number, position: number][];
  hasSeveralAgents?: boolean;
  /** Some of its calls passed the gateway. */
  isPlayed?: boolean;
  long?: LongState;
}

export interface SessionEntry {
  id: number;
  sessionId: string;
  startMs: number;
  turnCount: number;
  labels: Labels;
  /** Null if its turns are not stored, or were stored by other rules. */
  assembly: Assembly | null;
}

export async function findSessions(sql: Sql, where: string, ...values: SqlValue[]): Promise<SessionEntry[]> {
  const rows = await sql.all<
    Omit<SessionEntry, 'labels' | 'assembly'> & { labels: string; assembly: string | null }
  >(
    `SELECT id, session_id AS "sessionId", start_ms AS "startMs", turn_count AS "turnCount", labels, assembly
     FROM sessions WHERE ${where}`,
    ...values,
  );
  return rows.map((row) => {
    const assembly = row.assembly === null ? null : (JSON.parse(row.assembly) as Assembly);
    const isCurrent = assembly?.derivation === DERIVATION_VERSION;
    return { ...row, labels: JSON.parse(row.labels) as Labels, assembly: isCurrent ? assembly : null };
  });
}

export interface SessionUpdate extends SessionListing {
  id: number;
  isReplay: boolean;
  assembly: Assembly;
  /** The labels that its stored row has, before this update. */
  stored: Labels;
}

const MAX_LABEL_KEY_LENGTH = 400;

/** A label's value as `session_labels` has it. PostgreSQL cannot index a very long text, so that is hashed. */
export const labelKey = ({ dialect }: Pick<Sql, 'dialect'>, value: string): string =>
  dialect === 'postgres' && value.length > MAX_LABEL_KEY_LENGTH ? hash('sha256', value) : value;

async function relabel(sql: Sql, changes: { id: number; stored: Labels; labels: Labels }[]): Promise<void> {
  const added: SqlValue[][] = [];
  /** Many sessions share a label, so they lose it together. */
  const dropped = new Map(LABEL_KINDS.map((kind) => [kind, new Map<string, number[]>()]));
  for (const { id, stored, labels } of changes) {
    for (const [kind, losers] of dropped) {
      const old = new Set(stored[kind]);
      for (const value of labels[kind] ?? [])
        if (!old.delete(value)) added.push([kind, labelKey(sql, value), id]);
      for (const value of old) if (!losers.get(value)?.push(id)) losers.set(value, [id]);
    }
  }
  for (const [kind, losers] of dropped) {
    for (const [value, ids] of losers)
      await sql.run(
        'DELETE FROM session_labels WHERE kind = ? AND value = ? AND session IN ?',
        kind,
        labelKey(sql, value),
        ids,
      );
  }
  await sql.insert('session_labels (kind, value, session)', added);
}

const COLUMNS = [
  ...['replay', 'start_ms', 'end_ms', 'duration_ms', 'turn_count', 'tool_call_count', 'error_count'],
  ...['total_tokens', 'estimated_cost', 'labels', 'calls', 'summary', 'assembly'],
];
const INTO = `sessions (id, session_id, ${COLUMNS.join(', ')})`;
const ON_CONFLICT = `(id) DO UPDATE SET ${COLUMNS.map((name) => `${name} = excluded.${name}`).join(', ')}`;

export const startMsOf = (row: SessionRow): number => toMs(row.start_time_unix_nano);

export async function saveSessions(sql: Sql, updates: SessionUpdate[]): Promise<void> {
  await relabel(sql, updates);
  const rows = updates.map(({ id, isReplay, row, labels, calls, assembly }) => [
    ...[id, row.session_id, Number(isReplay), startMsOf(row), toMs(row.end_time_unix_nano), row.duration_ms],
    ...[row.turn_count, row.tool_call_count, row.error_count, row.total_tokens, row.estimated_cost],
    ...[labels, calls, row, assembly].map((value) => JSON.stringify(value)),
  ]);
  await sql.insert(INTO, rows, ON_CONFLICT);
}

/** Changes the end of a session to what `endOf` makes of it. */
export async function extendSession(
  sql: Sql,
  { id, assembly }: SessionEntry,
  endOf: (end: string) => string,
): Promise<void> {
  const row = JSON.parse(
    (await sql.value<string>('SELECT summary FROM sessions WHERE id = ?', id))!,
  ) as SessionRow;
  const end = endOf(row.end_time_unix_nano);
  if (end === row.end_time_unix_nano) return;
  const long = assembly?.long && { ...assembly.long, traces: { ...assembly.long.traces, end } };
  await sql.run(
    'UPDATE sessions SET end_ms = ?, summary = ?, assembly = ? WHERE id = ?',
    toMs(end),
    JSON.stringify({ ...row, end_time_unix_nano: end }),
    JSON.stringify({ ...assembly, long }),
    id,
  );
}

/** Removes what was derived for sessions that have lost their fragments. */
export async function deleteSessions(sql: Sql, sessions: SessionEntry[]): Promise<void> {
  if (sessions.length === 0) return;
  const ids = sessions.map(({ id }) => id);
  await relabel(
    sql,
    sessions.map(({ id, labels }) => ({ id, stored: labels, labels: {} })),
  );
  await forgetLongSessions(sql, ids);
  await sql.run('DELETE FROM turns WHERE session IN ?', ids);
  await sql.run('DELETE FROM sessions WHERE id IN ?', ids);
}

/** Hides a session from the list and from similar sessions, whether or not it exists yet. */
export async function markAsReplay(tx: WriteTransaction, sessionId: string): Promise<void> {
  await tx.lock('session', [sessionId]);
  await addReplayMarks(tx.sql, [sessionId]);
  const query = 'UPDATE sessions SET replay = 1 WHERE session_id = ? RETURNING id, start_ms';
  const index = new IndexWriter();
  for (const { id, start_ms } of await tx.sql.all<{ id: number; start_ms: number }>(query, sessionId)) {
    index.touch(start_ms);
    index.removeSimilarity(id);
  }
  await index.flush(tx.sql);
}
