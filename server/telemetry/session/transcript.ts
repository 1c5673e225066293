import { isDeepStrictEqual } from 'node:util';
import type { Message, Part, ToolCall } from '../../../src/lib/protocol/conversation.js';
import { UNNAMED_TOOL, type ToolCallPart } from '../content/parts.js';
import { parseIfJson } from '../content/values.js';
import type { Observation } from '../fragment.js';
import { compareTimes } from '../time.js';
import { timeOf, type Call, type Tool } from './steps.js';
import {
  idsAgree,
  lacksArguments,
  toToolCall,
  matchExecution,
  matchResult,
  type ToolUse,
} from './tool-uses.js';

interface Entry {
  time: string;
  role: Message['role'];
  items: (Part | ToolUse)[];
}

export interface Transcribed {
  messages: Message[];
  toolCalls: ToolCall[];
  /** Where in `messages` each call's reply begins, or would if it had one. */
  replyStarts: Map<Call, number>;
}

/**
 * How many tool calls can await their results at once. The limit keeps a turn with thousands of calls fast.
 */
export const MAX_OPEN_TOOL_CALLS = 1000;

const isUse = (item: Part | ToolUse) => 'request' in item;
const isText = (item: Part | ToolUse) => !isUse(item) && item.type === 'text';
const isRequest = (part: Part) => part.type === 'tool_call';
const byTime = (a: { time: string }, b: { time: string }) => compareTimes(a.time, b.time);

/** The tool calls of the next reply. Clocks differ, so a tool can seem to start before it was requested. */
const usesOfNextReply = (latestFirst: ToolUse[]) =>
  latestFirst
    .slice(-MAX_OPEN_TOOL_CALLS)
    .filter((use) => use.time === latestFirst.at(-1)?.time)
    .reverse();

/**
 * Builds one agent's messages in a turn. A tool call can appear in a reply, in a span and in the next
 * request, and any of those can be missing or incomplete. This class merges them into one call.
 */
export class Transcript {
  readonly #entries: Entry[] = [];
  readonly #uses: ToolUse[] = [];
  readonly #replies = new Map<Entry, Call>();
  #lastReply: Entry | undefined;
  /** The uses before this one all have their results. */
  #firstOpen = 0;

  /**
   * Adds a model's reply. A reply that was not recorded still gets an entry, which `completeReply` can fill.
   */
  addReply(messages: Message[], time: string, call?: Call): void {
    let reply = this.#add('assistant', time);
    if (call) this.#replies.set(reply, call);
    for (const { role, parts } of messages) {
      // Two messages that both have text are two answers. Otherwise they are pieces of one.
      const isNewAnswer = reply.items.some(isText) && parts.some(isText);
      if (role === 'tool' || isNewAnswer) reply = this.#add('assistant', time);
      if (role === 'tool') this.addResults(parts, time);
      else this.#append(reply, parts);
    }
    this.#lastReply = messages.at(-1)?.role === 'tool' ? undefined : reply;
  }

  /** Fills in what the last reply lacks, using its copy in a later request. */
  completeReply(copy: Part[]): void {
    const reply = this.#lastReply;
    if (!reply) return;
    const isMissing = (part: Part) => !reply.items.some((item) => !isUse(item) && item.type === part.type);
    reply.items = [...copy.filter((part) => !isRequest(part) && isMissing(part)), ...reply.items];

    const uses = reply.items.filter(isUse);
    const requests = copy.filter(isRequest);
    uses.forEach((use, index) => {
      const request = requests[index];
      if (request && idsAgree(use.request.id, request.id) && lacksArguments(use.request.input))
        use.request = request;
    });
    this.#append(reply, requests.slice(uses.length));
  }

  /** Adds a tool call that the model spelled out in text, and that has no record but its result. */
  addObservation({ name = UNNAMED_TOOL, input, output }: Observation, time: string): void {
    const use = this.#addUnrequested(null, name, time);
    use.request.input = input;
    use.result = { type: 'tool_result', id: null, name, output: parseIfJson(output), isError: false };
  }

