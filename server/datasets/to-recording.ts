import { describeFiles } from '../../src/lib/domain/attachments.js';
import { sumMeasures, UNKNOWN_MEASURES } from '../../src/lib/domain/measures.js';
import type {
  CallSettings,
  CaseConversation,
  RecordedTurn,
} from '../../src/lib/protocol/case-conversation.js';
import type { Message, ToolCall, Turn } from '../../src/lib/protocol/conversation.js';
import type { RequestDifference, RequestMessage, RequestTool } from '../../src/lib/protocol/request.js';
import { systemPromptOf } from '../agents/apply-variant.js';
import { recordedTools } from '../agents/direct/tool-schemas.js';
import type { MeasuredTurn } from '../store/dataset-store.js';
import { textOf } from '../telemetry/content/parts.js';
import { toText } from '../telemetry/content/values.js';
import type { RecordedStep, Recording } from '../telemetry/recording.js';
import { lastAnswer, partsFrom } from '../telemetry/trace/history.js';
import { readCaseMessages, readCaseTools, withoutDetails } from './messages.js';

export type Range = [start: number, end: number];
export type Call = NonNullable<RecordedTurn['calls']>[number];

const UNTIMED = { startTimeUnixNano: null, endTimeUnixNano: null, spanId: null };

/** Where each turn lies in the messages. Those before the first turn, such as the prompt, belong to none. */
export function turnRanges(messages: Message[], recorded: RecordedTurn[] = []): Range[] {
  const nextQuestion = (from: number) => {
    let at = from;
    while (at < messages.length && messages[at]!.role !== 'user') at++;
    return at;
  };
  const ranges: Range[] = [];
  for (let start = nextQuestion(0); start < messages.length; start = ranges.at(-1)![1]) {
    const length = recorded[ranges.length]?.length;
    ranges.push([start, length === undefined ? nextQuestion(start + 1) : start + length]);
  }
  return ranges;
}

/** A turn's model calls if each answer came from one call, which was sent everything before it. */
export function plainCalls(messages: Message[], [start, end]: Range): Call[] {
  const answers: Range[] = [];
  for (let at = start; at < end; at++) {
    if (messages[at]!.role !== 'assistant') continue;
    if (answers.at(-1)?.[1] === at) answers.at(-1)![1]++;
    else answers.push([at, at + 1]);
  }
  if (answers.length === 0) return [{ messages: [[0, start + 1]], answer: [] }];
  return answers.map((answer) => ({ messages: [[0, answer[0]]], answer: [answer] }));
}

/** Pairs each call with its result: by id, or without ids in order. */
export function toolCallsIn(messages: Message[]): NonNullable<RecordedTurn['toolCalls']> {
  const results = partsFrom(messages, 'tool').filter((part) => part.type === 'tool_result');
  return partsFrom(messages, 'assistant')
    .filter((part) => part.type === 'tool_call')
    .map(({ id, name, input }) => {
      const at = results.findIndex((result) =>
        id !== null && result.id !== null ? result.id === id : (result.name ?? name) === name,
      );
      const [result] = at === -1 ? [] : results.splice(at, 1);
      const output = result?.output ?? null;
      return { id, name, input, output, error: result?.isError ? toText(output) : null };
    });
}

const bare = ({ role, parts }: RequestMessage): Message => ({ role, parts: parts.map(withoutDetails) });

function toTurn(
  [question, ...rest]: RequestMessage[],
  recorded: RecordedTurn,
  measured?: MeasuredTurn,
): Turn {
  const { parts } = bare(question!);
  const agentMessages = rest.map(bare);
  const userFiles = parts.filter((part) => part.type === 'file');
  const toolCalls = (recorded.toolCalls ?? toolCallsIn(agentMessages)).map((call): ToolCall => ({
    ...call,
    ...UNTIMED,
  }));
  return {
    trace_id: measured?.traceIds[0] ?? '',
    traceIds: measured?.traceIds ?? [],
    start_time_unix_nano: measured?.start ?? '0',
    userInput: textOf(parts) ?? (describeFiles(userFiles) || null),
    userImages: parts.filter((part) => part.type === 'image'),
    ...(userFiles.length > 0 && { userFiles }),
    llmOutput: lastAnswer(agentMessages),
    agentMessages,
    ...(recorded.speakers && { speakers: recorded.speakers }),
    subAgents: (recorded.subAgents ?? []).map(({ name, messages }) => ({
      name,
      spanId: null,
      messages: readCaseMessages(messages).map(bare),
    })),
    toolCalls,
    modelCalls: measured?.modelCalls ?? [],
    metrics: measured?.metrics ?? { ...UNKNOWN_MEASURES, toolCallCount: toolCalls.length },
    error: recorded.error ?? null,
  };
}

