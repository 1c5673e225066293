import { hasPartialDuration } from '../../../../src/lib/domain/clock.js';
import { failureOf } from '../../../../src/lib/domain/tool-failures.js';
import type { Session } from '../../../../src/lib/protocol/conversation.js';
import type { SessionRow } from '../../../../src/lib/protocol/telemetry.js';
import { toMs, type Connection } from './connection.js';
import type { IndexWriter } from '../../sql/telemetry/search/index-writer.js';
import { clip } from '../../../telemetry/search/snippets.js';

export const HOUR_MS = 3_600_000;
const FIRST_MESSAGE_LENGTH = 300;

export const LABEL_KINDS = ['service', 'environment', 'release', 'user', 'model', 'tool'] as const;
export type LabelKind = (typeof LABEL_KINDS)[number];
/** A row that an older release wrote lacks the newer kinds until it is derived again. */
export type Labels = Partial<Record<LabelKind, string[]>>;

/** A session's calls to one model. */
export interface ModelCalls {
  model: string | null;
  calls: number;
  errors: number;
  inputTokens: number | null;
  outputTokens: number | null;
  cost: number | null;
  partial: boolean;
  partialCost: boolean;
  latencies: number[];
}

export const noCalls = (): Omit<ModelCalls, 'model' | 'latencies'> => ({
  calls: 0,
  errors: 0,
  inputTokens: null,
  outputTokens: null,
  cost: null,
  partial: false,
  partialCost: false,
});

export const addKnown = (a: number | null, b: number | null | undefined): number | null =>
  b == null ? a : (a ?? 0) + b;

const distinct = (values: (string | null | undefined)[]): string[] => [
  ...new Set(values.flatMap((value) => (value ? [value.toWellFormed()] : []))),
];

function callsByModel({ turns, metrics }: Session): ModelCalls[] {
  const byModel = new Map<string | null, ModelCalls>();
  for (const { model, usage, error, estimatedCost, durationMs, refused } of turns.flatMap(
    (turn) => turn.modelCalls,
  )) {
    let sum = byModel.get(model);
    if (!sum) {
      sum = { model, ...noCalls(), latencies: [] };
      byModel.set(model, sum);
    }
    sum.calls += 1;
    if (error !== null) sum.errors += 1;
    sum.inputTokens = addKnown(sum.inputTokens, usage?.inputTokens);
    sum.outputTokens = addKnown(sum.outputTokens, usage?.outputTokens);
    sum.cost = addKnown(sum.cost, estimatedCost);
    sum.partial ||=
      metrics.partial && !refused && (usage?.inputTokens == null || usage.outputTokens === null);
    sum.partialCost ||= metrics.partialCost && !refused && estimatedCost === null;
    if (durationMs !== null) sum.latencies.push(Math.round(durationMs * 10) / 10 || durationMs);
  }
  // An answer with no recorded call had a cost too. An entry without calls marks the sums as lower bounds.
  const hasUnseenCalls = turns.some((turn) => turn.modelCalls.length === 0 && turn.llmOutput !== null);
  const unseen = { model: null, ...noCalls(), partial: true, latencies: [] };
  return [...byModel.values(), ...(hasUnseenCalls ? [unseen] : [])];
}

const countLikelyErrors = ({ turns }: Session): number =>
  turns.flatMap((turn) => turn.toolCalls).filter((call) => call.error === null && failureOf(call) !== null)
    .length;

/** Tool and model calls that are marked as failed. A turn that failed for neither reason counts once. */
function countErrors({ turns }: Session): number {
  return turns.reduce((count, turn) => {
    const failed = [...turn.toolCalls, ...turn.modelCalls].filter((call) => call.error !== null).length;
    return count + (failed || Number(turn.error !== null));
  }, 0);
}

export const firstMessageOf = ({ turns }: Session): string | null =>
  turns.find((turn) => turn.userInput !== null)?.userInput ?? null;

