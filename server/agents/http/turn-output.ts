import { sumKnown } from '../../../src/lib/domain/measures.js';
import type { Message, Usage } from '../../../src/lib/protocol/conversation.js';
import type { Json } from '../../../src/lib/protocol/json.js';
import type { AgentEvent, ToolUpdate } from '../agent.js';
import { canonicalArguments } from '../direct/recorded-results.js';

type Channel = 'text' | 'reasoning';
type Entry = { text: string } | ToolUpdate;

/** A recorded result that the agent asked for. */
export interface Served {
  name: string;
  input: Json;
  output: Json;
  error: string | null;
}

const USAGE_FIELDS = [
  'inputTokens',
  'cachedInputTokens',
  'cacheWriteTokens',
  'outputTokens',
  'reasoningTokens',
] as const;

/** Passes one turn's text, tool calls and usage on to the room, and keeps them for the arm's history. */
export class TurnOutput {
  readonly #entries: Entry[] = [];
  readonly #calls = new Map<string, ToolUpdate>();
  /** The message that each channel's latest text was part of. */
  readonly #lastMessage = new Map<Channel, string>();
  readonly #usage = new Map<string, Partial<Usage>>();
  /** Served results whose calls have yet to be streamed. */
  readonly #served: Served[] = [];
  readonly #emit: (event: AgentEvent) => void;

  constructor(emit: (event: AgentEvent) => void) {
    this.#emit = emit;
  }

  get isEmpty(): boolean {
    return this.#entries.length === 0;
  }

  /** The text since the latest tool call. */
  get lastText(): string {
    const last = this.#entries.at(-1);
    return last && 'text' in last ? last.text : '';
  }

  /** Text of another `messageId` starts a new paragraph, as it does in a recorded turn. */
  text(delta: string, messageId = ''): void {
    if (!delta) return;
    const text = this.#write('text', delta, messageId);
    const last = this.#entries.at(-1);
    if (last && 'text' in last) last.text += text;
    else this.#entries.push({ text: delta });
  }

  reasoning(delta: string, messageId = ''): void {
    if (delta) this.#write('reasoning', delta, messageId);
  }

  call(id: string): ToolUpdate | undefined {
    return this.#calls.get(id);
  }

  runningCalls(): ToolUpdate[] {
    return [...this.#calls.values()].filter(({ status }) => status === 'running');
  }

  tool(update: ToolUpdate): void {
    let call = this.#calls.get(update.id);
    if (!call) {
      this.#calls.set(update.id, (call = { id: update.id, status: 'running' }));
      this.#entries.push(call);
    }
    // A call that was rejected stays so, though agents then report the rejection as an ordinary result.
    const kept = call.status === 'failed' && call.error && { status: call.status, error: call.error };
    const given = Object.entries({ ...update, ...kept }).filter(([, value]) => value !== undefined);
    Object.assign(call, Object.fromEntries(given));
    const served = this.#served.findIndex((result) => isCallOf(call, result));
    if (served >= 0) this.#served.splice(served, 1);
    if (served >= 0) call.source = 'recorded';
    this.#emit({ type: 'tool', update: { ...update, ...kept, source: call.source } });
  }

  /** Labels the call that a recorded result answered. The stream may show that call before or after. */
  served(result: Served): void {
    const call = this.runningCalls().find((it) => isCallOf(it, result));
    if (call) this.tool({ id: call.id, source: 'recorded' });
    else this.#served.push(result);
  }

  /** Shows the served results whose calls the protocol never did. */
  showServed(): void {
    for (const [index, { error, ...result }] of this.#served.splice(0).entries()) {
      const outcome =
        error === null ? { status: 'completed' as const } : { status: 'failed' as const, error };
      const known = [...this.#calls.values()].find(({ name, source }) => name === result.name && !source);
      if (known) this.tool({ id: known.id, source: 'recorded' });
      else this.tool({ id: `recorded-${index}`, ...result, ...outcome, source: 'recorded' });
    }
  }

  /** Sets the usage of one model call or request. The room gets the turn's sum. */
  usage(key: string, usage: Partial<Usage>): void {
    if (Object.values(usage).every((count) => count == null)) return;
    const all = [...this.#usage.set(key, usage).values()];
    const sums = USAGE_FIELDS.map((field) => [field, sumKnown(all.map((it) => it[field] ?? null))]);
    this.#emit({ type: 'usage', usage: Object.fromEntries(sums) as Usage });
  }

  warn(text: string): void {
    this.#emit({ type: 'warning', text });
  }

  notice(text: string | null): void {
    this.#emit({ type: 'notice', text });
  }

  messages(): Message[] {
    return this.#entries.flatMap((entry): Message[] => {
      if ('text' in entry) return [{ role: 'assistant', parts: [{ type: 'text', text: entry.text }] }];
      const { id, name = 'tool', input = null, error, output = error ?? null, status } = entry;
      return [
        { role: 'assistant', parts: [{ type: 'tool_call', id, name, input }] },
        { role: 'tool', parts: [{ type: 'tool_result', id, name, output, isError: status === 'failed' }] },
      ];
    });
  }

  #write(type: Channel, delta: string, messageId: string): string {
    const isNew = (this.#lastMessage.get(type) ?? messageId) !== messageId;
    this.#lastMessage.set(type, messageId);
    const text = isNew ? `\n\n${delta}` : delta;
    this.#emit({ type, text });
    return text;
  }
}

const isCallOf = ({ name, input, source }: ToolUpdate, result: Served) =>
  source === undefined &&
  name === result.name &&
  input !== undefined &&
  canonicalArguments(input) === canonicalArguments(result.input);
