import { isDeepStrictEqual } from 'node:util';
import type { ToolCall } from '../../../src/lib/protocol/conversation.js';
import { isJsonObject, type Json } from '../../../src/lib/protocol/json.js';
import { UNNAMED_TOOL, type ToolCallPart, type ToolResultPart } from '../content/parts.js';
import { isCutJson, structured, toText } from '../content/values.js';
import type { Tool } from './steps.js';

/** One tool call, as up to four records tell it. */
export interface ToolUse {
  /** When the model was called that asked for it. */
  time: string;
  request: ToolCallPart;
  /** What the model was told. */
  result?: ToolResultPart;
  span?: Tool;
  log?: Tool;
}

type Test = (use: ToolUse) => boolean;

export const idsAgree = (a: string | null | undefined, b: string | null | undefined): boolean =>
  !a || !b || a === b;

/** From a stream, libraries record arguments as `{}`, or those of several calls run together. */
export const isLost = (input: Json): boolean =>
  input === null ||
  input === '' ||
  isCutJson(input) ||
  (isJsonObject(input) && Object.keys(input).length === 0);

/** Of the uses that pass the most telling test, the first in the latest reply. Ids can be reused. */
function nearest(uses: ToolUse[], tests: Test[]): ToolUse | undefined {
  for (const test of tests) {
    const latest = uses.findLast(test);
    if (latest) return uses.find((use) => use.time === latest.time && test(use));
  }
  return undefined;
}

export const useForResult = (uses: ToolUse[], { id, name }: ToolResultPart): ToolUse | undefined =>
  nearest(uses, [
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

export function useForExecution(uses: ToolUse[], tool: Tool): ToolUse | undefined {
  const hasId: Test = ({ request }) => request.id === tool.id;
  const hasName: Test = ({ request }) => request.name === tool.name;
  const mayBe: Test = (use) => hasName(use) && idsAgree(use.request.id, tool.id);
  return nearest(uses, [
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
  const timed = execution?.isUntimed ? undefined : execution;
  const output = result?.output ?? structured(span?.output ?? log?.output ?? null);
  // MCP reports a failure within the result.
  const hasFailed = result?.isError || (isJsonObject(output) && output.isError === true);
  return {
    id: request.id ?? result?.id ?? execution?.id ?? null,
    name: request.name === UNNAMED_TOOL ? (execution?.name ?? request.name) : request.name,
    input: isLost(request.input) ? (span?.input ?? log?.input ?? request.input) : request.input,
    output,
    error: span?.error ?? log?.error ?? (hasFailed ? toText(output ?? 'Failed') : null),
    startTimeUnixNano: timed?.start ?? null,
    endTimeUnixNano: timed?.end ?? null,
    spanId: span?.spanId ?? null,
  };
}
