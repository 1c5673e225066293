import type { Part, Turn } from '../../../src/lib/protocol/conversation.js';
import type { ModelRequest, RequestMessage } from '../../../src/lib/protocol/request.js';
import { textOf } from '../../telemetry/content/parts.js';
import { partsFrom } from '../../telemetry/trace/history.js';
import type { PlayedTurn } from '../agent.js';
import type { RecordedStep, Recording } from '../../telemetry/recording.js';
import { toText } from '../../telemetry/content/values.js';
import {
  dropsTextBesideCalls,
  formatLikeAgent,
  inRecordedOrder,
  withoutTextBesideCalls,
  withPrefill,
} from './agent-habits.js';
import type { AgentFlow, Position } from './flow.js';
import {
  comparableText,
  exchangesOf,
  isAgentMessage,
  replaceWords,
  toolsCalledIn,
  userMessage,
} from './messages.js';
import { canonicalArguments } from './recorded-results.js';
import { answerIn } from './text-tools.js';

/** What an arm has said in one turn, with the position at which it gave each answer. */
export interface OwnTurn extends PlayedTurn {
  positions: Position[];
}

function behaviourOf(messages: RequestMessage[]): string {
  const parts = messages.filter(isAgentMessage).flatMap((message) => message.parts);
  const calls = parts.flatMap((part) =>
    part.type === 'tool_call' ? [part.name, canonicalArguments(part.input)] : [],
  );
  const results = parts.flatMap((part) => (part.type === 'tool_result' ? [toText(part.output)] : []));
  return JSON.stringify([comparableText(parts), calls, results]);
}

/** Puts `text` in place of the recorded words in a turn's user messages, and keeps any template around them. */
function reworded(userMessages: RequestMessage[], recorded: string, text: string): RequestMessage[] {
  if (text === recorded) return userMessages;
  const bare = userMessages.findLast(({ parts }) => textOf(parts) === recorded);
  const edited = userMessages.map((message) =>
    recorded && (!bare || message === bare) ? replaceWords(message, recorded, text) : message,
  );
  if (edited.some((message, index) => message !== userMessages[index])) return edited;
  const attachments = userMessages.flatMap(({ parts }) => parts).filter(({ type }) => type !== 'text');
  return [{ ...userMessages.at(-1), role: 'user', parts: [...userMessage(text, []).parts, ...attachments] }];
}

/** Replaces the original's exchanges with the arm's. Messages that the agent's code inserted between them stay. */
function replaceExchanges(segment: RequestMessage[], steps: RecordedStep[], own: RequestMessage[][]) {
  const modelCalled = new Set(steps.flatMap(({ answer }) => toolsCalledIn(answer)));
  const isFromCode = (parts: Part[]) =>
    toolsCalledIn(parts).length > 0 && !toolsCalledIn(parts).some((name) => modelCalled.has(name));
  const blocks: { isOriginal: boolean; messages: RequestMessage[] }[] = [];
  for (const message of segment) {
    const isOriginal =
      message.role === 'tool'
        ? (blocks.at(-1)?.isOriginal ?? true)
        : message.role === 'assistant' && !isFromCode(message.parts);
    if (blocks.at(-1)?.isOriginal !== isOriginal) blocks.push({ isOriginal, messages: [] });
    blocks.at(-1)!.messages.push(message);
  }
  const last = blocks.findLast(({ isOriginal }) => isOriginal);
  if (!last) return [...segment, ...own.flat()];
  const dropsText = dropsTextBesideCalls(segment, steps);
  const left = own.map((exchange) => (dropsText ? exchange.map(withoutTextBesideCalls) : exchange));
  return blocks.flatMap((block) => {
    if (!block.isOriginal) return block.messages;
    const recorded = exchangesOf(block.messages);
    const replacing = left.splice(0, block === last ? left.length : recorded.length);
    return formatLikeAgent(
      replacing.flatMap((exchange, at) => inRecordedOrder(exchange, recorded[at])),
      block.messages,
    );
  });
}

/**
 * For an agent that writes tool calls as text: the recorded text if the arm answered as the original did in `steps`,
 * and otherwise the arm's own exchanges. Null for any other agent, and for one whose model is offered no tools.
 */
function inPlaceOfText(
  segment: RequestMessage[],
  own: RequestMessage[],
  steps: RecordedStep[],
  request: ModelRequest,
) {
  if (!request.hasToolsAsText) return null;
  const all = exchangesOf(own);
  // An answer that was given through a tool is repeated for the reader, and is not part of the history.
  const exchanges = answerIn(all.at(-2)?.[0]?.parts ?? [], request) ? all.slice(0, -1) : all;
  const repeats = ({ answer }: RecordedStep, at: number) =>
    behaviourOf([{ role: 'assistant', parts: answer }]) === behaviourOf(exchanges[at]!.slice(0, 1));
  if (exchanges.length === steps.length && steps.every(repeats)) return segment;
  return request.tools.length > 0 ? exchanges.flat() : null;
}

/** Builds an arm's requests from the recorded ones, by putting its own turns in place of the original's. */
export class History {
  #keepsToolCalls: boolean | undefined;
  readonly #recording: Recording;
  readonly #flow: AgentFlow;

  constructor(recording: Recording, flow: AgentFlow) {
    this.#recording = recording;
    this.#flow = flow;
  }

