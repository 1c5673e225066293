import { AppError } from '../util/errors.js';
import { unavailable } from '../util/failures.js';

/**
 * A failure that the arm caused itself, and that can therefore lose a comparison. Any other error in a turn is an
 * outside failure, and gives no result.
 */
export class ArmFailure extends AppError {
  constructor(message: string) {
    super('unavailable', message);
  }
}

// Town and ACP agents report all failures the same way, so only the error's text shows which side failed.
// When in doubt we say "outside": that mistake only costs a result, while the opposite one invents a loss.

const anyOf = (...patterns: RegExp[]) => new RegExp(patterns.map(({ source }) => source).join('|'), 'i');

const LOST_SESSION = anyOf(
  /session\b.{0,80}?\b(?:not found|expired|does not exist)/,
  /(?:unknown|no such|invalid) session/,
  /cannot load an earlier session|session\/load/,
);

const OUTSIDE = anyOf(
  // An HTTP status in the places where clients print one: first, in brackets or quotes, or after a word like
  // "status".
  /(?:^|["'([]|: |\b(?:status(?:_?code)?|code|http(?:\/[\d.]+)?|error|returned|responded with)\W{0,3})(?:40[1238]|429|5\d\d)\b/,
  /rate.?limit|too many requests|throttl|overloaded|over capacity|at capacity|high demand/,
  /quota|resource.?(?:has been )?exhausted|usage limit|billing|credit balance|out of credit|insufficient.(?:credit|funds|balance)/,
  /unauthori[sz]ed|unauthenticated|authentication|api.?key|permission_(?:denied|error)|access.?denied|expired.?token|credentials/,
  /(?:service|temporarily|currently).?unavailable|bad gateway|internal.?server.?(?:error|exception)|\b(?:api|server)_error/,
  /model_not_found|not_found_error|had an error (?:while )?processing your request/,
  /\bE(?:CONN(?:RESET|REFUSED|ABORTED)|TIMEDOUT|NOTFOUND|AI_AGAIN|PIPE|HOSTUNREACH|NETUNREACH|NOSPC)\b/,
  // A taken port, as Node, Python, Go, Java and Windows report it.
  /\bEADDRINUSE\b|address already in use|only one usage of each socket address/,
  /fetch failed|socket hang up|other side closed|cannot connect|stream disconnected|network.?error/,
  /connect(?:ion)?.?(?:error|reset|refused|closed|aborted|timeout)|timed.?out|deadline.?exceeded/,
  // Matches "timeout", but not `setTimeout` or `Timeout._onTimeout` in a stack trace.
  /(?<!set|on)timeout(?!\._)/,
  LOST_SESSION,
);

/** JSON-RPC's codes for a request that never ran, and ACP's for a missing resource and a cancelled request. */
const OUTSIDE_CODES = new Set<unknown>([-32700, -32600, -32601, -32602, -32002, -32800]);

const MAX_REPORT_CHARS = 20_000;

/** Whether the error says that the agent has lost the conversation, so that the arm must start again. */
export const hasLostSession = (error: string): boolean => LOST_SESSION.test(error);

export const looksLikeOutsideFailure = (error: string): boolean => OUTSIDE.test(error);

/** Classifies a failure that the agent reported. `report` is the agent's own text, and `code` its JSON-RPC code. */
export function reportedFailure(message: string, report: string, code?: unknown): AppError {
  // Reports often quote JSON inside JSON.
  const text = report.slice(0, MAX_REPORT_CHARS).replaceAll('\\"', '"');
  return OUTSIDE_CODES.has(code) || OUTSIDE.test(text) ? unavailable(message) : new ArmFailure(message);
}
