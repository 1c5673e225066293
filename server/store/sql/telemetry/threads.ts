import type { HistoryLink } from '../../../telemetry/fragment.js';
import { placeInThread, type PlacedLink } from '../../../telemetry/infer-sessions.js';
import type { Sql, SqlValue } from '../sql.js';
import { upsertTraces } from './traces.js';

const COLUMNS = [
  'thread',
  'link',
  'inferred_session_id',
  'thread_place',
  'is_repeat',
  'open_end',
  'claimed',
  'follows',
] as const;
const SELECT = `SELECT id, ${COLUMNS.join(', ')} FROM traces`;

/** Each size is a statement of its own to prepare, so there are few. */
const UNION_SIZES = [64, 8, 1];

interface Row {
  id: number;
  link: string;
  inferred_session_id: string;
  thread_place: string;
  is_repeat: number;
  open_end: string | null;
  claimed: string | null;
  follows: string | null;
}

export interface ThreadMember extends PlacedLink {
  id: number;
  /** Empty if an earlier release placed it. Then only its link and its session are known. */
  place: string;
}

const memberOf = (row: Row): ThreadMember => ({
  id: row.id,
  place: row.thread_place,
  link: JSON.parse(row.link) as HistoryLink,
  sessionId: row.inferred_session_id,
  isRepeat: row.is_repeat === 1,
  isOpen: row.open_end !== null,
  claimed: row.claimed,
  follows: row.follows,
});

/** Runs one query for each list of values, many in one statement. */
async function selectEach(sql: Sql, condition: string, lists: SqlValue[][]): Promise<ThreadMember[]> {
  const members: ThreadMember[] = [];
  for (let at = 0; at < lists.length;) {
    const size = UNION_SIZES.find((size) => at + size <= lists.length)!;
    const query = new Array<string>(size).fill(`SELECT * FROM (${SELECT} WHERE ${condition}) AS found`);
    const values = lists.slice(at, (at += size)).flat();
    for (const row of await sql.all<Row>(query.join(' UNION ALL '), ...values)) members.push(memberOf(row));
  }
  return members;
}

const LAST_BEFORE = 'thread_place < ? ORDER BY thread_place DESC LIMIT ?';

export const membersFrom = (sql: Sql, wanted: [thread: string, place: string][]): Promise<ThreadMember[]> =>
  selectEach(sql, 'thread = ? AND thread_place >= ?', wanted);

export const lastOriginals = (
  sql: Sql,
  wanted: [thread: string, before: string, count: number][],
): Promise<ThreadMember[]> => selectEach(sql, `thread = ? AND is_repeat = 0 AND ${LAST_BEFORE}`, wanted);

export type HistoryQuery = [thread: string, history: string, before: string, count: number];

export const lastOpen = (sql: Sql, wanted: HistoryQuery[]): Promise<ThreadMember[]> =>
  selectEach(sql, `thread = ? AND open_end = ? AND ${LAST_BEFORE}`, wanted);

export const lastClaims = (sql: Sql, wanted: HistoryQuery[]): Promise<ThreadMember[]> =>
  selectEach(sql, `thread = ? AND claimed = ? AND ${LAST_BEFORE}`, wanted);

export const membersByTraceId = async (sql: Sql, traceIds: string[]): Promise<ThreadMember[]> =>
  traceIds.length === 0 ? [] : (await sql.all<Row>(`${SELECT} WHERE trace_id IN ?`, traceIds)).map(memberOf);

/** `placed` is null for a trace that has left its thread. */
export function saveMembers(
  sql: Sql,
  members: { id: number; traceId: string; placed: PlacedLink | null }[],
): Promise<void> {
  const rows = members.map(({ id, traceId, placed }) => {
    if (!placed) return [id, traceId, null, null, null, '', 0, null, null, null];
    const { link, sessionId, isRepeat, isOpen, claimed, follows } = placed;
    const place = [placeInThread(link), Number(isRepeat), isOpen ? link.ends : null, claimed, follows];
    return [id, traceId, link.thread, JSON.stringify(link), sessionId, ...place];
  });
  return upsertTraces(sql, COLUMNS, rows);
}
