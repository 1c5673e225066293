import { randomUUID } from 'node:crypto';
import { variantsOf } from '../../src/lib/domain/arms.js';
import { nameAfterRefs } from '../../src/lib/domain/code-version.js';
import type { Page } from '../../src/lib/protocol/common.js';
import type { DatasetResult } from '../../src/lib/protocol/datasets.js';
import { MAX_EXPERIMENT_RUNS } from '../../src/lib/protocol/experiment-limits.js';
import type {
  Check,
  Experiment,
  ExperimentInput,
  ExperimentSummary,
  Trial,
} from '../../src/lib/protocol/experiment.js';
import { LeasedWork } from '../leases/leased-work.js';
import { Outbox } from '../leases/outbox.js';
import { Channel, type Unsubscribe } from '../util/channel.js';
import { AppError, found } from '../util/errors.js';
import type { ExperimentRecord, StoredExperiment } from '../store/experiment-store.js';
import { datasetResultOf } from './dataset-result.js';
import { countSetups } from './setup-summary.js';
import { validateChecks } from './checks/validate.js';
import { withInferredCauses } from './no-result.js';
import { resultsOf } from './results.js';
import { ExperimentRunner, type ExperimentDeps } from './runner.js';

function newTrial(sessionId: string, repeat: number): Trial {
  const unknown = {
    runId: null,
    firstUserMessage: null,
    error: null,
    score: null,
    arms: null,
    noResult: null,
  };
  return { sessionId, repeat, status: 'queued', ...unknown, drifted: false, contradicted: false, spent: 0 };
}

function progressOf(trials: Trial[]): Experiment['progress'] {
  const count = (wanted: Trial['status']) => trials.filter(({ status }) => status === wanted).length;
  const [running, waiting] = [count('running'), count('waiting')];
  return {
    total: trials.length,
    done: trials.length - count('queued') - running - waiting,
    completed: count('completed'),
    failed: count('failed'),
    interrupted: count('interrupted'),
    cancelled: count('cancelled'),
    unchanged: trials.filter(({ unchanged }) => unchanged).length,
    running,
    waiting,
    spent: trials.reduce((sum, { spent }) => sum + spent, 0),
  };
}

function viewOf(stored: StoredExperiment): Experiment {
  const { trials } = stored;
  const { decidedBy, ...experiment } = stored.experiment;
  const results = resultsOf(trials, experiment.checks, decidedBy, experiment.config);
  return {
    ...experiment,
    ...countSetups(stored),
    sessionCount: results.sessions.length,
    progress: progressOf(trials),
    verdict: results.verdict,
    withheld: results.withheld,
    ...(results.variants.length !== 1 && {
      variants: results.variants.map(({ arm, label, verdict, withheld, passRate }) => ({
        arm,
        label,
        verdict,
        withheld,
        passRate,
      })),
    }),
    runIds: trials.flatMap(({ runId }) => runId ?? []),
    trials,
    results,
  };
}

/** Manages experiments, each of which runs one config over many sessions. */
export class Experiments {
  /** The id of each experiment that is deleted, on any node. */
  readonly deletions = new Channel<string>();
  readonly #deps: ExperimentDeps;
  readonly #runners: LeasedWork<ExperimentRunner>;
  readonly #subscriptions: Unsubscribe[];

