import { createHash } from 'node:crypto';
import { allPassed, checksOf, type Checked } from '../../src/lib/domain/check-results.js';
import { stringifyJson } from '../../src/lib/domain/json.js';
import { sumMeasures } from '../../src/lib/domain/measures.js';
import type { ArmOutcome, CheckOutcome, Trial } from '../../src/lib/protocol/experiment.js';
import type { ArmName, ArmTurn, RunDetail } from '../../src/lib/protocol/run.js';
import type { Judge } from '../analysis/judge.js';
import type { Redactor } from '../redaction/redactor.js';
import type { ExperimentRecord } from '../store/experiment-store.js';
import {
  armConversation,
  originalConversation,
  recordedConversation,
  type Conversation,
  type WholeToolCalls,
} from './checks/conversation.js';
import { gradeRubric } from './checks/graders.js';
import { allowingForRedaction } from './checks/redacted.js';
import { runCheck, type Grader } from './checks/run-check.js';
import type { Scorers } from './checks/scorers.js';
import { isInProgress } from './no-result.js';

const turnsOf = (run: RunDetail, arm: ArmName) =>
  run.arms[arm]!.turns.filter(({ status }) => status !== 'skipped');

export function measureArm(run: RunDetail, arm: ArmName): ArmOutcome {
  const turns = turnsOf(run, arm);
  const totals = sumMeasures(turns.map(({ metrics }) => metrics));
  const behaviour = turns.map(({ output, toolCalls }) => [
    output,
    toolCalls.map(({ name, input }) => [name, input]),
  ]);
  return {
    checks: [],
    passed: null,
    // Partial totals are left out, since a lower bound for one arm would look like a saving.
    cost: totals.partial || totals.partialCost ? null : totals.estimatedCost,
    tokens: totals.partial ? null : totals.totalTokens,
    durationMs: totals.durationMs,
    fingerprint: createHash('sha256').update(stringifyJson(behaviour)).digest('hex').slice(0, 16),
  };
}

export interface ScoringContext {
  experiment: ExperimentRecord;
  judge: Judge | null;
  scorers: Scorers;
  redactor: Redactor | null;
  toolCalls: WholeToolCalls;
  signal: AbortSignal;
}

/** An arm or the original, to be checked. */
interface Subject {
  run: RunDetail;
  conversation: Conversation;
  /** As the judge reads them. */
  turns: ArmTurn[];
  /** The outcomes that this same conversation already has. */
  known: CheckOutcome[];
}

async function checkAll(
  { conversation, known, ...subject }: Subject,
  trial: Trial,
  context: ScoringContext,
): Promise<Checked> {
  const ids = { sessionId: trial.sessionId, caseId: trial.case?.id ?? null };
  const checks: CheckOutcome[] = [];
  for (const [index, check] of checksOf(context.experiment, trial).entries()) {
    // Grading costs money or time, so it is done once. A failed grading is repeated only on a retry.
    const earlier = known[index];
    const isSettled = earlier && !earlier.pending && (earlier.passed !== null || !isInProgress(trial));
    const grade: Grader = async (graded, scope) => {
      if (isSettled) return earlier.passed === null ? { ...earlier, broke: true } : earlier;
      return graded.type === 'rubric'
        ? gradeRubric(graded, scope, subject, context)
        : context.scorers.score(graded, scope, ids, context.signal);
    };
    checks.push(
      await allowingForRedaction(check, context.redactor, (it) => runCheck(it, conversation, grade)),
    );
  }
  return { checks, passed: allPassed(checks) };
}

/** Scores one arm on the experiment's checks and the case's. `earlier` is the trial as it was last stored. */
export async function checkArm(
  run: RunDetail,
  arm: ArmName,
  earlier: Trial,
  context: ScoringContext,
): Promise<ArmOutcome> {
  const measured = measureArm(run, arm);
  const before = earlier.arms?.[arm];
  const subject = {
    run,
    conversation: await armConversation(run, arm, context.toolCalls),
    turns: run.arms[arm]!.turns,
    known: before?.fingerprint === measured.fingerprint ? before.checks : [],
  };
  return { ...measured, ...(await checkAll(subject, earlier, context)) };
}

/** Scores the recording. It is the same in every repeat, so only the first does this. */
export async function checkOriginal(
  run: RunDetail,
  earlier: Trial,
  context: ScoringContext,
): Promise<Trial['original']> {
  const isWanted =
    earlier.repeat === 0 && run.status !== 'cancelled' && checksOf(context.experiment, earlier).length > 0;
  if (!isWanted) return earlier.original;
  const subject = {
    run,
    conversation: await originalConversation(run, context.toolCalls),
    turns: recordedConversation(run.original).turns,
    known: earlier.original?.checks ?? [],
  };
  return checkAll(subject, earlier, context);
}
