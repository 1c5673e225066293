import { createHash } from 'node:crypto';
import { stringifyJson } from '../../../../src/lib/domain/json.js';
import type { Usage } from '../../../../src/lib/protocol/conversation.js';
import type { JsonObject } from '../../../../src/lib/protocol/json.js';
import type { Span } from '../../../../src/lib/protocol/records.js';
import type { RequestMessage } from '../../../../src/lib/protocol/request.js';
import { IMPORTED_VERSION } from '../../../store/imported.js';
import { RAW_FILE_PARTS, type ToolCallPart, type ToolResultPart } from '../../../telemetry/content/parts.js';
import { IMPORTED } from '../../../telemetry/request/imported.js';
import { blankSpan } from '../../otlp/decode/collector.js';
import { SPAN_ID_BYTES, TRACE_ID_BYTES } from '../../otlp/decode/values.js';
import type { Reading } from '../reading.js';
import { callAttributes, usageAttributes } from './conversation-attributes.js';
import { derivedId, toAttributes, type Value } from './fields.js';
import { addScore, type ScoreValue } from './score-fields.js';
import { NANOS_PER_MS } from './times.js';

/** A message, and what the file says about it. */
export interface Entry {
  message: RequestMessage;
  at?: bigint;
  /** When the model's answer ended. Without it the call has no duration. */
  end?: bigint;
  model?: string;
  usage?: Usage;
  /** The request's settings, for this answer and those that follow. */
  setup?: JsonObject;
  /** The leading system messages, where they differ from one request to the next. */
  system?: RequestMessage[];
  /** For the turn that the message is in. */
  attributes?: Record<string, Value>;
  scores?: ScoreValue[];
}

const TICK_NANOS = 1000n;
const STATUS_ERROR = 2;
const SOURCE = { resource_attributes: {}, scope: { name: IMPORTED.scope, version: '' } };

/**
 * The part of a message that ids are derived from. Ids must never change, so this is the message as release 0.1.0
 * read it, without the details and files that later releases read.
 */
function identityOf({ role, parts }: RequestMessage): object {
  const plain = parts.map((part) => {
    const { cacheControl, signature, detail, exactText, ...rest } = part;
    return RAW_FILE_PARTS.has(part) ? { type: 'unknown' as const, raw: RAW_FILE_PARTS.get(part) } : rest;
  });
  return { role, parts: plain.filter((part) => part.type !== 'reasoning' || part.text !== '') };
}

/**
 * Converts a conversation to spans in the GenAI conventions: one trace per turn, one span per answer or tool call.
 * A span for which the file has no time gets one just after the last, only to keep the order.
 */
export class ConversationSpans {
  #spans: Span[] = [];
  #count = 0;
  #turns = 0;
  /** A hash of the messages so far. Ids come from it, so an edit keeps the ids of the turns before it. */
  #history: string;
  #root: (Pick<Span, 'trace_id' | 'span_id'> & Partial<Span>) | undefined;
  /** The messages that are new since the last model call. */
  #unseen: RequestMessage[] = [];
  /**
   * Messages that no model call was sent and that come before the latest user message. They belong to earlier turns.
   */
  #skipped: RequestMessage[] = [];
  #lastCallId = '';
  #unanswered: ToolCallPart[] = [];
  #system: RequestMessage[] = [];
  #setup: JsonObject = {};
  #onCalls: Record<string, Value> | undefined;
  #clock: { nanos: bigint };
  readonly #reading: Reading;

  constructor(
    readonly sessionId: string,
    reading: Reading,
  ) {
    this.#reading = reading;
    this.#clock = reading.clock;
    this.#history = sessionId;
  }

  /** The latest time that the file has given. */
  get reached(): bigint | undefined {
    return this.#clock === this.#reading.clock ? undefined : this.#clock.nanos;
  }

