import type { Message } from '../../../src/lib/protocol/conversation.js';
import {
  readRecentRequest,
  readRequest,
  readResponse,
  type ParsedRequest,
} from '../content/request-response.js';
import { textOf, UNNAMED_TOOL } from '../content/parts.js';
import { readSystemPrompt, readToolDefinitions } from '../content/setup.js';
import { usageForModel } from '../content/usage.js';
import { parseIfJson, toText, type MaybeJson } from '../content/values.js';
import type { ParsedRecord } from '../dialects/dialect.js';
import type { CallStep, OpeningStep, Setup, Step, ToolStep } from '../fragment.js';
import { serviceTierOf } from '../service-tier.js';
import { agentOf } from './agent-names.js';
import { lastAnswer, partsFrom, questionIn, recentHistory } from './history.js';
import type { Scope } from './scopes.js';
import type { TraceNode } from './tree.js';
import { questionArgument } from './typed-input.js';
import { GUESSES, withoutUntyped } from './untyped-messages.js';

/** The AI SDK names a provider together with its API, as in `openai.chat`. */
const API_SUFFIX = /\.(?:chat|responses|messages|completion|embedding|generative-ai)$/;

/**
 * Caches the last result. Most calls repeat the system prompt and tools, and comparing is cheaper than
 * parsing.
 */
function memoizeLast<T>(read: (raw: MaybeJson) => T): (raw: MaybeJson) => T {
  let last = { raw: undefined as MaybeJson, value: read(undefined) };
  return (raw) => {
    if (raw !== last.raw) last = { raw, value: read(raw) };
    return last.value;
  };
}
const systemPromptOf = memoizeLast(readSystemPrompt);
const toolsOf = memoizeLast(readToolDefinitions);

const reporterOf = ({ parsed, span, dialect }: TraceNode) =>
  parsed.reporter ?? span?.scope.name ?? `log ${dialect}`;

export function stepOf(
  { span, start, end, parsed, attributes }: TraceNode,
  { invocation, delegate }: Scope,
): Step {
  return {
    spanId: span?.span_id ?? null,
    start,
    end,
    run: invocation?.span?.span_id,
    subAgent: delegate && {
      name: delegate.parsed.name ?? delegate.span?.name ?? UNNAMED_TOOL,
      spanId: delegate.span?.span_id ?? null,
    },
    error: parsed.error,
    isUntimed: attributes['lockstep.untimed'] === true || parsed.isUntimed,
  };
}

/** With `isWhole`, the whole history is parsed. Otherwise its older messages may be skipped. */
export function requestOf({ input, cleanHistory }: ParsedRecord, isWhole: boolean): ParsedRequest {
  const request = isWhole ? readRequest(input) : readRecentRequest(input);
  return cleanHistory ? { ...request, messages: cleanHistory(request.messages) } : request;
}

export function setupOf(parsed: ParsedRecord, request: ParsedRequest): Setup {
  const leading = request.messages.findIndex((message) => message.role !== 'system');
  const inHistory = partsFrom(
    leading === -1 ? request.messages : request.messages.slice(0, leading),
    'system',
  );
  return {
    systemPrompt: request.systemPrompt ?? textOf(inHistory) ?? systemPromptOf(parsed.system),
    tools: request.tools?.length ? request.tools : toolsOf(parsed.tools),
    parameters: { ...request.parameters, ...parsed.parameters },
  };
}

export interface ParsedCall {
  step: Omit<CallStep, 'setup'>;
  setup: Setup;
  input: Message[];
}

export function readCall(node: TraceNode, scope: Scope, needsWholeHistory: boolean): ParsedCall {
  const isEmbedding = node.parsed.kind === 'embedding';
  const { parsed } = node;
  const request = requestOf(isEmbedding ? {} : parsed, needsWholeHistory);
  const response = readResponse(isEmbedding ? undefined : parsed.output);
  const { messages, observation, prompt, guesses } = withoutUntyped(request.messages);
  if (request.isSplit) guesses.push(GUESSES.historyAsText);
  if (parsed.guess) guesses.push(parsed.guess);
  const usage =
    parsed.usage && usageForModel(parsed.usage, parsed.model ?? parsed.responseModel ?? request.model);
  const step = Object.assign(stepOf(node, scope), {
    dialect: node.dialect ?? 'genai',
    reporter: reporterOf(node),
    agent: agentOf(node, scope),
    isEmbedding: isEmbedding || undefined,
    model: parsed.model ?? request.model,
    responseModel: parsed.responseModel ?? response.model,
    provider: parsed.provider?.toLowerCase().replace(API_SUFFIX, ''),
    usage: usage && isEmbedding ? { ...usage, outputTokens: 0 } : usage,
    cost: parsed.cost,
    serviceTier: serviceTierOf(node.attributes, parsed),
    firstTokenMs: parsed.firstTokenMs,
    stoppedForTool: /tool|function/.test(toText(parsed.finishReason ?? '')) || undefined,
    isCut: parsed.isCut || request.isCut || (node.span?.dropped_attributes_count ?? 0) > 0 || undefined,
    history: recentHistory(messages),
    observation,
    prompt,
    guesses: guesses.length > 0 ? guesses : undefined,
    isWholeRun: parsed.kind === 'agent' || undefined,
    output: response.messages.filter((message) => message.parts.length > 0),
  });
  return { step, setup: setupOf(parsed, request), input: messages };
}

export function readTool(node: TraceNode, scope: Scope): ToolStep {
  const { name, toolCallId, input, output } = node.parsed;
  return Object.assign(stepOf(node, scope), {
    name: name ?? node.span?.name.replace(/^execute_tool /, '') ?? UNNAMED_TOOL,
    reporter: reporterOf(node),
    id: toolCallId,
    input: parseIfJson(input),
    output,
  });
}

/**
 * Parses only the content that is `needed`, because an agent's span usually repeats the content of its calls.
 * With `argument`, a function's argument counts as the question if its name says so.
 */
export function readOpening(
  node: TraceNode,
  needed: { question: boolean; answer: boolean; argument?: boolean },
): OpeningStep {
  const { parsed } = node;
  // A wrapper span's arguments are application data, and seldom what the user said.
  const isShown = (content: { isOpaque?: boolean }) => !content.isOpaque || parsed.kind !== 'chain';
  const isPlainPrompt =
    parsed.kind === 'prompt' && node.dialect !== 'genai' && typeof parsed.input === 'string';
  const input = isPlainPrompt ? [{ role: 'user', content: parsed.input ?? null }] : parsed.input;
  const request = requestOf(needed.question ? { ...parsed, input } : {}, false);
  const response = readResponse(needed.answer ? parsed.output : undefined);
  const history = isShown(request) ? recentHistory(withoutUntyped(request.messages).messages) : undefined;
  const argument = request.isOpaque ? questionArgument(input) : undefined;
  const endsInAnswer = history?.prior && history.tail.length === 0;
  return Object.assign(stepOf(node, {}), {
    question:
      argument?.isNamed && needed.argument
        ? [{ type: 'text' as const, text: argument.text }]
        : questionIn(history),
    answer:
      (isShown(response) ? lastAnswer(response.messages) : null) ??
      (endsInAnswer ? textOf(history.prior ?? []) : null) ??
      undefined,
  });
}
