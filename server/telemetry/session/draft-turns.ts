import type { Part } from '../../../src/lib/protocol/conversation.js';
import { textOf } from '../content/parts.js';
import { withoutWhitespace } from '../fingerprint.js';
import { compareTimes, earliest } from '../time.js';
import { hasQuestion, lastAnswer, partsFrom, questionIn } from '../trace/history.js';
import { emptyTurn, isCall, type TurnDraft } from './draft.js';
import { placeSteps } from './place-steps.js';
import { asksForTool, findSideCalls, isMainAgents } from './side-calls.js';
import {
  byTime,
  modelOf,
  invocationKeyOf,
  openingKey,
  type Call,
  type Opening,
  type StepRef,
  type Steps,
} from './steps.js';

const keyOf = (parts: Part[] | undefined) => withoutWhitespace(textOf(parts ?? []));
const isAttachment = (part: Part) => part.type === 'image' || part.type === 'file';

/** Whether the last assistant message in the history of `call` is the reply to `previous`. */
export function follows(call: Call, previous: Call): boolean {
  const { prior, priorQuestion } = call.history ?? {};
  if (!prior) return false;
  const answer = lastAnswer(previous.output);
  if (answer !== null) return textOf(prior) === answer || keyOf(prior).includes(withoutWhitespace(answer));
  if (previous.error && previous.output.length === 0) return false;
  const asked = keyOf(questionIn(previous.history)) || withoutWhitespace(previous.history?.priorQuestion);
  return asked === '' || asked.includes(withoutWhitespace(priorQuestion));
}

/** Whether `call` starts a new turn rather than continuing `turn`. */
function startsTurn(call: Call, turn: TurnDraft): boolean {
  const last = turn.calls.at(-1);
  if (!last) return !turn.prompt;
  if (call.playedIn && last.playedIn) return call.playedIn !== last.playedIn;
  const isSameTrace = call.traceId === last.traceId;
  const isOtherInvocation = invocationKeyOf(call) !== invocationKeyOf(last);
  if (!call.history) {
    const isMidTurn = last.stoppedForTool || asksForTool(last);
    return !turn.prompt && (isOtherInvocation || !(isSameTrace || isMidTurn));
  }

  const { tail, question } = call.history;
  if (!hasQuestion(tail))
    return (
      !isSameTrace && question !== undefined && !follows(call, last) && !isQuestionOfTurn(question, turn)
    );
  const isRepeat = () => keyOf(partsFrom(tail, 'user')) === keyOf(questionIn(last.history));
  const isRetry = last.error !== undefined && !isOtherInvocation && isRepeat();
  if (isRetry) return false;
  if (!isSameTrace) return true;

  // Within a trace, an application may add user messages itself, between tool results or between steps.
  if (turn.prompt || (!isOtherInvocation && tail.some((message) => message.role === 'tool'))) return false;
  if (follows(call, last)) return true;
  const isSameSetup = call.setup.systemPrompt === last.setup.systemPrompt && modelOf(call) === modelOf(last);
  return isSameSetup && (isOtherInvocation || (call.run === undefined && !isRepeat()));
}

const isQuestionOfTurn = (question: Part[], turn: TurnDraft) =>
  turn.question === undefined || keyOf(question).includes(keyOf(turn.question));

const userMessagesOf = ({ history }: Call) => history?.tail.filter(({ role }) => role === 'user') ?? [];

/** An earlier message that got no answer is still in the history, ahead of the user's new one. */
function countRepeated(call: Call, before: TurnDraft | undefined): number {
  const asked = userMessagesOf(call);
  if (asked.length < 2 || !before?.question) return 0;
  return asked.slice(0, -1).findLastIndex(({ parts }) => keyOf(parts) === keyOf(before.question)) + 1;
}

const newQuestion = (call: Call, repeated = 0): Part[] | undefined =>
  repeated === 0 ? questionIn(call.history) : partsFrom(userMessagesOf(call).slice(repeated), 'user');

/** Whether an opening is one more record of `turn`, rather than the start of the next. */
function belongsToTurn(opening: Opening, turn: TurnDraft): boolean {
  const isPrompt = opening.spanId === null;
  if (isPrompt && opening.question === undefined && opening.answer !== undefined) return true;
  if (isPrompt ? turn.prompt : turn.invocations.length + turn.calls.length > 0) return false;
  const [first] = [...turn.invocations, ...turn.calls];
  const isDuring =
    !first || compareTimes(opening.start, (turn.invocations[0] ?? turn.calls.at(-1) ?? first).end) < 0;
  const agrees =
    !opening.question || !turn.question || keyOf(turn.question).includes(keyOf(opening.question));
  return isDuring && agrees;
}