export function turnsOf(
  { messages: written, recorded }: CaseConversation,
  measured: MeasuredTurn[] = [],
): Turn[] {
  const messages = readCaseMessages(written);
  return turnRanges(messages, recorded?.turns).map((range, index) =>
    toTurn(messages.slice(...range), recorded?.turns?.[index] ?? {}, measured[index]),
  );
}

/** A written case need not define the tools that its messages call. */
function withCalledTools(turns: Turn[], listed: RequestTool[]): [RequestTool[], RequestDifference[]] {
  const { tools, inferred } = recordedTools({ turns, tools: listed });
  const gaps = inferred.map((name): RequestDifference => ({
    kind: 'not_recorded',
    subject: 'tools',
    message: `The case has no schema for ${name}. It is inferred from the tool’s calls in the case.`,
  }));
  return [tools, gaps];
}

const pick = <Item>(items: Item[], ranges: Range[]) => ranges.flatMap((range) => items.slice(...range));

/** What a run of the case replays. */
export function toRecording(
  sessionId: string,
  conversation: CaseConversation,
  measured: MeasuredTurn[] = [],
): Recording {
  const { model = null, provider = null, parameters = {}, recorded } = conversation;
  const messages = readCaseMessages(conversation.messages);
  const turns = turnsOf(conversation, measured);
  const listed = readCaseTools(conversation.tools);
  const [tools, gaps] = recorded ? [listed, []] : withCalledTools(turns, listed);
  const allMessages = [...messages, ...readCaseMessages(recorded?.messages)];
  const allTools = [...tools, ...readCaseTools(recorded?.tools)];

  function callOf(sent: RequestMessage[], settings: CallSettings) {
    const defaults = { agent: null, api: null, model, provider, parameters };
    const { agent, model: own, provider: host, tools: offered, ...rest } = { ...defaults, ...settings };
    const request = { ...rest, messages: sent, tools: offered ? pick(allTools, offered) : tools };
    return { agent, model: own, provider: host, request };
  }
  const gapsIn = (turn: number) =>
    recorded?.gaps?.flatMap(({ turns, ...gap }) => (!turns || turns.includes(turn) ? gap : [])) ?? gaps;
  const steps = turnRanges(messages, recorded?.turns).map((range, turn) =>
    (recorded?.turns?.[turn]?.calls ?? plainCalls(messages, range)).map((call, at): RecordedStep => ({
      spanId: measured[turn]?.spanIds[at] ?? null,
      ...callOf(pick(allMessages, call.messages), call.settings ?? recorded?.settings ?? {}),
      gaps: gapsIn(turn),
      answer: pick(allMessages, call.answer).flatMap(({ parts }) => parts.map(withoutDetails)),
    })),
  );
  const sideCalls = recorded?.sideCalls?.map((call) => ({
    ...callOf(readCaseMessages(call.messages), call.settings),
    turns: call.turns,
  }));
  const offered = steps.flat().flatMap(({ request }) => request.tools);
  return {
    sessionId,
    isCase: true,
    inferred: false,
    service: null,
    userId: conversation.userId ?? null,
    attributes: conversation.attributes,
    dialects: [],
    startTimeUnixNano: turns[0]?.start_time_unix_nano ?? '0',
    endTimeUnixNano: turns.at(-1)?.start_time_unix_nano ?? '0',
    model,
    provider,
    systemPrompt: systemPromptOf(messages),
    parameters,
    tools: [...new Map(offered.map((tool) => [tool.name, tool])).values()],
    turns,
    metrics: sumMeasures(turns.map(({ metrics }) => metrics)),
    gaps: [],
    steps,
    ...(sideCalls && { sideCalls }),
  };
}
