import {
  createPricer,
  inferSessions,
  readCalls,
  readTrace,
  traceOfLog,
  type Fragment,
  type ReadOptions,
} from '../../server/telemetry/index.js';
import { assemble } from '../../server/telemetry/session/assemble.js';
import { parseJson, stringifyJson } from '../../src/lib/domain/json.js';
import type { Session } from '../../src/lib/protocol/conversation.js';
import type { Batch, LogRecord, Span } from '../../src/lib/protocol/records.js';

const pricer = await createPricer();

function groupBy<T>(items: T[], keyOf: (item: T) => string | null | undefined) {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (key == null) continue;
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key)!.push(item);
  }
  return groups;
}

function deriveFragments({ spans = [], logs = [] }: Partial<Batch>, options: ReadOptions = {}) {
  const spansOf = groupBy(spans, (span) => span.trace_id);
  const logsOf = groupBy(logs, (log) => traceOfLog(log, options));
  const recordsOf = (id: string) => ({ spans: spansOf.get(id) ?? [], logs: logsOf.get(id) ?? [] });
  const read = [...new Set([...spansOf.keys(), ...logsOf.keys()])].flatMap(
    (id) => readTrace(id, recordsOf(id), options).fragments,
  );
  const fragments = parseJson(stringifyJson(read)) as unknown as Fragment[];
  const threads = groupBy(
    fragments.flatMap(({ link }) => link ?? []),
    (link) => link.thread,
  );
  const inferred = new Map([...threads.values()].flatMap((links) => [...inferSessions(links)]));
  const sessions = groupBy(fragments, ({ sessionId, traceId }) => sessionId ?? inferred.get(traceId));
  return { sessions: [...sessions], recordsOf };
}

/** The sessions in some records, worked out in memory by the steps that the store takes. */
export const assembleAll = (records: Partial<Batch>, options: ReadOptions = {}) =>
  deriveFragments(records, options).sessions.map(([id, members]) => assemble(id, members, pricer));

export const readSessions = (records: Partial<Batch>, options: ReadOptions = {}) =>
  assembleAll(records, options).map(({ session }) => session);

/** The model calls of each session in some records, session after session. */
export function readRecordedCalls(records: Partial<Batch>, options: ReadOptions = {}) {
  const { sessions, recordsOf } = deriveFragments(records, options);
  return sessions.flatMap(([, members]) => readCalls(members, recordsOf, options));
}

/** The session in records that must hold exactly one. */
export function readSession(spans: Span[], logs: LogRecord[] = [], options: ReadOptions = {}) {
  const sessions = readSessions({ spans, logs }, options);
  if (sessions.length !== 1) throw new Error(`Expected one session, but read ${sessions.length}`);
  return sessions[0]!;
}

export const exchangesOf = ({ turns }: Session) => turns.map((turn) => [turn.userInput, turn.llmOutput]);
