import pLimit from 'p-limit';
import { MAX_EXPERIMENT_RUNS } from '../../src/lib/protocol/experiment-limits.js';
import type { Trial } from '../../src/lib/protocol/experiment.js';
import type { Notice } from '../../src/lib/protocol/notices.js';
import type { RunDetail } from '../../src/lib/protocol/run.js';
import type { Judge } from '../analysis/judging.js';
import type { Channel } from '../common/channel.js';
import { Fault, messageOf } from '../common/errors.js';
import { log } from '../common/log.js';
import type { Replay } from '../replay/index.js';
import type { ExperimentRecord, ExperimentStore, StoredExperiment } from '../store/experiment-store.js';
import { observe, score, trialStatus } from './scoring.js';

export interface ExperimentParts {
  store: ExperimentStore;
  replay: Replay;
  /** Null unless an analysis model is set. */
  judge(): Judge | null;
  notices: Channel<Notice>;
}

const ACTOR = 'the experiment';

export const isUnderWay = ({ status }: Pick<Trial, 'status'>): boolean =>
  status === 'running' || status === 'waiting';

/**
 * Keeps one experiment in step with its runs, and starts further ones while there is room. It acts only on
 * what is stored, so after a restart it simply goes on.
 */
export class Runner {
  #experiment: ExperimentRecord;
  readonly #trials: Trial[];
  readonly #parts: ExperimentParts;
  readonly #shutdown = new AbortController();
  readonly #inTurn = pLimit(1);
  /** For each trial, the end of its work so far; and whether a refresh is already waiting there. */
  readonly #work = new Map<number, Promise<void>>();
  readonly #waiting = new Set<number>();

  constructor({ experiment, trials }: StoredExperiment, parts: ExperimentParts) {
    this.#experiment = experiment;
    this.#trials = trials;
    this.#parts = parts;
  }

  async start(): Promise<void> {
    const unlinked = this.#trials.some((trial) => isUnderWay(trial) && !trial.runId);
    if (unlinked) await this.#adoptRuns();
    this.#trials.forEach((trial, position) => isUnderWay(trial) && this.#refresh(position));
    await this.#fill();
  }

  runChanged(runId: string): void {
    const position = this.#trials.findIndex((trial) => trial.runId === runId);
    if (position !== -1) this.#refresh(position);
  }

  async cancel(): Promise<void> {
    await this.#inTurn(async () => {
      if (this.#experiment.status !== 'running')
        throw new Fault('conflict', 'This experiment has already ended.');
      await this.#end('cancelled');
    });
    this.#trials.forEach((trial, position) => isUnderWay(trial) && this.#refresh(position));
    await Promise.all(this.#work.values());
  }