  /**
   * `earlier` holds the turns to take from the arm. With `omitsOtherTurns`, the original's other turns are left out.
   */
  requestAt(
    position: Position,
    current: OwnTurn,
    earlier: OwnTurn[],
    omitsOtherTurns: boolean,
  ): ModelRequest {
    const { turns } = this.#recording;
    const recorded = this.#flow.requestAt(position);
    const ranges = this.#flow.locator.locate(recorded.messages, position.turn);
    const own = new Map(earlier.map((played) => [played.turn, played]));
    let isEdited = recorded.isEdited;

    const messages = recorded.messages.slice(0, ranges[0]?.start);
    for (const range of ranges) {
      const original = recorded.messages.slice(range.start, range.end);
      const played = range.turn === current.turn ? current : own.get(range.turn);
      let sent = omitsOtherTurns ? original.filter(({ role }) => role === 'system') : original;
      if (played) {
        const [userMessages, segment] = [
          original.slice(0, range.answer - range.start),
          original.slice(range.answer - range.start),
        ];
        sent = [
          ...reworded(userMessages, turns[range.turn]!.userInput ?? '', played.text),
          ...(played === current
            ? this.#currentTurnMessages(segment, position, current)
            : this.#earlierTurnMessages(segment, played)),
        ];
      } else if (!omitsOtherTurns && range.turn === position.turn) {
        // A typed message follows a turn that the arm skipped, and that turn's request lacks its answer.
        sent = [...recorded.messages.slice(range.start, range.answer), ...turns[range.turn]!.agentMessages];
      }
      isEdited ||=
        sent.length !== original.length || sent.some((message, index) => message !== original[index]);
      messages.push(...sent);
    }
    for (const typed of [...earlier, current].filter(({ turn }) => turn >= turns.length)) {
      messages.push(userMessage(typed.text, []), ...typed.messages);
    }
    return {
      ...recorded,
      messages: this.#withPastedAnswers(messages, position, current),
      ...(isEdited && { isEdited }),
    };
  }

  /** The arm's messages in the current turn. After a handoff, the receiving agent may see only some of them. */
  #currentTurnMessages(
    segment: RequestMessage[],
    position: Position,
    { messages, positions }: OwnTurn,
  ): RequestMessage[] {
    if (messages.length === 0) return segment;
    const steps = this.#flow.steps[position.turn]!;
    const inPlace = inPlaceOfText(segment, messages, steps.slice(0, position.index), position.setup.request);
    if (inPlace) return inPlace;
    const assistantParts = partsFrom(segment, 'assistant');
    const isShown = ({ answer }: RecordedStep) =>
      toolsCalledIn(answer).length > 0
        ? toolsCalledIn(answer).some((name) => toolsCalledIn(assistantParts).includes(name))
        : comparableText(assistantParts) !== '';
    const shown = exchangesOf(messages).filter((_, at) => {
      const { index } = positions[at]!;
      return index >= position.index || isShown(steps[index]!);
    });
    return replaceExchanges(segment, steps, shown);
  }

  /** The arm's messages in an earlier turn, trimmed the way the agent trimmed its own history. */
  #earlierTurnMessages(segment: RequestMessage[], { turn, messages, positions }: OwnTurn): RequestMessage[] {
    const steps = this.#flow.steps[turn]!;
    const inPlace = inPlaceOfText(segment, messages, steps, steps[0]!.request);
    if (inPlace) return inPlace;
    const isEcho = segment.some(isAgentMessage);
    if (isEcho && behaviourOf(messages) === behaviourOf(this.#recording.turns[turn]!.agentMessages))
      return segment;
    const kept = toolsCalledIn(partsFrom(segment, 'assistant'));
    const exchanges = exchangesOf(messages);
    const ending = exchanges.splice(-1).map((last) => withPrefill(last, steps[0]!, segment));
    const shown = exchanges.filter((_, at) => {
      const { answer } = steps[positions[at]!.index]!;
      const called = toolsCalledIn(answer);
      return isEcho && called.length > 0
        ? called.some((name) => kept.includes(name))
        : this.#agentKeepsToolCalls();
    });
    return replaceExchanges(segment, steps, [...shown, ...ending]);
  }

  #agentKeepsToolCalls(): boolean {
    const { turns } = this.#recording;
    const usesTools = ({ agentMessages }: Turn) =>
      toolsCalledIn(partsFrom(agentMessages, 'assistant')).length > 0;
    if (this.#keepsToolCalls === undefined) {
      const turn = turns.slice(0, -1).findIndex(usesTools);
      const messages = turn === -1 ? [] : this.#flow.steps[turn + 1]![0]!.request.messages;
      const range = this.#flow.locator.locate(messages, turn + 1).find((it) => it.turn === turn);
      this.#keepsToolCalls =
        !range || messages.slice(range.answer, range.end).some(({ role }) => role === 'tool');
    }
    return this.#keepsToolCalls;
  }

  /** A pipeline pastes one call's answer into the next call's prompt. This puts the arm's answer there instead. */
  #withPastedAnswers(messages: RequestMessage[], { turn }: Position, current: OwnTurn): RequestMessage[] {
    return exchangesOf(current.messages).reduce((edited, [answer], at) => {
      const stage = this.#flow.steps[turn]!.slice(current.positions[at]!.index);
      const find = textOf(
        stage.find((step) => toolsCalledIn(step.answer).length === 0)?.answer ?? [],
      )?.trim();
      if (!find || toolsCalledIn(answer!.parts).length > 0) return edited;
      const before = new Set(this.#flow.steps[turn]![0]!.request.messages.map(({ parts }) => textOf(parts)));
      const isPasted = (message: RequestMessage) =>
        !isAgentMessage(message) && !before.has(textOf(message.parts));
      const own = textOf(answer!.parts)?.trim() ?? '';
      return edited.map((message) => (isPasted(message) ? replaceWords(message, find, own) : message));
    }, messages);
  }
}
