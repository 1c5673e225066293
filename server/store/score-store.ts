import type { Actor } from '../../src/lib/protocol/access.js';
import type { Page } from '../../src/lib/protocol/common.js';
import type {
  LabelQueueInput,
  LabelQueueRow,
  LabelQueueSettings,
} from '../../src/lib/protocol/label-queues.js';
import type {
  Score,
  ScoreOverview,
  ScoreQuery,
  ScoreReceipt,
  ScoreSource,
  ScoreSummary,
  ScoreValue,
} from '../../src/lib/protocol/scores.js';
import type { SessionFilter } from '../../src/lib/protocol/telemetry.js';

export interface ScoreOrigin {
  source: ScoreSource;
  author?: Actor;
}

/** Where receivers and importers put the scores that they find. */
export interface ScoreSink {
  /** Each item should be a `ScoreInput`. Those that are not are refused, and the others are stored. */
  record(items: unknown[], origin: ScoreOrigin): Promise<ScoreReceipt>;
}

export interface NewScore {
  id: string;
  sessionId: string | null;
  traceId: string | null;
  spanId: string | null;
  /** Stands in for the trace and span until a model call with this response id arrives. */
  responseId: string | null;
  name: string;
  value: ScoreValue;
  label: string | null;
  /** Null keeps the comment of the score that this one replaces, and an empty text removes it. */
  comment: string | null;
  source: ScoreSource;
  authorId: string | null;
  createdAt: string;
}

export interface ResponseSpan {
  responseId: string;
  traceId: string;
  spanId: string;
}

export interface ScoreStore {
  /** One transaction. A score replaces the one that has its id. */
  save(scores: NewScore[]): Promise<void>;
  originOf(id: string): Promise<{ source: ScoreSource; authorId: string | null } | null>;
  /** Leaves the labels of comments, which go with their comment. Returns how many it removed. */
  remove(ids: string[]): Promise<number>;
  /** Erases the old copies of removed text that the database may still hold. */
  scrub(): Promise<void>;
  /** The response ids that scores are waiting for, newest first. */
  awaitedResponses(limit: number): Promise<string[]>;
  anchor(responses: ResponseSpan[]): Promise<void>;
}

/** Reads that join scores with telemetry. The telemetry store answers them, off the main thread. */
export interface ScoreReads {
  /** Oldest first. */
  scores(query: ScoreQuery): Promise<Score[]>;
  /** The most used first. */
  scoreNames(): Promise<ScoreSummary[]>;
  scoreOverview(filter: SessionFilter): Promise<ScoreOverview>;
  /** Leaves out the response ids that no span has. */
  responseSpans(responseIds: string[]): Promise<ResponseSpan[]>;
}

export interface QueueEntry {
  sessionId: string;
  finishedBy: Actor[];
}

export interface LabelQueueStore {
  add(id: string, queue: LabelQueueInput, by: Actor, at: string): Promise<void>;
  edit(id: string, changes: Partial<LabelQueueSettings>): Promise<void>;
  remove(id: string): Promise<void>;
  /** Newest first. */
  list(): Promise<LabelQueueRow[]>;
  get(id: string): Promise<LabelQueueRow | null>;
  holds(id: string, sessionId: string): Promise<boolean>;
  entries(id: string, page: Page): Promise<QueueEntry[]>;
  finishedCounts(id: string): Promise<{ person: Actor; finished: number }[]>;
  /** The sessions that lack reviews, and that this person has not finished. Those that they skipped come last. */
  candidates(id: string, personId: string, page: Page): Promise<{ sessionId: string; lacking: number }[]>;
  mark(id: string, sessionId: string, personId: string, outcome: 'finished' | 'skipped'): Promise<void>;
}

/** A session of a queue that someone has open. */
export interface LabelHold {
  person: Actor;
  sessionId: string;
}

/** Stored, because a reviewer's requests reach any node, and no two nodes may deal the same session. */
export interface LabelHoldStore {
  list(queueId: string): Promise<LabelHold[]>;
  /** Holds a session for `ms`, or with null none. Returns whether the person had another before. */
  set(queueId: string, personId: string, sessionId: string | null, ms: number): Promise<boolean>;
}
