import type { Turn } from '../../../../src/lib/protocol/conversation.js';
import type { Fragment } from '../../../telemetry/fragment.js';
import { largeValuesIn, withValues } from '../../../telemetry/large-values.js';
import type { Pricer } from '../../../telemetry/prices.js';
import { hasSeveralAgents, inOrder } from '../../../telemetry/session/assemble.js';
import { draftTurns } from '../../../telemetry/session/draft-turns.js';
import type { TurnDraft } from '../../../telemetry/session/draft.js';
import { finishTurn } from '../../../telemetry/session/finish-turn.js';
import { replaceStandIns, valueOf } from '../../../telemetry/session/stand-ins.js';
import { stepsOf } from '../../../telemetry/session/steps.js';
import { summarizeTraces } from '../../../telemetry/session/trace-summary.js';
import { draftOf, tracesOf } from '../../../telemetry/session/turn-plan.js';
import { TurnSummary, type CostNotes, type SessionHead } from '../../../telemetry/session/turn-summary.js';
import type { SessionRow } from '../../../../src/lib/protocol/telemetry.js';
import { batchesOf } from '../../../util/batches.js';
import { groupBy } from '../../../util/group-by.js';
import type { Sql } from '../sql.js';
import { findFragments, FragmentLoader, sizeOfEntry, type FragmentEntry } from './fragments.js';
import { loadCheckpoint } from './long-sessions.js';
import { findSessions, type SessionEntry } from './sessions.js';
import { loadTexts, loadTextsByHash } from './texts.js';
import {
  failedPositions,
  planOfRow,
  positionsWithTrace,
  tracesOfRow,
  turnRows,
  turnRowsWithNext,
} from './turns.js';

const ROWS_PER_QUERY = 32;
/** How much of the following turns' JSON is loaded together with one turn's. */
const READ_AHEAD = 512 * 1024;

const UNPRICED: Pricer = () => null;

const loaderOn = (sql: Sql, prepare?: <T>(steps: T) => T) =>
  new FragmentLoader({ sql, loadTexts: (ids) => loadTexts(sql, ids), prepare });

/** A turn's draft, and the fragments that it was made from. */
type Drafted = [TurnDraft, Fragment[]];

export interface SessionSummary {
  head: SessionHead;
  row: SessionRow;
  costNotes: CostNotes;
}

/** Reads a session a few turns at a time, within one snapshot. Large values have stand-ins in its turns. */
export class StoredSession {
  readonly #sql: Sql;
  readonly #entry: SessionEntry;
  readonly #loader: FragmentLoader;
  /** The fragments that were read last, by their traces' rows. */
  #loaded = new Map<number, Fragment>();
  /** For a session whose turns are not stored yet, which has to be drafted whole. */
  readonly #whole: { drafts: TurnDraft[]; fragments: Fragment[] } | undefined;
  readonly #hasSeveralAgents: boolean;