  async close(): Promise<void> {
    this.#shutdown.abort();
    await Promise.all(this.#work.values());
    await this.#inTurn(() => {});
  }

  /** The server may have died between creating a run and noting its id. */
  async #adoptRuns(): Promise<void> {
    const runs = await this.#parts.replay.list({
      experimentId: this.#experiment.id,
      limit: MAX_EXPERIMENT_RUNS,
      offset: 0,
    });
    for (const { id, sourceSessionId } of runs.filter(
      ({ id }) => !this.#trials.some(({ runId }) => runId === id),
    )) {
      const trial = this.#trials.find(
        (it) => isUnderWay(it) && !it.runId && it.sessionId === sourceSessionId,
      );
      if (trial) trial.runId = id;
    }
  }

  async #save(trials: Map<number, Trial>, change: Partial<ExperimentRecord> = {}): Promise<void> {
    const experiment = { ...this.#experiment, ...change };
    await this.#parts.store.save(experiment, trials);
    this.#experiment = experiment;
    for (const [position, trial] of trials) this.#trials[position] = trial;
    this.#parts.notices.publish({ topic: 'experiments', id: experiment.id });
  }

  #queued(status: Trial['status']): [number, Trial][] {
    return [...this.#trials.entries()].flatMap(([position, trial]) =>
      trial.status === 'queued' ? [[position, { ...trial, status }]] : [],
    );
  }

  #end(status: ExperimentRecord['status']): Promise<void> {
    return this.#save(new Map(this.#queued('cancelled')), { status });
  }

  #fill(): Promise<void> {
    return this.#inTurn(async () => {
      const { status, concurrency, costCap } = this.#experiment;
      if (status !== 'running' || this.#shutdown.signal.aborted) return;
      const underWay = this.#trials.filter(isUnderWay).length;
      const queued = this.#queued('running');
      const capped = costCap !== null && this.#trials.reduce((sum, { spent }) => sum + spent, 0) >= costCap;
      if (queued.length === 0 || capped) {
        if (underWay === 0) await this.#end(queued.length ? 'capped' : 'completed');
        return;
      }
      const starting = new Map(queued.slice(0, Math.max(0, concurrency - underWay)));
      if (starting.size > 0) await this.#save(starting);
      for (const position of starting.keys()) this.#refresh(position);
    });
  }

  #refresh(position: number): void {
    if (this.#waiting.has(position) || this.#shutdown.signal.aborted) return;
    this.#waiting.add(position);
    const work = (this.#work.get(position) ?? Promise.resolve()).then(async () => {
      this.#waiting.delete(position);
      try {
        this.#shutdown.signal.throwIfAborted();
        await this.#put(position, await this.#advance(position));
        await this.#fill();
      } catch (err) {
        if (!this.#shutdown.signal.aborted) log.error({ err }, 'an experiment could not go on with a run');
      }
      if (this.#work.get(position) === work) this.#work.delete(position);
    });
    this.#work.set(position, work);
  }

  #put(position: number, trial: Trial, models: string[] = []): Promise<void> {
    return this.#inTurn(async () => {
      if (JSON.stringify(trial) === JSON.stringify(this.#trials[position])) return;
      await this.#save(new Map([[position, trial]]), {
        models: [...new Set([...this.#experiment.models, ...models])],
      });
    });
  }

  /** Takes a trial one step on, and gives its new state. */
  async #advance(position: number): Promise<Trial> {
    const { replay, judge } = this.#parts;
    let trial = this.#trials[position]!;
    if (!trial.runId) {
      try {
        const { config, id: experimentId } = this.#experiment;
        const created = await replay.create(trial.sessionId, config, { experimentId });
        const models = [created.controlModel, created.variantModel].filter((model) => model !== null);
        await this.#put(position, (trial = { ...trial, runId: created.id }), models);
      } catch (error) {
        if (!(error instanceof Fault)) throw error;
        return { ...trial, status: 'failed', error: messageOf(error) };
      }
    }
    const run = await this.#drive(trial.runId!);
    // A finished trial keeps its result when its run is deleted, but none of the run's text.
    if (!run) {
      const ending = isUnderWay(trial) && ({ status: 'cancelled', error: 'The run was deleted.' } as const);
      return { ...trial, runId: null, firstUserMessage: null, ...ending };
    }
    if (isUnderWay({ status: trialStatus(run) })) return { ...observe(trial, run), score: null };
    return score(trial, run, { experiment: this.#experiment, judge: judge(), signal: this.#shutdown.signal });
  }

  async #drive(runId: string): Promise<RunDetail | null> {
    const { replay } = this.#parts;
    const run = await replay.get(runId);
    if (!run || !isUnderWay({ status: trialStatus(run) })) return run;
    const controls = await replay.controls(runId, ACTOR);
    // Nobody is there to pass a run's own cost cap by hand.
    const overCap = Object.values(run.arms).some(({ waiting }) => waiting?.kind === 'cost_cap');
    if (this.#experiment.status === 'cancelled' || overCap) await controls.command({ type: 'abandon' });
    else if (run.status === 'pending') await controls.start(true);
    else return run;
    return replay.get(runId);
  }
}
