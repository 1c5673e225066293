import { UNNAMED_TOOL } from '../content/parts.js';
import { usageForModel } from '../content/usage.js';
import { parseIfJson, toText, type MaybeJson } from '../content/values.js';
import type { CallStep, OpeningStep, Setup, Step, ToolStep } from '../fragment.js';
import { serviceTierOf, tierIn } from '../service-tier.js';
import { agentOf } from './agent-names.js';
import type { Content, ContentReader } from './content.js';
import type { HistoryHashes } from './link.js';
import type { Scope } from './scopes.js';
import type { TreeNode } from './tree.js';
import { viewAnswer, viewQuestion, viewRequest, viewResponse, viewSystem, viewTools } from './views.js';

/** The AI SDK names a provider together with its API, as in `openai.chat`. */
const API_SUFFIX = /\.(?:chat|responses|messages|completion|embedding|generative-ai)$/;

const reporterOf = ({ parsed, record, dialect }: TreeNode) =>
  parsed.reporter ?? record.scope ?? `log ${dialect}`;

export const spanNameOf = ({ spanId, record }: TreeNode): string | undefined =>
  spanId === null ? undefined : record.name;

export function stepOf(
  { spanId, start, end, parsed, record }: TreeNode,
  { invocation, delegate }: Scope,
): Step {
  return {
    spanId,
    start,
    end,
    run: invocation?.spanId ?? undefined,
    subAgent: delegate && {
      name: delegate.parsed.name ?? spanNameOf(delegate) ?? UNNAMED_TOOL,
      spanId: delegate.spanId,
    },
    error: parsed.error,
    isUntimed: record.isUntimed || parsed.isUntimed,
  };
}

export interface ParsedCall {
  /** Its `setup` is not set yet. */
  step: CallStep;
  setup: Setup;
  /** Only for a call without a session id. */
  hashes?: HistoryHashes;
}

function requestOf(
  { parsed, sessionId }: TreeNode,
  input: Content | null | undefined,
  reader: ContentReader,
) {
  const { cleanedBy } = parsed;
  const view = (name: string, isWhole: boolean) =>
    reader.view(input, cleanedBy ? `${name} ${cleanedBy}` : name, (raw) =>
      viewRequest(raw, cleanedBy, isWhole),
    );
  if (sessionId !== null) return view('recent', false);
  // The session is often named by the root alone, which arrives last.
  if (reader.readsAhead) view('recent', false);
  return view('whole', true);
}

const viewTier = (raw: MaybeJson) => ({ tier: tierIn(raw) });

export function readCall(node: TreeNode, scope: Scope, reader: ContentReader): ParsedCall {
  const { parsed, record } = node;
  const isEmbedding = parsed.kind === 'embedding';
  const request = requestOf(node, isEmbedding ? undefined : parsed.input, reader);
  const response = reader.view(isEmbedding ? undefined : parsed.output, 'response', viewResponse);
  const [inInput, inOutput] = isEmbedding
    ? [reader.view(parsed.input, 'tier', viewTier), reader.view(parsed.output, 'tier', viewTier)]
    : [request, response];
  const guesses = parsed.guess ? [...request.guesses, parsed.guess] : request.guesses;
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
    serviceTier: serviceTierOf(record.tiers, inInput.tier, inOutput.tier),
    firstTokenMs: parsed.firstTokenMs,
    stoppedForTool: /tool|function/.test(toText(parsed.finishReason ?? '')) || undefined,
    isCut: parsed.isCut || request.isCut || record.hasDroppedAttributes,
    history: request.history && { ...request.history, question: request.question },
    observation: request.observation,
    prompt: request.prompt,
    guesses: guesses.length > 0 ? guesses : undefined,
    isWholeRun: parsed.kind === 'agent' || undefined,
    output: response.output,
    setup: 0,
  });
  const setup = {
    systemPrompt: request.systemPrompt ?? reader.view(parsed.system, 'system', viewSystem).systemPrompt,
    tools: request.tools?.length ? request.tools : reader.view(parsed.tools, 'tools', viewTools).tools,
    parameters: { ...request.parameters, ...parsed.parameters },
  };
  return { step, setup, hashes: request.hashes };
}

export interface ResultView {
  result: Pick<ToolStep, 'output' | 'large'>;
}

const viewArguments = (raw: MaybeJson) => ({ input: parseIfJson(raw) });
const viewResult = (output: MaybeJson): ResultView => ({ result: { output } });

export function readTool(node: TreeNode, scope: Scope, reader: ContentReader): ToolStep {
  const { name, toolCallId, input, output } = node.parsed;
  const step = Object.assign(stepOf(node, scope), {
    name: name ?? spanNameOf(node)?.replace(/^execute_tool /, '') ?? UNNAMED_TOOL,
    reporter: reporterOf(node),
    id: toolCallId,
    input: input && reader.view(input, 'arguments', viewArguments).input,
  });
  return Object.assign(step, output ? reader.view(output, 'result', viewResult).result : { output });
}

/**
 * Parses only the content that is `needed`, because an agent's span usually repeats the content of its calls.
 * With `argument`, a function's argument counts as the question if its name says so.
 */
export function readOpening(
  node: TreeNode,
  needed: { question: boolean; answer: boolean; argument?: boolean },
  reader: ContentReader,
): OpeningStep {
  const { kind, input, output, cleanedBy } = node.parsed;
  // A wrapper span's arguments are application data, and seldom what the user said.
  const ifShown = <View extends { isOpaque?: boolean }>(view: View | undefined) =>
    view?.isOpaque && kind === 'chain' ? undefined : view;
  const isPrompt = kind === 'prompt' && node.dialect !== 'genai';
  const asked =
    needed.question && input
      ? reader.view(input, `question ${isPrompt} ${cleanedBy}`, (raw) =>
          viewQuestion(raw, cleanedBy, isPrompt),
        )
      : undefined;
  const answered = needed.answer && output ? reader.view(output, 'answer', viewAnswer) : undefined;
  return Object.assign(stepOf(node, {}), {
    question:
      asked?.argument !== undefined && needed.argument
        ? [{ type: 'text' as const, text: asked.argument }]
        : ifShown(asked)?.question,
    answer: ifShown(answered)?.answer ?? ifShown(asked)?.answer ?? undefined,
  });
}
