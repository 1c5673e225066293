import { findFragments, sizeOfEntry, type FragmentEntry } from '../../../store/sql/telemetry/fragments.js';
import {
  deleteCheckpoints,
  deleteUnshownFacts,
  earliestReaching,
  encodeCheckpoint,
  insertCheckpoints,
  listCheckpoints,
  loadCheckpoint,
  timesReaching,
  type CheckpointEntry,
  type FragmentTimes,
} from '../../../store/sql/telemetry/long-sessions.js';
import type { LongState } from '../../../store/sql/telemetry/sessions.js';
import { turnRows } from '../../../store/sql/telemetry/turns.js';
import type { Fragment } from '../../../telemetry/fragment.js';
import { excerptOf, SIMILARITY_TURNS } from '../../../telemetry/search/terms.js';
import { inOrder } from '../../../telemetry/session/assemble.js';
import { draftTurns } from '../../../telemetry/session/draft-turns.js';
import type { TurnDraft } from '../../../telemetry/session/draft.js';
import {
  reachOf,
  resumePointOf,
  settledBefore,
  settlesAt,
  thinOut,
  type ResumePoint,
} from '../../../telemetry/session/resume.js';
import { stepsOf, type Steps } from '../../../telemetry/session/steps.js';
import { tracesOf } from '../../../telemetry/session/turn-plan.js';
import type { SessionChange } from './changes.js';
import { findStoredSideCalls } from './facts.js';
import type { Progress, SessionWriter, StageDeps } from './session-writer.js';

/** One pass takes in this many more traces, or this much more JSON. */
export const PASS = { traces: 200, size: 2 * 1024 * 1024 };
/** A checkpoint follows the one before by this many turns, or this much JSON. */
const CHECKPOINT_GAP = { turns: 4, size: 128 * 1024 };

type OpenTrace = FragmentTimes & { fragment: Fragment };

/** Assembles the end of a long session. It holds only the traces that reach the turns which are not settled yet. */
class Passes {
  readonly #deps: StageDeps;
  readonly #writer: SessionWriter;
  readonly #progress: Progress;
  readonly #open = new Map<string, OpenTrace>();
  /** The positions of the checkpoints that are stored. */
  readonly #checkpoints: number[];
  #resume: ResumePoint | undefined;

  constructor(
    deps: StageDeps,
    writer: SessionWriter,
    progress: Progress,
    checkpoints: number[],
    resume?: ResumePoint,
  ) {
    this.#deps = deps;
    this.#writer = writer;
    this.#progress = progress;
    this.#checkpoints = checkpoints;
    this.#resume = resume;
  }