function summarize(session: Session, models: string[]): SessionRow {
  const { metrics } = session;
  const first = firstMessageOf(session);
  const likelyErrors = countLikelyErrors(session);
  return {
    session_id: session.sessionId,
    service_name: session.service,
    user_id: session.userId,
    first_message: first && clip(first, FIRST_MESSAGE_LENGTH),
    start_time_unix_nano: session.startTimeUnixNano,
    end_time_unix_nano: session.endTimeUnixNano,
    turn_count: session.turns.length,
    tool_call_count: metrics.toolCallCount,
    error_count: countErrors(session) + likelyErrors,
    likely_error_count: likelyErrors,
    environment: session.environment,
    release: session.release,
    models,
    duration_ms: metrics.durationMs,
    input_tokens: metrics.inputTokens,
    output_tokens: metrics.outputTokens,
    total_tokens: metrics.totalTokens,
    estimated_cost: metrics.estimatedCost,
    partial: metrics.partial,
    partial_cost: metrics.partialCost,
    ...(hasPartialDuration(session.turns) && { partial_duration: true }),
    inferred: session.inferred,
  };
}

export const findSession = (sql: Connection, sessionId: string): number | undefined =>
  sql.value('SELECT id FROM sessions WHERE session_id = ?', sessionId);

/** Replaces a session's label rows with `labels`, and invalidates the cached totals of its hour. */
function relabel(sql: Connection, index: IndexWriter, id: number, labels: Labels | null): void {
  const row = sql.get<{ labels: string; start_ms: number }>(
    'SELECT labels, start_ms FROM sessions WHERE id = ?',
    id,
  );
  if (row) index.touch(row.start_ms);
  const old = row && (JSON.parse(row.labels) as Labels);
  for (const kind of LABEL_KINDS) {
    const dropped = new Set(old?.[kind]);
    for (const value of labels?.[kind] ?? []) {
      if (!dropped.delete(value)) sql.run('INSERT INTO session_labels VALUES (?, ?, ?)', kind, value, id);
    }
    for (const value of dropped) {
      sql.run('DELETE FROM session_labels WHERE kind = ? AND value = ? AND session = ?', kind, value, id);
    }
  }
}

export function saveSessionRow(sql: Connection, index: IndexWriter, id: number, session: Session): void {
  const calls = callsByModel(session);
  const labels: Required<Labels> = {
    service: distinct([session.service]),
    environment: distinct([session.environment]),
    release: distinct([session.release]),
    user: distinct([session.userId]),
    model: distinct(calls.map(({ model }) => model)),
    tool: distinct(session.turns.flatMap((turn) => turn.toolCalls.map(({ name }) => name))),
  };
  const row = summarize(session, labels.model);
  const startMs = toMs(row.start_time_unix_nano);
  relabel(sql, index, id, labels);
  index.touch(startMs);
  sql.run(
    `INSERT OR REPLACE INTO sessions VALUES (
      @id, @session_id, EXISTS (SELECT 1 FROM replay_sessions WHERE session_id = @session_id),
      @startMs, @endMs, @duration_ms, @turn_count, @tool_call_count, @error_count, @total_tokens, @estimated_cost,
      @labels, @calls, @summary, NULL)`,
    {
      ...row,
      id,
      startMs,
      endMs: toMs(row.end_time_unix_nano),
      labels: JSON.stringify(labels),
      calls: JSON.stringify(calls),
      summary: JSON.stringify(row),
    },
  );
}

export function deleteSessionRow(sql: Connection, index: IndexWriter, id: number): void {
  relabel(sql, index, id, null);
  index.removeSession(id);
  sql.run('DELETE FROM sessions WHERE id = ?', id);
}

export function markAsReplay(sql: Connection, index: IndexWriter, sessionId: string): void {
  sql.run('INSERT OR IGNORE INTO replay_sessions VALUES (?)', sessionId);
  const hide = 'UPDATE sessions SET replay = 1 WHERE session_id = ? RETURNING start_ms';
  for (const startMs of sql.column<number>(hide, sessionId)) index.touch(startMs);
  const id = findSession(sql, sessionId);
  if (id !== undefined) index.removeSimilarity(id);
}