  /** Adds the spans of these messages to what is being read. Another call continues the conversation. */
  write(entries: Entry[]): void {
    const start = entries.find(({ at }) => at !== undefined)?.at;
    if (start !== undefined && this.#count === 0) this.#clock = { nanos: start - TICK_NANOS };
    for (const entry of entries) this.#add(entry);
    const spans = this.#spans;
    this.#spans = [];
    // Only its ids are needed from here on, and a file can leave many conversations open.
    this.#root &&= { trace_id: this.#root.trace_id, span_id: this.#root.span_id };
    this.#onCalls = undefined;
    if (spans.length > 0) this.#publish(spans);
    else if (this.#count === 0 && entries.length > 0)
      this.#reading.findings.leaveOut('Conversations that have only a system prompt');
  }

  /** Marks the spans with a hash of their content, by which the store tells an edited copy from the same one. */
  #publish(spans: Span[]): void {
    const isDated = this.reached !== undefined;
    const hash = createHash('sha256');
    for (const { span_id, attributes, start_time_unix_nano, end_time_unix_nano } of spans)
      hash.update(
        stringifyJson([span_id, attributes, isDated && [start_time_unix_nano, end_time_unix_nano]]),
      );
    const revision = hash.digest('hex').slice(0, 16);
    const roots = spans.filter((span) => span.parent_span_id === null);
    for (const { attributes } of roots) {
      attributes[IMPORTED_VERSION.revision] = revision;
      if (isDated) attributes[IMPORTED_VERSION.dated] = true;
    }
    const toMs = (nanos: bigint | string) => Number(BigInt(nanos) / NANOS_PER_MS);
    if (roots[0]) {
      this.#reading.findings.versions.push({
        sessionId: this.sessionId,
        revision,
        firstTraceId: roots[0].trace_id,
        period: isDated ? [toMs(roots[0].start_time_unix_nano), toMs(this.#clock.nanos)] : null,
      });
    }
    for (const span of spans) this.#reading.out.addSpan(span);
  }

  #add(entry: Entry): void {
    const { message, at, setup, system, scores = [] } = entry;
    if ((setup && setup !== this.#setup) || system) this.#onCalls = undefined;
    this.#setup = setup ?? this.#setup;
    this.#system = system ?? this.#system;
    if (message.role === 'system' && !this.#root) return void this.#system.push(message);
    if (at !== undefined && this.reached !== undefined && at > this.reached)
      this.#clock.nanos = at - TICK_NANOS;

    this.#history = derivedId(TRACE_ID_BYTES, this.#history, identityOf(message));
    if (message.role === 'user' || !this.#root) this.#startTurn(entry);
    else if (entry.attributes && this.#root.attributes)
      this.#root.attributes = Object.assign(toAttributes(entry.attributes), this.#root.attributes);
    const { sessionId } = this;
    for (const score of scores)
      addScore(this.#reading, score, { sessionId, traceId: this.#root?.trace_id }, [sessionId, this.#turns]);
    if (message.role === 'assistant') return this.#addAnswer(entry);
    this.#unseen.push(message);
    for (const part of message.parts) if (part.type === 'tool_result') this.#addResult(part);
  }

  #startTurn({ message, attributes }: Entry): void {
    this.#root = undefined;
    this.#turns++;
    for (const unseen of this.#unseen) this.#skipped.push(unseen);
    this.#unseen = [];
    const input = message.role === 'user' ? [message] : null;
    this.#root = this.#addSpan('invoke_agent', null, { ...attributes, 'gen_ai.input.messages': input });
  }

  #addAnswer({ message, at, end, model, usage }: Entry): void {
    const onCalls = (this.#onCalls ??= callAttributes(this.#setup, this.#system));
    const requested = onCalls['gen_ai.request.model'] ?? model;
    const duration = at !== undefined && end !== undefined && end > at ? end - at : 0n;
    const attributes = {
      ...onCalls,
      ...usageAttributes(usage),
      'gen_ai.request.model': requested,
      'gen_ai.response.model': model,
      'gen_ai.input.messages': this.#unseen,
      'gen_ai.output.messages': [message],
      [IMPORTED.follows]: this.#lastCallId,
      [IMPORTED.skipped]: this.#skipped.length > 0 ? this.#skipped : null,
    };
    this.#lastCallId = this.#addSpan('chat', requested, attributes, duration).span_id;
    this.#skipped = [];
    this.#unseen = [];
    // A call id may be reused, so the latest calls are matched first. Calls of one message are matched in order.
    this.#unanswered.unshift(...message.parts.filter((part) => part.type === 'tool_call'));
  }

  #addResult({ id, name, output, isError }: ToolResultPart): void {
    const index = this.#unanswered.findIndex((call) =>
      id && call.id ? call.id === id : !name || call.name === name,
    );
    const [call] = index === -1 ? [] : this.#unanswered.splice(index, 1);
    const span = this.#addSpan('execute_tool', call?.name ?? name, {
      'gen_ai.tool.name': call?.name ?? name,
      'gen_ai.tool.call.id': call?.id ?? id,
      'gen_ai.tool.call.arguments': call?.input,
      'gen_ai.tool.call.result': output,
    });
    if (!isError) return;
    span.status_code = STATUS_ERROR;
    span.status_message = String(span.attributes['gen_ai.tool.call.result'] ?? '');
  }

  #addSpan(operation: string, subject: Value, values: Record<string, Value>, duration = 0n): Span {
    const start = String((this.#clock.nanos += TICK_NANOS));
    const end = String((this.#clock.nanos += duration));
    if (this.#root) this.#root.end_time_unix_nano = end;
    const span = {
      ...blankSpan(SOURCE),
      trace_id: this.#root?.trace_id ?? this.#history,
      span_id: derivedId(SPAN_ID_BYTES, this.#history, this.#count++),
      parent_span_id: this.#root?.span_id ?? null,
      name: subject ? `${operation} ${String(subject)}` : operation,
      start_time_unix_nano: start,
      end_time_unix_nano: end,
      attributes: toAttributes({
        'gen_ai.operation.name': operation,
        'gen_ai.conversation.id': this.sessionId,
        'lockstep.untimed': duration === 0n || null,
        ...values,
      }),
    };
    this.#spans.push(span);
    return span;
  }
}
