import { parseJson, stringifyJson } from '../../../src/lib/domain/json.js';
import type { Batch, LogRecord, Span } from '../../../src/lib/protocol/records.js';
import type { StoredTraceRow } from '../../store/sql/telemetry/record-writes.js';
import { logRows, readLogs, readSpans, spanRows, toMs } from '../../store/sql/telemetry/records.js';
import { addReplayMarks, claimsOf, replaysAmong } from '../../store/sql/telemetry/replay-marks.js';
import { attributeWords } from '../../store/sqlite/telemetry/attribute-words.js';
import { isUntimed, summarizeTrace } from '../../store/sqlite/telemetry/trace-summary.js';
import {
  inferSessions,
  isFromReplayProgram,
  readTrace,
  type Fragment,
  type HistoryLink,
  type ParsedTrace,
} from '../../telemetry/index.js';
import type { FragmentHead, FragmentPart } from '../../telemetry/fragment.js';
import { unpackLog, unpackSpan } from './prepared.js';
import type { IngestTransaction, TraceChange, TraceStage } from './stages.js';

/** What one trace contributes to one session. */
export interface TraceContribution {
  sessionId: string;
  fragment: Fragment;
  attributeWords: string;
}

/** All that a trace contributes now. It replaces what the trace contributed before. */
export interface TraceContributions {
  trace: number;
  traceId: string;
  isNew: boolean;
  fromPart: number;
  isWhole: boolean;
  fragments: { sessionId: string; head: FragmentHead; parts: FragmentPart[]; attributeWords: string }[];
}

interface DerivedTrace {
  change: TraceChange;
  thread: string | null;
  inferred: string | null;
  fragments: Omit<TraceContribution, 'sessionId'>[];
}

/** Session ids are keys in the database and in URLs, neither of which can hold a lone surrogate. */
const asKey = (sessionId: string | null | undefined): string | null => sessionId?.toWellFormed() ?? null;

/**
 * Reads a trace, and keeps a replay's records out of production's sessions. A trace that was started for an arm belongs
 * to that arm. A replay program's other traces become hidden sessions of their own, unless they name an arm's session.
 */
async function readOwnedTrace(
  { sql, sessionKeys }: IngestTransaction,
  traceId: string,
  records: Batch,
  owner: string | undefined,
): Promise<ParsedTrace> {
  const reading = readTrace(traceId, records, { sessionKeys, owner });
  if (owner !== undefined || !isFromReplayProgram(records)) return reading;
  const replays = await replaysAmong(
    sql,
    reading.fragments.flatMap(({ sessionId }) => sessionId ?? []),
  );
  if (reading.fragments.every(({ sessionId }) => sessionId !== null && replays.has(sessionId)))
    return reading;
  const apart = `replay-${traceId}`;
  await addReplayMarks(sql, [apart]);
  return readTrace(traceId, records, { sessionKeys, owner: apart });
}