  constructor(sql: Sql, entry: SessionEntry, fragments?: Fragment[]) {
    this.#sql = sql;
    this.#entry = entry;
    this.#loader = loaderOn(sql);
    this.#whole = fragments && { fragments, drafts: draftTurns(stepsOf(inOrder(fragments))) };
    this.#hasSeveralAgents = this.#whole
      ? hasSeveralAgents(this.#whole.drafts)
      : (entry.assembly?.hasSeveralAgents ?? false);
  }

  get id(): number {
    return this.#entry.id;
  }

  get sessionId(): string {
    return this.#entry.sessionId;
  }

  get turnCount(): number {
    return this.#whole?.drafts.length ?? this.#entry.turnCount;
  }

  /** It rises whenever a turn changes. */
  get version(): number {
    return this.#entry.assembly?.changes.at(-1)?.[0] ?? 0;
  }

  /** The turns before the returned position are as they were at `version`. */
  unchangedSince(version: number): number {
    const changes = this.#entry.assembly?.changes;
    return changes ? (changes.find(([later]) => later > version)?.[1] ?? this.turnCount) : 0;
  }

  /** In a long session, `pricer` prices only the last turns. The others keep the prices that they were stored with. */
  async summary(pricer: Pricer): Promise<SessionSummary> {
    const long = this.#entry.assembly?.long;
    const checkpoint = long && (await loadCheckpoint(this.#sql, this.id, this.turnCount));
    const summary = new TurnSummary(checkpoint?.summary);
    for await (const _ of this.#addTo(summary, pricer));
    const heads = async () =>
      this.#whole?.fragments ?? this.#loader.heads(await findFragments(this.#sql, 'f.session = ?', this.id));
    const head = summary.head(this.sessionId, long?.traces ?? summarizeTraces(await heads()));
    return { head, row: summary.listing(head).row, costNotes: summary.costNotes };
  }

  async head(pricer: Pricer): Promise<SessionHead> {
    return (await this.summary(pricer)).head;
  }

  async *turns(pricer: Pricer, from = 0, to = this.turnCount): AsyncGenerator<Turn> {
    for await (const [turn] of this.#finished(pricer, from, to)) yield turn;
  }

  /** The turns that have a step of a trace. */
  async positionsOf(traceId: string): Promise<number[]> {
    if (this.#whole)
      return this.#whole.drafts.flatMap((it, at) => (tracesOf(it).includes(traceId) ? at : []));
    const trace = await this.#sql.value<number>('SELECT id FROM traces WHERE trace_id = ?', traceId);
    return trace === undefined ? [] : positionsWithTrace(this.#sql, this.id, trace);
  }

  /** The turns in which something failed, or likely failed. */
  async failedPositions(): Promise<number[]> {
    if (!this.#whole) return failedPositions(this.#sql, this.id);
    const failed: boolean[] = [];
    for await (const hasFailed of this.#addTo(new TurnSummary(), UNPRICED)) failed.push(hasFailed);
    return failed.flatMap((hasFailed, position) => (hasFailed ? position : []));
  }

  /** Adds the turns that `summary` lacks, and yields for each whether it failed. */
  async *#addTo(summary: TurnSummary, pricer: Pricer): AsyncGenerator<boolean> {
    for await (const [turn, draft, fragments] of this.#finished(pricer, summary.turnCount, this.turnCount))
      yield summary.add(turn, draft, (traceId) => fragments.find((it) => it.traceId === traceId)!);
  }

  /** The next turn's first call completes a turn, so one more is drafted. */
  async *#finished(pricer: Pricer, from: number, to: number): AsyncGenerator<[Turn, ...Drafted]> {
    let last: Drafted | undefined;
    const finish = ([draft, fragments]: Drafted, next?: TurnDraft): [Turn, ...Drafted] => {
      if (!this.#whole) draft.nextCall = next?.calls[0];
      return [finishTurn(draft, next, pricer, this.#hasSeveralAgents), draft, fragments];
    };
    if (from >= to) return;
    for await (const drafted of this.#drafts(from, Math.min(to + 1, this.turnCount))) {
      if (last) yield finish(last, drafted[0]);
      last = drafted;
    }
    if (last && to >= this.turnCount) yield finish(last);
  }

  async *#drafts(from: number, to: number): AsyncGenerator<Drafted> {
    if (this.#whole) {
      for (const draft of this.#whole.drafts.slice(from, to)) yield [draft, this.#whole.fragments];
      return;
    }
    for (let start = from; start < to; start += ROWS_PER_QUERY) {
      const rows = await turnRows(this.#sql, this.id, start, Math.min(to, start + ROWS_PER_QUERY));
      const traces = [...new Set(rows.flatMap(tracesOfRow))];
      const found = await findFragments(this.#sql, 'f.session = ? AND f.trace IN ?', this.id, traces);
      const entries = new Map(found.map((entry) => [entry.trace, entry]));
      const entriesOf = (row: (typeof rows)[number]) => tracesOfRow(row).map((trace) => entries.get(trace)!);
      const sizeOf = (row: (typeof rows)[number]) =>
        entriesOf(row).reduce((sum, it) => sum + sizeOfEntry(it), 0);
      for (const batch of batchesOf(rows, READ_AHEAD, sizeOf)) {
        const loaded = await this.#load([...new Set(batch.flatMap(entriesOf))]);
        for (const row of batch) {
          const fragments = tracesOfRow(row).map((trace) => loaded.get(trace)!);
          yield [draftOf(planOfRow(row), fragments), fragments];
        }
      }
    }
  }

  async #load(entries: FragmentEntry[]): Promise<Map<number, Fragment>> {
    const loaded = new Map(entries.map(({ trace }) => [trace, this.#loaded.get(trace)!]));
    const missing = entries.filter(({ trace }) => !loaded.get(trace));
    (await this.#loader.all(missing)).forEach((fragment, at) => loaded.set(missing[at]!.trace, fragment));
    return (this.#loaded = loaded);
  }
}

/** Opens a session by its id, or by its row's. */
export async function openSession(sql: Sql, session: string | number): Promise<StoredSession | null> {
  const [entry] = await findSessions(sql, typeof session === 'string' ? 'session_id = ?' : 'id = ?', session);
  if (!entry) return null;
  if (entry.assembly) return new StoredSession(sql, entry);
  return new StoredSession(
    sql,
    entry,
    await loaderOn(sql).all(await findFragments(sql, 'f.session = ?', entry.id)),
  );
}

/** Puts a turn's large values in the places of their stand-ins. */
export async function withLargeValues(sql: Sql, turn: Turn): Promise<Turn> {
  const hashes = new Set<string>();
  replaceStandIns(turn, ({ hash }) => hashes.add(hash).size);
  if (hashes.size === 0) return turn;
  const bodies = await loadTextsByHash(sql, hashes);
  return replaceStandIns(turn, (large, isText) => valueOf(large, bodies.get(large.hash)!, isText));
}

/** One turn of each of several sessions, without prices and in no order. It takes a few queries for them all. */
export async function* loadTurns<Wanted extends { session: number; position: number }>(
  sql: Sql,
  wanted: Wanted[],
): AsyncGenerator<[Wanted, Turn]> {
  for (const some of batchesOf(wanted, 2 * ROWS_PER_QUERY)) {
    const ids = some.map(({ session }) => session);
    const assemblies = new Map((await findSessions(sql, 'id IN ?', ids)).map((it) => [it.id, it.assembly]));
    for (const item of some.filter(({ session }) => !assemblies.get(session))) {
      const session = await openSession(sql, item.session);
      for await (const turn of session?.turns(UNPRICED, item.position, item.position + 1) ?? [])
        yield [item, turn];
    }
    const rows = await turnRowsWithNext(
      sql,
      some.filter(({ session }) => assemblies.get(session)),
    );
    const entries = await findFragments(
      sql,
      '+f.session IN ? AND f.trace IN ?',
      ids,
      rows.flatMap(tracesOfRow),
    );
    const [rowsOf, entriesOf] = [groupBy(rows, (it) => it.session), groupBy(entries, (it) => it.session)];
    const sizeOf = ({ session }: Wanted) =>
      entriesOf.get(session)!.reduce((sum, it) => sum + sizeOfEntry(it), 0);
    for (const batch of batchesOf(
      some.filter(({ session }) => rowsOf.has(session)),
      READ_AHEAD,
      sizeOf,
    )) {
      const loaded = batch.flatMap(({ session }) => entriesOf.get(session)!);
      const fragments = await loaderOn(sql).all(loaded);
      const byKey = new Map(loaded.map(({ session, trace }, at) => [`${session} ${trace}`, fragments[at]!]));
      for (const item of batch) {
        const [draft, next] = rowsOf.get(item.session)!.map((row) =>
          draftOf(
            planOfRow(row),
            tracesOfRow(row).map((trace) => byKey.get(`${row.session} ${trace}`)!),
          ),
        );
        draft!.nextCall = next?.calls[0];
        yield [
          item,
          finishTurn(draft!, next, UNPRICED, assemblies.get(item.session)!.hasSeveralAgents ?? false),
        ];
      }
    }
  }
}

/** A session's fragments, or only that of one trace. They hold their large values. */
export async function loadFragments(sql: Sql, session: number, trace?: number): Promise<Fragment[]> {
  const entries = await (trace === undefined
    ? findFragments(sql, 'f.session = ?', session)
    : findFragments(sql, 'f.session = ? AND f.trace = ?', session, trace));
  const fragments = await loaderOn(sql, (steps) => steps).all(entries);
  const bodies = await loadTextsByHash(
    sql,
    fragments.flatMap(largeValuesIn).map(({ hash }) => hash),
  );
  return fragments.map((fragment) => withValues(fragment, (hash) => bodies.get(hash)!));
}

/** What one trace adds to a session, with stand-ins for its large values. */
export const loadStandInFragments = async (sql: Sql, session: number, trace: number): Promise<Fragment[]> =>
  loaderOn(sql).all(await findFragments(sql, 'f.session = ? AND f.trace = ?', session, trace));
