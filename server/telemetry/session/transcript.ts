import { isDeepStrictEqual } from 'node:util';
import type { Message, Part, ToolCall } from '../../../src/lib/protocol/conversation.js';
import type { Json } from '../../../src/lib/protocol/json.js';
import { UNNAMED_TOOL, type ToolCallPart, type ToolResultPart } from '../content/parts.js';
import { isCutJson, structured, toText } from '../content/values.js';
import { compareTimes } from '../time.js';
import { timeOf, type Tool } from './steps.js';

interface Entry {
  time: string;
  message: Message;
}

/** One tool call, as up to three kinds of record tell it. */
interface ToolUse {
  entry: Entry;
  /** Where the call stands in its message. */
  part: Part;
  request: ToolCallPart;
  /** What the model was told. */
  result?: ToolResultPart;
  span?: Tool;
  log?: Tool;
}

const isText = (part: Part) => part.type === 'text';
const isRequest = (part: Part) => part.type === 'tool_call';

/** Of the uses that pass the most telling test, the first in the latest message. Ids can be reused. */
function nearest(uses: ToolUse[], tests: ((use: ToolUse) => boolean)[]): ToolUse | undefined {
  for (const test of tests) {
    const latest = uses.findLast(test);
    if (latest) return uses.find((use) => use.entry.time === latest.entry.time && test(use));
  }
  return undefined;
}

/** From a stream, libraries record arguments as `{}`, or those of several calls run together. */
const isLost = (input: Json) => !input || isCutJson(input) || isDeepStrictEqual(input, {});

const idsAgree = (a: string | null | undefined, b: string | null | undefined) => !a || !b || a === b;

function toToolCall({ request, result, span, log }: ToolUse): ToolCall {
  const run = span ?? log;
  const reported = result?.isError ? toText(result.output ?? 'Failed') : null;
  return {
    id: request.id ?? result?.id ?? run?.id ?? null,
    name: request.name === UNNAMED_TOOL ? (run?.name ?? request.name) : request.name,
    input: isLost(request.input) ? (span?.input ?? log?.input ?? request.input) : request.input,
    output: result?.output ?? structured(span?.output ?? log?.output ?? null),
    error: span?.error ?? log?.error ?? reported,
    startTimeUnixNano: run && !run.isUntimed ? run.start : null,
    endTimeUnixNano: run && !run.isUntimed ? run.end : null,
    spanId: span?.spanId ?? null,
  };
}

/**
 * What one agent said and did in a turn. A tool call can show up in a reply, in a span and in the next
 * request, and any of those can be missing or incomplete. Here each becomes one call.
 */
export class Transcript {
  private readonly entries: Entry[] = [];
  private readonly uses: ToolUse[] = [];
  private lastReply: Entry | undefined;

  /** What a model answered. Pass nothing for an answer that was not recorded, to hold its place. */
  addReply(messages: Message[], time: string): void {
    let reply = this.add('assistant', [], time);
    for (const { role, parts } of messages) {
      // Entries that are all text are separate answers; otherwise they are pieces of one.
      const isNewAnswer = reply.message.parts.some(isText) && parts.some(isText);
      if (role === 'tool') this.addResults(parts, time);
      if (role === 'tool' || isNewAnswer) reply = this.add('assistant', [], time);
      if (role !== 'tool') this.append(reply, parts);
    }
    this.lastReply = messages.at(-1)?.role === 'tool' ? undefined : reply;
  }

  /** Restores what the last reply lacks from the copy of it in a later request. */
  completeReply(copy: Part[]): void {
    const entry = this.lastReply;
    if (!entry) return;
    const { parts } = entry.message;
    const known = new Set(parts.map((part) => part.type));
    entry.message.parts = [...copy.filter((part) => !isRequest(part) && !known.has(part.type)), ...parts];

    const uses = this.uses.filter((use) => use.entry === entry);
    const copies = copy.filter(isRequest);
    uses.forEach((use, index) => {
      const copied = copies[index];
      if (copied && idsAgree(use.request.id, copied.id) && isLost(use.request.input)) use.request = copied;
    });
    this.append(entry, copies.slice(uses.length));
  }