/** Derives a trace from all its records, and writes what is new or different. */
async function derive(
  tx: IngestTransaction,
  change: TraceChange,
  owner: string | undefined,
): Promise<DerivedTrace> {
  const { sql } = tx;
  const { id, traceId, row, arrivals } = change;
  if (change.isEmpty) {
    await sql.run('DELETE FROM traces WHERE id = ?', id);
    return { change, thread: null, inferred: null, fragments: [] };
  }
  const storedSpans = row ? await spanRows(sql, [id]) : [];
  const storedLogs = row || change.rebuild ? await logRows(sql, [id]) : [];
  const spans: Span[] = [];
  const logs: LogRecord[] = [];
  for await (const [span] of readSpans(sql, storedSpans, () => traceId)) spans.push(span);
  for await (const [log] of readLogs(sql, storedLogs)) logs.push(log);
  for (const { prepared } of change.spans) spans.push(unpackSpan(prepared));
  for (const { prepared } of change.logs) logs.push(unpackLog(prepared));
  const reading = await readOwnedTrace(tx, traceId, { spans, logs }, owner);

  for (const [at, { role, sessionId: named }] of reading.spans.entries()) {
    const sessionId = asKey(named);
    const stored = storedSpans[at];
    if (!stored) Object.assign(change.spans[at - storedSpans.length]!, { role, sessionId });
    else if (stored.role !== role || stored.session_id !== sessionId) {
      const update = 'UPDATE spans SET role = ?, session_id = ? WHERE trace = ? AND span_id = ?';
      await sql.run(update, role, sessionId, id, stored.span_id);
    }
  }
  for (const [at, { sessionId: named }] of reading.logs.entries()) {
    const sessionId = asKey(named);
    const stored = storedLogs[at];
    if (!stored) change.logs[at - storedLogs.length]!.sessionId = sessionId;
    else if (stored.session_id !== sessionId)
      await sql.run('UPDATE logs SET session_id = ? WHERE id = ?', sessionId, stored.id);
  }

  const link = reading.fragments.find((fragment) => fragment.link)?.link;
  const inferred = (link && row?.inferred_session_id) ?? null;
  const summary = summarizeTrace(spans, logs);
  if (row) await sql.run('DELETE FROM traces WHERE id = ?', id);
  await sql.insert('traces', [
    [
      id,
      traceId,
      summary.name,
      summary.service_name,
      summary.start_time_unix_nano,
      summary.end_time_unix_nano,
      toMs(summary.start_time_unix_nano),
      summary.span_count,
      summary.error_count,
      link?.thread ?? null,
      link ? stringifyJson(link) : null,
      inferred,
      spans.filter(isUntimed).length,
      arrivals.first,
      arrivals.last,
    ],
  ]);

  const owners = [...reading.spans, ...reading.logs];
  const records = new Map<string | null, (Span | LogRecord)[]>();
  [...spans, ...logs].forEach((record, at) => {
    const owner = owners[at]?.sessionId ?? null;
    if (!records.get(owner)?.push(record)) records.set(owner, [record]);
  });
  const fragments = reading.fragments.map((fragment) => ({
    fragment,
    attributeWords: attributeWords(records.get(fragment.sessionId) ?? []),
  }));
  return { change, thread: link?.thread ?? null, inferred, fragments };
}

/** Groups a conversation thread's traces into sessions again. A late trace can move earlier ones to another session. */
async function infer(
  tx: IngestTransaction,
  thread: string,
  derived: Map<string, DerivedTrace>,
): Promise<void> {
  const rows = await tx.sql.all<StoredTraceRow & { link: string }>(
    'SELECT * FROM traces WHERE thread = ?',
    thread,
  );
  const inferred = inferSessions(rows.map(({ link }) => parseJson(link) as unknown as HistoryLink));
  for (const row of rows) {
    const { id, trace_id: traceId } = row;
    const sessionId = inferred.get(traceId) ?? null;
    if (sessionId === row.inferred_session_id) continue;
    if (!derived.has(traceId)) {
      const arrivals = { first: row.first_arrival, last: row.last_arrival };
      const change = { id, traceId, row, spans: [], logs: [], rebuild: true, isEmpty: false, arrivals };
      derived.set(traceId, await derive(tx, change, undefined));
    }
    derived.get(traceId)!.inferred = sessionId;
    await tx.sql.run('UPDATE traces SET inferred_session_id = ? WHERE id = ?', sessionId, id);
  }
}

function contributionsOf({ change, inferred, fragments }: DerivedTrace): TraceContributions {
  const sessions = new Map<string, TraceContribution>();
  for (const part of fragments) {
    const sessionId = asKey(part.fragment.sessionId) ?? inferred;
    if (sessionId !== null) sessions.set(sessionId, { sessionId, ...part });
  }
  const whole = [...sessions.values()].map(({ fragment, ...rest }) => ({
    ...rest,
    head: fragment,
    parts: [{ ...fragment, part: 0 }],
  }));
  return {
    trace: change.id,
    traceId: change.traceId,
    isNew: change.row === null,
    fromPart: 0,
    isWhole: true,
    fragments: whole,
  };
}

export function createTraceStage(): TraceStage {
  return {
    async run(tx, changes) {
      const owners = await claimsOf(
        tx.sql,
        changes.map(({ traceId }) => traceId),
      );
      const derived = new Map<string, DerivedTrace>();
      for (const change of changes)
        derived.set(change.traceId, await derive(tx, change, owners.get(change.traceId)));
      const threads = new Set(
        [...derived.values()].flatMap(({ change, thread }) =>
          [change.row?.thread ?? [], thread ?? []].flat(),
        ),
      );
      await tx.lock('thread', [...threads]);
      for (const thread of threads) await infer(tx, thread, derived);
      return { traceIds: [...derived.keys()], contributions: [...derived.values()].map(contributionsOf) };
    },
    forget() {},
  };
}
