import { isDeepStrictEqual } from 'node:util';
import type { Measures, Session, Turn } from '../../src/lib/protocol/conversation.js';
import { sumMeasures } from '../../src/lib/domain/measures.js';
import type { ArmName, ArmTurn } from '../../src/lib/protocol/run.js';
import { capabilitiesOf } from '../agents/registry.js';
import type { Attempt } from '../store/run-store.js';
import type { SessionVersion, TelemetryReads } from '../store/telemetry-store.js';
import { blankTurn, currentAttempts, sentTraceId } from './attempts.js';
import type { Draft } from './draft.js';
import { checkOverrides } from './override-checks.js';
import { checkControlTools, withTracedCalls } from './tool-checks.js';
import { transcriptOf } from './transcript.js';
import { MAX_TURN_TOOL_CALLS } from './turn-recorder.js';

/**
 * An arm's telemetry, of which each read fetches only the turns that have changed. The others stay the same objects,
 * so what was worked out for them is kept, and the end of a turn costs about the same however long the run.
 */
export class ArmTelemetry {
  readonly #store: Pick<TelemetryReads, 'sessionChanges'>;
  #known: { sessionId: string; version: SessionVersion; turns: Turn[] } | undefined;

  constructor(store: Pick<TelemetryReads, 'sessionChanges'>) {
    this.#store = store;
  }

  /** Its turns have no messages, which a join does not need. */
  async read(sessionId: string): Promise<Session | null> {
    const known = this.#known?.sessionId === sessionId ? this.#known : undefined;
    const changes = await this.#store.sessionChanges(sessionId, known?.version ?? null);
    this.#known = undefined;
    if (!changes) return null;
    const { version, from, session } = changes;
    const changed = session.turns.map((turn) => ({
      ...turn,
      userImages: [],
      userFiles: [],
      agentMessages: [],
      subAgents: [],
    }));
    const turns = [...(known?.turns.slice(0, from) ?? []), ...changed];
    this.#known = { sessionId, version, turns };
    return { ...session, turns };
  }
}

/** Computes once for each object. */
function remembered<Key extends object, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const values = new WeakMap<Key, Value>();
  return (key) => values.get(key) ?? values.set(key, compute(key)).get(key)!;
}

// Agents may wrap the user's message in context of their own.
const hasSameMessage = (turn: Turn, { turn: { userInput } }: Attempt) =>
  turn.userInput?.includes(userInput.trim()) ?? true;

const startOf = remembered((turn: Turn) => Number(BigInt(turn.start_time_unix_nano) / 1_000_000n));
const traceSentWith = remembered((attempt: Attempt) => sentTraceId(attempt.sessionId!, attempt));

const comparisonsOf = remembered((_turn: Turn) => ({
  last: undefined as Attempt | undefined,
  count: 0,
  same: [] as Attempt[],
}));

/** The attempts that have a turn's message. A run only ever adds attempts, so each is compared with the turn once. */
function attemptsWithMessage(turn: Turn, attempts: Attempt[]): Attempt[] {
  const compared = comparisonsOf(turn);
  if (attempts[compared.count - 1] !== compared.last) Object.assign(compared, { count: 0, same: [] });
  compared.same.push(...attempts.slice(compared.count).filter((attempt) => hasSameMessage(turn, attempt)));
  return Object.assign(compared, { count: attempts.length, last: attempts.at(-1) }).same;
}

/** Gives each attempt the telemetry turns that hold its trace. */
function matchByTrace(
  turns: Turn[],
  attempts: Attempt[],
  traceOf: (attempt: Attempt) => string | null,
): Map<Attempt, Turn[]> {
  const byTrace = new Map<string | null, Turn[]>();
  for (const turn of turns)
    for (const id of turn.traceIds) byTrace.set(id, [...(byTrace.get(id) ?? []), turn]);
  const matches = new Map<Attempt, Turn[]>();
  for (const attempt of attempts) {
    const own = byTrace.get(traceOf(attempt));
    if (own) matches.set(attempt, own);
  }
  return matches;
}

/**
 * Matches by order if the counts and messages agree, since an agent's clock may be off. If not, telemetry is late or
 * lost, or a turn was split: each turn then goes to the nearest attempt with its message, or else to the attempt that
 * was running when it began.
 */
