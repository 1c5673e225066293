import type { Session } from '../../src/lib/protocol/conversation.js';
import type { Batch } from '../../src/lib/protocol/records.js';
import type { SessionQuery, SessionRow } from '../../src/lib/protocol/telemetry.js';
import type { Channel } from '../common/channel.js';

/** An OTLP request as it arrived. It is inflated and decoded off the main thread. */
export interface OtlpPayload {
  signal: 'traces' | 'logs';
  encoding: 'protobuf' | 'json';
  gzip: boolean;
  body: Uint8Array;
}

export interface IngestReceipt {
  spans: number;
  logs: number;
  /** Records that could not be kept; the rest of the request was. */
  rejected: number;
  warnings: string[];
  sessionIds: string[];
}

export interface TelemetryChange {
  /** Null when any session may have changed. */
  sessionIds: string[] | null;
  traceIds: string[];
}

/**
 * Writes resolve only once committed and derived, and writing the same records again changes nothing.
 * They reject with a `Fault`: `invalid`, `too_large`, or `unavailable` when busy or the disk is full.
 */
export interface TelemetryStore {
  readonly changes: Channel<TelemetryChange>;

  ingest(payload: OtlpPayload): Promise<IngestReceipt>;
  write(batch: Batch): Promise<IngestReceipt>;
  /** Hides a session from lists and the overview by default, even if its telemetry has yet to arrive. */
  markAsReplay(sessionId: string): Promise<void>;

  /** With images inline, as a replay needs them. */
  session(sessionId: string): Promise<Session | null>;
  sessions(query: SessionQuery): Promise<SessionRow[]>;
  /** Raw records in bounded batches: those of the given sessions, or everything. */
  records(sessionIds?: string[]): AsyncIterable<Batch>;

  /** Writes a consistent copy of the database to `path`. */
  backup(path: string): Promise<void>;
  close(): Promise<void>;
}
