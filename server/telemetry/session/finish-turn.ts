import { describeFiles } from '../../../src/lib/domain/attachments.js';
import { knownDuration } from '../../../src/lib/domain/clock.js';
import type {
  FilePart,
  Guess,
  Measures,
  ModelCall,
  Part,
  Turn,
  Usage,
} from '../../../src/lib/protocol/conversation.js';
import { sumKnown } from '../../../src/lib/domain/measures.js';
import { textOf } from '../content/parts.js';
import { toText } from '../content/values.js';
import type { Step } from '../fragment.js';
import type { Pricer } from '../prices.js';
import { earliest, latest, msBetween, toMs } from '../time.js';
import { lastAnswer, partsFrom } from '../trace/history.js';
import { GUESSES } from '../trace/untyped-messages.js';
import { follows } from './draft-turns.js';
import type { TurnDraft } from './draft.js';
import { asksForTool } from './side-calls.js';
import { byTime, modelOf, timeOf, type Call, type Tool } from './steps.js';
import { Transcript, type Transcribed } from './transcript.js';

/** Completes the previous reply and its tool results from their copies in the history of `call`. */
function completeFromHistory(transcript: Transcript, call: Call, previous: Call | undefined) {
  const { prior, tail = [] } = call.history ?? {};
  if (previous && prior && follows(call, previous)) transcript.completeReply(prior);
  transcript.addResults(partsFrom(tail, 'tool'), timeOf(previous ?? call));
}

/** smolagents ends a run by calling this tool. */
const ANSWER_TOOL = 'final_answer';

const ranBetween = (tools: Tool[], from: Call, to: Call) =>
  tools.some((tool) => byTime(from, tool) <= 0 && byTime(tool, to) <= 0);

function transcribe(
  calls: Call[],
  tools: Tool[],
  { nextCall, answer }: { nextCall?: Call; answer?: string },
) {
  const transcript = new Transcript();
  calls.forEach((call, index) => {
    const previous = calls[index - 1];
    const { prior, tail = [] } = call.history ?? {};
    const interjection = partsFrom(tail, 'user');
    if (previous) completeFromHistory(transcript, call, previous);
    else if (prior && interjection.length === 0) {
      // The call that began the turn was not recorded, but its reply is in this one's history.
      transcript.addReply([{ role: 'assistant', parts: prior }], timeOf(call));
      completeFromHistory(transcript, call, undefined);
    }
    if (previous && interjection.length > 0 && follows(call, previous)) {
      transcript.addUserMessage(interjection, timeOf(call));
    }
    if (previous && call.observation && !asksForTool(previous) && !ranBetween(tools, previous, call)) {
      transcript.addObservation(call.observation, timeOf(previous));
    }
    transcript.addReply(call.output, call.isWholeRun ? call.end : timeOf(call), call);
  });

  const last = calls.at(-1);
  if (last && nextCall && follows(nextCall, last)) completeFromHistory(transcript, nextCall, last);
  transcript.addExecutions(tools);
  const { messages, toolCalls, replyStarts } = transcript.finish();
  const ending = messages.at(-1);
  const isAnswered = last?.output.length || (ending?.role === 'assistant' && textOf(ending.parts) !== null);
  const lastTool = toolCalls.at(-1);
  const byTool = ending?.role === 'tool' && lastTool?.name === ANSWER_TOOL && lastTool.error === null;
  const text = byTool ? toText(lastTool.output) : isAnswered ? undefined : answer;
  if (text) messages.push({ role: 'assistant', parts: [{ type: 'text', text }] });
  return { messages, toolCalls, replyStarts };
}

/** A turn's invocations, without any that continues into the next turn and so does not describe this one. */
const invocationsOf = (draft: TurnDraft, next: TurnDraft | undefined) =>
  draft.invocations.filter((invocation) => !next?.calls.some((call) => call.run === invocation.spanId));

