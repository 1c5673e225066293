import type { Message, Session, Turn } from '../../../src/lib/protocol/conversation.js';
import { isJsonObject, stringifyJson } from '../../../src/lib/domain/json.js';
import type { ModelRequest, RecordedCall, RequestDifference } from '../../../src/lib/protocol/request.js';
import { partsFrom } from '../../telemetry/trace/history.js';
import { allTurns, type RecordedStep, type Recording } from '../../telemetry/recording.js';
import { promptLength } from '../apply-variant.js';
import { comparableText, isServerToolCall, toolsCalledIn, typedText, userMessage } from './messages.js';
import { recordedTools } from './tool-schemas.js';

/** These dialects record all of a call's messages. Others may record only the new ones. */
const WHOLE_HISTORY_DIALECTS = [
  'openinference',
  'openllmetry',
  'vercel-ai',
  'langfuse',
  'mastra',
  'google-adk',
  'logfire',
  'mlflow',
  'strands',
];
const CHARS_PER_TOKEN = 4;
const TOKEN_MARGIN = 50;

const gap = (kind: RequestDifference['kind'], subject: string, message: string) => ({
  kind,
  subject,
  message,
});

const REBUILT = gap(
  'not_recorded',
  'messages',
  'The request was not recorded whole, so it is rebuilt from the conversation and the session’s first prompt and settings.',
);
const HISTORY_ADDED = gap(
  'changed',
  'messages',
  'The telemetry shows only each turn’s new messages. The agent is taken to have sent the earlier turns too, so they are added.',
);
const SIDE_CALLS = gap(
  'dropped',
  'calls',
  'Model calls beside the conversation, such as a router’s or a sub-agent’s, are not replayed. What they decided stays as recorded.',
);
const TOOLS_UNLISTED = gap(
  'not_recorded',
  'tools',
  'The telemetry does not list the tools, so the model is offered only those that were called.',
);

const messagesOf = (turn: Turn): Message[] => [
  userMessage(typedText(turn), [...turn.userImages, ...(turn.userFiles ?? [])]),
  ...turn.agentMessages,
];

/** Rebuilds a turn's model calls from its transcript, for telemetry that holds no requests. */
function stepsFromTranscript(session: Session, turn: Turn, history: Message[], known?: RecordedCall) {
  const { systemPrompt: text, parameters, tools } = session;
  const system: Message[] = text ? [{ role: 'system', parts: [{ type: 'text', text }] }] : [];
  const messages = [...system, ...history, ...messagesOf(turn)];
  const start = messages.length - turn.agentMessages.length;
  const step = (end: number): RecordedStep => ({
    spanId: null,
    agent: null,
    model: known?.model ?? session.model,
    provider: known?.provider ?? session.provider,
    request: { api: null, messages: messages.slice(0, end), tools, parameters },
    answer: [],
    gaps: [REBUILT],
  });
  const steps = [step(start)];
  turn.agentMessages.forEach(({ role, parts }, index) => {
    if (role !== 'assistant') return;
    // Some recordings split one answer into several messages.
    if (index > 0 && turn.agentMessages[index - 1]!.role !== 'assistant') steps.push(step(start + index));
    steps.at(-1)!.answer.push(...parts);
  });
  return steps;
}

function stepsFromCalls(calls: RecordedCall[]): RecordedStep[] {
  return calls.map(({ spanId, agent, model, provider, request, output, gaps }, index) => {
    const answer = partsFrom(output, 'assistant').filter((part) => !isServerToolCall(part));
    // Some libraries lose a streamed answer's tool calls, which the next request then shows.
    const next = calls[index + 1]?.request?.messages ?? [];
    const echo = next.findLast(({ role }) => role !== 'tool');
    const isLost = toolsCalledIn(answer).length === 0 && next.at(-1)?.role === 'tool' && echo;
    const isEcho = isLost && comparableText(echo.parts).includes(comparableText(answer));
    return { spanId, agent, model, provider, request: request!, answer: isEcho ? echo.parts : answer, gaps };
  });
}

const tokensIn = (messages: Message[]) =>
  stringifyJson(messages.map(({ parts }) => parts.filter(({ type }) => type !== 'image' && type !== 'file')))
    .length / CHARS_PER_TOKEN;

/**
 * Whether the telemetry left out a history that the agent did send. An agent may really send none, so this checks the
 * dialect and the growth in input tokens where it can.
 */
function omitsHistory(session: Session, turns: Turn[], steps: (RecordedStep[] | null)[]): boolean {
  const firsts = steps.map((ofTurn) => ofTurn?.[0]);
  const hasHistory = (step?: RecordedStep) => step?.request.messages.some(({ role }) => role === 'assistant');
  if (turns.length < 2 || firsts.some(hasHistory)) return false;
  if (session.dialects.some((dialect) => WHOLE_HISTORY_DIALECTS.includes(dialect))) return false;

  const unexplained = (index: number) => {
    const step = firsts.at(index);
    const counted = turns.at(index)!.modelCalls.find(({ spanId }) => spanId === step?.spanId)
      ?.usage?.inputTokens;
    return step && counted ? counted - tokensIn(step.request.messages) : NaN;
  };
  const growth = unexplained(-1) - unexplained(0);
  return !(growth + TOKEN_MARGIN < tokensIn(turns.slice(0, -1).flatMap(messagesOf)) / 3);
}

