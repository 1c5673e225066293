import { z } from 'zod';
import { json } from '../../../../src/lib/protocol/common.js';
import { fromText, toText } from '../../../telemetry/content/values.js';
import type { TurnOutput } from '../turn-output.js';

const optional = <Value>(schema: z.ZodType<Value>) => schema.optional().catch(undefined);
const text = optional(z.string());
const count = optional(z.number());

const block = z.union([
  z.string().transform((value) => ({ type: 'text', text: value })),
  z.object({
    type: text,
    text,
    thinking: text,
    reasoning: text,
    summary: optional(z.array(z.object({ text }))),
  }),
]);

/** A LangChain message or a chunk of one. A graph's state may also hold plain `{ role, content }` objects. */
const message = z.object({
  id: text,
  type: text,
  role: text,
  name: text,
  content: z.union([z.string(), z.array(json)]).catch(''),
  additional_kwargs: optional(z.object({ reasoning_content: text })),
  tool_calls: optional(z.array(z.object({ id: text, name: z.string(), args: json }))),
  tool_call_id: text,
  status: text,
  usage_metadata: optional(
    z.object({
      input_tokens: count,
      output_tokens: count,
      input_token_details: optional(z.object({ cache_read: count, cache_creation: count })),
      output_token_details: optional(z.object({ reasoning: count })),
    }),
  ),
});
type Message = z.infer<typeof message>;

const streamed = z.tuple([message, z.object({ langgraph_node: text }).catch({ langgraph_node: undefined })]);
const graphState = z.object({ messages: z.array(json) });

const isFrom = (pattern: RegExp, { type, role }: Message) => pattern.test(type ?? role ?? '');
const AI = /^(?:ai|AIMessage(?:Chunk)?|assistant)$/;

function contentOf({ content, additional_kwargs: extra }: Message): { text: string; reasoning: string } {
  const found = { text: '', reasoning: extra?.reasoning_content ?? '' };
  for (const part of [content].flat().flatMap((item) => block.safeParse(item).data ?? [])) {
    if (part.type === 'text') found.text += part.text ?? '';
    else if ('thinking' in part || 'reasoning' in part || 'summary' in part) {
      const { thinking, reasoning, summary = [] } = part;
      found.reasoning += thinking ?? reasoning ?? summary.map((it) => it.text ?? '').join('');
    }
  }
  return found;
}

/**
 * Shows a graph's messages once each. Text comes from the stream of tokens where there is one. Tool calls come from the
 * graph's state, since the stream also has those of routers and parsers, which no tool ever runs.
 */
export class GraphMessages {
  /** Whether the graph's state has a list of messages. */
  hasMessages = false;
  readonly #streamed = new Map<string, string>();
  readonly #shown: Set<string>;
  readonly #output: TurnOutput;

  /** `shown` names the messages that an earlier turn has already shown. */
  constructor(output: TurnOutput, shown: string[]) {
    this.#output = output;
    this.#shown = new Set(shown);
  }

  get shown(): string[] {
    // A paused subgraph's messages were streamed, and reach the graph's own state only after it is resumed.
    return [...new Set([...this.#shown, ...this.#streamed.keys()])].filter((id) => id !== '');
  }

  readChunk(data: unknown): void {
    const [chunk, { langgraph_node: node }] = streamed.parse(data);
    const id = chunk.id ?? '';
    // A model that a tool calls is not speaking to the user.
    if (!isFrom(AI, chunk) || node === 'tools' || this.#shown.has(id)) return;
    const isWhole = !chunk.type?.endsWith('Chunk');
    const content = contentOf(chunk);
    const before = this.#streamed.get(id) ?? '';
    if (isWhole && before !== '' && before === content.text) return;
    this.#streamed.set(id, before + content.text);
    this.#output.reasoning(content.reasoning, id);
    this.#output.text(content.text, id);
  }

  readState(state: unknown, isRoot: boolean): void {
    const { data } = graphState.safeParse(state);
    if (!data) return;
    this.hasMessages ||= isRoot;
    const recent: [key: string, message: Message][] = [];
    for (let index = data.messages.length - 1; index >= 0; index--) {
      const parsed = message.safeParse(data.messages[index]).data;
      if (parsed && isFrom(/^(?:human|user)$/, parsed)) break;
      if (parsed) recent.unshift([parsed.id ?? `message ${index}`, parsed]);
    }
    for (const [key, it] of recent) {
      if (this.#shown.has(key)) continue;
      if (isFrom(AI, it)) this.#showAnswer(key, it, isRoot);
      if (it.tool_call_id) this.#showResult(it.tool_call_id, it);
      if (isRoot) this.#shown.add(key);
    }
  }

  #showAnswer(key: string, answer: Message, isRoot: boolean): void {
    const output = this.#output;
    const { text, reasoning } = contentOf(answer);
    // Some providers' finished messages have another id than their chunks had.
    const wasStreamed = this.#streamed.get(key) || [...this.#streamed.values()].includes(text);
    if (wasStreamed && text) this.#streamed.set(key, text);
    if (isRoot && !wasStreamed) {
      if (!this.#streamed.has(key)) output.reasoning(reasoning, key);
      output.text(text, key);
    }
    for (const [index, { id = `${key} ${index}`, name, args }] of (answer.tool_calls ?? []).entries()) {
      output.tool({ id, name, input: args });
    }
    const usage = answer.usage_metadata;
    output.usage(key, {
      inputTokens: usage?.input_tokens,
      cachedInputTokens: usage?.input_token_details?.cache_read,
      cacheWriteTokens: usage?.input_token_details?.cache_creation,
      outputTokens: usage?.output_tokens,
      reasoningTokens: usage?.output_token_details?.reasoning,
    });
  }

  #showResult(id: string, { name, content, status }: Message): void {
    const output = typeof content === 'string' ? fromText(content) : content;
    const outcome =
      status === 'error'
        ? { status: 'failed' as const, error: toText(output) }
        : { status: 'completed' as const };
    this.#output.tool({ id, name, output, ...outcome });
  }
}
