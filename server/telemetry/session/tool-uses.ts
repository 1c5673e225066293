import { isDeepStrictEqual } from 'node:util';
import type { ToolCall } from '../../../src/lib/protocol/conversation.js';
import { isJsonObject } from '../../../src/lib/domain/json.js';
import type { Json } from '../../../src/lib/protocol/json.js';
import { UNNAMED_TOOL, type ToolCallPart, type ToolResultPart } from '../content/parts.js';
import { isCutJson, parseIfJson, toText } from '../content/values.js';
import { largeOf } from './stand-ins.js';
import type { Tool } from './steps.js';

/** One tool call, pieced together from up to four records. */
export interface ToolUse {
  /** The time of the model call that requested it. */
  time: string;
  request: ToolCallPart;
  /** The result as the model received it. */
  result?: ToolResultPart;
  span?: Tool;
  log?: Tool;
}

type Test = (use: ToolUse) => boolean;

export const idsAgree = (a: string | null | undefined, b: string | null | undefined): boolean =>
  !a || !b || a === b;

/**
 * Whether a call's arguments were lost. When streaming, libraries record `{}`, or several calls' arguments
 * run together.
 */
export const lacksArguments = (input: Json): boolean =>
  input === null ||
  input === '' ||
  isCutJson(input) ||
  (isJsonObject(input) && Object.keys(input).length === 0);

/**
 * Tries `tests` in order, strictest first. Ids can be reused, so among the matches it takes the first one in
 * the latest reply.
 */
function bestMatch(uses: ToolUse[], tests: Test[]): ToolUse | undefined {
  for (const test of tests) {
    const latest = uses.findLast(test);
    if (latest) return uses.find((use) => use.time === latest.time && test(use));
  }
  return undefined;
}

export const matchResult = (uses: ToolUse[], { id, name }: ToolResultPart): ToolUse | undefined =>
  bestMatch(uses, [
    ({ request }) => id !== null && request.id === id,
    ({ request }) => idsAgree(request.id, id) && request.name === name,
    ({ request }) => idsAgree(request.id, id) && name === null,
    ({ request }) => request.name === name,
  ]);

/** LangChain records a lone argument without its name. */
function hasArguments({ input }: ToolCallPart, tool: Tool): boolean {
  const values = isJsonObject(input) ? Object.values(input) : [];
  return isDeepStrictEqual(input, tool.input) || (values.length === 1 && values[0] === tool.input);
}

export function matchExecution(uses: ToolUse[], tool: Tool): ToolUse | undefined {
  const hasId: Test = ({ request }) => request.id === tool.id;
  const hasName: Test = ({ request }) => request.name === tool.name;
  const mayBe: Test = (use) => hasName(use) && idsAgree(use.request.id, tool.id);
  return bestMatch(uses, [
    (use) => hasId(use) && hasName(use),
    hasId,
    (use) => mayBe(use) && hasArguments(use.request, tool),
    mayBe,
    hasName,
    ({ request }) => request.name === UNNAMED_TOOL,
  ]);
}

export function toToolCall({ request, result, span, log }: ToolUse): ToolCall {
  const execution = span ?? log;
  const timed =
    execution && !execution.isUntimed && execution.start !== execution.end ? execution : undefined;
  const output = result?.output ?? parseIfJson(span?.output ?? log?.output ?? null);
  // MCP reports a failure within the result.
  const hasFailed =
    result?.isError || largeOf(output)?.isError || (isJsonObject(output) && output.isError === true);
  return {
    id: request.id ?? result?.id ?? execution?.id ?? null,
    name: request.name === UNNAMED_TOOL ? (execution?.name ?? request.name) : request.name,
    input: lacksArguments(request.input) ? (span?.input ?? log?.input ?? request.input) : request.input,
    output,
    error: span?.error ?? log?.error ?? (hasFailed ? toText(output ?? 'Failed') : null),
    startTimeUnixNano: timed?.start ?? null,
    endTimeUnixNano: timed?.end ?? null,
    spanId: span?.spanId ?? null,
    ...(span && { traceId: span.traceId }),
  };
}
