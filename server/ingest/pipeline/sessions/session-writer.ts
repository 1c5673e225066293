import { indexablePassages, readingsOf, textOfJson } from '../../../../src/lib/domain/search-text.js';
import type { Turn } from '../../../../src/lib/protocol/conversation.js';
import type { FragmentLoader, PartCache } from '../../../store/sql/telemetry/fragments.js';
import type { Checkpoint } from '../../../store/sql/telemetry/long-sessions.js';
import type { IndexWriter } from '../../../store/sql/telemetry/search/index-writer.js';
import {
  saveSessions,
  startMsOf,
  type Assembly,
  type LongState,
  type SessionUpdate,
} from '../../../store/sql/telemetry/sessions.js';
import { deleteTurnsFrom, saveTurns, type TurnRow } from '../../../store/sql/telemetry/turns.js';
import { DERIVATION_VERSION, type Fragment } from '../../../telemetry/index.js';
import { SIMILARITY_TURNS, termsOfSession, type TermSource } from '../../../telemetry/search/terms.js';
import type { TurnDraft } from '../../../telemetry/session/draft.js';
import { finishTurn } from '../../../telemetry/session/finish-turn.js';
import { piecesOf, type SearchPiece } from '../../../telemetry/session/search-pieces.js';
import { largeOf, valueOf } from '../../../telemetry/session/stand-ins.js';
import type { TraceSummary } from '../../../telemetry/session/trace-summary.js';
import { planOf, tracesOf } from '../../../telemetry/session/turn-plan.js';
import { TurnSummary } from '../../../telemetry/session/turn-summary.js';
import { log } from '../../../util/log.js';
import type { IngestTransaction } from '../stages.js';
import { keepsItsSteps, type SessionChange } from './changes.js';

export interface StageDeps {
  tx: IngestTransaction;
  index: IndexWriter;
  loader: FragmentLoader;
  cache: PartCache;
}

/** The fragments that turns were drafted from, by trace id, each with its trace's row. */
export type LoadedTraces = ReadonlyMap<string, { trace: number; fragment: Fragment }>;

/** How far a session has been assembled. */
export interface Progress {
  change: SessionChange;
  summary: TurnSummary;
  /** The turns that the similarity terms read. Absent if assembly began after them. */
  excerpt?: TermSource[];
  changedTraces: Set<string>;
  firstChanged: number;
}

/** How much text waits for the index before it is written. */
const PENDING_LENGTH = 4 * 1024 * 1024;
const MAX_REMEMBERED_CHANGES = 8;

/** Adds a change. Versions come from the clock, so that a session which is deleted and comes back repeats none. */
function withChange(changes: Assembly['changes'], position: number): Assembly['changes'] {
  const version = Math.max(Date.now(), (changes.at(-1)?.[0] ?? 0) + 1);
  const all: Assembly['changes'] = [
    ...changes.filter(([, earlier]) => earlier < position),
    [version, position],
  ];
  if (all.length > MAX_REMEMBERED_CHANGES) all.splice(0, 2, [all[1]![0], all[0]![1]]);
  return all;
}

/** A value that search cannot read must not keep a session from being stored. */
function unlessUnreadable<T>({ sessionId }: SessionChange, read: () => T): T | undefined {
  try {
    return read();
  } catch (err) {
    log.warn({ err, sessionId }, 'a session could not be indexed for search');
    return undefined;
  }
}

/** Finishes drafted turns in order, and writes those rows and search documents that differ from the stored ones. */
export class SessionWriter {
  readonly #deps: StageDeps;
  readonly #turns: TurnRow[] = [];
  readonly #sessions: SessionUpdate[] = [];
  #pendingLength = 0;

  constructor(deps: StageDeps) {
    this.#deps = deps;
  }

  begin(change: SessionChange, checkpoint?: Checkpoint): Progress {
    return {
      change,
      summary: new TurnSummary(checkpoint?.summary),
      excerpt: checkpoint ? checkpoint.excerpt : [],
      changedTraces: new Set(change.edits.flatMap((edit) => (keepsItsSteps(edit) ? [] : edit.traceId))),
      firstChanged: change.isStale ? 0 : Infinity,
    };
  }

