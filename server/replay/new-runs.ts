import { randomUUID } from 'node:crypto';
import type { Config, ConfigInput } from '../../src/lib/protocol/config.js';
import type { Session, Turn } from '../../src/lib/protocol/conversation.js';
import type { ReplayScope } from '../../src/lib/protocol/preview.js';
import type { ArmName, ScriptLine } from '../../src/lib/protocol/run.js';
import { AppError, found } from '../util/errors.js';
import type { ArmPlan, Attempt, RunInputs, RunRecord } from '../store/run-store.js';
import type { Recording } from '../telemetry/recording.js';
import { currentAttempts } from './attempts.js';
import { mapArms } from './by-arm.js';
import { pinCommits, withCode } from './commits.js';
import type { ReplayDeps } from './deps.js';
import {
  assertChangesApply,
  forPartOfSession,
  planArms,
  plansOf,
  needsRecordedRequests,
  type PlannedArm,
} from './planning.js';
import { isFinished } from './queue-state.js';
import { withContext } from './recorded-context.js';
import { isReplayable, selectRecording, type Selection } from './select-recording.js';
import { recordedTurns, sessionTurnOf } from './run-view.js';

type Origin = Pick<RunInputs, 'kind' | 'config' | 'recording' | 'plans'> & Partial<RunInputs>;

function newRecord(origin: Origin, given?: ScriptLine[]): RunRecord {
  const createdAt = new Date().toISOString();
  const inputs: RunInputs = {
    id: randomUUID(),
    createdAt,
    firstTurn: 0,
    parent: null,
    experimentId: null,
    ...origin,
  };
  const script =
    given ??
    recordedTurns(inputs).map(({ userInput }) => ({
      text: userInput ?? '',
      source: 'recorded' as const,
      by: null,
    }));
  const catchUpTo = inputs.parent?.turn ?? 0;
  return {
    inputs,
    script,
    attempts: [],
    head: {
      updatedAt: createdAt,
      report: null,
      arms: mapArms(inputs.plans, () => ({ sessionId: null, overrides: [], inspection: null })),
      queue: {
        phase: inputs.kind === 'review' ? 'started' : 'pending',
        turnCount: script.length,
        firstTurn: sessionTurnOf(inputs),
        passedOver: [],
        overBudget: false,
        arms: mapArms(inputs.plans, () => ({ autoRun: false, turns: [], catchUpTo, gate: null })),
      },
    },
  };
}

/** What a run of a session would replay. The model calls are slow to read, and only direct replay needs them. */
export async function readRecording(
  { telemetry, recordings }: Pick<PlanningDeps, 'telemetry' | 'recordings'>,
  sessionId: string,
  scope: ReplayScope,
  withCalls: boolean,
): Promise<Selection> {
  if (recordings) return { recording: await recordings(sessionId), sessionTurn: 0 };
  const [session, calls] = await Promise.all([
    telemetry.session(sessionId),
    withCalls ? telemetry.calls(sessionId) : null,
  ]);
  return selectRecording(found(session, `session "${sessionId}"`), calls, scope);
}

/** Gives the recordings to play in place of the telemetry's, such as a dataset's. */
export type RecordingSource = (sessionId: string) => Promise<Recording>;

export interface PlanningDeps extends ReplayDeps {
  recordings?: RecordingSource;
}

export async function planRun<Given extends ConfigInput>(
  deps: PlanningDeps,
  sessionId: string,
  given: Given,
  scope: ReplayScope,
): Promise<Selection & { config: Given; arms: PlannedArm[] }> {
  const isPart = (scope.turn ?? scope.spanId) !== undefined;
  const config = await pinCommits(deps, isPart ? forPartOfSession(deps, given) : given);
  const selection = await readRecording(deps, sessionId, scope, needsRecordedRequests(deps, config));
  if (selection.recording.turns.length === 0) {
    const gap = selection.recording.gaps.find(({ kind }) => kind === 'no_content');
    const why = gap ? ` ${gap.message} ${gap.fix ?? ''}`.trimEnd() : '';
    throw new AppError('invalid', `This session holds no user message to replay.${why}`);
  }
  selection.recording = await withContext(deps, config, selection.recording);
  const arms = await planArms(deps, { ...selection, config });
  return { ...selection, config, arms: arms.map((arm) => withCode(arm, config)) };
}

export interface RunOptions extends ReplayScope {
  experimentId?: string;
  recordings?: RecordingSource;
}

export async function newRun(
  deps: ReplayDeps,
  sessionId: string,
  given: Config,
  { experimentId, recordings, ...scope }: RunOptions,
): Promise<RunRecord> {
  const { arms, ...origin } = await planRun({ ...deps, recordings }, sessionId, given, scope);
  assertChangesApply(arms, given, experimentId !== undefined);
  return newRecord({
    kind: 'comparison',
    ...origin,
    firstTurn: origin.recording.firstTurn ?? 0,
    plans: plansOf(arms),
    experimentId: experimentId ?? null,
  });
}

