import { isDeepStrictEqual } from 'node:util';
import type { Measures, Session, Turn } from '../../src/lib/protocol/conversation.js';
import { sumMeasures } from '../../src/lib/protocol/measures.js';
import type { ArmName } from '../../src/lib/protocol/run.js';
import type { Attempt } from '../store/run-store.js';
import { blankTurn, currentAttempts, transcriptOf } from './attempts.js';
import type { Draft } from './draft.js';
import { checkOverrides } from './overrides.js';

// Agents may wrap the user's message in context of their own.
const couldBe = (turn: Turn, { turn: { userInput } }: Attempt) =>
  turn.userInput?.includes(userInput.trim()) ?? true;

const startOf = (turn: Turn) => Number(BigInt(turn.start_time_unix_nano) / 1_000_000n);

/**
 * Which telemetry turns belong to which attempt. Direct replay names its traces. For other agents order decides
 * where it can, since their clocks may be off.
 * Otherwise some telemetry is late or lost, or a turn was split, and each goes to the attempt running when it began.
 */
function matchTurns(turns: Turn[], attempts: Attempt[], selfTraced: boolean): Map<Attempt, Turn[]> {
  if (selfTraced) {
    const own = (attempt: Attempt) =>
      turns.filter(({ traceIds }) => traceIds.some((id) => id === attempt.turn.traceId));
    return new Map(
      attempts.map((attempt) => [attempt, own(attempt)] as const).filter(([, found]) => found.length),
    );
  }
  if (turns.length === attempts.length && turns.every((turn, index) => couldBe(turn, attempts[index]!))) {
    return new Map(attempts.map((attempt, index) => [attempt, [turns[index]!]]));
  }
  const matches = new Map<Attempt, Turn[]>();
  for (const turn of turns) {
    const distance = ({ turn: { startedAt } }: Attempt) => Math.abs(startOf(turn) - Date.parse(startedAt));
    const sameText = turn.userInput ? attempts.filter((it) => !matches.has(it) && couldBe(turn, it)) : [];
    const attempt =
      sameText.sort((a, b) => distance(a) - distance(b))[0] ??
      attempts.findLast(({ turn: { startedAt } }) => Date.parse(startedAt) <= startOf(turn));
    if (attempt) matches.set(attempt, [...(matches.get(attempt) ?? []), turn]);
  }
  return matches;
}

/** Times stay as Lockstep measured them. Tokens and cost come from telemetry, unless the stream told more. */
function merge(streamed: Measures, telemetry: Measures): Measures {
  const { durationMs, timeToFirstTokenMs } = streamed;
  const lessComplete = telemetry.totalTokens === null || (telemetry.partial && !streamed.partial);
  const usage = lessComplete && streamed.totalTokens !== null ? streamed : telemetry;
  const toolCallCount = Math.max(streamed.toolCallCount, telemetry.toolCallCount);
  return { ...usage, durationMs, timeToFirstTokenMs, toolCallCount };
}

/** Adds what an arm's telemetry knows to the turns that Lockstep played. */
export function joinTelemetry(draft: Draft, arm: ArmName, telemetry: Session): void {
  const plan = draft.base.inputs.plans[arm]!;
  const selfTraced = plan.setup.agent.kind === 'model';
  const sent = draft.base.attempts.filter((it) => it.arm === arm && it.sessionId === telemetry.sessionId);
  for (const [attempt, turns] of matchTurns(telemetry.turns, sent, selfTraced)) {
    const { metrics, traceId } = attempt.turn;
    const joined = {
      metrics: merge(metrics, sumMeasures(turns.map((turn) => turn.metrics))),
      traceId: turns[0]!.trace_id,
    };
    if (!isDeepStrictEqual(joined, { metrics, traceId })) draft.patch(attempt, { turn: joined });
  }
  const record = draft.head.arms[arm]!;
  // Telemetry that Lockstep wrote itself can confirm nothing.
  if (!selfTraced) record.overrides = checkOverrides(record.overrides, plan, telemetry);
}

/** Makes an arm's turns out of its telemetry, for a run whose agents another program drove. */
export function adoptTelemetry(draft: Draft, arm: ArmName, telemetry: Session): void {
  const state = draft.head.queue.arms[arm]!;
  const existing = currentAttempts(draft.base, arm);
  const turns = telemetry.turns.slice(0, draft.head.queue.turnCount);
  for (const [index, recorded] of turns.entries()) {
    const { userImages, ...transcript } = transcriptOf(recorded);
    const startedAt = new Date(startOf(recorded)).toISOString();
    const turn = blankTurn({ ...transcript, status: 'completed', startedAt });
    const known = existing[index]?.turn;
    if (!known || !isDeepStrictEqual({ ...known, attempt: 1 }, turn)) {
      draft.addAttempt(arm, index, turn, telemetry.sessionId);
    }
    state.turns[index] = 'completed';
  }
}