function withHistory(step: RecordedStep, history: Message[]): RecordedStep {
  const { messages } = step.request;
  const request = { ...step.request, messages: messages.toSpliced(promptLength(messages), 0, ...history) };
  return { ...step, request, gaps: [...step.gaps, HISTORY_ADDED] };
}

/**
 * Returns a function that fills in the tools and schemas that a step's telemetry lacks, from the session's tool
 * calls.
 */
function toolCompleter(recording: Recording, steps: RecordedStep[]): (step: RecordedStep) => RecordedStep {
  const listed = new Map(steps.flatMap(({ request }) => request.tools).map((tool) => [tool.name, tool]));
  const { tools: known, inferred } = recordedTools({
    turns: allTurns(recording),
    tools: [...listed.values()],
  });
  const callers = new Map<string, Set<string | null>>();
  for (const { answer, agent } of steps) {
    for (const name of toolsCalledIn(answer)) callers.set(name, (callers.get(name) ?? new Set()).add(agent));
  }
  const schemaOf = (name: string) => known.find((tool) => tool.name === name)?.parameters;

  return (step) => {
    const { request, agent } = step;
    const isUnlisted = listed.size === 0;
    const isBuiltIn = (name: string) =>
      request.builtInTools?.some((tool) => tool.name === name || tool.type === name);
    const isRebuilt = step.gaps.includes(REBUILT);
    const offered =
      isUnlisted || isRebuilt
        ? known.filter(({ name }) => !isBuiltIn(name) && (callers.get(name)?.has(agent) ?? true))
        : request.tools;
    const tools: ModelRequest['tools'] = offered.map((tool) =>
      isJsonObject(tool.parameters) || !callers.has(tool.name)
        ? tool
        : { ...tool, parameters: schemaOf(tool.name) },
    );
    const guessed = tools
      .map(({ name }) => name)
      .filter((name) => inferred.includes(name) && (isUnlisted || isRebuilt || callers.has(name)));
    const gaps = [...step.gaps];
    if (isUnlisted && tools.length > 0) gaps.push(TOOLS_UNLISTED);
    for (const name of guessed) {
      const message = `The telemetry has no schema for ${name}. It is inferred from the tool’s recorded calls.`;
      gaps.push(gap('not_recorded', 'tools', message));
    }
    return { ...step, request: { ...request, tools }, gaps };
  };
}

/** Each turn's model calls, ready to send again. `calls` is indexed by turn. Without it, the transcript is used. */
export function recordedSteps(recording: Recording, calls: RecordedCall[][] = []): RecordedStep[][] {
  const turns = allTurns(recording);
  const conversation = turns.map((_, index) => {
    const own = calls[index]?.filter(({ inConversation }) => inConversation) ?? [];
    // The agent retried a failed call, so such a call counts as a step only if the agent continued from its output.
    const lengthAt = (at: number) => own[at]?.request?.messages.length;
    const answered = own.filter(
      ({ error, output }, at) => error === null || (output.length > 0 && lengthAt(at + 1) !== lengthAt(at)),
    );
    return answered.length > 0 ? answered : own.slice(-1);
  });
  const hasQuestion = ({ request }: RecordedCall) => request?.messages.some(({ role }) => role === 'user');
  const recorded = conversation.map((own) =>
    own.length > 0 && own.every(hasQuestion) ? stepsFromCalls(own) : null,
  );
  const addsHistory = omitsHistory(recording, turns, recorded);

  const history: Message[] = [];
  const steps = turns.map((turn, index) => {
    const ofTurn =
      recorded[index]?.map((step) => (addsHistory && index > 0 ? withHistory(step, history) : step)) ??
      stepsFromTranscript(recording, turn, history, conversation[index]![0]);
    history.push(...messagesOf(turn));
    const hasSideCalls = calls[index]?.some(({ inConversation }) => !inConversation);
    return hasSideCalls ? ofTurn.with(0, { ...ofTurn[0]!, gaps: [...ofTurn[0]!.gaps, SIDE_CALLS] }) : ofTurn;
  });
  const complete = toolCompleter(recording, steps.flat());
  return steps.map((ofTurn) => ofTurn.map(complete));
}

const rebuilt = new WeakMap<Recording, RecordedStep[][]>();

/** The steps stored with a run's recording. If it has none, they are rebuilt from the transcript. */
export function stepsOf(recording: Recording): RecordedStep[][] {
  if (!recording.steps && !rebuilt.has(recording)) rebuilt.set(recording, recordedSteps(recording));
  return recording.steps ?? rebuilt.get(recording)!;
}

/** The steps of the turns that are played, each with its turn. */
export const playedSteps = (recording: Recording): { turn: number; step: RecordedStep }[] =>
  stepsOf(recording)
    .slice(0, recording.turns.length)
    .flatMap((steps, turn) =>
      turn < (recording.firstTurn ?? 0) ? [] : steps.map((step) => ({ turn, step })),
    );