  addUserMessage(parts: Part[], time: string): void {
    this.#add('user', time).items = parts;
  }

  addResults(parts: Part[], time: string): void {
    const count = this.#uses.length;
    const from = Math.max(0, count - MAX_OPEN_TOOL_CALLS);
    const isAnswered = (result: Part) =>
      this.#uses.slice(from, count).some((use) => isDeepStrictEqual(use.result, result));
    while (this.#uses[this.#firstOpen]?.result) this.#firstOpen++;
    const open = this.#uses.slice(Math.max(from, this.#firstOpen));
    for (const result of parts) {
      if (result.type !== 'tool_result') continue;
      const use = matchResult(
        open.filter((waiting) => !waiting.result),
        result,
      );
      // A retried request repeats its tool results.
      if (!use && isAnswered(result)) continue;
      (use ?? this.#addUnrequested(result.id, result.name ?? UNNAMED_TOOL, time)).result = result;
    }
  }

  /**
   * Matches tool spans and logs to requests. Call it after all replies and results, with `tools` sorted by
   * time.
   */
  addExecutions(tools: Tool[]): void {
    for (const source of ['span', 'log'] as const) {
      const upcoming = this.#uses.toSorted(byTime).reverse();
      let open: ToolUse[] = [];
      for (const tool of tools.filter(({ spanId }) => (spanId === null) === (source === 'log'))) {
        const time = timeOf(tool);
        const later = upcoming.findLastIndex((use) => compareTimes(use.time, time) > 0);
        open = [...open, ...upcoming.splice(later + 1).reverse()]
          .filter((use) => !use[source])
          .slice(-MAX_OPEN_TOOL_CALLS);
        const use =
          matchExecution(open, tool) ??
          matchExecution(
            usesOfNextReply(upcoming).filter((early) => !early[source]),
            tool,
          ) ??
          this.#addUnrequested(tool.id ?? null, tool.name, time);
        use[source] = tool;
      }
    }
  }

  finish(): Transcribed {
    const replyStarts = new Map<Call, number>();
    const messages: Message[] = [];
    const toolCalls: ToolCall[] = [];
    for (const entry of this.#entries.toSorted(byTime)) {
      const { role, items } = entry;
      const replier = this.#replies.get(entry);
      if (replier) replyStarts.set(replier, messages.length);
      if (items.length === 0) continue;
      const parts: Part[] = [];
      messages.push({ role, parts });
      for (const item of items) {
        if (!isUse(item)) {
          parts.push(item);
          continue;
        }
        const call = toToolCall(item);
        const { id, name, input, output, error } = call;
        toolCalls.push(call);
        parts.push({ type: 'tool_call', id, name, input });
        if (!item.result && output === null && error === null) continue;
        const result: Part = {
          type: 'tool_result',
          id,
          name,
          output: output ?? error,
          isError: error !== null,
        };
        messages.push({ role: 'tool', parts: [result] });
      }
    }
    return { messages, toolCalls, replyStarts };
  }

  #add(role: Message['role'], time: string): Entry {
    const entry = { time, role, items: [] };
    this.#entries.push(entry);
    return entry;
  }

  #append(entry: Entry, parts: Part[]) {
    for (const part of parts) entry.items.push(isRequest(part) ? this.#use(part, entry.time) : part);
  }

  #use(request: ToolCallPart, time: string): ToolUse {
    const use = { time, request };
    this.#uses.push(use);
    return use;
  }

  /** Adds a tool call whose request was not recorded. */
  #addUnrequested(id: string | null, name: string, time: string): ToolUse {
    const use = this.#use({ type: 'tool_call', id, name, input: null }, time);
    this.#add('assistant', time).items.push(use);
    return use;
  }
}
