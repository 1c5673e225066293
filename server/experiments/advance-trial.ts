import type { Trial } from '../../src/lib/protocol/experiment.js';
import type { RunDetail } from '../../src/lib/protocol/run.js';
import type { Judge } from '../analysis/judge.js';
import type { DatasetVersions } from '../datasets/versions.js';
import type { Redactor } from '../redaction/redactor.js';
import type { Replay } from '../replay/index.js';
import type { RunCommand } from '../replay/run-controls.js';
import { AppError, found, isOutage, messageOf } from '../util/errors.js';
import { NothingToChange } from '../replay/planning.js';
import type { ExperimentRecord } from '../store/experiment-store.js';
import { doneScoring, withoutQuotes } from './checks/added-checks.js';
import type { Scorers } from './checks/scorers.js';
import { checkOriginal, type ScoringContext } from './score-trial.js';
import { isInProgress, withoutResult } from './no-result.js';
import { syncWithRun, trialStatus } from './trial-state.js';
import { needsNewRun, planDrop, planRestart, planRetry, type RecoveryPlan } from './retry.js';
import { scoreTrial } from './compare-arms.js';

export interface TrialContext {
  replay: Replay;
  /** Sends a command to a run, if this node still plays the experiment. */
  command(runId: string, command: RunCommand): Promise<void>;
  datasets: DatasetVersions;
  judge(): Judge | null;
  scorers: Scorers;
  redactor(): Promise<Redactor | null>;
  experiment(): ExperimentRecord;
  /** Stores the trial before the next step, along with a new run's setups if given. Returns the trial as stored. */
  save(trial: Trial, setups?: RunDetail['setups']): Promise<Trial>;
  signal: AbortSignal;
}

async function applyPlan(trial: Trial, plan: RecoveryPlan | null, { command }: TrialContext): Promise<Trial> {
  if (!plan) return trial;
  await command(trial.runId!, { type: 'together', commands: plan.commands });
  return { ...trial, spentEarlier: (trial.spentEarlier ?? 0) + plan.replacedCost };
}

async function beginRetry({ retry, ...trial }: Trial, context: TrialContext): Promise<Trial> {
  const run = trial.runId ? await context.replay.get(trial.runId) : null;
  if (run && !needsNewRun(trial, run)) return applyPlan(trial, planRetry(run, retry!.askedAt), context);
  return { ...trial, runId: null, arms: null, error: null, spentEarlier: trial.spent };
}

/** Creates the trial's run. Returns the trial with its `runId`, or in a final state if no run could be created. */
async function createRun(trial: Trial, { replay, datasets, experiment, save }: TrialContext): Promise<Trial> {
  const { config, dataset, id: experimentId } = experiment();
  const recordings =
    dataset && ((sessionId: string) => datasets.recording(dataset, trial.case!.id, sessionId));
  let runId: string;
  try {
    runId = (await replay.create(trial.sessionId, config, { experimentId, recordings })).id;
  } catch (error) {
    if (error instanceof NothingToChange)
      return { ...trial, status: 'cancelled', unchanged: true, error: null, noResult: null };
    if (!(error instanceof AppError) || isOutage(error)) throw error;
    return withoutResult({ ...trial, status: 'failed', error: messageOf(error) }, 'not_started');
  }
  return save({ ...trial, runId }, found(await replay.get(runId), `run "${runId}"`).setups);
}

/**
 * Starts, restarts or abandons the run as needed, since no person is driving it. Returns null if nothing was needed.
 */
async function driveRun(trial: Trial, run: RunDetail, context: TrialContext): Promise<Trial | null> {
  const cancelled = context.experiment().status === 'cancelled';
  if (!isInProgress({ status: trialStatus(run) })) {
    const plan =
      isInProgress(trial) && !cancelled && run.status === 'failed'
        ? (planRestart(run) ?? planDrop(run))
        : null;
    return plan && context.save(await applyPlan(trial, plan, context));
  }
  const overCap = Object.values(run.arms).some(({ waiting }) => waiting?.kind === 'cost_cap');
  if (!cancelled && !overCap && run.status !== 'pending') return null;
  const driven = overCap ? await context.save(withoutResult(trial, 'run_cost_cap')) : trial;
  await context.command(
    run.id,
    cancelled || overCap ? { type: 'abandon' } : { type: 'start', autoRun: true },
  );
  return driven;
}

/** A finished trial keeps its result when its run is deleted, but none of the run's text. */
function withoutRun(trial: Trial): Trial {
  const orphan = { ...withoutQuotes(trial), runId: null, firstUserMessage: null };
  if (!isInProgress(trial)) return orphan;
  return withoutResult({ ...orphan, status: 'cancelled', error: 'The run was deleted.' }, 'cancelled');
}

async function scoreRun(
  trial: Trial,
  run: RunDetail,
  { replay, scorers, signal, ...context }: TrialContext,
): Promise<Trial> {
  const scoring: ScoringContext = {
    ...{ scorers, signal },
    experiment: context.experiment(),
    judge: context.judge(),
    redactor: await context.redactor(),
    toolCalls: (column, turn) => replay.toolCalls(run.id, column, turn),
  };
  return { ...(await scoreTrial(trial, run, scoring)), original: await checkOriginal(run, trial, scoring) };
}

async function advance(stored: Trial, context: TrialContext): Promise<Trial> {
  const { replay } = context;
  let trial = stored.retry ? await context.save(await beginRetry(stored, context)) : stored;
  if (!trial.runId && isInProgress(trial)) trial = await createRun(trial, context);
  if (!trial.runId) return trial;

  const run = await replay.get(trial.runId);
  if (!run) return withoutRun(trial);
  const driven = await driveRun(trial, run, context);
  if (driven) return advance(driven, context);
  if (!isInProgress({ status: trialStatus(run) })) return scoreRun(trial, run, context);
  const observed = { ...syncWithRun(trial, run), score: null };
  // If someone resumes a finished run from its page, the trial is marked as having no result, so it stays in the
  // counts.
  return isInProgress(trial) ? observed : withoutResult(observed, trial.noResult ?? 'reopened');
}

/** Advances a trial by one step and returns its new state. It is safe to call again after a failure at any point. */
export async function advanceTrial(stored: Trial, context: TrialContext): Promise<Trial> {
  const trial = await advance(stored, context);
  return doneScoring(
    trial,
    trial.runId ? 'The run had not finished.' : 'The run was deleted before this check was added.',
  );
}