  /** `stored` is the row that the turn's position has so far. */
  async addTurn(
    progress: Progress,
    draft: TurnDraft,
    next: TurnDraft | undefined,
    traces: LoadedTraces,
    stored: TurnRow | undefined,
  ): Promise<void> {
    const { change, summary } = progress;
    const position = summary.turnCount;
    const turn = finishTurn(draft, next, this.#deps.tx.pricer, false);
    const hasFailed = summary.add(turn, draft, (traceId) => traces.get(traceId)!.fragment);
    if (position < SIMILARITY_TURNS) progress.excerpt?.push(termSourceOf(turn));

    const traceIds = tracesOf(draft);
    const pieces = unlessUnreadable(change, () => piecesOf(turn)) ?? [];
    const row: TurnRow = {
      session: change.id,
      position,
      traces: traceIds.map((traceId) => traces.get(traceId)!.trace).join(' '),
      plan: JSON.stringify(planOf(draft, traceIds)),
      pieces: pieces.map((piece) => piece?.digest).join(' '),
      failed: Number(hasFailed),
    };
    const differs = (['traces', 'plan', 'pieces', 'failed'] as const).some(
      (key) => row[key] !== stored?.[key],
    );
    if (differs) this.#turns.push(row);
    // A turn's first call also completes the turn before.
    if (differs || traceIds.some((traceId) => progress.changedTraces.has(traceId)))
      progress.firstChanged = Math.min(progress.firstChanged, Math.max(0, position - 1));

    // Other rules may have indexed the same text differently.
    const digests = change.stored?.assembly ? stored?.pieces.split(' ') : undefined;
    if (stored && (!digests || digests.length > pieces.length))
      this.#deps.index.removeText(change.id, position, digests ? pieces.length : 0);
    for (const [at, piece] of pieces.entries()) {
      if ((piece?.digest ?? '') !== (digests?.[at] ?? '')) await this.#index(change, position, at, piece);
    }
  }

  /** Call it after the session's last turn. */
  async end(
    { change, summary, excerpt, firstChanged }: Progress,
    traces: TraceSummary,
    long?: LongState,
  ): Promise<void> {
    const { tx, index } = this.#deps;
    const { id, sessionId, stored, isReplay, isPlayed } = change;
    const { turnCount, hasSeveralAgents } = summary;
    if (stored && stored.turnCount > turnCount) {
      await deleteTurnsFrom(tx.sql, id, turnCount);
      for (let position = turnCount; position < stored.turnCount; position++) index.removeText(id, position);
      firstChanged = Math.min(firstChanged, Math.max(0, turnCount - 1));
    }
    if (excerpt && firstChanged < SIMILARITY_TURNS && !isReplay)
      unlessUnreadable(change, () => index.putTerms(id, sessionId, termsOfSession({ turns: excerpt })));

    const changes = stored?.assembly?.changes ?? [];
    const assembly: Assembly = {
      derivation: DERIVATION_VERSION,
      changes: firstChanged === Infinity ? changes : withChange(changes, firstChanged),
      ...(hasSeveralAgents && { hasSeveralAgents }),
      ...(isPlayed && { isPlayed }),
      long,
    };
    const listing = summary.listing(summary.head(sessionId, traces));
    index.touch(startMsOf(listing.row));
    this.#sessions.push({ ...listing, id, isReplay, assembly, stored: stored?.labels ?? {} });
  }

  async flush(): Promise<void> {
    await saveTurns(this.#deps.tx.sql, this.#turns.splice(0));
    await saveSessions(this.#deps.tx.sql, this.#sessions.splice(0));
  }

  async #index(change: SessionChange, position: number, at: number, piece: SearchPiece | undefined) {
    const { tx, index } = this.#deps;
    let passages = piece && 'passages' in piece ? piece.passages : [];
    if (piece && 'large' in piece) {
      const body = (await tx.texts.loadByHash([piece.large.hash])).get(piece.large.hash)!;
      passages =
        unlessUnreadable(change, () => readingsOf(textOfJson(valueOf(piece.large, body, false)))) ?? [];
    }
    const words = indexablePassages(passages);
    index.putText(change.id, position, at, words);
    this.#pendingLength += words.length;
    if (this.#pendingLength < PENDING_LENGTH) return;
    this.#pendingLength = 0;
    await index.flushTexts(tx.sql);
  }
}

/** An answer that is a large value is not loaded for this. */
const termSourceOf = ({ userInput, llmOutput, toolCalls }: Turn): TermSource => ({
  userInput,
  llmOutput: largeOf(llmOutput) ? null : llmOutput,
  toolCalls,
});
