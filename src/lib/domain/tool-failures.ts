import type { ToolCall } from '../protocol/conversation.js';
import type { Json } from '../protocol/json.js';
import type { ArmToolCall, RunDetail } from '../protocol/run.js';
import { isJsonObject, stringifyJson, tryParseJson } from './json.js';

/** The start of a text that is an error message, and not prose about errors. */
const ERROR_MESSAGE =
  /^\s*(?:[\w.]*(?:error|exception):|an error occurred\b|error (?:executing|calling|running|invoking) tool\b|traceback \(most recent)/i;
/** JSON without any of these need not be parsed to see that it reports no error. */
const MAY_HOLD_ERROR = /"(?:error|ok|success|isError|result)"|\\u00[4-7]/;
const MAX_CAUSE_LENGTH = 200;

/** Many tools return an error as an ordinary result, with no flag. Returns that error, or null if there is none. */
export function errorInResult(output: Json | undefined): string | null {
  if (typeof output === 'string' && output.startsWith('{') && !MAY_HOLD_ERROR.test(output)) return null;
  const value = (typeof output === 'string' && output.startsWith('{') && tryParseJson(output)) || output;
  if (typeof value === 'string') return ERROR_MESSAGE.test(value.slice(0, MAX_CAUSE_LENGTH)) ? value : null;
  if (!isJsonObject(value)) return null;
  const { error, status, ok, success, isError, result } = value;
  if (error) return typeof error === 'string' ? error : stringifyJson(error);
  if (status === 'error' || ok === false || success === false || isError === true)
    return stringifyJson(value);
  // Google's ADK wraps a tool's text in `result`.
  return typeof result === 'string' ? errorInResult(result) : null;
}

/** Why a call failed, or likely failed. The session list, the session page and analysis all count by this. */
export const failureOf = ({ error, output }: Pick<ToolCall, 'error' | 'output'>): string | null =>
  error ?? errorInResult(output);

// A control whose tools fail where the original's worked is not the recorded agent: it may lack the user's identity,
// a login or the data. Both arms then answer from errors, and can agree or pass checks for no good reason.

/** The errors of calls that a tool itself did not fail. */
export const CALL_REJECTED = 'The call was rejected.';
export const CALL_UNFINISHED = 'The turn ended before this call did.';

const ERROR_TEXT = /^\W*(?:\w*(?:error|exception)\b|an error occurred|traceback\b|failed\b)/i;
/** These count only in a short result, since a document may well hold them. */
const REFUSAL =
  /\b(?:not found|no such|unauthori[sz]ed|forbidden|(?:access|permission) denied|not (?:logged|signed) in)\b/i;
const ERROR_STATUS = /^(?:error|failed|failure)$/i;

/** Looser than `errorInResult`. That is safe here, where a result is compared with the original's. */
function suspectedErrorIn(output: Json): string | null {
  const value = (typeof output === 'string' && output.startsWith('{') && tryParseJson(output)) || output;
  if (typeof value === 'string') {
    const isRefusal = value.length <= MAX_CAUSE_LENGTH && REFUSAL.test(value);
    return isRefusal || ERROR_TEXT.test(value.slice(0, MAX_CAUSE_LENGTH)) ? value : null;
  }
  if (!isJsonObject(value)) return null;
  const { status, result, detail } = value;
  if (typeof status === 'string' && ERROR_STATUS.test(status)) return stringifyJson(value);
  // FastAPI gives its errors as `detail`.
  const text = result ?? detail;
  return typeof text === 'string' ? suspectedErrorIn(text) : null;
}

const suspectedFailureOf = (call: Pick<ToolCall, 'error' | 'output'>) =>
  failureOf(call) ?? suspectedErrorIn(call.output);

export interface ToolFailure {
  tool: string;
  cause: string;
}

/**
 * The tools that failed in a turn of the control, and not in the original. A tool that the original did not call in
 * that turn is compared with its other turns.
 */
export function newToolFailures(
  calls: ArmToolCall[],
  original: Pick<ToolCall, 'name' | 'error' | 'output'>[][],
  turn: number,
): ToolFailure[] {
  const failures = new Map<string, string>();
  for (const call of calls) {
    const cause = call.source === 'live' ? suspectedFailureOf(call) : null;
    if (cause === null || cause === CALL_REJECTED || cause === CALL_UNFINISHED) continue;
    if (failures.has(call.name)) continue;
    const sameTool = ({ name }: { name: string }) => name === call.name;
    const inTurn = original[turn]?.filter(sameTool) ?? [];
    const recorded = inTurn.length > 0 ? inTurn : original.flat().filter(sameTool);
    if (recorded.some((it) => suspectedFailureOf(it) !== null)) continue;
    const line = cause.slice(0, MAX_CAUSE_LENGTH).toWellFormed().replace(/\s+/g, ' ').trim();
    failures.set(call.name, cause.length > MAX_CAUSE_LENGTH ? `${line}…` : line);
  }
  return [...failures].map(([tool, cause]) => ({ tool, cause }));
}

/** The tools that failed for a run's control where the original's did not. */
export const failedToolsOf = ({ arms }: Pick<RunDetail, 'arms'>): string[] => [
  ...new Set(arms.control?.turns.flatMap(({ failedTools = [] }) => failedTools)),
];

export const TOOLS_FAILED_ADVICE =
  'Check that the agent is told who the user is, and that it can reach the same data.';

/** The warning for a whole run, or null if it needs none. */
export function failedToolsWarning(run: Pick<RunDetail, 'arms'>): string | null {
  const tools = failedToolsOf(run);
  if (tools.length === 0) return null;
  return `The control's tools failed where the original's did not: ${tools.join(', ')}. Its answers may say nothing about the recorded agent. ${TOOLS_FAILED_ADVICE}`;
}
