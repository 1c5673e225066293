// What a long session keeps, so that an arrival need not read all of it. A short session has no rows in these tables.

import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { parseJson, stringifyJson } from '../../../../src/lib/domain/json.js';
import type { TermSource } from '../../../telemetry/search/terms.js';
import type { Reach, ResumePoint } from '../../../telemetry/session/resume.js';
import type { SavedSummary } from '../../../telemetry/session/turn-summary.js';
import type { Sql } from '../sql.js';

export const LONG_SESSION_TABLES = ['fragment_times', 'session_checkpoints', 'session_facts'];

export async function forgetLongSessions(sql: Sql, sessions: number[]): Promise<void> {
  if (sessions.length === 0) return;
  for (const table of LONG_SESSION_TABLES) await sql.run(`DELETE FROM ${table} WHERE session IN ?`, sessions);
}

export interface FragmentTimes extends Reach {
  trace: number;
  size: number;
}

export const insertTimes = (sql: Sql, session: number, rows: FragmentTimes[]): Promise<void> =>
  sql.insert(
    'fragment_times (session, last_ms, trace, first_ms, size)',
    rows.map(({ lastMs, trace, firstMs, size }) => [session, lastMs, trace, firstMs, size]),
  );

/** The times of these traces are removed. None of them ends before `lastMs`. */
export async function deleteTimes(
  sql: Sql,
  session: number,
  traces: number[],
  lastMs: number,
): Promise<void> {
  if (traces.length === 0) return;
  await sql.run(
    'DELETE FROM fragment_times WHERE session = ? AND last_ms >= ? AND trace IN ?',
    session,
    lastMs,
    traces,
  );
}

/** The fragments that reach a time, in the order in which they start. */
export const timesReaching = (sql: Sql, session: number, ms: number): Promise<FragmentTimes[]> =>
  sql.all(
    `SELECT trace, size, first_ms AS "firstMs", last_ms AS "lastMs" FROM fragment_times
     WHERE session = ? AND last_ms >= ? ORDER BY first_ms`,
    session,
    ms,
  );

export const earliestReaching = async (sql: Sql, session: number, ms: number): Promise<number | null> =>
  (await sql.value<number | null>(
    'SELECT min(first_ms) FROM fragment_times WHERE session = ? AND last_ms >= ?',
    session,
    ms,
  )) ?? null;

/** All that is needed to go on from a turn, without the turns before it. */
export interface Checkpoint extends ResumePoint {
  summary: SavedSummary;
  /** What the similarity terms read of the turns so far, as long as later turns can still change them. */
  excerpt?: TermSource[];
}

export interface CheckpointEntry {
  /** How many turns it covers. */
  position: number;
  /** It is out of date unless the turns up to this time are settled. */
  untilMs: number;
}

export const encodeCheckpoint = (checkpoint: Checkpoint): Uint8Array =>
  deflateRawSync(stringifyJson(checkpoint), { level: 1 });

export const listCheckpoints = (sql: Sql, session: number): Promise<CheckpointEntry[]> =>
  sql.all(
    'SELECT position, until_ms AS "untilMs" FROM session_checkpoints WHERE session = ? ORDER BY position',
    session,
  );

/** The last one that covers at most `position` turns. */
export async function loadCheckpoint(
  sql: Sql,
  session: number,
  position: number,
): Promise<Checkpoint | undefined> {
  const body = await sql.value<Uint8Array>(
    'SELECT body FROM session_checkpoints WHERE session = ? AND position <= ? ORDER BY position DESC LIMIT 1',
    session,
    position,
  );
  return body && (parseJson(inflateRawSync(body).toString()) as unknown as Checkpoint);
}

export const insertCheckpoints = (
  sql: Sql,
  session: number,
  rows: [CheckpointEntry, Uint8Array][],
): Promise<void> =>
  sql.insert(
    'session_checkpoints (session, position, until_ms, body)',
    rows.map(([{ position, untilMs }, body]) => [session, position, untilMs, body]),
  );

export async function deleteCheckpoints(sql: Sql, session: number, positions: number[]): Promise<void> {
  if (positions.length === 0) return;
  await sql.run('DELETE FROM session_checkpoints WHERE session = ? AND position IN ?', session, positions);
}

export interface FactRow {
  /** A digest. */
  fact: string;
  /** How many of the session's traces show it. */
  traces: number;
  /** The start of the earliest trace with a call whose place in the conversation has turned on it. */
  askedMs: number | null;
}

export async function loadFacts(sql: Sql, session: number, facts: string[]): Promise<Map<string, FactRow>> {
  if (facts.length === 0) return new Map();
  const query =
    'SELECT fact, traces, asked_ms AS "askedMs" FROM session_facts WHERE session = ? AND fact IN ?';
  return new Map((await sql.all<FactRow>(query, session, facts)).map((row) => [row.fact, row]));
}

/** A fact that nothing shows and nothing has turned on needs no row. */
export async function saveFacts(sql: Sql, session: number, rows: FactRow[]): Promise<void> {
  const isUnused = ({ traces, askedMs }: FactRow) => traces === 0 && askedMs === null;
  const unused = rows.filter(isUnused).map(({ fact }) => fact);
  if (unused.length > 0)
    await sql.run('DELETE FROM session_facts WHERE session = ? AND fact IN ?', session, unused);
  await sql.insert(
    'session_facts (session, fact, traces, asked_ms)',
    rows.filter((row) => !isUnused(row)).map(({ fact, traces, askedMs }) => [session, fact, traces, askedMs]),
    '(session, fact) DO UPDATE SET traces = excluded.traces, asked_ms = excluded.asked_ms',
  );
}

/** Before a session is assembled from its start, which asks again what still matters. */
export async function deleteUnshownFacts(sql: Sql, session: number): Promise<void> {
  await sql.run('DELETE FROM session_facts WHERE session = ? AND traces = 0', session);
}