export function newReview(recording: Session): RunRecord {
  if (recording.turns.length === 0) throw new AppError('invalid', 'This session has no turns to review.');
  return newRecord({ kind: 'review', config: null, recording, plans: {} });
}

/** A fork copies a stateless arm's earlier turns without playing them again, since the agent needs them only as history. */
function copyTurns(parent: RunRecord, arm: ArmName, plan: ArmPlan, before: number): Attempt[] {
  if (plan.setup.stateful || parent.inputs.plans[arm]?.setup.stateful || parent.head.report) return [];
  return currentAttempts(parent, arm)
    .filter(({ index, turn }) => index < before && isFinished(turn.status))
    .map((attempt) => ({
      ...structuredClone(attempt),
      sessionId: null,
      turn: { ...structuredClone(attempt.turn), attempt: 1, inherited: true, requestCount: 0 },
    }));
}

/** The parent's recording. If it was saved without the recorded requests, adds them, provided that the session is unchanged. */
async function recordingWithSteps(
  deps: ReplayDeps,
  { recording }: RunInputs,
): Promise<RunInputs['recording']> {
  if (recording.steps || (await deps.telemetry.missing([recording.sessionId])).length > 0) return recording;
  const current = (await readRecording(deps, recording.sessionId, {}, true)).recording;
  const isSame = ({ trace_id, userInput }: Turn, index: number) =>
    current.turns[index]?.trace_id === trace_id && current.turns[index].userInput === userInput;
  if (!recording.turns.every(isSame)) return recording;
  return {
    ...recording,
    steps: current.steps,
    sideCalls: current.sideCalls,
    laterTurns: current.turns.slice(recording.turns.length),
  };
}

export interface ForkOptions {
  turn: number;
  message?: string;
  config?: Config;
  by: string;
}

/** A review shows every turn of its session, and its fork plays only those with a user message. */
function playablePart(parent: RunRecord, turn: number): { parent: RunRecord; turn: number } {
  const { kind, recording } = parent.inputs;
  if (kind !== 'review' || turn >= recording.turns.length) return { parent, turn };
  if (!isReplayable(recording.turns[turn]!)) {
    throw new AppError('invalid', `This session has no user message at turn ${turn + 1}.`);
  }
  const turns = recording.turns.filter(isReplayable);
  const script = parent.script.filter((_, index) => isReplayable(recording.turns[index]!));
  return {
    parent: { ...parent, script, inputs: { ...parent.inputs, recording: { ...recording, turns } } },
    turn: turns.indexOf(recording.turns[turn]!),
  };
}

export async function newFork(deps: ReplayDeps, forked: RunRecord, options: ForkOptions): Promise<RunRecord> {
  const { message, by } = options;
  const { parent, turn } = playablePart(forked, options.turn);
  const { firstTurn, id: runId } = parent.inputs;
  const sessionTurn = sessionTurnOf(parent.inputs);
  const given = options.config ?? parent.inputs.config;
  if (!given) throw new AppError('invalid', 'This room has no config. Name one with configId.');
  if (turn >= parent.script.length) {
    throw new AppError(
      'invalid',
      `There is no turn ${sessionTurn + turn + 1}: this run has ${parent.script.length}.`,
    );
  }
  const isPart = firstTurn > 0 || parent.inputs.recording.spanId !== undefined;
  const config = await pinCommits(deps, isPart ? forPartOfSession(deps, given) : given);
  const direct = needsRecordedRequests(deps, config);
  const inherited = direct ? await recordingWithSteps(deps, parent.inputs) : parent.inputs.recording;
  const recording = await withContext(deps, config, inherited);
  const planned = await planArms(deps, { config, recording, sessionTurn, inherited: turn });
  const arms = planned.map((arm) => withCode(arm, config));
  // An inherited config is not checked: it may be an experiment's, whose changes need not all apply to this session.
  if (options.config) assertChangesApply(arms, config, false);
  const plans = plansOf(arms);

  const edited = message !== undefined && message !== parent.script[turn]!.text;
  const script = edited
    ? parent.script.with(turn, { text: message, source: 'edited', by })
    : [...parent.script];
  const fork = newRecord(
    { kind: 'comparison', config, recording, firstTurn, sessionTurn, plans, parent: { runId, turn } },
    script,
  );
  fork.head.queue.passedOver = parent.head.queue.passedOver.filter((index) => index < turn);
  mapArms(plans, (plan, arm) => {
    const copies = copyTurns(parent, arm, plan, turn);
    fork.attempts.push(...copies);
    fork.head.queue.arms[arm]!.turns = copies.map((copy) => copy.turn.status);
  });
  return fork;
}
