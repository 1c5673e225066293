import { findFragments, type FragmentEntry } from '../../../store/sql/telemetry/fragments.js';
import { replaysAmong } from '../../../store/sql/telemetry/replay-marks.js';
import { findSessions, type SessionEntry } from '../../../store/sql/telemetry/sessions.js';
import type { Fragment, FragmentHead, FragmentPart } from '../../../telemetry/fragment.js';
import { onlyEndsLater, supersedes } from '../../../telemetry/session/trace-summary.js';
import { groupBy } from '../../../util/group-by.js';
import type { IngestTransaction } from '../stages.js';
import type { TraceContributions } from '../trace-stage.js';

/** What a transaction does to one trace's fragment in one session. */
export interface FragmentEdit extends Pick<TraceContributions, 'trace' | 'traceId' | 'fromPart' | 'isWhole'> {
  before?: FragmentEntry;
  /** Set once the edit is written, unless it removes the fragment. */
  after?: FragmentEntry;
  /** Null if the trace leaves the session. */
  head: FragmentHead | null;
  parts: FragmentPart[];
  attributeWords: string;
}

/** What a transaction does to one session. */
export interface SessionChange {
  id: number;
  sessionId: string;
  stored?: SessionEntry;
  isReplay: boolean;
  /** Some of its calls passed the gateway. */
  isPlayed: boolean;
  /** Any turn may differ, whatever the edits are. */
  isStale: boolean;
  edits: FragmentEdit[];
  /** Its fragments by trace, without those that leave. A long session that only grows does without. */
  entries?: Map<number, FragmentEntry>;
  /** The fragments that the edits gave whole, by trace. */
  written: Map<number, Fragment>;
  /** The session that took over its traces. */
  successor?: string;
}

export const keepsItsSteps = ({ before, head, fromPart }: FragmentEdit): boolean =>
  fromPart === Infinity && !!head && !!before?.head && onlyEndsLater(head, before.head);

/** Whether the session merely ends later, as after a plain span. */
export const onlyExtends = ({ isStale, edits }: SessionChange): boolean =>
  !isStale && edits.every(keepsItsSteps);

export const isGone = ({ entries, edits }: SessionChange): boolean =>
  entries?.size === 0 && edits.every(({ head }) => !head);

const onlyGrows = ({ before, head }: FragmentEdit) =>
  !!head && (!before || (!!before.head && supersedes(head, before.head)));

/** Locks the sessions that traces join, leave or change in, and reads what is needed to plan their updates. */
export async function openSessions(
  tx: IngestTransaction,
  contributions: TraceContributions[],
  reassemble: string[],
): Promise<SessionChange[]> {
  const { sql } = tx;
  const changes = new Map<string, SessionChange>();
  function changeOf(sessionId: string): SessionChange {
    let change = changes.get(sessionId);
    if (!change) {
      change = {
        id: 0,
        sessionId,
        isReplay: false,
        isPlayed: false,
        isStale: false,
        edits: [],
        written: new Map(),
      };
      changes.set(sessionId, change);
    }
    return change;
  }
  for (const sessionId of reassemble) changeOf(sessionId).isStale = true;

  // Only the holder of a trace changes its fragments, so they can be read before their sessions are locked.
  const known = contributions.flatMap(({ trace, isNew }) => (isNew ? [] : trace));
  const owners = groupBy(
    known.length > 0 ? await findFragments(sql, 'f.trace IN ?', known) : [],
    (it) => it.trace,
  );
  for (const { trace, traceId, fromPart, isWhole, fragments } of contributions) {
    const left = new Map(owners.get(trace)?.map((entry) => [entry.sessionId, entry]));
    if (isWhole) for (const sessionId of left.keys()) changeOf(sessionId);
    const successor = fragments.find(({ sessionId }) => !left.has(sessionId))?.sessionId;
    for (const { sessionId, head, parts, attributeWords } of fragments) {
      const before = left.get(sessionId);
      changeOf(sessionId).edits.push({
        trace,
        traceId,
        fromPart,
        isWhole,
        before,
        head,
        parts,
        attributeWords,
      });
      left.delete(sessionId);
    }
    for (const [sessionId, before] of isWhole ? left : []) {
      const change = changeOf(sessionId);
      change.edits.push({
        trace,
        traceId,
        fromPart: 0,
        isWhole,
        before,
        head: null,
        parts: [],
        attributeWords: '',
      });
      change.successor ??= successor;
    }
  }
  if (changes.size === 0) return [];

  const sessionIds = [...changes.keys()];
  await tx.lock('session', sessionIds);
  const replays = await replaysAmong(sql, sessionIds);
  const stored = new Map(
    (await findSessions(sql, 'session_id IN ?', sessionIds)).map((it) => [it.sessionId, it]),
  );
  // A session that was only to be assembled again may have gone meanwhile.
  const all = [...changes.values()].filter(
    ({ sessionId, edits }) => edits.length > 0 || stored.has(sessionId),
  );
  const newIds = (await tx.newIds('sessions', all.length - stored.size)).values();
  for (const change of all) {
    const entry = stored.get(change.sessionId);
    change.stored = entry;
    change.id = entry?.id ?? newIds.next().value!;
    change.isReplay = replays.has(change.sessionId);
    change.isPlayed = entry?.assembly?.isPlayed ?? false;
    change.isStale ||= !entry?.assembly;
  }

  const listed = all.filter(
    (it) => !onlyExtends(it) && !(it.stored?.assembly?.long && it.edits.every(onlyGrows)),
  );
  await listFragments(tx, listed);
  return all;
}

/** Sets the `entries` of sessions. */
export async function listFragments({ sql }: IngestTransaction, changes: SessionChange[]): Promise<void> {
  const ids = changes.flatMap(({ stored }) => stored?.id ?? []);
  const bySession = groupBy(
    ids.length > 0 ? await findFragments(sql, 'f.session IN ?', ids) : [],
    (it) => it.session,
  );
  for (const change of changes) {
    const entries = new Map(bySession.get(change.id)?.map((entry) => [entry.trace, entry]));
    for (const { trace, head } of change.edits) if (!head) entries.delete(trace);
    change.entries = entries;
  }
}