  async run({ reporters }: LongState, changedMs: number): Promise<void> {
    const { sql } = this.#deps.tx;
    const { id } = this.#progress.change;
    const traceIds = this.#resume?.traceIds ?? [];
    const named = 'f.session = ? AND f.trace IN (SELECT id FROM traces WHERE trace_id IN ?)';
    if (traceIds.length > 0) await this.#load(await findFragments(sql, named, id, traceIds));

    const upcoming = await timesReaching(sql, id, this.#resume?.fromMs ?? 0);
    for (let from = 0, to = 0; to < upcoming.length; from = to) {
      // When few turns settle, as under a trace that lasts all session, the passes grow so that they stay few.
      const limit = Math.max(PASS.traces, this.#open.size);
      const maxSize = Math.max(
        PASS.size,
        [...this.#open.values()].reduce((sum, { size }) => sum + size, 0),
      );
      for (let size = 0; to < upcoming.length; size += upcoming[to++]!.size) {
        // The checkpoint rests on the traces that began before the change, so the first pass has them all.
        if (upcoming[to]!.firstMs >= changedMs && (to - from >= limit || size >= maxSize)) break;
      }
      const traces = upcoming.slice(from, to).map(({ trace }) => trace);
      await this.#load(await findFragments(sql, 'f.session = ? AND f.trace IN ?', id, traces));
      const next = upcoming[to];
      await this.#pass(
        next && (await settledBefore(next.firstMs, reporters, async (ms) => this.#earliestReaching(ms))),
      );
    }
  }

  async #load(entries: FragmentEntry[]): Promise<void> {
    const { written } = this.#progress.change;
    const missing = entries.filter(({ trace }) => !written.has(trace));
    const loaded = new Map(
      (await this.#deps.loader.all(missing)).map((fragment, at) => [missing[at], fragment]),
    );
    for (const entry of entries) {
      const fragment = written.get(entry.trace) ?? loaded.get(entry)!;
      this.#open.set(fragment.traceId, {
        ...reachOf(fragment)!,
        trace: entry.trace,
        size: sizeOfEntry(entry),
        fragment,
      });
    }
  }

  #earliestReaching(ms: number): number {
    return [...this.#open.values()].reduce(
      (min, it) => (it.lastMs >= ms ? Math.min(min, it.firstMs) : min),
      ms,
    );
  }

  /** Writes the turns that settle before `settledMs`, or without it all the rest. */
  async #pass(settledMs: number | undefined): Promise<void> {
    const { sql } = this.#deps.tx;
    const { change, summary } = this.#progress;
    const open = this.#open;
    const steps = stepsOf(inOrder(Array.from(open.values(), ({ fragment }) => fragment)));
    const sideCalls = await findStoredSideCalls(
      sql,
      change.id,
      steps.calls,
      (traceId) => open.get(traceId)!.firstMs,
    );
    const drafts = draftTurns(steps, sideCalls, this.#resume?.known);

    const first = summary.turnCount;
    const lastSettled = () => drafts.findLastIndex((_, at) => settlesAt(drafts, at) < settledMs!);
    const count = settledMs === undefined ? drafts.length : lastSettled() + 1;
    if (count === 0) return;
    const due = settledMs === undefined ? this.#spaced(drafts) : [first + count];
    const kept = new Set(thinOut([...this.#checkpoints, ...due], first + count));

    const stored = await turnRows(sql, change.id, first, first + count);
    const checkpoints: [CheckpointEntry, Uint8Array][] = [];
    for (let at = 0; at < count; at++) {
      await this.#writer.addTurn(this.#progress, drafts[at]!, drafts[at + 1], open, stored[at]);
      const position = summary.turnCount;
      if (kept.has(position))
        checkpoints.push([
          { position, untilMs: settlesAt(drafts, at) },
          this.#settle(drafts.slice(at), steps),
        ]);
    }
    await this.#writer.flush();
    await deleteCheckpoints(
      sql,
      change.id,
      this.#checkpoints.filter((position) => !kept.has(position)),
    );
    await insertCheckpoints(sql, change.id, checkpoints);
    this.#checkpoints.splice(0, Infinity, ...kept);

    const needed = new Set(this.#resume?.traceIds);
    for (const [traceId, { lastMs }] of open)
      if (lastMs < (this.#resume?.fromMs ?? 0) && !needed.has(traceId)) open.delete(traceId);
  }

  /** Takes the first of `drafts`, which has just been added, as settled. Returns the checkpoint that follows it. */
  #settle(drafts: TurnDraft[], steps: Steps): Uint8Array {
    const { summary, excerpt } = this.#progress;
    const reach = new Map(Array.from(this.#open, ([traceId, { lastMs }]) => [traceId, lastMs]));
    this.#resume = resumePointOf(drafts, steps, reach);
    const isInExcerpt = excerpt && summary.turnCount < SIMILARITY_TURNS;
    return encodeCheckpoint({
      ...this.#resume,
      summary: summary.save(),
      ...(isInExcerpt && { excerpt: excerptOf(excerpt) }),
    });
  }

  /** The positions for new checkpoints. One that the latest trace's next span would outdate is of no use. */
  #spaced(drafts: TurnDraft[]): number[] {
    const latest = [...this.#open.values()].reduce((a, b) => (b.lastMs > a.lastMs ? b : a));
    const first = this.#progress.summary.turnCount;
    const positions: number[] = [];
    const seen = new Set<string>();
    let size = 0;
    drafts.forEach((draft, at) => {
      for (const traceId of tracesOf(draft)) if (!seen.has(traceId)) size += this.#open.get(traceId)!.size;
      for (const traceId of tracesOf(draft)) seen.add(traceId);
      const position = first + at + 1;
      const isDue =
        position - (positions.at(-1) ?? first) >= CHECKPOINT_GAP.turns || size >= CHECKPOINT_GAP.size;
      if (!isDue || settlesAt(drafts, at) >= latest.firstMs) return;
      positions.push(position);
      size = 0;
    });
    return positions;
  }
}

/** Assembles a long session again from the last checkpoint that is left standing by changes from `changedMs` on. */
export async function assembleFrom(
  deps: StageDeps,
  writer: SessionWriter,
  change: SessionChange,
  long: LongState,
  changedMs: number,
): Promise<void> {
  const { sql } = deps.tx;
  const { id } = change;
  const settledMs =
    changedMs && (await settledBefore(changedMs, long.reporters, (ms) => earliestReaching(sql, id, ms)));
  const stored = await listCheckpoints(sql, id);
  const positions = stored.map(({ position }) => position);
  const outdated = positions.splice(stored.findLastIndex(({ untilMs }) => untilMs < settledMs) + 1);
  await deleteCheckpoints(sql, id, outdated);
  const checkpoint = positions.length > 0 ? await loadCheckpoint(sql, id, positions.at(-1)!) : undefined;
  if (!checkpoint) await deleteUnshownFacts(sql, id);

  const progress = writer.begin(change, checkpoint);
  await new Passes(deps, writer, progress, positions, checkpoint).run(long, checkpoint ? changedMs : 0);
  await writer.end(progress, long.traces, long);
}