/** What the main agent said and did in a turn. */
export function transcribeTurn(draft: TurnDraft, next: TurnDraft | undefined): Transcribed {
  const answer = invocationsOf(draft, next).at(-1)?.answer ?? draft.prompt?.answer;
  const mainTools = draft.tools.filter((tool) => !tool.subAgent);
  return transcribe(draft.calls, mainTools, { nextCall: draft.nextCall, answer });
}

function speakersOf({ replyStarts }: Transcribed): Turn['speakers'] {
  const speakers: NonNullable<Turn['speakers']> = [];
  for (const [{ agent }, firstMessage] of replyStarts) {
    if (agent && agent !== speakers.at(-1)?.agent) speakers.push({ agent, firstMessage });
  }
  return speakers;
}

function transcribeSubAgents({ otherCalls, tools }: TurnDraft) {
  const agents = new Map<string | null, { name: string; calls: Call[]; tools: Tool[] }>();
  function workOf({ subAgent }: Step) {
    if (!subAgent) return undefined;
    const work = agents.get(subAgent.spanId) ?? { name: subAgent.name, calls: [], tools: [] };
    agents.set(subAgent.spanId, work);
    return work;
  }
  for (const call of otherCalls) if (!call.isEmbedding) workOf(call)?.calls.push(call);
  for (const tool of tools) workOf(tool)?.tools.push(tool);

  return [...agents].map(([spanId, work]) => {
    const { messages, toolCalls } = transcribe(work.calls, work.tools, {});
    const task = partsFrom(work.calls[0]?.history?.tail ?? [], 'user');
    if (task.length > 0) messages.unshift({ role: 'user', parts: task });
    const traceId = (work.calls[0] ?? work.tools[0])?.traceId;
    return { name: work.name, spanId, traceId, messages, toolCalls };
  });
}

function toModelCall(call: Call, pricer: Pricer): ModelCall {
  const { spanId, start, end, usage = null, provider = null, responseModel = null, serviceTier } = call;
  const model = modelOf(call);
  const at = new Date(toMs(start));
  return {
    spanId,
    traceId: call.traceId,
    model,
    responseModel,
    provider,
    startTimeUnixNano: start,
    durationMs: call.isUntimed ? null : knownDuration(msBetween(start, end)),
    usage,
    estimatedCost:
      (usage && pricer(model, provider, usage, { responseModel, at, serviceTier })) ?? call.cost ?? null,
    error: call.error ?? null,
    ...(call.agent && { agent: call.agent }),
    ...(serviceTier && { serviceTier }),
    ...(isRefused(call) && { refused: true }),
  };
}

/** Whether a call failed before anything came back. It used no tokens, so its missing usage is not a gap. */
const isRefused = ({ error, output, usage, firstTokenMs }: Call) =>
  error !== undefined && output.length === 0 && !usage && firstTokenMs === undefined;

export const lacksUsage = (call: Call): boolean =>
  !call.isCountedElsewhere &&
  !isRefused(call) &&
  (call.usage?.inputTokens == null || call.usage.outputTokens === null);

function measureTokens(calls: Call[], priced: ModelCall[]) {
  const sum = (key: keyof Usage) => sumKnown(priced.map((call) => call.usage?.[key] ?? null));
  const [inputTokens, outputTokens] = [sum('inputTokens'), sum('outputTokens')];
  return {
    inputTokens,
    cachedInputTokens: sum('cachedInputTokens'),
    outputTokens,
    totalTokens: sumKnown([inputTokens, outputTokens]),
    estimatedCost: sumKnown(priced.map((call) => call.estimatedCost)),
    partial: calls.some(lacksUsage),
    partialCost: priced.some((call) => call.usage !== null && call.estimatedCost === null),
    ...(calls.length > 0 && calls.every(isRefused) && { refused: true }),
  } satisfies Partial<Measures>;
}

/** The text of the user's message. Unrecognised parts are shown as JSON, so that it is never blank. */
function questionText(question: Part[], files: FilePart[]): string | null {
  const unknown = question.flatMap((part) => (part.type === 'unknown' ? [toText(part.raw)] : []));
  return textOf(question) ?? (unknown.join('\n') || describeFiles(files) || null);
}

