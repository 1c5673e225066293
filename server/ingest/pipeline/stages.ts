import type { SpanRole } from '../../../src/lib/protocol/telemetry.js';
import type { StoredTraceRow } from '../../store/sql/telemetry/record-writes.js';
import type { WriteTransaction } from '../../store/sql/telemetry/transaction.js';
import type { Pricer } from '../../telemetry/index.js';
import type { PreparedBatch, PreparedLog, PreparedSpan } from './prepared.js';
import type { TraceContributions } from './trace-stage.js';

/** A transaction can be run again, so a stage must not change what was prepared. */
export interface IngestTransaction extends WriteTransaction {
  sessionKeys: string[];
  pricer: Pricer;
}

interface NewRecord<Prepared> {
  prepared: Prepared;
  batch: PreparedBatch;
  /** Its place among the batch's spans, or among its logs. */
  index: number;
  arrival: number;
  /** Set by the trace stage. */
  sessionId: string | null;
}

export interface NewSpan extends NewRecord<PreparedSpan> {
  /** Set by the trace stage. */
  role: SpanRole;
}

export interface NewLog extends NewRecord<PreparedLog> {
  id: number;
}

/** What one transaction does to the records of one trace. */
export interface TraceChange {
  id: number;
  traceId: string;
  /** Every column of its row, read under its lock. Null for a new trace. */
  row: StoredTraceRow | null;
  /** In order of arrival, without those that were already stored. Their rows are written after the trace stage. */
  spans: NewSpan[];
  logs: NewLog[];
  /** Records were removed or moved, or are read differently now, so the trace must be derived from all of them. */
  rebuild: boolean;
  /** No record is left. */
  isEmpty: boolean;
  /** For the trace's row. */
  arrivals: { first: number; last: number };
}

/** A change that does nothing yet. Without a row, its id is 0. */
export const emptyChange = (traceId: string, row: StoredTraceRow | null): TraceChange => ({
  id: row?.id ?? 0,
  traceId,
  row,
  spans: [],
  logs: [],
  rebuild: false,
  isEmpty: false,
  arrivals: { first: row?.first_arrival ?? Infinity, last: row?.last_arrival ?? 0 },
});

/** Writes the rows of traces, and works out what each gives to which session. */
export interface TraceStage {
  /** `traceIds` includes the traces that only moved to another inferred session. */
  run(
    tx: IngestTransaction,
    changes: TraceChange[],
  ): Promise<{ traceIds: string[]; contributions: TraceContributions[] }>;
}

/** Writes sessions and their search documents. */
export interface SessionStage {
  /** The sessions in `reassemble` are assembled again though nothing in them changed, as for new prices. */
  run(
    tx: IngestTransaction,
    contributions: TraceContributions[],
    reassemble: string[],
  ): Promise<{ sessionIds: string[]; deleted: string[] }>;
  /** Drops whatever is cached. It is called after a transaction has failed, and after a reset. */
  forget(): void;
}

export interface Stages {
  traces: TraceStage;
  sessions: SessionStage;
}
