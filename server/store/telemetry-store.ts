import type { Readable } from 'node:stream';
import type { SimilarSessions } from '../../src/lib/protocol/analysis.js';
import type { Page } from '../../src/lib/protocol/common.js';
import type { Metrics, Session, Turn } from '../../src/lib/protocol/conversation.js';
import type { Json } from '../../src/lib/protocol/json.js';
import type {
  SessionHead,
  SessionMatches,
  SessionOutline,
  SpanPreview,
  TracePreview,
  TurnPage,
  ValuePath,
} from '../../src/lib/protocol/previews.js';
import type { Batch } from '../../src/lib/protocol/records.js';
import type { RecordedCall } from '../../src/lib/protocol/request.js';
import type {
  NewSessionSet,
  Overview,
  OverviewQuery,
  SessionFacets,
  SessionFilter,
  SessionQuery,
  SessionRow,
  SessionSet,
  SpanDetail,
  TelemetryStatus,
  TraceDetail,
  TraceOutline,
  TraceRow,
} from '../../src/lib/protocol/telemetry.js';
import type { Channel } from '../util/channel.js';
import type { ImportedPart, ImportOutcome } from './imported.js';
import type { ScoreReads } from './score-store.js';

/** An OTLP request as it arrived. It is inflated and decoded off the main thread. */
export interface OtlpPayload {
  signal: 'traces' | 'logs';
  encoding: 'protobuf' | 'json';
  gzip: boolean;
  body: Uint8Array;
  imported?: ImportedPart;
}

/** The scores that telemetry carried, by source. They have not been checked yet. */
export type FoundScores = Record<'otel' | 'openinference', unknown[]>;

export interface IngestReceipt {
  spans: number;
  logs: number;
  /** The number of records that were skipped. The rest of the request was stored. */
  rejected: number;
  warnings: string[];
  sessionIds: string[];
  found?: FoundScores;
  /** How many of those were stored. */
  scores?: number;
  /** For a request that was made from a file. */
  imported?: ImportOutcome;
}

export interface TelemetryChange {
  /** Null when any session may have changed. */
  sessionIds: string[] | null;
  traceIds: string[];
  /** Sessions that no longer exist. Anything derived from their text should be deleted too. */
  deleted: string[] | 'all';
}

export interface SessionVector {
  model: string;
  values: number[];
}

export interface SimilarQuery extends Page {
  /** Also compares the vectors that this model made. */
  embeddingModel?: string;
}

/** A filter, and with `among` the ids of the only sessions that it may match. */
export type SessionScope = SessionFilter & { among?: string[] };

/** The sessions whose records may be shown, or null for all. */
export type VisibleSessions = string[] | null;

/** Words as in the session list's search, a trace, or the span of a model call. */
export type TurnSearch = { q: string } | { traceId: string } | { spanId: string };

/** Names a state of a stored session. */
export interface SessionVersion {
  id: number;
  version: number;
}

/** A session without its turns before the position `from`, which have not changed. */
export interface SessionChanges {
  version: SessionVersion;
  from: number;
  session: Session;
}

/** The reads whose answers have no limit on their size, and can be streamed. */
export const STREAMED_READS = ['linkedSession', 'conversation', 'metrics', 'trace'] as const;
export type StreamedRead = (typeof STREAMED_READS)[number];

/** Each read sees a consistent snapshot, and returns null for something that does not exist. */
export interface TelemetryReads extends ScoreReads {
  /** With images inline, as a replay needs them. */
  session(sessionId: string): Promise<Session | null>;
  sessionChanges(sessionId: string, known: SessionVersion | null): Promise<SessionChanges | null>;
  /** With each inline image's URL replaced by `imagePrefix` and the key that `image` takes. */
  linkedSession(sessionId: string, imagePrefix: string): Promise<Session | null>;
  conversation(sessionId: string, imagePrefix: string): Promise<Turn[] | null>;
  /**
   * Every model call but embeddings, in order of time. Equal messages, tools and schemas are the same objects,
   * so treat them as read-only, and do not write the whole list out as JSON.
   */
  calls(sessionId: string): Promise<RecordedCall[] | null>;
  /** The earliest value of each attribute, as text. Those that the session lacks are left out. Null asks for every short one. */
  attributes(sessionId: string, keys: string[] | null): Promise<Record<string, string>>;
  /** The image's `data:` URL. */
  image(sessionId: string, key: string): Promise<string | null>;
  firstMessage(sessionId: string): Promise<{ message: string | null } | null>;
  /** `model` is used to price the calls that name no model. */
  metrics(sessionId: string, model?: string): Promise<Metrics | null>;

