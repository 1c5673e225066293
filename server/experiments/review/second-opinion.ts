import pLimit from 'p-limit';
import type { Judging } from '../../../src/lib/protocol/experiment-review.js';
import type { Experiment, Trial } from '../../../src/lib/protocol/experiment.js';
import type { Notice } from '../../../src/lib/protocol/notices.js';
import type { Judge } from '../../analysis/judge.js';
import type { RunReader } from '../../replay/run-reader.js';
import type { ExperimentReviewStore } from '../../store/experiment-review-store.js';
import type { Channel } from '../../util/channel.js';
import { AppError, found, messageOf } from '../../util/errors.js';
import { winFor } from '../compare-arms.js';

/** After this many failures in a row the model is probably unreachable, so the other runs are not tried. */
const MAX_FAILURES_IN_A_ROW = 5;

export interface SecondOpinionDeps {
  store: ExperimentReviewStore;
  runs: RunReader;
  judge(): Judge | null;
  notices: Channel<Notice>;
}

const fingerprintOf = ({ arms }: Trial) =>
  Object.values(arms ?? {})
    .map((arm) => arm.fingerprint)
    .join();

/** An arm's own failure decides a run whoever scores it, so the judge is asked only about the others. */
const needsJudge = ({ status, noResult, brokeSchema }: Trial) =>
  status === 'completed' &&
  brokeSchema?.length !== 1 &&
  (noResult === null || noResult === 'undecidable' || noResult === 'judge_failed');

/** Asks the judge about an experiment that it did not decide. Its scores never change the experiment's own verdict. */
export class SecondOpinion {
  readonly #deps: SecondOpinionDeps;
  readonly #running = new Map<string, Promise<void>>();
  readonly #errors = new Map<string, string>();
  readonly #shutdown = new AbortController();

  constructor(deps: SecondOpinionDeps) {
    this.#deps = deps;
  }

  /** The trials as the judge scores them, or null if it has scored none. */
  async read(experiment: Experiment): Promise<{ judged: Trial[] | null; judging: Judging | null }> {
    const { id, trials, results } = experiment;
    if (results.decidedBy === 'judge') return { judged: trials, judging: null };
    const scoreOf = await this.#scores(id);
    const judged = trials.map((trial): Trial => {
      if (!needsJudge(trial)) return trial;
      const score = scoreOf(trial);
      return { ...trial, score, noResult: score === null ? 'judge_failed' : null };
    });
    const asked = trials.filter(needsJudge);
    const remaining = asked.filter((trial) => scoreOf(trial) === null).length;
    const judging = { running: this.#running.has(id), remaining, error: this.#errors.get(id) ?? null };
    return { judged: remaining < asked.length ? judged : null, judging: this.#deps.judge() && judging };
  }

  /** Starts judging in the background, and returns how many runs that takes. Asking again goes on where it stopped. */
  async start(experiment: Experiment): Promise<number> {
    const { id, trials, results, concurrency } = experiment;
    const judge = this.#deps.judge();
    if (!judge) throw new AppError('conflict', 'The judge needs an analysis model. Set one in the settings.');
    if (results.decidedBy === 'judge') return 0;
    const scoreOf = await this.#scores(id);
    const waiting = trials.filter((trial) => needsJudge(trial) && scoreOf(trial) === null);
    if (this.#running.has(id)) return waiting.length;

    this.#errors.delete(id);
    const announce = () => this.#deps.notices.publish({ topic: 'experiments', id });
    let failures = 0;
    const judgeOne = async (trial: Trial) => {
      if (failures >= MAX_FAILURES_IN_A_ROW || this.#shutdown.signal.aborted) return;
      try {
        await this.#judge(id, trial, judge);
        failures = 0;
      } catch (error) {
        failures++;
        this.#errors.set(id, messageOf(error));
      }
      announce();
    };
    const limit = pLimit(concurrency);
    const work = Promise.all(waiting.map((trial) => limit(judgeOne, trial)));
    this.#running.set(id, work.then(() => void this.#running.delete(id)).then(announce));
    announce();
    return waiting.length;
  }

  async close(): Promise<void> {
    this.#shutdown.abort();
    await Promise.all(this.#running.values());
  }

  async #judge(experimentId: string, trial: Trial, judge: Judge): Promise<void> {
    const run = found(await this.#deps.runs.get(trial.runId!), `run ${trial.runId}`);
    const score = winFor(await judge.prefer(run, this.#shutdown.signal));
    await this.#deps.store.savePreference(experimentId, {
      runId: run.id,
      fingerprint: fingerprintOf(trial),
      score,
    });
  }

  /** A score counts only while the run still has the answers that were judged. */
  async #scores(experimentId: string): Promise<(trial: Trial) => number | null> {
    const stored = new Map((await this.#deps.store.preferences(experimentId)).map((it) => [it.runId, it]));
    return (trial) => {
      const preference = stored.get(trial.runId ?? '');
      return preference?.fingerprint === fingerprintOf(trial) ? preference.score : null;
    };
  }
}
