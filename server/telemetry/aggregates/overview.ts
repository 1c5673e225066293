import type { Overview, OverviewGrouping } from '../../../src/lib/protocol/telemetry.js';
import type { ModelCalls } from './calls.js';
import { Tally, type SavedTally } from './tally.js';
import type { Timeline } from './timeline.js';

/** Only the busiest models or groups get a series. An application can make up any number of names. */
export const MAX_SERIES = 50;

type Tallies = Map<string | null, Tally>;

function tallyFor(tallies: Tallies, key: string | null): Tally {
  const tally = tallies.get(key) ?? new Tally();
  tallies.set(key, tally);
  return tally;
}

function sumOf(tallies: Iterable<Tally>): Tally {
  const sum = new Tally();
  for (const tally of tallies) sum.merge(tally);
  return sum;
}

const NOTHING = new Tally();

/** A series for each of the busiest keys, and one sum of the rest. `uncharted` counts only in the totals. */
function breakDown(charted: Tallies[], uncharted: Tallies[]) {
  const wholes: Tallies = new Map();
  for (const tallies of [...charted, ...uncharted])
    tallies.forEach((tally, key) => tallyFor(wholes, key).merge(tally));
  const ranked = [...wholes].sort(
    ([, a], [, b]) => b.counts.calls - a.counts.calls || b.sessions - a.sessions,
  );
  const series = ranked.slice(0, MAX_SERIES).map(([key, whole]) => ({
    key,
    totals: whole.totals(),
    buckets: charted.map((tallies) => (tallies.get(key) ?? NOTHING).totals()),
  }));
  const rest = ranked.slice(MAX_SERIES).map(([, whole]) => whole);
  // A session can use several of the remaining models, so their sessions cannot be added up.
  const { sessions: _sessions, ...totals } = sumOf(rest).totals();
  return { series, rest: rest.length > 0 ? { count: rest.length, totals } : undefined };
}

type SavedCallSum = [rest: SavedTally, models: [string | null, SavedTally][]];

/** The model calls of some sessions: in all, by model, and by the sessions' groups. */
export class CallSum {
  readonly models: Tallies = new Map();
  readonly groups: Tallies = new Map();
  /** The sessions, their errors, and the marks of calls that were not recorded. */
  readonly #rest = new Tally();
  #all: Tally | undefined;

  /** Leave `group` out if the sessions are not grouped. */
  addSession(callsByModel: ModelCalls[], errors: number, group?: string | null): void {
    this.#rest.sessions += 1;
    this.#rest.counts.errors += errors;
    for (const calls of callsByModel) {
      const tally = calls.calls === 0 ? this.#rest : tallyFor(this.models, calls.model);
      if (calls.calls > 0) tally.sessions += 1;
      tally.addCalls(calls);
    }
    if (group === undefined) return;
    const tally = tallyFor(this.groups, group);
    tally.sessions += 1;
    tally.counts.errors += errors;
    for (const calls of callsByModel) tally.addCalls({ ...calls, errors: 0 });
  }

  /** Without the groups. */
  save(): string {
    const models = Array.from(this.models, ([model, tally]) => [model, tally.save()]);
    return JSON.stringify([this.#rest.save(), models]);
  }

  addSaved(text: string): void {
    const [rest, models] = JSON.parse(text) as SavedCallSum;
    this.#rest.addSaved(rest);
    for (const [model, tally] of models) tallyFor(this.models, model).addSaved(tally);
  }

  /** The result is cached, so add nothing after reading this. */
  get all(): Tally {
    if (this.#all) return this.#all;
    const all = sumOf([this.#rest, ...this.models.values()]);
    // A session can use several models, and its errors include those of its calls.
    all.sessions = this.#rest.sessions;
    all.counts.errors = this.#rest.counts.errors;
    return (this.#all = all);
  }

  /** Roughly how many items it holds. */
  get size(): number {
    const tallies = [this.all, ...this.models.values(), ...this.groups.values()];
    return tallies.reduce((size, tally) => size + 10 + tally.latencies.size, 0);
  }
}

/** `charted` has a sum for each bucket of the timeline. The others hold the sessions before and after it. */
export function overviewOf(
  timeline: Timeline,
  { charted, earlier, later }: Record<'charted' | 'earlier' | 'later', CallSum[]>,
  groupBy?: OverviewGrouping,
): Overview {
  const uncharted = [...earlier, ...later];
  const sessionsIn = (sums: CallSum[]) => sums.reduce((count, { all }) => count + all.sessions, 0);
  const by = (kind: 'models' | 'groups') =>
    breakDown(
      charted.map((bucket) => bucket[kind]),
      uncharted.map((bucket) => bucket[kind]),
    );
  const [models, groups] = [by('models'), by('groups')];
  return {
    ...timeline,
    all: {
      totals: sumOf([...charted, ...uncharted].map(({ all }) => all)).totals(),
      buckets: charted.map(({ all }) => all.totals()),
    },
    models: models.series.map(({ key, ...series }) => ({ model: key, ...series })),
    ...(models.rest && { otherModels: models.rest }),
    ...(groupBy && {
      groupBy,
      groups: groups.series.map(({ key, ...series }) => ({ value: key, ...series })),
    }),
    ...(groups.rest && { otherGroups: groups.rest }),
    ...(uncharted.length > 0 && { uncharted: { earlier: sessionsIn(earlier), later: sessionsIn(later) } }),
  };
}
