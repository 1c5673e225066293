import {
  lastClaims,
  lastOpen,
  lastOriginals,
  membersByTraceId,
  membersFrom,
  type HistoryQuery,
  type ThreadMember,
} from '../../store/sql/telemetry/threads.js';
import type { DerivedTraceRow } from '../../store/sql/telemetry/traces.js';
import type { WriteTransaction } from '../../store/sql/telemetry/transaction.js';
import type { HistoryLink } from '../../telemetry/fragment.js';
import { MAX_SEARCHED, placeInThread, placeLinks, type PlacedLink } from '../../telemetry/infer-sessions.js';
import { compareText } from '../../telemetry/time.js';
import { groupBy } from '../../util/group-by.js';

/** A trace with the link that it has now, if any. */
export interface LinkChange {
  id: number;
  traceId: string;
  row: Pick<DerivedTraceRow, 'thread' | 'link' | 'thread_place'> | null;
  link: HistoryLink | null;
}

export interface Placement {
  id: number;
  traceId: string;
  /** Null if the trace has left its thread. */
  placed: PlacedLink | null;
  /** The session has changed, though the trace's own link has not. */
  isRegrouped: boolean;
}

const threadOf = ({ link }: { link: HistoryLink }) => link.thread;

const stateOf = ({ sessionId, isRepeat, isOpen, claimed, follows }: PlacedLink) =>
  JSON.stringify([sessionId, isRepeat, isOpen, claimed, follows]);

function hasChanged({ row, link }: LinkChange): boolean {
  if (!link || !row?.link) return Boolean(link ?? row?.link);
  return row.thread_place === '' || row.link !== JSON.stringify(link);
}

/** The earliest place in each thread that a change touches. */
function firstPlaces(changes: LinkChange[]): Map<string, string> {
  const places = new Map<string, string>();
  const touch = (thread: string, place: string) => {
    if (place <= (places.get(thread) ?? place)) places.set(thread, place);
  };
  for (const { row, link } of changes) {
    if (row?.thread) touch(row.thread, row.thread_place);
    if (link) touch(link.thread, placeInThread(link));
  }
  return places;
}

/** What `placeLinks` needs of a long thread, besides its last traces, to place `links` from a place on. */
function queriesFor(thread: string, place: string, links: HistoryLink[]) {
  const histories = groupBy(
    links.flatMap((link) => link.extends),
    (history) => history,
  );
  const exact = new Set(links.flatMap((link) => link.extends[0] ?? []));
  return {
    open: Array.from(histories, ([history, uses]): HistoryQuery => [thread, history, place, uses.length]),
    claims: Array.from(exact, (history): HistoryQuery => [thread, history, place, 1]),
  };
}

/**
 * Places each thread's traces again from its earliest change on, which is usually its end. Returns the traces whose
 * place has changed, and writes nothing.
 */
export async function placeInThreads(tx: WriteTransaction, all: LinkChange[]): Promise<Placement[]> {
  const { sql } = tx;
  const changes = new Map(all.filter(hasChanged).map((change) => [change.traceId, change]));
  if (changes.size === 0) return [];
  const places = firstPlaces([...changes.values()]);
  await tx.lock('thread', [...places.keys()]);

  const recent = groupBy(
    await lastOriginals(
      sql,
      Array.from(places, ([thread, place]) => [thread, place, MAX_SEARCHED]),
    ),
    threadOf,
  );
  for (const [thread, members] of recent) {
    if (members.every(({ place }) => place !== '')) continue;
    places.set(thread, '');
    recent.delete(thread);
  }
  const later = await membersFrom(sql, [...places]);
  const links = groupBy(
    [
      ...later.flatMap(({ link }) => (changes.has(link.traceId) ? [] : link)),
      ...[...changes.values()].flatMap(({ link }) => link ?? []),
    ],
    (link) => link.thread,
  );

  const stored = new Map<string, ThreadMember>();
  const hold = (members: ThreadMember[]) =>
    members.forEach((member) => stored.set(member.link.traceId, member));
  hold([...later, ...[...recent.values()].flat()]);
  const queries = [...recent]
    .filter(([, members]) => members.length === MAX_SEARCHED)
    .map(([thread]) => queriesFor(thread, places.get(thread)!, links.get(thread) ?? []));
  hold(
    await lastOpen(
      sql,
      queries.flatMap(({ open }) => open),
    ),
  );
  hold(
    await lastClaims(
      sql,
      queries.flatMap(({ claims }) => claims),
    ),
  );
  // What the later traces extended is open again, until they are placed anew.
  const reopened = new Set(later.flatMap(({ follows }) => follows ?? []));
  hold(
    await membersByTraceId(
      sql,
      [...reopened].filter((traceId) => !stored.has(traceId)),
    ),
  );

  const earlier = groupBy(
    [...stored.values()]
      .filter((member) => member.place < places.get(threadOf(member))!)
      .sort((a, b) => compareText(a.place, b.place))
      .map((member) => ({ ...member, isOpen: member.isOpen || reopened.has(member.link.traceId) })),
    threadOf,
  );
  const placements: Placement[] = [];
  for (const thread of places.keys()) {
    const before = earlier.get(thread) ?? [];
    for (const placed of [...before, ...placeLinks(links.get(thread) ?? [], before)]) {
      const { traceId } = placed.link;
      const [change, was] = [changes.get(traceId), stored.get(traceId)];
      if (!change && was?.place && stateOf(was) === stateOf(placed)) continue;
      const isRegrouped = !change && was?.sessionId !== placed.sessionId;
      placements.push({ id: (change ?? was)!.id, traceId, placed, isRegrouped });
    }
  }
  for (const { id, traceId, link } of changes.values())
    if (!link) placements.push({ id, traceId, placed: null, isRegrouped: false });
  return placements;
}
