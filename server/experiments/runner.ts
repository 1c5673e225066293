import pLimit from 'p-limit';
import { armsOf } from '../../src/lib/domain/arms.js';
import { MAX_ARMS_AT_ONCE, MAX_EXPERIMENT_RUNS } from '../../src/lib/protocol/experiment-limits.js';
import type { Check, Trial } from '../../src/lib/protocol/experiment.js';
import type { Notice } from '../../src/lib/protocol/notices.js';
import { stringifyJson } from '../../src/lib/domain/json.js';
import { formatCost } from '../../src/lib/domain/format.js';
import type { RunDetail } from '../../src/lib/protocol/run.js';
import type { Judge } from '../analysis/judge.js';
import type { DatasetVersions } from '../datasets/versions.js';
import type { Lease } from '../leases/lease.js';
import type { Work } from '../leases/leased-work.js';
import type { Leases } from '../leases/leases.js';
import type { Channel } from '../util/channel.js';
import type { Redactor } from '../redaction/redactor.js';
import type { Replay } from '../replay/index.js';
import { codeOf, AppError, isOutage, messageOf } from '../util/errors.js';
import { log } from '../util/log.js';
import { withRetry } from '../util/retry.js';
import { settlesWithin } from '../util/timeouts.js';
import type { ExperimentRecord, ExperimentStore, StoredExperiment } from '../store/experiment-store.js';
import { advanceTrial, type TrialContext } from './advance-trial.js';
import { awaitingChecks, doneScoring, newChecks } from './checks/added-checks.js';
import type { Scorers } from './checks/scorers.js';
import { ACTOR } from './retry.js';
import { addSetups } from './setup-summary.js';
import { isRetryable, isInProgress, withoutResult } from './no-result.js';

export interface ExperimentDeps {
  store: ExperimentStore;
  leases: Leases;
  replay: Replay;
  datasets: DatasetVersions;
  /** Returns null if no analysis model is set. */
  judge(): Judge | null;
  scorers: Scorers;
  redactor(): Promise<Redactor | null>;
  notices: Channel<Notice>;
}

export interface ExperimentRunnerDeps extends ExperimentDeps {
  stored: StoredExperiment;
  lease: Lease;
}

/** How long a request waits for scores. */
const SCORING_WAIT_MS = 5000;

const isStorageFailure = (error: unknown) =>
  isOutage(error) || /^(SQLITE_(FULL|BUSY|IOERR|CANTOPEN)|ENOSPC)/.test(codeOf(error) ?? '');

/** The total cost cap does not count the judge, so it does not block a trial that only needs judging. */
const needsOnlyJudging = ({ noResult, runId }: Trial) =>
  (noResult === 'judge_failed' || noResult === 'scorer_failed') && runId !== null;

/**
 * Keeps one experiment's trials in step with their runs, and starts more runs up to its concurrency. It acts only on
 * stored state, so it can resume after a restart or on another node.
 */
export class ExperimentRunner implements Work {
  #experiment: ExperimentRecord;
  readonly #trials: Trial[];
  readonly #deps: ExperimentDeps;
  readonly #lease: Lease;
  #judge: ExperimentDeps['judge'];
  readonly #shutdown = new AbortController();
  readonly #serially = pLimit(1);
  /** The tail of each trial's promise chain, by position. A trial is refreshed one step at a time. */
  readonly #chains = new Map<number, Promise<void>>();
  /** The positions that already have a refresh waiting in their chain. */
  readonly #pendingRefreshes = new Set<number>();

