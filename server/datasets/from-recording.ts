import type {
  CallSettings,
  CaseConversation,
  Recorded,
  RecordedTurn,
} from '../../src/lib/protocol/case-conversation.js';
import type { Message, Turn } from '../../src/lib/protocol/conversation.js';
import type { RequestMessage, RequestTool } from '../../src/lib/protocol/request.js';
import { promptLength } from '../agents/apply-variant.js';
import { typedText, userMessage } from '../agents/direct/messages.js';
import { stepsOf } from '../agents/direct/steps.js';
import type { MeasuredTurn } from '../store/dataset-store.js';
import type { RecordedStep, Recording, SideCall } from '../telemetry/recording.js';
import { groupBy } from '../util/group-by.js';
import { digestOf, keyOf, withoutDetails, writeMessage, writeTool } from './messages.js';
import { plainCalls, toolCallsIn, type Call, type Range } from './to-recording.js';

const isEmpty = (value: unknown) =>
  value == null || (typeof value === 'object' && Object.keys(value).length === 0);

type Present<Fields> = { [Key in keyof Fields]: Exclude<Fields[Key], null> };

/** Leaves out the fields that are null, or an empty list or object. */
export const compact = <Fields extends object>(fields: Fields): Present<Fields> =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => !isEmpty(value))) as Present<Fields>;

/** Equal for a message of the transcript, and the same one with the details that a request adds. */
const wordsOf = ({ role, parts }: RequestMessage) =>
  keyOf([
    role,
    parts.map((part) => ({ ...withoutDetails(part), ...(part.type === 'tool_result' && { name: null }) })),
  ]);

/** The case's own list, followed by whatever else the requests held. */
class Pool<Item extends object> {
  readonly added: Item[] = [];
  readonly #keys: string[] = [];
  readonly #first = new Map<string, number>();
  /** Requests share their objects, and each repeats the one before it. */
  readonly #keyOf = new Map<Item, string>();

  constructor(own: Item[]) {
    for (const item of own) this.#append(keyOf(item));
  }