function addOpening(turn: TurnDraft, opening: Opening) {
  turn.steps.push(opening);
  if (opening.spanId !== null) turn.invocations.push(opening);
  else if (!turn.prompt) turn.prompt = opening;
  else turn.prompt = { ...turn.prompt, end: opening.end, answer: opening.answer };
  turn.question = turn.prompt?.question ?? turn.question ?? opening.question;
}

function addCall(turn: TurnDraft, call: Call, invocation: Opening | undefined) {
  turn.steps.push(call);
  if (turn.calls.length === 0) {
    const sent = newQuestion(call, turn.repeated);
    const attachments = sent?.filter(isAttachment) ?? [];
    const typed = turn.question?.filter((part) => !isAttachment(part) || attachments.length === 0);
    turn.question = typed ? [...typed, ...attachments] : (sent ?? invocation?.question);
  }
  turn.question ??= questionIn(call.history);
  turn.calls.push(call);
  if (invocation) turn.invocations.push(invocation);
}

/** Returns a function that gives each invocation to the first of its calls to ask for it. */
function invocationClaims(openings: Opening[]): (call: Call) => Opening | undefined {
  const unclaimed = new Map<string | undefined, Opening>(openings.map((it) => [openingKey(it), it]));
  return (call) => {
    const key = invocationKeyOf(call);
    const invocation = unclaimed.get(key);
    unclaimed.delete(key);
    return invocation;
  };
}

/** Drafts one turn again from its `steps` and `invocations`. The caller adds the steps that are placed in it. */
export function redraftTurn(steps: TurnDraft['steps'], invocations: Opening[], repeated: number): TurnDraft {
  const turn = { ...emptyTurn(steps[0]?.start ?? '0'), repeated };
  const claim = invocationClaims(invocations);
  for (const step of steps) {
    if (isCall(step)) addCall(turn, step, claim(step));
    else addOpening(turn, step);
  }
  return turn;
}

/** A turn that is known to begin at a step, so that drafting can go on from there without the turns before. */
export interface KnownTurn extends StepRef {
  isCall: boolean;
  repeated: number;
}

const begins = (step: Call | Opening, { traceId, index, isCall: withCall }: KnownTurn) =>
  step.index === index && step.traceId === traceId && isCall(step) === withCall;

/**
 * Groups the steps of a session into turns. With `known`, `steps` need only hold the traces that reach that turn or a
 * later one, and the later turns are returned.
 */
export function draftTurns(steps: Steps, sideCalls = findSideCalls(steps), known?: KnownTurn): TurnDraft[] {
  const { calls, openings } = steps;
  const isInConversation = (call: Call) => isMainAgents(call) && !sideCalls.has(call);
  const invocationsWithCalls = new Set(calls.map(invocationKeyOf));
  const standalone = openings.filter((opening) => !invocationsWithCalls.has(openingKey(opening)));
  const claim = invocationClaims(openings);

  // The empty turn stands for those before the known one, and takes the steps that belong to them.
  const turns = known ? [emptyTurn('0')] : [];
  let skipped = 0;
  for (const step of [...standalone, ...calls.filter(isInConversation)].sort(byTime)) {
    const invocation = isCall(step) ? claim(step) : undefined;
    const isKnown = known && begins(step, known);
    let turn = turns.at(-1);
    if (!turn || isKnown || (isCall(step) ? startsTurn(step, turn) : !belongsToTurn(step, turn))) {
      turn = emptyTurn(earliest([step.start, invocation?.start ?? step.start]));
      turns.push(turn);
    }
    if (isKnown) [turn.repeated, skipped] = [known.repeated, turns.length];
    if (!isCall(step)) {
      addOpening(turn, step);
      continue;
    }
    if (turn.calls.length === 0) {
      const before = turns.at(-2);
      if (before) before.nextCall = step;
      turn.repeated ??= countRepeated(step, before);
    }
    addCall(turn, step, invocation);
  }
  if (known && skipped === 0)
    throw new Error(`A stored turn begins at a step that trace ${known.traceId} lacks`);

  placeSteps(turns, { ...steps, calls: calls.filter((call) => !isInConversation(call)) });
  return turns.slice(skipped);
}
