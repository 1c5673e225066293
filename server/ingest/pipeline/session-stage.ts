import { LRUCache } from 'lru-cache';
import { FragmentLoader, sizeOfEntry, type PartCache } from '../../store/sql/telemetry/fragments.js';
import { forgetLongSessions } from '../../store/sql/telemetry/long-sessions.js';
import { IndexWriter } from '../../store/sql/telemetry/search/index-writer.js';
import { transferMembership } from '../../store/sql/telemetry/session-sets.js';
import { deleteSessions, extendSession } from '../../store/sql/telemetry/sessions.js';
import { transferTrimmed } from '../../store/sql/telemetry/trimmed-sessions.js';
import { turnRowsOf } from '../../store/sql/telemetry/turns.js';
import { inOrder } from '../../telemetry/session/assemble.js';
import { draftTurns } from '../../telemetry/session/draft-turns.js';
import { passedGateway } from '../../telemetry/session/resume.js';
import { stepsOf } from '../../telemetry/session/steps.js';
import { summarizeTraces } from '../../telemetry/session/trace-summary.js';
import { latest } from '../../telemetry/time.js';
import { batchesOf } from '../../util/batches.js';
import { groupBy } from '../../util/group-by.js';
import { isGone, onlyExtends, openSessions, type SessionChange } from './sessions/changes.js';
import { applyEdits } from './sessions/fragment-edits.js';
import { makeLong, updateLong } from './sessions/long-session.js';
import { SessionWriter, type StageDeps } from './sessions/session-writer.js';
import type { SessionStage } from './stages.js';

const CACHED_PARTS_SIZE = 16 * 1024 * 1024;
/** Short sessions are loaded together, until their JSON is this long. */
const GROUP_SIZE = 2 * 1024 * 1024;

/** Below these, assembling a session whole costs less than keeping what it takes to go on from its middle. */
const LONG_SESSION = { traces: 16, size: 128 * 1024, tracesAtSize: 3 };

const sizeOf = ({ entries }: SessionChange) =>
  [...(entries?.values() ?? [])].reduce((sum, entry) => sum + sizeOfEntry(entry), 0);

function isLong(change: SessionChange): boolean {
  const traces = change.entries!.size;
  if (change.isPlayed) return false;
  return (
    traces > LONG_SESSION.traces || (traces > LONG_SESSION.tracesAtSize && sizeOf(change) > LONG_SESSION.size)
  );
}

async function assembleWhole({ tx, loader }: StageDeps, writer: SessionWriter, changes: SessionChange[]) {
  const missing = changes.flatMap(({ entries, written }) =>
    [...entries!.values()].filter(({ trace }) => !written.has(trace)),
  );
  const loaded = new Map((await loader.all(missing)).map((fragment, at) => [missing[at], fragment]));
  const stored = await turnRowsOf(
    tx.sql,
    changes.flatMap(({ stored }) => stored?.id ?? []),
  );
  const storedTurns = groupBy(stored, ({ session }) => session);
  for (const change of changes) {
    const traces = new Map(
      Array.from(change.entries!.values(), (entry) => {
        const fragment = change.written.get(entry.trace) ?? loaded.get(entry)!;
        return [fragment.traceId, { trace: entry.trace, fragment }];
      }),
    );
    const fragments = Array.from(traces.values(), ({ fragment }) => fragment);
    change.isPlayed = fragments.some(passedGateway);
    const drafts = draftTurns(stepsOf(inOrder(fragments)));
    const progress = writer.begin(change);
    for (const [at, draft] of drafts.entries())
      await writer.addTurn(progress, draft, drafts[at + 1], traces, storedTurns.get(change.id)?.[at]);
    await writer.end(progress, summarizeTraces(fragments));
  }
}

async function updateSessions(deps: StageDeps, changes: SessionChange[]): Promise<void> {
  const { sql } = deps.tx;
  const writer = new SessionWriter(deps);
  const wasLong = changes.filter((it) => it.stored?.assembly?.long && !onlyExtends(it) && !isGone(it));
  const others = new Set(changes);
  const whole: SessionChange[] = [];
  for (const change of wasLong) {
    others.delete(change);
    if (!(await updateLong(deps, writer, change))) whole.push(change);
  }

  await applyEdits(deps, [...others]);
  await forgetLongSessions(
    sql,
    [...others].flatMap(({ stored }) => (stored && !stored.assembly ? stored.id : [])),
  );
  for (const change of others) {
    if (onlyExtends(change)) {
      const ends = change.edits.map(({ head }) => head!.endTimeUnixNano);
      await extendSession(sql, change.stored!, (end) => latest([end, ...ends]));
    } else if (!isGone(change) && !(isLong(change) && (await makeLong(deps, writer, change))))
      whole.push(change);
  }
  for (const group of batchesOf(whole, GROUP_SIZE, sizeOf)) await assembleWhole(deps, writer, group);
  await writer.flush();
}

/**
 * Keeps sessions up to date with their fragments. A short session is assembled whole, and a long one from the last
 * checkpoint that the change leaves standing. Either way, only the rows and search documents that differ are written.
 */
export function createSessionStage(): SessionStage {
  const cache: PartCache = new LRUCache({ maxSize: CACHED_PARTS_SIZE });
  return {
    async run(tx, contributions, reassemble) {
      const { sql } = tx;
      const index = new IndexWriter();
      const loader = new FragmentLoader({ sql, cache, loadTexts: (ids) => tx.texts.load(ids) });
      const changes = await openSessions(tx, contributions, reassemble);
      await updateSessions({ tx, index, loader, cache }, changes);

      const gone = changes.filter(isGone);
      for (const { id } of gone) index.removeSession(id);
      for (const { stored } of changes) if (stored) index.touch(stored.startMs);
      await deleteSessions(
        sql,
        gone.flatMap(({ stored }) => stored ?? []),
      );
      await transferMembership(sql, gone);
      await transferTrimmed(sql, gone);
      await index.flush(sql);
      const idsOf = (sessions: SessionChange[]) => sessions.map(({ sessionId }) => sessionId);
      return { sessionIds: idsOf(changes), deleted: idsOf(gone) };
    },
    forget: () => cache.clear(),
  };
}