  rangesOf(items: Item[]): Range[] {
    const ranges: Range[] = [];
    for (const item of items) {
      const key = this.#keyOf.get(item) ?? this.#keyOf.set(item, keyOf(item)).get(item)!;
      if (!this.#first.has(key)) {
        this.added.push(item);
        this.#append(key);
      }
      const last = ranges.at(-1);
      if (last && this.#keys[last[1]] === key) last[1]++;
      else ranges.push([this.#first.get(key)!, this.#first.get(key)! + 1]);
    }
    return ranges;
  }

  #append(key: string): void {
    if (!this.#first.has(key)) this.#first.set(key, this.#keys.length);
    this.#keys.push(key);
  }
}

/** Each turn's messages, in the form in which the last request to hold them sent them. */
function messagesOf(turns: Turn[], steps: RecordedStep[]): RequestMessage[][] {
  const sent = new Set(steps.flatMap(({ request }) => request.messages));
  const asSent = new Map([...sent].map((message) => [wordsOf(message), message]));
  return turns.map((turn) =>
    [
      userMessage(typedText(turn), [...turn.userImages, ...(turn.userFiles ?? [])]),
      ...turn.agentMessages,
    ].map((message) => asSent.get(wordsOf(message)) ?? message),
  );
}

function gapsOf(steps: RecordedStep[][]): Recorded['gaps'] {
  const all = steps.flatMap((ofTurn, turn) =>
    ofTurn.flatMap(({ gaps }) => gaps.map((gap) => ({ gap, turn }))),
  );
  return [...groupBy(all, ({ gap }) => keyOf(gap)).values()].map((same) => {
    const turns = [...new Set(same.map(({ turn }) => turn))];
    return { ...same[0]!.gap, ...(turns.length < steps.length && { turns }) };
  });
}

/** The part of a conversation that `recorded` refers to by position. */
export const digestOfMessages = ({
  messages,
  tools = [],
}: Pick<CaseConversation, 'messages' | 'tools'>): string => digestOf([messages, tools]).slice(0, 12);

/**
 * Writes a recording as a case. Each message stands once, and `recorded` holds only what `toRecording` could not work
 * out from the messages, so most cases are a plain conversation.
 */
export function fromRecording(recording: Recording): {
  conversation: CaseConversation;
  measured: MeasuredTurn[];
} {
  const steps = stepsOf(recording);
  const { model, provider, request: first } = steps[0]![0]!;
  const byTurn = messagesOf(recording.turns, steps.flat());
  const prompt = first.messages.slice(0, promptLength(first.messages));
  const messages = [...prompt, ...byTurn.flat()];
  const [messagePool, toolPool] = [new Pool(messages), new Pool<RequestTool>(first.tools)];

  function settingsOf(call: SideCall | RecordedStep): CallSettings {
    const { messages, tools, parameters, api, responseFormat, ...rest } = call.request;
    const offered = toolPool.rangesOf(tools);
    return {
      ...(call.model !== model && { model: call.model }),
      ...(call.provider !== provider && { provider: call.provider }),
      ...(keyOf(parameters) !== keyOf(first.parameters) && { parameters }),
      ...(keyOf(offered) !== keyOf(toolPool.rangesOf(first.tools)) && { tools: offered }),
      ...compact({ agent: call.agent, api, ...rest }),
      // An empty format still asks for JSON.
      ...(responseFormat && { responseFormat }),
    };
  }
  const usual = settingsOf(steps[0]![0]!);

  function callOf(step: RecordedStep, plain: Call | undefined): Call {
    const answer: Message = { role: 'assistant', parts: step.answer };
    const parts = plain?.answer.flatMap((range) => messages.slice(...range)).flatMap(({ parts }) => parts);
    const isPlain = plain && parts && wordsOf({ role: 'assistant', parts }) === wordsOf(answer);
    const settings = settingsOf(step);
    return {
      messages: messagePool.rangesOf(step.request.messages),
      answer: isPlain ? plain.answer : messagePool.rangesOf(step.answer.length > 0 ? [answer] : []),
      ...(keyOf(settings) !== keyOf(usual) && { settings }),
    };
  }

  let end = prompt.length;
  const turns = recording.turns.map((turn, index): RecordedTurn => {
    const own = byTurn[index]!;
    const plain = plainCalls(messages, [end, (end += own.length)]);
    const calls = steps[index]!.map((step, at) => callOf(step, plain[at]));
    const toolCalls = turn.toolCalls.map(({ id, name, input, output, error }) => ({
      id,
      name,
      input,
      output,
      error,
    }));
    return {
      ...(turn.agentMessages.some(({ role }) => role === 'user') && { length: own.length }),
      ...(keyOf(toolCalls) !== keyOf(toolCallsIn(own)) && { toolCalls }),
      ...compact({
        error: turn.error,
        speakers: turn.speakers,
        subAgents: turn.subAgents.map(({ name, messages }) => ({
          name,
          messages: messages.map(writeMessage),
        })),
      }),
      ...(keyOf(calls) !== keyOf(plain) && { calls }),
    };
  });
  const sideCalls = recording.sideCalls?.map((call) => ({
    turns: call.turns,
    messages: call.request.messages.map(writeMessage),
    settings: settingsOf(call),
  }));

  const written = { messages: messages.map(writeMessage), tools: first.tools.map(writeTool) };
  const hasTurns = !turns.every(isEmpty);
  const recorded = compact({
    settings: usual,
    gaps: gapsOf(steps),
    sideCalls,
    messages: messagePool.added.map(writeMessage),
    tools: toolPool.added.map(writeTool),
    turns: hasTurns ? turns : undefined,
    digest: hasTurns || sideCalls ? digestOfMessages(written) : undefined,
  });
  const { userId, attributes } = recording;
  return {
    conversation: compact({
      userId,
      attributes,
      model,
      provider,
      parameters: first.parameters,
      ...written,
      recorded,
    }),
    measured: recording.turns.map(({ traceIds, start_time_unix_nano: start, modelCalls, metrics }, index) => {
      return { traceIds, start, modelCalls, metrics, spanIds: steps[index]!.map(({ spanId }) => spanId) };
    }),
  };
}
