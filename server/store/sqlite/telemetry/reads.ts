import type { Session } from '../../../../src/lib/protocol/conversation.js';
import { assembleSession, type Pricer, type ReadOptions } from '../../../telemetry/index.js';
import type { TelemetryReads } from '../../telemetry-store.js';
import { findAttributes } from './attribute-reads.js';
import { findCalls } from './call-reads.js';
import type { Connection } from './connection.js';
import { FragmentReader } from './fragment-rows.js';
import { findImage, linkImages } from './images.js';
import { findSession, firstMessageOf } from './session-rows.js';
import { TextReader } from './shared-texts.js';
import { listTraces, TraceView } from './trace-reads.js';
import { trimmedOf } from './trimmed-sessions.js';

export type Reads = {
  [Name in keyof TelemetryReads]: (
    ...args: Parameters<TelemetryReads[Name]>
  ) => Awaited<ReturnType<TelemetryReads[Name]>>;
};

export function createReads(sql: Connection, pricer: Pricer, options: ReadOptions = {}): Partial<Reads> {
  function session(sessionId: string, price = pricer): Session | null {
    const id = findSession(sql, sessionId);
    if (id === undefined) return null;
    const fragments = new FragmentReader(sql, new TextReader(sql)).ofSession(id);
    const trimmed = trimmedOf(sql, sessionId);
    return { ...assembleSession(sessionId, fragments, price), ...(trimmed && { trimmed }) };
  }

  function fromSession<Result>(
    sessionId: string,
    pick: (session: Session) => Result,
    price?: Pricer,
  ): Result | null {
    const found = session(sessionId, price);
    return found && pick(found);
  }

  return {
    session: (sessionId) => session(sessionId),
    linkedSession: (sessionId, prefix) => fromSession(sessionId, (found) => linkImages(found, prefix)),
    conversation: (sessionId, prefix) => fromSession(sessionId, (found) => linkImages(found, prefix).turns),
    calls: (sessionId) => findCalls(sql, sessionId, options),
    attributes: (sessionId, keys) => findAttributes(sql, sessionId, keys),
    image: (sessionId, key) => findImage(sql, sessionId, key),
    firstMessage: (sessionId) => fromSession(sessionId, (found) => ({ message: firstMessageOf(found) })),
    metrics: (sessionId, fallback) =>
      fromSession(
        sessionId,
        ({ metrics, turns }) => ({ ...metrics, toolCalls: turns.flatMap((turn) => turn.toolCalls) }),
        (model, ...rest) => pricer(model ?? fallback ?? null, ...rest),
      ),

    traces: (query, visible) => listTraces(sql, query, visible),
    trace: (traceId, visible) => TraceView.open(sql, traceId, visible)?.detail() ?? null,
    outline: (traceId, visible) => TraceView.open(sql, traceId, visible)?.outline() ?? null,
    span: (traceId, spanId, visible) => TraceView.open(sql, traceId, visible)?.span(spanId) ?? null,
  };
}