  constructor(deps: ExperimentDeps) {
    const { store, leases, replay } = deps;
    this.#deps = deps;
    this.#runners = new LeasedWork({
      kind: 'experiment',
      leases,
      open: async (id, lease) => {
        const stored = await this.#load(id);
        return stored && ExperimentRunner.open({ ...deps, stored, lease });
      },
      remove: ({ id }, lease) => lease.commit((fence) => store.delete(id, fence)),
    });
    const outbox = new Outbox({
      what: 'A change to an experiment’s run',
      send: (id, runIds) => this.#runners.call(id, 'runsChanged', runIds),
    });
    this.#subscriptions = [
      leases.bus.share('experiment-deletions', this.deletions),
      // Finished experiments also follow their runs: late telemetry can change a cost, and a person can retry a failed
      // run.
      replay.changes.subscribeOwn(
        ({ runId, experimentId }) => experimentId && outbox.add(experimentId, [runId]),
      ),
      () => outbox.close(),
    ];
  }

  async resume(): Promise<void> {
    await this.#runners.resume(await this.#deps.store.running());
  }

  /** Ends every running experiment without calling an agent or the judge. A retry plays on. Returns their number. */
  async stopAll(reason: string): Promise<number> {
    const ids = await this.#deps.store.running();
    for (const id of ids) await this.#runners.call(id, 'stop', reason);
    return ids.length;
  }

  async create({
    configId,
    repeats,
    checks,
    concurrency,
    costCap,
    name,
    commit,
    ...input
  }: ExperimentInput): Promise<string> {
    const { replay, datasets, store, judge } = this.#deps;
    const { sessionIds, dataset, cases, recordings } = await datasets.toPlay(input, { keep: true });
    const allChecks = [...checks, ...[...(cases?.values() ?? [])].flatMap((it) => it.checks)];
    if (sessionIds.length * repeats > MAX_EXPERIMENT_RUNS) {
      throw new AppError(
        'invalid',
        `An experiment holds at most ${MAX_EXPERIMENT_RUNS} runs. Use fewer sessions or repeats.`,
      );
    }
    await this.#validate(allChecks);
    const config = await replay.pinCommits(await replay.config(configId));
    if (variantsOf(config).length === 0 && allChecks.length === 0) {
      throw new AppError(
        'invalid',
        'Without checks, an experiment needs a variant to compare, and this config has none. Add a check or a variant.',
      );
    }
    await replay.validate(sessionIds, config, recordings);

    const id = randomUUID();
    const stored: StoredExperiment = {
      experiment: {
        id,
        name: name || config.hypothesis || nameAfterRefs(config) || dataset?.name || 'Untitled experiment',
        createdAt: new Date().toISOString(),
        status: 'running',
        decidedBy: allChecks.length > 0 ? 'checks' : judge() ? 'judge' : 'none',
        config,
        dataset,
        commit,
        repeats,
        checks,
        concurrency,
        costCap: costCap ?? null,
        models: [],
      },
      // Every session runs once before any repeats, so an experiment that stops early covers as many sessions as
      // possible.
      trials: Array.from({ length: repeats }, (_, repeat) =>
        sessionIds.map((it) => ({ ...newTrial(it, repeat), case: cases?.get(it) })),
      ).flat(),
    };
    await this.#runners.create(id, () => store.create(stored));
    return id;
  }

  async get(id: string): Promise<Experiment> {
    return viewOf(found(await this.#load(id), `experiment "${id}"`));
  }

  /** The experiment without its trials and results, which is much quicker to read. */
  async record(id: string): Promise<ExperimentRecord> {
    return found(await this.#deps.store.record(id), `experiment "${id}"`);
  }

  async list(page: Page): Promise<ExperimentSummary[]> {
    const experiments = await Promise.all((await this.#deps.store.ids(page)).map((id) => this.get(id)));
    return experiments.map(
      ({ id, name, createdAt, status, sessionCount, progress, verdict, withheld, variants }) => {
        return { id, name, createdAt, status, sessionCount, progress, verdict, withheld, variants };
      },
    );
  }

  /** The latest experiments on a dataset, oldest first. */
  async onDataset(datasetId: string, page: Page): Promise<DatasetResult[]> {
    const results: DatasetResult[] = [];
    for (const id of await this.#deps.store.onDataset(datasetId, page)) {
      const stored = await this.#load(id);
      if (stored) results.unshift(datasetResultOf(stored));
    }
    return results;
  }

  async cancel(id: string): Promise<void> {
    await this.#runners.call(id, 'cancel');
  }

  /** Retries the runs with no result, and returns how many were queued. */
  async retry(id: string): Promise<number> {
    return this.#runners.call(id, 'retry');
  }

  /** Scores an ended experiment's runs on more checks. `scoring` is true if that goes on in the background. */
  async addChecks(id: string, checks: Check[]): Promise<{ added: number; scoring: boolean }> {
    await this.record(id);
    await this.#validate(checks);
    return this.#runners.call(id, 'addChecks', checks);
  }

  /** Waits for a trial to follow a change to its run, but not for a slow judge. */
  async caughtUpWith(id: string, runId: string): Promise<void> {
    if (await this.#deps.store.record(id)) await this.#runners.call(id, 'catchUpWith', runId);
  }

  /** Deletes the experiment but not its runs, since people may have reviewed them. */
  async delete(id: string): Promise<void> {
    if ((await this.get(id)).status === 'running')
      throw new AppError('conflict', 'Cancel this experiment first.');
    await this.#runners.delete(id);
    await this.#deps.datasets.prune();
    this.deletions.publish(id);
    this.#deps.notices.publish({ topic: 'experiments', id });
  }

  async close(): Promise<void> {
    for (const unsubscribe of this.#subscriptions.splice(0)) unsubscribe();
    await this.#runners.close();
  }

  #validate(checks: Check[]): Promise<void> {
    const { judge, scorers } = this.#deps;
    return validateChecks(checks, { hasJudge: judge() !== null, scorerIds: scorers.ids() });
  }

  async #load(id: string): Promise<StoredExperiment | null> {
    const stored = await this.#deps.store.load(id);
    return stored && withInferredCauses(stored);
  }
}
