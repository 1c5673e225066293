import type { Session, Turn } from '../../src/lib/protocol/conversation.js';
import { UNKNOWN_MEASURES, sumKnown } from '../../src/lib/domain/measures.js';
import { stringifyJson } from '../../src/lib/domain/json.js';
import type { ReplayScope } from '../../src/lib/protocol/preview.js';
import type { RecordedCall } from '../../src/lib/protocol/request.js';
import { recordedSteps } from '../agents/direct/steps.js';
import type { RecordedStep, Recording, SideCall } from '../telemetry/recording.js';
import { AppError, found } from '../util/errors.js';
import { textOf } from '../telemetry/content/parts.js';
import { partsFrom } from '../telemetry/trace/history.js';

/** A recording, and the number that the session gives to the first turn that is played. */
export interface Selection {
  recording: Recording;
  sessionTurn: number;
}

export const isReplayable = ({ userInput, userImages }: Turn): boolean =>
  !!userInput || userImages.length > 0;

/** `calls` is indexed by turn. */
function sideCallsIn(calls: RecordedCall[][]): SideCall[] {
  const kinds = new Map<string, SideCall>();
  calls.forEach((ofTurn, turn) => {
    for (const { inConversation, agent, model, provider, request } of ofTurn) {
      if (inConversation || !request) continue;
      const { api, tools, parameters } = request;
      const messages = request.messages.filter(({ role }) => role === 'system');
      const call = { agent, model, provider, request: { api, messages, tools, parameters } };
      const key = stringifyJson(call);
      const { turns } = kinds.get(key) ?? kinds.set(key, { ...call, turns: [] }).get(key)!;
      if (turns.at(-1) !== turn) turns.push(turn);
    }
  });
  return [...kinds.values()];
}

function wholeRecording(session: Session, calls: RecordedCall[] | null): Recording {
  const recording = { ...session, turns: session.turns.filter(isReplayable) };
  if (!calls) return recording;
  const byTurn = new Map(session.turns.map((turn): [Turn, RecordedCall[]] => [turn, []]));
  for (const call of calls) byTurn.get(session.turns[call.turn]!)?.push(call);
  const played = recording.turns.map((turn) => byTurn.get(turn)!);
  const sideCalls = sideCallsIn(played);
  return {
    ...recording,
    steps: recordedSteps(recording, played),
    ...(sideCalls.length > 0 && { sideCalls }),
  };
}

/** A turn that holds nothing but one model call. */
function turnOfCall(turn: Turn, call: RecordedCall, { request, answer }: RecordedStep): Turn {
  const asked = request.messages.findLast(({ role }) => role === 'user')?.parts ?? [];
  const modelCalls = turn.modelCalls.filter(({ spanId }) => spanId === call.spanId);
  const { usage, durationMs = null, estimatedCost = null } = modelCalls[0] ?? {};
  const { inputTokens = null, cachedInputTokens = null, outputTokens = null } = usage ?? {};
  const unanswered = {
    output: null,
    error: null,
    startTimeUnixNano: null,
    endTimeUnixNano: null,
    spanId: null,
  };
  const toolCalls = answer.flatMap((part) =>
    part.type === 'tool_call' ? [{ id: part.id, name: part.name, input: part.input, ...unanswered }] : [],
  );
  return {
    ...turn,
    trace_id: call.traceId,
    traceIds: [call.traceId],
    userInput: textOf(asked) ?? '',
    userImages: asked.filter((part) => part.type === 'image'),
    llmOutput: textOf(answer),
    agentMessages: [{ role: 'assistant', parts: answer }],
    subAgents: [],
    toolCalls,
    modelCalls,
    metrics: {
      ...UNKNOWN_MEASURES,
      ...{ durationMs, inputTokens, cachedInputTokens, outputTokens, estimatedCost },
      totalTokens: sumKnown([inputTokens, outputTokens]),
      toolCallCount: toolCalls.length,
    },
    error: call.error,
  };
}

function selectCall(session: Session, calls: RecordedCall[], spanId: string): Selection {
  const call = found(
    calls.find((it) => it.spanId === spanId),
    `model call with the span id "${spanId}" in this session`,
  );
  const { agent, model, provider, request, output, gaps } = call;
  const inConversation = wholeRecording(session, calls)
    .steps!.flat()
    .find((step) => step.spanId === spanId);
  const step = inConversation
    ? { ...inConversation, gaps: inConversation.gaps.filter(({ subject }) => subject !== 'calls') }
    : request && { spanId, agent, model, provider, request, gaps, answer: partsFrom(output, 'assistant') };
  if (!step) {
    const why = gaps.map(({ message }) => ` ${message}`).join('');
    throw new AppError(
      'invalid',
      `This call's request was not recorded whole, so it cannot be replayed.${why}`,
    );
  }
  const turns = [turnOfCall(session.turns[call.turn]!, call, step)];
  return {
    recording: { ...session, model, provider, turns, steps: [[step]], spanId },
    sessionTurn: call.turn,
  };
}

/** What a run of this session replays. `calls` are needed only for direct replay. */
export function selectRecording(
  session: Session,
  calls: RecordedCall[] | null,
  { turn, spanId }: ReplayScope,
): Selection {
  if (turn !== undefined && spanId !== undefined)
    throw new AppError('invalid', 'Give turn or spanId, not both.');
  if (spanId !== undefined) return selectCall(session, calls ?? [], spanId);
  const whole = wholeRecording(session, calls);
  if (turn === undefined) return { recording: whole, sessionTurn: 0 };

  const firstTurn = whole.turns.indexOf(session.turns[turn]!);
  if (firstTurn === -1)
    throw new AppError('invalid', `This session has no user message at turn ${turn + 1}.`);
  const [turns, laterTurns] = [whole.turns.slice(0, firstTurn + 1), whole.turns.slice(firstTurn + 1)];
  return { recording: { ...whole, turns, laterTurns, firstTurn }, sessionTurn: turn };
}