/** The user's message, and the prompt that was built from it if there was one. */
function userMessageOf({ question = [], calls: [first], prompt }: TurnDraft): {
  parts: Part[];
  sent?: string;
} {
  if (!first?.typed || prompt?.question) return { parts: question, sent: first?.prompt };
  const attachments = question.filter(({ type }) => type === 'image' || type === 'file');
  const typed = first.typed.filter(({ type }) => type === 'text' || attachments.length === 0);
  return { parts: [...typed, ...attachments], sent: first.prompt ?? textOf(question) ?? undefined };
}

function guessesOf({ calls, prompt }: TurnDraft): Guess[] {
  const guesses = calls.flatMap((call) => call.guesses ?? []);
  if (calls[0]?.typed && !prompt?.question) guesses.unshift(GUESSES.typedInput);
  return [...new Map(guesses.map((guess) => [guess.message, guess])).values()];
}

/** Builds a turn from its draft: messages, tool calls, priced model calls and metrics. */
export function finishTurn(
  draft: TurnDraft,
  next: TurnDraft | undefined,
  pricer: Pricer,
  hasSeveralAgents: boolean,
): Turn {
  const { calls, prompt } = draft;
  const { parts: question, sent } = userMessageOf(draft);
  const guesses = guessesOf(draft);
  const retrievals = draft.retrievals.map(({ name, traceId, spanId, query, documents, omitted }) => ({
    name,
    traceId,
    spanId,
    query,
    documents,
    ...(omitted && { omitted }),
  }));
  const invocations = invocationsOf(draft, next);
  const main = transcribeTurn(draft, next);
  const subAgents = transcribeSubAgents(draft);
  const toolCalls = [...main.toolCalls, ...subAgents.flatMap((agent) => agent.toolCalls)];

  const allCalls = [...calls, ...draft.otherCalls].sort(byTime);
  const modelCalls = allCalls.map((call) => toModelCall(call, pricer));
  const work = [...invocations, ...calls, ...draft.tools, ...(prompt ? [prompt] : [])];
  const timed = work.length > 0 ? work : draft.otherCalls;
  const start = earliest(timed.map((step) => step.start));
  const end = latest(timed.map((step) => step.end));
  const repeats = calls.flatMap((call) => call.reports ?? []).filter(({ spanId }) => spanId !== null);
  const recordedIn = [...timed, ...draft.otherCalls, ...draft.retrievals, ...repeats].map(
    (step) => step.traceId,
  );
  const traceIds = [...new Set([...recordedIn, ...allCalls.flatMap((call) => call.playedIn ?? [])])];
  const [first] = calls;
  const userFiles = question.filter((part) => part.type === 'file');

  return {
    trace_id: traceIds[0] ?? '',
    traceIds,
    start_time_unix_nano: start,
    userInput: questionText(question, userFiles),
    ...(sent !== undefined && { sentInput: sent }),
    userImages: question.filter((part) => part.type === 'image'),
    ...(userFiles.length > 0 && { userFiles }),
    llmOutput: lastAnswer(main.messages),
    agentMessages: main.messages,
    ...(first?.agent && { agent: first.agent }),
    ...(hasSeveralAgents && { speakers: speakersOf(main) }),
    subAgents: subAgents.map(({ name, spanId, traceId, messages }) => ({ name, spanId, traceId, messages })),
    toolCalls,
    ...(retrievals.length > 0 && { retrievals }),
    ...(guesses.length > 0 && { guesses }),
    modelCalls,
    metrics: {
      durationMs: timed.some((step) => step.isUntimed) ? null : knownDuration(msBetween(start, end)),
      timeToFirstTokenMs:
        first?.firstTokenMs === undefined
          ? null
          : knownDuration(msBetween(start, first.start) + first.firstTokenMs),
      ...measureTokens(allCalls, modelCalls),
      toolCallCount: toolCalls.length,
    },
    error: calls.at(-1)?.error ?? invocations.at(-1)?.error ?? null,
  };
}