  addUserMessage(parts: Part[], time: string): void {
    this.add('user', parts, time);
  }

  addResults(parts: Part[], time: string): void {
    for (const result of parts) {
      if (result.type !== 'tool_result') continue;
      const { id, name } = result;
      const unanswered = this.uses.filter((use) => !use.result);
      const use = nearest(unanswered, [
        ({ request }) => id !== null && request.id === id,
        ({ request }) => idsAgree(request.id, id) && request.name === name,
        ({ request }) => idsAgree(request.id, id) && name === null,
        ({ request }) => request.name === name,
      ]);
      // A request that is tried again repeats its results.
      const isRepeat = () => this.uses.some((other) => isDeepStrictEqual(other.result, result));
      if (use) use.result = result;
      else if (!isRepeat())
        this.addUse({ type: 'tool_call', id, name: name ?? UNNAMED_TOOL, input: null }, time).result = result;
    }
  }

  /** Call this after all replies and results, in order of time. */
  addExecution(tool: Tool): void {
    const source = tool.spanId === null ? 'log' : 'span';
    const free = this.uses.filter((use) => !use[source]);
    const isNamed = ({ request }: ToolUse) => request.name === tool.name;
    const mayBe = (use: ToolUse) => isNamed(use) && idsAgree(use.request.id, tool.id);
    const tests = [
      (use: ToolUse) => use.request.id === tool.id && (isNamed(use) || use.request.name === UNNAMED_TOOL),
      (use: ToolUse) => mayBe(use) && hasArguments(use.request, tool),
      mayBe,
      (use: ToolUse) => use.request.id === tool.id,
      isNamed,
      (use: ToolUse) => use.request.name === UNNAMED_TOOL,
    ];
    const earlier = free.filter((use) => compareTimes(use.entry.time, timeOf(tool)) <= 0);
    const request: ToolCallPart = { type: 'tool_call', id: tool.id ?? null, name: tool.name, input: null };
    const use = nearest(earlier, tests) ?? nearest(free, tests) ?? this.addUse(request, timeOf(tool));
    use[source] = tool;
  }

  finish(): { messages: Message[]; toolCalls: ToolCall[] } {
    const messages: Message[] = [];
    const toolCalls: ToolCall[] = [];
    const useOf = new Map<Part, ToolUse>(this.uses.map((use) => [use.part, use]));
    for (const { message } of this.entries.toSorted((a, b) => compareTimes(a.time, b.time))) {
      const results: Message[] = [];
      const parts = message.parts.map((part): Part => {
        const use = useOf.get(part);
        if (!use) return part;
        const call = toToolCall(use);
        const { id, name, input, output, error } = call;
        toolCalls.push(call);
        if (use.result || (output ?? error) !== null) {
          const result = { id, name, output: output ?? error, isError: error !== null };
          results.push({ role: 'tool', parts: [{ type: 'tool_result', ...result }] });
        }
        return { type: 'tool_call', id, name, input };
      });
      if (parts.length > 0) messages.push({ role: message.role, parts });
      for (const result of results) messages.push(result);
    }
    return { messages, toolCalls };
  }

  private add(role: Message['role'], parts: Part[], time: string): Entry {
    const entry = { time, message: { role, parts } };
    this.entries.push(entry);
    return entry;
  }

  private append(entry: Entry, parts: Part[]) {
    entry.message.parts = entry.message.parts.concat(parts);
    for (const request of parts.filter(isRequest)) this.uses.push({ entry, part: request, request });
  }

  private addUse(request: ToolCallPart, time: string): ToolUse {
    const use = { entry: this.add('assistant', [request], time), part: request, request };
    this.uses.push(use);
    return use;
  }
}

/** LangChain records a lone argument without its name. */
function hasArguments({ input }: ToolCallPart, tool: Tool): boolean {
  const values = typeof input === 'object' && input !== null ? Object.values(input) : [];
  return isDeepStrictEqual(input, tool.input) || (values.length === 1 && values[0] === tool.input);
}
