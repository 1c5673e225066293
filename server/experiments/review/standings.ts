import { setImmediate as nextTick } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import pLimit, { type LimitFunction } from 'p-limit';
import type { Trial } from '../../../src/lib/protocol/experiment.js';
import type { Standing, Voting } from '../../review/voting.js';
import type { ExperimentStore } from '../../store/experiment-store.js';
import { found } from '../../util/errors.js';

const MAX_EXPERIMENTS_CACHED = 20;
const IDLE_MS = 30 * 60_000;

/** One of an experiment's runs, with its votable turns and the votes on them. */
export type RunStanding = Standing & Pick<Trial, 'sessionId' | 'firstUserMessage'> & { runId: string };

interface Entry {
  trials?: Promise<Trial[]>;
  runs: Map<string, Promise<Standing | null>>;
  voterIds: Set<string>;
  serially: LimitFunction;
}

export interface StandingsDeps {
  experiments: ExperimentStore;
  voting: Pick<Voting, 'standing'>;
}

/** Caches the standing of each run of the experiments under review, so that a vote rereads one run and not all. */
export class Standings {
  readonly #deps: StandingsDeps;
  readonly #entries = new LRUCache<string, Entry>({
    max: MAX_EXPERIMENTS_CACHED,
    ttl: IDLE_MS,
    ttlAutopurge: true,
    updateAgeOnGet: true,
  });

  constructor(deps: StandingsDeps) {
    this.#deps = deps;
  }

  /** In the experiment's order. Runs that a retry replaced, and deleted ones, are left out. */
  of(experimentId: string): Promise<RunStanding[]> {
    const entry: Entry = this.#entries.get(experimentId) ?? {
      runs: new Map(),
      voterIds: new Set(),
      serially: pLimit(1),
    };
    this.#entries.set(experimentId, entry);
    return entry.serially(() => this.#read(experimentId, entry));
  }

  /** Forgets one run. */
  runChanged(experimentId: string, runId: string): void {
    this.#entries.peek(experimentId)?.runs.delete(runId);
  }

  /** Forgets which runs the experiment has. */
  trialsChanged(experimentId: string): void {
    delete this.#entries.peek(experimentId)?.trials;
  }

  /** Forgets the runs of each experiment in which this person has voted. */
  voterChanged(personId: string): void {
    for (const { voterIds, runs } of this.#entries.values()) if (voterIds.delete(personId)) runs.clear();
  }

  /** The cached experiment that holds a run, if any. */
  holderOf(runId: string): string | undefined {
    return [...this.#entries.entries()].find(([, { runs }]) => runs.has(runId))?.[0];
  }

  clear(): void {
    this.#entries.clear();
  }

  async #read(experimentId: string, entry: Entry): Promise<RunStanding[]> {
    try {
      const standings: RunStanding[] = [];
      for (const { runId, sessionId, firstUserMessage } of await (entry.trials ??=
        this.#trials(experimentId))) {
        if (!runId) continue;
        if (!entry.runs.has(runId)) {
          // The first read loads every run from disk, and must not hold up streaming meanwhile.
          await nextTick();
          entry.runs.set(runId, this.#deps.voting.standing(runId));
        }
        const standing = await entry.runs.get(runId);
        for (const { voter } of standing?.votes ?? []) entry.voterIds.add(voter.id);
        if (standing) standings.push({ ...standing, runId, sessionId, firstUserMessage });
      }
      return standings;
    } catch (error) {
      this.#entries.delete(experimentId);
      throw error;
    }
  }

  async #trials(experimentId: string): Promise<Trial[]> {
    return found(await this.#deps.experiments.load(experimentId), `experiment "${experimentId}"`).trials;
  }
}
