import { randomUUID } from 'node:crypto';
import type { Config } from '../../src/lib/protocol/config.js';
import type { Session } from '../../src/lib/protocol/conversation.js';
import type { ArmName, ScriptLine } from '../../src/lib/protocol/run.js';
import { Fault } from '../common/errors.js';
import type { ArmPlan, Attempt, RunInputs, RunRecord } from '../store/run-store.js';
import { currentAttempts } from './attempts.js';
import { mapArms } from './by-arm.js';
import type { ReplayParts } from './parts.js';
import { forSingleTurn, planArms } from './planning.js';
import { isFinished } from './queue-position.js';
import { recordedTurns } from './run-view.js';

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
        passedOver: [],
        overBudget: false,
        arms: mapArms(inputs.plans, () => ({ autoRun: false, turns: [], catchUpTo, gate: null })),
      },
    },
  };
}

export interface ComparisonOptions {
  /** Replays only this turn of the session. */
  turn?: number;
  experimentId?: string;
}

export async function newComparison(
  parts: ReplayParts,
  session: Session,
  given: Config,
  { turn, experimentId }: ComparisonOptions,
): Promise<RunRecord> {
  const wanted = turn === undefined ? session.turns : session.turns.slice(0, turn + 1);
  const turns = wanted.filter(({ userInput, userImages }) => userInput || userImages.length > 0);
  if (turn !== undefined && (!session.turns[turn] || turns.at(-1) !== session.turns[turn])) {
    throw new Fault('invalid', `This session has no user message at turn ${turn + 1}.`);
  }
  if (turns.length === 0) {
    const gap = session.gaps.find(({ kind }) => kind === 'no_content');
    const why = gap ? ` ${gap.message} ${gap.fix ?? ''}`.trimEnd() : '';
    throw new Fault('invalid', `This session holds no user message to replay.${why}`);
  }
  const config = turn === undefined ? given : forSingleTurn(given);
  const firstTurn = turn === undefined ? 0 : turns.length - 1;
  const recording = { ...session, turns };
  const plans = await planArms(parts, { config, recording, paidTurns: () => turns.slice(firstTurn) });
  return newRecord({
    kind: 'comparison',
    config,
    recording,
    firstTurn,
    plans,
    experimentId: experimentId ?? null,
  });
}

export function newReview(recording: Session): RunRecord {
  if (recording.turns.length === 0) throw new Fault('invalid', 'This session has no turns to review.');
  return newRecord({ kind: 'review', config: null, recording, plans: {} });
}

/** A stateless arm's earlier turns are only history, so a fork takes them as they are. */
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

export interface ForkOptions {
  turn: number;
  message?: string;
  config?: Config;
  by: string;
}

export async function newFork(
  parts: ReplayParts,
  parent: RunRecord,
  options: ForkOptions,
): Promise<RunRecord> {
  const { turn, message, by } = options;
  const { recording, firstTurn, id: runId } = parent.inputs;
  const given = options.config ?? parent.inputs.config;
  if (!given) throw new Fault('invalid', 'This room has no config. Name one with configId.');
  if (turn >= parent.script.length) {
    throw new Fault('invalid', `There is no turn ${turn + 1}: this run has ${parent.script.length}.`);
  }
  const config = firstTurn > 0 ? forSingleTurn(given) : given;
  const paidTurns = (stateful: boolean) => recordedTurns(parent.inputs).slice(stateful ? 0 : turn);
  const plans = await planArms(parts, { config, recording, paidTurns });

  const edited = message !== undefined && message !== parent.script[turn]!.text;
  const script = edited
    ? parent.script.with(turn, { text: message, source: 'edited', by })
    : [...parent.script];
  const fork = newRecord(
    { kind: 'comparison', config, recording, firstTurn, plans, parent: { runId, turn } },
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
