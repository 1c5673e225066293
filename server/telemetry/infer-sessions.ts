import type { Message } from '../../src/lib/protocol/conversation.js';
import { textOf } from './content/parts.js';
import { withoutWhitespace, fingerprint } from './fingerprint.js';
import type { HistoryLink } from './fragment.js';
import { compareText, compareTimes } from './time.js';
import type { ParsedCall } from './trace/read-steps.js';

/** How many messages may be missing between two calls that are still joined. */
const MAX_MISSING_MESSAGES = 8;
/** How many of a trace's histories, and how many of the latest traces, are searched for a second record of a call. */
const MAX_SEARCHED = 32;

interface Origin {
  traceId: string;
  start: string;
  end: string;
  service: string | null;
  userId: string | null;
}

/** Fingerprints each prefix of a history. Only text counts, because libraries drop tool calls and results. */
function prefixFingerprints(messages: Message[]): string[] {
  const fingerprints: string[] = [];
  for (const { role, parts } of messages) {
    const text = role === 'user' || role === 'assistant' ? withoutWhitespace(textOf(parts)) : '';
    if (text || role === 'user') fingerprints.push(fingerprint(fingerprints.at(-1) ?? '', role, text));
  }
  return fingerprints;
}

/** Fingerprints the first question and the first reply, which identify a conversation's thread. */
function firstExchangeOf({ input, step }: ParsedCall): string | undefined {
  const messages = [...input, ...step.output];
  const reply = messages.findIndex((message) => message.role === 'assistant');
  return reply === -1 ? undefined : prefixFingerprints(messages.slice(0, reply + 1)).at(-1);
}

/** Picks a call that is not a side call: one with tools if there is any, and then the longest history. */
function mainCallOf(calls: ParsedCall[]): ParsedCall | undefined {
  const weight = ({ setup, input }: ParsedCall) => (setup.tools.length > 0 ? 1e9 : 0) + input.length;
  return calls.toSorted((a, b) => weight(a) - weight(b)).at(-1);
}

/** Computes the fingerprints by which a trace without a session id is joined to other traces. */
export function linkOf({ traceId, start, end, service, userId }: Origin, calls: ParsedCall[]): HistoryLink {
  const mainAgentCalls = calls.filter(({ step, input }) => !step.subAgent && input.length > 0);
  const mainCall = mainCallOf(mainAgentCalls);
  const firstExchange = mainCall && firstExchangeOf(mainCall);
  if (!mainCall || firstExchange === undefined)
    return { thread: traceId, traceId, start, extends: [], ends: '' };

  const belongs = (call: ParsedCall) => firstExchangeOf(call) === firstExchange;
  const first = mainAgentCalls.find(belongs) ?? mainCall;
  const last = mainAgentCalls.findLast(belongs) ?? mainCall;
  const answered = first.input.slice(0, first.input.findLastIndex(({ role }) => role === 'assistant') + 1);
  const before = prefixFingerprints(answered);
  const after = prefixFingerprints([...last.input, ...last.step.output]);
  return {
    thread: fingerprint(service ?? '', userId ?? '', firstExchange),
    traceId,
    start,
    extends: before.slice(-(MAX_MISSING_MESSAGES + 1)).reverse(),
    ends: after.at(-1) ?? '',
    recorded: {
      reporter: mainCall.step.reporter,
      end,
      histories: after.slice(before.length).slice(-MAX_SEARCHED),
    },
  };
}

/** Whether another instrumentation recorded a call of `outer` again, in a trace of its own. */
const isRepeatedIn = ({ recorded, start, ends }: HistoryLink, { recorded: outer }: HistoryLink) =>
  recorded !== undefined &&
  outer !== undefined &&
  recorded.reporter !== outer.reporter &&
  compareTimes(start, outer.end) < 0 &&
  outer.histories.includes(ends);

/**
 * Maps each trace id of one thread to a session id. A trace joins the latest earlier trace whose history it
 * extends. It prefers one that nothing has extended yet, so that identical conversations stay apart.
 */
export function inferSessions(links: HistoryLink[]): Map<string, string> {
  const sessions = new Map<string, string>();
  const open = new Map<string, string[]>();
  const extended = new Map<string, string>();
  const inOrder = links.toSorted(
    (a, b) =>
      compareTimes(a.start, b.start) ||
      a.extends.length - b.extends.length ||
      compareText(a.traceId, b.traceId),
  );

  function claim(history: string): string | undefined {
    const sessionId = open.get(history)?.pop() ?? extended.get(history);
    if (sessionId !== undefined) extended.set(history, sessionId);
    return sessionId;
  }

  const placed: HistoryLink[] = [];
  for (const link of inOrder) {
    const outer = placed.slice(-MAX_SEARCHED).findLast((other) => isRepeatedIn(link, other));
    if (outer) {
      sessions.set(link.traceId, sessions.get(outer.traceId)!);
      continue;
    }
    placed.push(link);
    const [exact] = link.extends;
    const history = link.extends.find(
      (candidate) => open.get(candidate)?.length || (candidate === exact && extended.has(candidate)),
    );
    const sessionId = (history && claim(history)) ?? `inferred-${link.traceId}`;
    sessions.set(link.traceId, sessionId);
    const waiting = open.get(link.ends) ?? [];
    open.set(link.ends, waiting);
    waiting.push(sessionId);
  }
  return sessions;
}
