import {
  assembleSession,
  createPricer,
  inferSessions,
  readTrace,
  traceOfLog,
  type Fragment,
  type ReadOptions,
} from '../../server/telemetry/index.js';
import { parseJson, stringifyJson } from '../../src/lib/protocol/json.js';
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

/** The sessions in some records, worked out in memory by the steps that the store takes. */
export function readSessions({ spans = [], logs = [] }: Partial<Batch>, options: ReadOptions = {}) {
  const spansOf = groupBy(spans, (span) => span.trace_id);
  const logsOf = groupBy(logs, (log) => traceOfLog(log, options));
  const read = [...new Set([...spansOf.keys(), ...logsOf.keys()])].flatMap(
    (id) => readTrace(id, { spans: spansOf.get(id) ?? [], logs: logsOf.get(id) ?? [] }, options).fragments,
  );
  const fragments = parseJson(stringifyJson(read)) as unknown as Fragment[];
  const threads = groupBy(
    fragments.flatMap(({ link }) => link ?? []),
    (link) => link.thread,
  );
  const inferred = new Map([...threads.values()].flatMap((links) => [...inferSessions(links)]));
  return [...groupBy(fragments, ({ sessionId, traceId }) => sessionId ?? inferred.get(traceId))].map(
    ([sessionId, members]) => assembleSession(sessionId, members, pricer),
  );
}

/** The session in records that must hold exactly one. */
export function readSession(spans: Span[], logs: LogRecord[] = [], options: ReadOptions = {}) {
  const sessions = readSessions({ spans, logs }, options);
  if (sessions.length !== 1) throw new Error(`Expected one session, but read ${sessions.length}`);
  return sessions[0]!;
}

export const exchangesOf = ({ turns }: Session) => turns.map((turn) => [turn.userInput, turn.llmOutput]);
