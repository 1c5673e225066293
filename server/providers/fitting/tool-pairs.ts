import { createHash } from 'node:crypto';
import { isJsonObject } from '../../../src/lib/domain/json.js';
import { toText } from '../../telemetry/content/values.js';
import {
  MADE_UP_ID,
  partsOf,
  textPart,
  type PartOf,
  type SentMessage,
  type SentPart,
} from '../sent-request.js';
import type { FittingState } from './state.js';

type Call = PartOf<'tool_call'>;
type Result = PartOf<'tool_result'>;

export const resultText = ({ exactText, output }: Result): string => exactText ?? toText(output);
export const argumentsText = ({ exactText, input }: Call): string => exactText ?? toText(input ?? {});

const resultAsText = (result: Result) =>
  textPart(`[Result of ${result.name ?? 'a tool'}: ${resultText(result)}]`);

/** Assigns tool-call ids that the target accepts, keeping the recorded id where possible. */
class CallIds {
  readonly #used = new Set<string>();
  readonly #idPattern: RegExp;
  readonly #isMistral: boolean;
  #generatedCount = 0;
  readonly #fitting: FittingState;

  constructor(fitting: FittingState) {
    this.#fitting = fitting;
    const { api, model, service } = fitting;
    this.#isMistral = service === 'mistral' || model.family === 'mistral';
    if (this.#isMistral) this.#idPattern = /^[a-zA-Z0-9]{9}$/;
    else if (fitting.hasClaudeLimits || api === 'bedrock')
      this.#idPattern = api === 'openai-chat' ? /^[\w-]{1,40}$/ : /^[\w-]{1,64}$/;
    else if (api === 'openai-chat' && model.family !== 'gemini') this.#idPattern = /^.{1,40}$/;
    else this.#idPattern = api === 'openai-responses' ? /^.{1,64}$/ : /./;
  }

  /** Chat Completions and Gemini allow a later message to reuse an id. */
  nextMessage(): void {
    const { api, isSameApi, hasClaudeLimits } = this.#fitting;
    if (isSameApi && !hasClaudeLimits && (api === 'openai-chat' || api === 'google')) this.#used.clear();
  }

  for({ id: recorded, live }: Call): string | null {
    const fitting = this.#fitting;
    if (fitting.api === 'google' && recorded?.startsWith(MADE_UP_ID)) return null;
    if (fitting.api === 'google' && (recorded === null || fitting.target.provider.kind === 'vertex')) {
      if (recorded !== null && !fitting.isSameApi && !live)
        fitting.dropped('messages', 'takes no tool-call ids, so calls and results are paired by their order');
      return null;
    }
    let id = recorded ?? '';
    while (!this.#idPattern.test(id) || this.#used.has(id)) {
      const plain = `call_${++this.#generatedCount}`;
      id = this.#isMistral ? createHash('sha256').update(plain).digest('hex').slice(0, 9) : plain;
    }
    this.#used.add(id);
    if (id !== recorded)
      fitting.changed(
        'messages',
        'gets new ids for tool calls whose ids are missing, repeated or not of its form',
      );
    return id;
  }
}

function fitArguments(fitting: FittingState, call: Call): Call {
  if (fitting.isOpenAiApi || isJsonObject(call.input)) return call;
  fitting.changed(
    'messages',
    'takes only an object as the arguments of a tool call, so others are sent empty',
  );
  return { ...call, input: {} };
}

/** Bedrock refuses tool calls in the history of a request that offers no tools. */
function flattenCalls(fitting: FittingState): void {
  const flat = (part: SentPart): SentPart => {
    if (part.type !== 'tool_call' && part.type !== 'tool_result') return part;
    fitting.changed('messages', 'takes no earlier tool calls while it has no tools, so it gets them as text');
    return part.type === 'tool_result'
      ? resultAsText(part)
      : textPart(`[Called ${part.name}: ${argumentsText(part)}]`);
  };
  fitting.request.messages = fitting.request.messages.map((message) => ({
    ...message,
    role: message.role === 'tool' ? 'user' : message.role,
    parts: message.parts.map(flat),
  }));
}

/** Ensures that each message with tool calls is followed by one `tool` message that answers every call once. */
export function fitToolPairs(fitting: FittingState): void {
  const { request } = fitting;
  if (fitting.api === 'bedrock' && request.tools.length === 0) return flattenCalls(fitting);
  const ids = new CallIds(fitting);
  const messages: SentMessage[] = [];
  let open: { recordedId: string | null; call: Call }[] = [];
  let results: SentMessage = { role: 'tool', parts: [] };

  function closeOpenCalls(): void {
    for (const { call } of open) {
      const output = 'No result was recorded.';
      results.parts.push({ type: 'tool_result', id: call.id, name: call.name, output, isError: true });
      fitting.changed(
        'messages',
        'needs a result for every tool call, so it is told where none was recorded',
      );
    }
    open = [];
  }

  function addAnswer(message: SentMessage, parts: SentPart[]): void {
    // Some recordings split one answer into several messages.
    const continues = open.length > 0 && results.parts.length === 0 && messages.at(-1) === results;
    if (!continues && !parts.some(({ type }) => type === 'tool_call'))
      return void messages.push({ ...message, parts });
    if (!continues) {
      closeOpenCalls();
      ids.nextMessage();
      messages.push({ ...message, parts: [] }, (results = { role: 'tool', parts: [] }));
    }
    for (const part of parts) {
      const sent = part.type === 'tool_call' ? { ...fitArguments(fitting, part), id: ids.for(part) } : part;
      if (part.type === 'tool_call') open.push({ recordedId: part.id, call: sent as Call });
      messages.at(-2)!.parts.push(sent);
    }
  }

  /** How many of the calls that follow `call` in its message have their results. */
  function answeredAfter(call: Call): number {
    const calls = partsOf(messages[messages.lastIndexOf(results) - 1]!, 'tool_call');
    return calls.slice(calls.indexOf(call) + 1).filter((later) => !open.some((it) => it.call === later))
      .length;
  }

  function addResult(result: Result, { name: speaker }: SentMessage): SentPart[] {
    const canPair = ({ recordedId }: (typeof open)[number]) => recordedId === null || result.id === null;
    const pair =
      open.find(({ recordedId }) => result.id !== null && recordedId === result.id) ??
      open.find(({ call }) => call.name === result.name) ??
      open.find(canPair);
    if (!pair) {
      fitting.changed('messages', 'takes no tool result without its call, so it gets such results as text');
      return [resultAsText(result)];
    }
    if (messages.at(-1) !== results)
      fitting.changed('messages', 'needs each tool result straight after its call, so some are moved there');
    open.splice(open.indexOf(pair), 1);
    // Without ids, only their order pairs the results with the calls.
    const later = pair.call.id === null ? answeredAfter(pair.call) : 0;
    results.parts.splice(results.parts.length - later, 0, {
      ...result,
      id: pair.call.id,
      name: pair.call.name,
    });
    results.name ??= speaker;
    return [];
  }

  /** Parts of a tool message other than paired results. They are sent as a user message after the results. */
  let extras: SentPart[] = [];
  const addExtras = () => {
    if (extras.length > 0) messages.push({ role: 'user', parts: extras });
    extras = [];
  };
  for (const message of request.messages) {
    const parts = message.parts.filter(({ type }) => type !== 'tool_result');
    if (message.role !== 'tool') addExtras();
    if (message.role === 'assistant') addAnswer(message, parts);
    for (const result of partsOf(message, 'tool_result')) extras.push(...addResult(result, message));
    if (message.role === 'tool' && parts.length > 0) {
      fitting.changed(
        'messages',
        'gets what a tool gave beside its result, such as an image, as a user message',
      );
      extras.push(...parts);
    } else if (
      message.role === 'system' ||
      (message.role === 'user' && (parts.length > 0 || message.parts.length === 0))
    )
      messages.push({ ...message, parts });
  }
  addExtras();
  closeOpenCalls();
  request.messages = messages;
}