  sessionHead(sessionId: string): Promise<SessionHead | null>;
  turnPage(sessionId: string, page: Page, imagePrefix: string): Promise<TurnPage | null>;
  /** A value that was shortened in a turn or, if `turn` is null, in the head. */
  sessionValue(sessionId: string, turn: number | null, path: ValuePath): Promise<{ value: Json } | null>;
  sessionOutline(sessionId: string): Promise<SessionOutline | null>;
  sessionMatches(sessionId: string, search: TurnSearch): Promise<SessionMatches | null>;

  sessions(query: SessionQuery & SessionScope): Promise<SessionRow[]>;
  facets(filter: SessionScope): Promise<SessionFacets>;
  overview(query: OverviewQuery & SessionScope): Promise<Overview>;
  replaySessionIds(): Promise<string[]>;
  /** Members whose sessions are gone are listed only with `withMissing`. */
  sets(options?: { withMissing: boolean }): Promise<SessionSet[]>;
  /** Best first, without the session itself or any replay. */
  similar(sessionId: string, query: SimilarQuery): Promise<SimilarSessions | null>;
  /** Returns the given ids that name no session. */
  missing(sessionIds: string[]): Promise<string[]>;
  /** The trace of each of these spans that is stored. It scans every span, so ask for many at once. */
  tracesOfSpans(spanIds: string[]): Promise<{ spanId: string; traceId: string }[]>;

  /** Newest first. If `visible` is not null, `sessionId` is required. */
  traces(query: Page & { sessionId?: string }, visible: VisibleSessions): Promise<TraceRow[]>;
  trace(traceId: string, visible: VisibleSessions): Promise<TraceDetail | null>;
  outline(traceId: string, visible: VisibleSessions): Promise<TraceOutline | null>;
  span(traceId: string, spanId: string, visible: VisibleSessions): Promise<SpanDetail | null>;
  tracePreview(traceId: string, visible: VisibleSessions): Promise<TracePreview | null>;
  spanPreview(traceId: string, spanId: string, visible: VisibleSessions): Promise<SpanPreview | null>;
  /** A value that was shortened in a span's preview or, if `spanId` is null, in the trace's. */
  traceValue(
    traceId: string,
    spanId: string | null,
    path: ValuePath,
    visible: VisibleSessions,
  ): Promise<{ value: Json } | null>;

  status(): Promise<TelemetryStatus>;
}

/**
 * A write resolves only after it is committed and its sessions are derived. Writing the same records again changes
 * nothing. Writes reject with an `AppError`: `invalid`, `too_large`, or `unavailable` when the store is busy or the
 * disk is full.
 */
export interface TelemetryWrites {
  ingest(payload: OtlpPayload): Promise<IngestReceipt>;
  write(batch: Batch): Promise<IngestReceipt>;
  /** Hides a session from lists and the overview by default, even if its telemetry has yet to arrive. */
  markAsReplay(sessionId: string): Promise<void>;
  /** Gives this session every record that will arrive for the trace, whichever session the record names. */
  claimTrace(traceId: string, sessionId: string): Promise<void>;
  /** Replaces the members of a set that has the same name. Every session must exist, unless `id` is given. */
  saveSet(set: NewSessionSet & { id?: string }): Promise<SessionSet>;
  /** Stores one vector per session, until the session is deleted. Does nothing for a replay or an unknown session. */
  saveVector(sessionId: string, vector: SessionVector): Promise<void>;
  /** Returns whether the set existed. */
  deleteSet(setId: string): Promise<boolean>;
  /** Removes a session's records and text. Returns whether the session existed. */
  deleteSession(sessionId: string): Promise<boolean>;
  /** Removes every record. Sets and replay marks stay, and apply again if their sessions come back. */
  reset(): Promise<void>;
}

export interface TelemetryReader extends TelemetryReads {
  /** Runs a read and encodes its result as JSON off the main thread. Use it for results that can be megabytes long. */
  encoded<Name extends keyof TelemetryReads>(
    name: Name,
    ...args: Parameters<TelemetryReads[Name]>
  ): Promise<Uint8Array | null>;
  /** Like `encoded`, but a large result comes as a stream, and is never in memory whole. Read it or destroy it. */
  streamed<Name extends StreamedRead>(
    name: Name,
    ...args: Parameters<TelemetryReads[Name]>
  ): Promise<Uint8Array | Readable | null>;
  /** Raw records in bounded batches: those of the given sessions, or everything. */
  records(sessionIds?: string[]): AsyncIterable<Batch>;
}

export interface TelemetryStore extends TelemetryReader, TelemetryWrites {
  readonly changes: Channel<TelemetryChange>;

  /** Writes a consistent copy of the database to `path`, which must not exist. */
  backup(path: string): Promise<void>;
  /** Finishes the writes that were accepted, then stops. */
  close(): Promise<void>;
}
