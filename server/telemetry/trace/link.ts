// Computes the fingerprints by which a trace without a session id is joined to other traces.

import type { Message } from '../../../src/lib/protocol/conversation.js';
import { textOf } from '../content/parts.js';
import { fingerprint, withoutWhitespace } from '../fingerprint.js';
import type { FragmentHead, HistoryLink } from '../fragment.js';
import { MAX_SEARCHED } from '../infer-sessions.js';
import type { ParsedCall } from './read-steps.js';

/** How many messages may be missing between two calls that are still joined. */
const MAX_MISSING_MESSAGES = 8;

/** The fingerprints of a history's prefixes. Only text counts, because libraries drop tool calls and results. */
interface Prefixes {
  count: number;
  latest: string[];
}

export interface HistoryHashes extends Prefixes {
  messages: number;
  /** The fingerprint of the first question and the first reply, which identify a thread. Null if they have no text. */
  exchange?: string | null;
  /** The prefixes up to the last reply. */
  answered: Prefixes;
}

function extend(before: HistoryHashes, messages: Message[]): HistoryHashes {
  const latest = [...before.latest];
  let { exchange } = before;
  let answeredLength: number | undefined;
  for (const { role, parts } of messages) {
    const text = role === 'user' || role === 'assistant' ? withoutWhitespace(textOf(parts)) : '';
    if (text || role === 'user') latest.push(fingerprint(latest.at(-1) ?? '', role, text));
    if (role !== 'assistant') continue;
    if (exchange === undefined) exchange = latest.at(-1) ?? null;
    answeredLength = latest.length;
  }
  const prefixes = (length: number, kept: number) => ({
    count: before.count - before.latest.length + length,
    latest: latest.slice(Math.max(0, length - kept), length),
  });
  return {
    ...prefixes(latest.length, MAX_SEARCHED),
    messages: before.messages + messages.length,
    exchange,
    answered:
      answeredLength === undefined ? before.answered : prefixes(answeredLength, MAX_MISSING_MESSAGES + 1),
  };
}

const NO_PREFIXES: Prefixes = { count: 0, latest: [] };

export const hashHistory = (messages: Message[]): HistoryHashes =>
  extend({ ...NO_PREFIXES, messages: 0, answered: NO_PREFIXES }, messages);

/** What the calls so far say about the link. */
export interface LinkState {
  /** A call that is not a side call: one with tools if there is any, and then the longest history. */
  main?: { weight: number; exchange: string | null; reporter: string };
  /** By first exchange: the history that its first call was sent, and the one that its last call ended with. */
  conversations: Map<string, { before: Prefixes; after: Prefixes }>;
}

/** The first exchange of a call of the main agent. */
export const exchangeOf = ({ step, hashes }: ParsedCall): string | null =>
  hashes && !step.subAgent
    ? ((hashes.exchange === undefined ? extend(hashes, step.output) : hashes).exchange ?? null)
    : null;

export function addToLink(state: LinkState, { step, setup, hashes }: ParsedCall): void {
  if (!hashes || step.subAgent) return;
  const { exchange = null, count, latest } = extend(hashes, step.output);
  const weight = (setup.tools.length > 0 ? 1e9 : 0) + hashes.messages;
  if (weight >= (state.main?.weight ?? 0)) state.main = { weight, exchange, reporter: step.reporter };
  if (exchange === null) return;
  const before = state.conversations.get(exchange)?.before ?? hashes.answered;
  state.conversations.delete(exchange);
  state.conversations.set(exchange, { before, after: { count, latest } });
}

export function linkOf({ main, conversations }: LinkState, head: Omit<FragmentHead, 'link'>): HistoryLink {
  const { traceId, startTimeUnixNano: start, endTimeUnixNano: end, service, userId } = head;
  const conversation = conversations.get(main?.exchange ?? '');
  if (!main?.exchange || !conversation) return { thread: traceId, traceId, start, extends: [], ends: '' };
  const { before, after } = conversation;
  const histories = after.latest.slice(Math.max(0, before.count - (after.count - after.latest.length)));
  return {
    thread: fingerprint(service ?? '', userId ?? '', main.exchange),
    traceId,
    start,
    extends: before.latest.toReversed(),
    ends: after.latest.at(-1) ?? '',
    recorded: { reporter: main.reporter, end, histories },
  };
}
