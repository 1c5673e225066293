import pLimit from 'p-limit';
import { variantNamesOf } from '../../../src/lib/domain/arms.js';
import { experimentFor } from '../../../src/lib/domain/comparisons.js';
import type { VariantName } from '../../../src/lib/protocol/arm-names.js';
import type { Judging } from '../../../src/lib/protocol/experiment-review.js';
import type { Experiment, Trial } from '../../../src/lib/protocol/experiment.js';
import type { Notice } from '../../../src/lib/protocol/notices.js';
import type { Judge } from '../../analysis/judge.js';
import type { Bus } from '../../cluster/bus.js';
import type { Leases } from '../../leases/leases.js';
import { SingleFlight } from '../../leases/single-flight.js';
import type { RunReader } from '../../replay/run-reader.js';
import type { ExperimentReviewStore } from '../../store/experiment-review-store.js';
import { Channel } from '../../util/channel.js';
import { AppError, found, messageOf } from '../../util/errors.js';
import { settlesWithin } from '../../util/timeouts.js';
import { winFor } from '../compare-arms.js';

/** After this many failures in a row the model is probably unreachable, so the other runs are not tried. */
const MAX_FAILURES_IN_A_ROW = 5;
const BEGIN_MS = 1000;

export interface SecondOpinionDeps {
  store: ExperimentReviewStore;
  runs: RunReader;
  bus: Bus;
  leases: Leases;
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

/** Each variant's trials as the judge scores them. A variant is missing if the judge has scored none of them. */
export type JudgedTrials = Partial<Record<VariantName, Trial[]>>;

/** One variant against the control, in one run. */
interface Question {
  arm: VariantName;
  trial: Trial;
}

const trialsByVariant = (experiment: Experiment) =>
  variantNamesOf(experiment.config).map((arm) => [arm, experimentFor(experiment, arm).trials] as const);

const questionsIn = (experiment: Experiment): Question[] =>
  trialsByVariant(experiment).flatMap(([arm, trials]) =>
    trials.filter(needsJudge).map((trial) => ({ arm, trial })),
  );

const countRuns = (questions: Question[]) => new Set(questions.map(({ trial }) => trial.runId ?? trial)).size;

/** Asks the judge about an experiment that it did not decide. Its scores never change the experiment's own verdict. */
export class SecondOpinion {
  readonly #deps: SecondOpinionDeps;
  readonly #flights: SingleFlight<void>;
  readonly #errors = new Map<string, string | null>();
  readonly #errorChanges = new Channel<[experimentId: string, error: string | null]>();
  readonly #shutdown = new AbortController();

  constructor(deps: SecondOpinionDeps) {
    this.#deps = deps;
    this.#flights = new SingleFlight(deps.leases, 'second-opinion');
    this.#errorChanges.subscribe(([id, error]) => this.#errors.set(id, error));
    deps.bus.share('second-opinion', this.#errorChanges);
  }

  async read(experiment: Experiment): Promise<{ judged: JudgedTrials; judging: Judging | null }> {
    const { id, results } = experiment;
    const byVariant = trialsByVariant(experiment);
    if (results.decidedBy === 'judge') return { judged: Object.fromEntries(byVariant), judging: null };
    // Asked first, so that judging which has ended is never shown without its last scores.
    const running = await this.#flights.has(id);
    const scoreOf = await this.#scores(id);
    const judged: JudgedTrials = {};
    for (const [arm, trials] of byVariant) {
      if (!trials.some((trial) => needsJudge(trial) && scoreOf({ trial, arm }) !== null)) continue;
      judged[arm] = trials.map((trial): Trial => {
        if (!needsJudge(trial)) return trial;
        const score = scoreOf({ trial, arm });
        return { ...trial, score, noResult: score === null ? 'judge_failed' : null };
      });
    }
    const remaining = countRuns(questionsIn(experiment).filter((question) => scoreOf(question) === null));
    const judging = { running, remaining, error: this.#errors.get(id) ?? null };
    return { judged, judging: this.#deps.judge() && judging };
  }

  /** Starts judging in the background, and returns how many runs that takes. Asking again goes on where it stopped. */
  async start(experiment: Experiment): Promise<number> {
    const { id, results } = experiment;
    const judge = this.#deps.judge();
    if (!judge) throw new AppError('conflict', 'The judge needs an analysis model. Set one in the settings.');
    if (results.decidedBy === 'judge') return 0;
    const count = countRuns(await this.#waiting(experiment));
    if (await this.#flights.has(id)) return count;

    const begun = new Promise<void>((resolve) => {
      const onChange = () => {
        this.#announce(id);
        resolve();
      };
      this.#flights
        .run(
          id,
          async ({ signal, waited }) => (waited ? undefined : this.#judgeAll(experiment, judge, signal)),
          onChange,
        )
        .catch((error: unknown) => this.#errorChanges.publish([id, messageOf(error)]));
    });
    // If another node has begun at the same moment, this one waits for its end, which the caller need not.
    await settlesWithin(begun, BEGIN_MS);
    return count;
  }

  async close(): Promise<void> {
    this.#shutdown.abort();
    await this.#flights.close();
  }

  async #waiting(experiment: Experiment): Promise<Question[]> {
    const scoreOf = await this.#scores(experiment.id);
    return questionsIn(experiment).filter((question) => scoreOf(question) === null);
  }

  async #judgeAll(experiment: Experiment, judge: Judge, held: AbortSignal): Promise<void> {
    const { id, concurrency } = experiment;
    const signal = AbortSignal.any([held, this.#shutdown.signal]);
    this.#errorChanges.publish([id, null]);
    let failures = 0;
    const judgeOne = async (question: Question) => {
      if (failures >= MAX_FAILURES_IN_A_ROW || signal.aborted) return;
      try {
        await this.#judge(id, question, judge, signal);
        failures = 0;
      } catch (error) {
        failures++;
        this.#errorChanges.publish([id, messageOf(error)]);
      }
      this.#announce(id);
    };
    const limit = pLimit(concurrency);
    await Promise.all((await this.#waiting(experiment)).map((question) => limit(judgeOne, question)));
  }

  #announce(id: string): void {
    this.#deps.notices.publish({ topic: 'experiments', id });
  }

  async #judge(
    experimentId: string,
    { arm, trial }: Question,
    judge: Judge,
    signal: AbortSignal,
  ): Promise<void> {
    const run = found(await this.#deps.runs.get(trial.runId!), `run ${trial.runId}`);
    const score = winFor(await judge.prefer(run, signal, arm));
    await this.#deps.store.savePreference(experimentId, {
      runId: run.id,
      arm,
      fingerprint: fingerprintOf(trial),
      score,
    });
  }

  /** A score counts only while the run still has the answers that were judged. */
  async #scores(experimentId: string): Promise<(question: Question) => number | null> {
    const stored = new Map(
      (await this.#deps.store.preferences(experimentId)).map((it) => [`${it.runId}/${it.arm}`, it]),
    );
    return ({ arm, trial }) => {
      const preference = stored.get(`${trial.runId}/${arm}`);
      return preference?.fingerprint === fingerprintOf(trial) ? preference.score : null;
    };
  }
}