function matchByMessage(turns: Turn[], attempts: Attempt[]): Map<Attempt, Turn[]> {
  if (
    turns.length === attempts.length &&
    turns.every((turn, index) => hasSameMessage(turn, attempts[index]!))
  ) {
    return new Map(attempts.map((attempt, index) => [attempt, [turns[index]!]]));
  }
  const matches = new Map<Attempt, Turn[]>();
  for (const turn of turns) {
    const distance = ({ turn: { startedAt } }: Attempt) => Math.abs(startOf(turn) - Date.parse(startedAt));
    const sameText = turn.userInput
      ? attemptsWithMessage(turn, attempts).filter((it) => !matches.has(it))
      : [];
    const attempt =
      sameText.sort((a, b) => distance(a) - distance(b))[0] ??
      attempts.findLast(({ turn: { startedAt } }) => Date.parse(startedAt) <= startOf(turn));
    if (attempt) matches.set(attempt, [...(matches.get(attempt) ?? []), turn]);
  }
  return matches;
}

/** Direct replay knows its trace ids. Another agent may have continued the trace that it was sent, or not. */
function matchTurns(turns: Turn[], attempts: Attempt[], selfTraced: boolean): Map<Attempt, Turn[]> {
  if (selfTraced) return matchByTrace(turns, attempts, ({ turn }) => turn.traceId);
  const matches = matchByTrace(turns, attempts, traceSentWith);
  const taken = new Set([...matches.values()].flat());
  const others = turns.filter((turn) => !taken.has(turn));
  for (const [attempt, found] of matchByMessage(others, attempts)) {
    matches.set(attempt, [...(matches.get(attempt) ?? []), ...found]);
  }
  return matches;
}

/**
 * Keeps Lockstep's own timings, and takes tokens and cost from telemetry. Telemetry arrives in pieces, so until it
 * includes the end of the answer it must not lower the counts that the stream reported.
 */
function merge({ metrics: known, output, toolCalls }: ArmTurn, turns: Turn[], selfTraced: boolean): Measures {
  const telemetry = sumMeasures(turns.map((turn) => turn.metrics));
  const finalAnswer = turns.at(-1)?.llmOutput?.trim();
  const whole =
    telemetry.totalTokens !== null &&
    !telemetry.partial &&
    finalAnswer &&
    output.trim().endsWith(finalAnswer);
  const usage = whole || (telemetry.totalTokens ?? 0) >= (known.totalTokens ?? 0) ? telemetry : known;
  // The request of a single replayed call holds the original's earlier tool calls, which the arm did not make.
  // Nor does the count build on an earlier join, which may have given this turn a later turn's call.
  const toolCallCount = selfTraced
    ? known.toolCallCount
    : Math.max(toolCalls.length, telemetry.toolCallCount);
  return {
    ...usage,
    durationMs: known.durationMs,
    timeToFirstTokenMs: known.timeToFirstTokenMs,
    toolCallCount,
  };
}

/** For each attempt, what it and its telemetry were when a join last found nothing to change. */
const settled = new WeakMap<Attempt, unknown[]>();

/** Adds what an arm's telemetry knows to the turns that Lockstep played. */
export function joinTelemetry(draft: Draft, arm: ArmName, telemetry: Session): void {
  const plan = draft.base.inputs.plans[arm]!;
  const { tracedByLockstep: selfTraced, takesTraceparent } = capabilitiesOf(plan.setup.agent);
  const sent = draft.base.attempts.filter((it) => it.arm === arm && it.sessionId === telemetry.sessionId);
  for (const [attempt, turns] of matchTurns(telemetry.turns, sent, selfTraced)) {
    const { metrics, traceId, toolCalls, status } = attempt.turn;
    const inputs = [metrics, traceId, toolCalls, status, attempt.turn.output, ...turns];
    const before = settled.get(attempt);
    if (before?.length === inputs.length && before.every((input, index) => input === inputs[index])) continue;
    const joined = {
      metrics: merge(attempt.turn, turns, selfTraced),
      traceId: turns[0]!.trace_id,
    };
    if (!isDeepStrictEqual(joined, { metrics, traceId })) draft.patch(attempt, { turn: joined });
    // A streaming turn's calls are still changing. It is joined again when it ends.
    if (status === 'streaming') continue;
    const traced = turns.flatMap((turn) => turn.toolCalls).slice(0, MAX_TURN_TOOL_CALLS);
    const completed = takesTraceparent ? withTracedCalls(toolCalls, traced) : toolCalls;
    if (!isDeepStrictEqual(completed, toolCalls)) {
      draft.patch(attempt, { turn: { toolCalls: completed } });
      checkControlTools(draft, attempt);
    }
    if (!draft.patches.has(attempt)) settled.set(attempt, inputs);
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