  static async open(deps: ExperimentRunnerDeps): Promise<ExperimentRunner> {
    const runner = new ExperimentRunner(deps);
    if (runner.#trials.some((trial) => isInProgress(trial) && !trial.runId)) await runner.#linkOrphanedRuns();
    return runner;
  }

  constructor({ stored: { experiment, trials }, lease, ...deps }: ExperimentRunnerDeps) {
    this.#experiment = experiment;
    this.#trials = trials;
    this.#deps = deps;
    this.#lease = lease;
    this.#judge = deps.judge;
    lease.lost.addEventListener('abort', () => this.#shutdown.abort());
  }

  get id(): string {
    return this.#experiment.id;
  }

  async resume(): Promise<void> {
    this.recheck();
    await this.#startQueuedOrRetry();
    void this.#scoreAddedChecks();
  }

  recheck(): void {
    this.#trials.forEach((trial, position) => isInProgress(trial) && this.#refresh(position));
  }

  isAtRest(): boolean {
    const hasWork = this.#trials.some((trial) => isInProgress(trial) || trial.scoring);
    return this.#experiment.status !== 'running' && !hasWork && this.#chains.size === 0;
  }

  runsChanged(runIds: string[]): void {
    for (const runId of runIds) void this.#follow(runId);
  }

  /** Waits for a trial to follow a change to its run, but not for a slow judge. */
  async catchUpWith(runId: string): Promise<void> {
    await settlesWithin(this.#follow(runId), SCORING_WAIT_MS);
  }

  /** Like `cancel`, but nothing is judged. Each run that it leaves without a result gives `reason`. */
  async stop(reason: string): Promise<void> {
    const refuse = () => Promise.reject(new AppError('unavailable', reason));
    this.#judge = () => ({ prefer: refuse, grade: refuse });
    const unfinished = [...this.#trials.keys()].filter(
      (at) => this.#trials[at]!.status === 'queued' || isInProgress(this.#trials[at]!),
    );
    if (this.#experiment.status === 'running') await this.cancel();
    await this.#scoreAddedChecks();
    this.#judge = this.#deps.judge;
    const stopped = unfinished.filter((at) => this.#trials[at]!.noResult === 'cancelled');
    await this.#serially(() =>
      this.#save(new Map(stopped.map((at) => [at, { ...this.#trials[at]!, error: reason }]))),
    );
  }

  async cancel(): Promise<void> {
    await this.#serially(async () => {
      if (this.#experiment.status !== 'running')
        throw new AppError('conflict', 'This experiment has already ended.');
      await this.#end('cancelled');
    });
    this.recheck();
    await Promise.all(this.#chains.values());
  }

  /**
   * Queues the retryable trials again and returns their number. A second call finds none, since they are already
   * queued.
   */
  async retry(): Promise<number> {
    const count = await this.#serially(async () => {
      const askedAt = new Date().toISOString();
      const wanted = [...this.#trials.entries()].filter(([, trial]) => isRetryable(trial));
      const allowed = this.#withinCap(wanted);
      if (wanted.length > 0 && allowed.length === 0) {
        const cap = formatCost(this.#experiment.costCap);
        throw new AppError(
          'conflict',
          `This experiment has reached its total cost cap of ${cap}. Run it again with a higher one.`,
        );
      }
      const queued = allowed.map(([position, trial]): [number, Trial] => [
        position,
        { ...trial, status: 'queued', retry: { askedAt, from: trial.status } },
      ]);
      if (queued.length > 0) await this.#save(new Map(queued), { status: 'running' });
      return queued.length;
    });
    await this.#startQueuedOrRetry();
    return count;
  }

  /** Stores more checks and scores the runs on them, which plays nothing. `scoring` is true if that is still going on. */
  async addChecks(given: Check[]): Promise<{ added: number; scoring: boolean }> {
    const added = await this.#serially(async () => {
      const experiment = this.#experiment;
      const checks = newChecks(experiment, given);
      if (checks.length === 0) return 0;
      const played = [...this.#trials.entries()].filter(([, { arms, original }]) => arms || original);
      const trials = new Map(
        played.map(([at, trial]) => [at, awaitingChecks(trial, experiment, checks.length)]),
      );
      await this.#save(trials, { checks: [...experiment.checks, ...checks], decidedBy: 'checks' });
      return checks.length;
    });
    return { added, scoring: !(await settlesWithin(this.#scoreAddedChecks(), SCORING_WAIT_MS)) };
  }

  async close(): Promise<void> {
    this.#shutdown.abort();
    await Promise.all(this.#chains.values());
    await this.#serially(() => {});
  }

  /**
   * Links runs that were created just before a crash, whose ids were never saved. A run starts only after its id is
   * saved, so these are still pending.
   */
  async #linkOrphanedRuns(): Promise<void> {
    const runs = await this.#deps.replay.list({
      experimentId: this.#experiment.id,
      limit: MAX_EXPERIMENT_RUNS,
      offset: 0,
    });
    for (const { id, sourceSessionId } of runs.filter(
      ({ id, status }) => status === 'pending' && !this.#trials.some(({ runId }) => runId === id),
    )) {
      const trial = this.#trials.find(
        (it) => isInProgress(it) && !it.runId && it.sessionId === sourceSessionId,
      );
      if (trial) trial.runId = id;
    }
  }

  /** Resolves when the run's trial has taken a change in. */
  async #follow(runId: string): Promise<void> {
    const position = this.#trials.findIndex((trial) => trial.runId === runId);
    if (position !== -1) this.#refresh(position);
    await this.#chains.get(position);
  }

  async #scoreAddedChecks(): Promise<void> {
    const waiting = [...this.#trials.keys()].filter((position) => this.#trials[position]!.scoring);
    const limit = pLimit(this.#experiment.concurrency);
    const score = (position: number) => {
      this.#refresh(position);
      return this.#chains.get(position);
    };
    await Promise.all(waiting.map((position) => limit(score, position)));
  }

  async #save(trials: Map<number, Trial>, change: Partial<ExperimentRecord> = {}): Promise<void> {
    const experiment = { ...this.#experiment, ...change };
    await this.#lease.commit((fence) => this.#deps.store.save(experiment, trials, fence));
    this.#experiment = experiment;
    for (const [position, trial] of trials) this.#trials[position] = trial;
    this.#deps.notices.publish({ topic: 'experiments', id: experiment.id });
  }

  /** Retries background work after a storage failure, such as a full disk, until it succeeds or the server stops. */
  #withStorageRetry<T>(work: () => Promise<T>): Promise<T> {
    return withRetry("An experiment's progress", work, this.#shutdown.signal, isStorageFailure);
  }

  #logFailure(err: unknown): void {
    if (!this.#shutdown.signal.aborted) log.error({ err }, 'an experiment could not go on with a run');
  }

  #queued(): [number, Trial][] {
    return [...this.#trials.entries()].filter(([, { status }]) => status === 'queued');
  }

  #withinCap(trials: [number, Trial][]): [number, Trial][] {
    const { costCap } = this.#experiment;
    const capped = costCap !== null && this.#trials.reduce((sum, { spent }) => sum + spent, 0) >= costCap;
    return capped ? trials.filter(([, trial]) => needsOnlyJudging(trial)) : trials;
  }

  /** Ends the experiment and cancels its queued trials. A trial queued for a retry gets its previous status back. */
  #end(status: ExperimentRecord['status']): Promise<void> {
    const noResult = status === 'capped' ? 'total_cost_cap' : 'cancelled';
    const ended = this.#queued().map(([position, { retry, ...trial }]): [number, Trial] => [
      position,
      retry ? { ...trial, status: retry.from } : { ...trial, status: 'cancelled', noResult },
    ]);
    return this.#save(new Map(ended), { status });
  }

  /**
   * Starts queued trials. The caller's own change is already stored, so a failure here is retried in the background
   * instead of being thrown.
   */
  async #startQueuedOrRetry(): Promise<void> {
    await this.#startQueued().catch(() => {
      this.#withStorageRetry(() => this.#startQueued()).catch((error: unknown) => this.#logFailure(error));
    });
  }

  #startQueued(): Promise<void> {
    return this.#serially(async () => {
      const { status, config } = this.#experiment;
      const concurrency = Math.min(
        this.#experiment.concurrency,
        Math.floor(MAX_ARMS_AT_ONCE / armsOf(config).length),
      );
      if (status !== 'running' || this.#shutdown.signal.aborted) return;
      const inProgress = this.#trials.filter(isInProgress).length;
      const queued = this.#queued();
      const allowed = this.#withinCap(queued);
      if (allowed.length === 0) {
        const capped =
          queued.length > 0 || this.#trials.some(({ noResult }) => noResult === 'total_cost_cap');
        if (inProgress === 0) await this.#end(capped ? 'capped' : 'completed');
        return;
      }
      const starting = new Map<number, Trial>(
        allowed
          .slice(0, Math.max(0, concurrency - inProgress))
          .map(([position, trial]) => [position, { ...trial, status: 'running' }]),
      );
      if (starting.size > 0) await this.#save(starting);
      for (const position of starting.keys()) this.#refresh(position);
    });
  }

  #refresh(position: number): void {
    if (this.#pendingRefreshes.has(position) || this.#shutdown.signal.aborted) return;
    this.#pendingRefreshes.add(position);
    const work = (this.#chains.get(position) ?? Promise.resolve()).then(async () => {
      this.#pendingRefreshes.delete(position);
      try {
        this.#shutdown.signal.throwIfAborted();
        await this.#step(position);
        await this.#withStorageRetry(() => this.#startQueued());
      } catch (error) {
        this.#logFailure(error);
      }
      if (this.#chains.get(position) === work) this.#chains.delete(position);
    });
    this.#chains.set(position, work);
  }

  async #step(position: number): Promise<void> {
    let current = this.#trials[position]!;
    if (current.status === 'queued') return;
    const { replay, datasets, scorers, redactor } = this.#deps;
    const judge = this.#judge;
    const { signal } = this.#shutdown;
    const save: TrialContext['save'] = (trial, setups) =>
      this.#withStorageRetry(() =>
        this.#serially(async () => {
          // A retry has replaced the trial in the meantime, and will read its run again.
          if (this.#trials[position] !== current) return trial;
          return (current = await this.#saveTrial(position, trial, setups));
        }),
      );
    const experiment = () => this.#experiment;
    const command: TrialContext['command'] = async (runId, given) => {
      await this.#lease.confirm();
      await replay.command(runId, given, ACTOR);
    };
    const context = { replay, command, datasets, judge, scorers, redactor, signal, save, experiment };
    try {
      await save(await this.#withStorageRetry(() => advanceTrial(current, context)));
    } catch (error) {
      if (!signal.aborted && current.scoring) await save(doneScoring(current, messageOf(error)));
      if (signal.aborted || !isInProgress(current)) throw error;
      this.#logFailure(error);
      // Fail the trial. Otherwise it might never be refreshed again, and would hold its concurrency slot for ever.
      const failed: Trial = { ...current, retry: undefined, status: 'failed', error: messageOf(error) };
      await save(withoutResult(failed, 'outage'));
    }
  }

  async #saveTrial(position: number, given: Trial, setups?: RunDetail['setups']): Promise<Trial> {
    const { merged, references } = setups ? addSetups(this.#experiment, setups) : {};
    const trial = { ...given, ...references };
    if (stringifyJson(trial) !== stringifyJson(this.#trials[position])) {
      await this.#save(new Map([[position, trial]]), merged);
    }
    return this.#trials[position]!;
  }
}
