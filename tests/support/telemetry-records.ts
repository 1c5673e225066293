import { createHash } from 'node:crypto';
import type { Batch, LogRecord, Span } from '../../src/lib/protocol/records.js';

export const EPOCH_MS = Date.UTC(2026, 0, 1);

export const hexId = (seed: string, bytes: number) =>
  createHash('sha256')
    .update(seed)
    .digest('hex')
    .slice(0, bytes * 2);
export const nanos = (ms: number) => String(BigInt(ms) * 1_000_000n);

const origin = (service = 'shop') => ({
  resource_attributes: { 'service.name': service },
  scope: { name: 'test', version: '1' },
});

/** A span whose ids follow from the names given for them. */
export function spanOf(trace: string, id: string, fields: Partial<Span> = {}): Span {
  return {
    trace_id: hexId(trace, 16),
    span_id: hexId(id, 8),
    parent_span_id: null,
    name: id,
    kind: 1,
    start_time_unix_nano: nanos(EPOCH_MS),
    end_time_unix_nano: nanos(EPOCH_MS + 10),
    status_code: 0,
    status_message: '',
    attributes: {},
    dropped_attributes_count: 0,
    events: [],
    links: [],
    ...origin(),
    ...fields,
  };
}

export function logOf(fields: Partial<LogRecord> = {}): LogRecord {
  return {
    trace_id: null,
    span_id: null,
    time_unix_nano: nanos(EPOCH_MS),
    observed_time_unix_nano: nanos(EPOCH_MS),
    severity_number: 9,
    severity_text: 'INFO',
    event_name: '',
    body: null,
    attributes: {},
    dropped_attributes_count: 0,
    ...origin(),
    ...fields,
  };
}

export interface ScriptedTurn {
  user: string;
  answer?: string;
  /** A base64 PNG that the user attached. */
  image?: string;
  tool?: { name: string; input?: object; result: string; failed?: boolean };
}

export interface ConversationOptions {
  startMs?: number;
  model?: string | null;
  service?: string;
  latencyMs?: number;
  systemPrompt?: string;
  /** The attribute that holds the session id; null sends none. */
  sessionKey?: string | null;
  attributes?: Span['attributes'];
}

/**
 * A conversation in the GenAI conventions, with one trace a turn, named `<name>#<turn>`.
 * Every model call repeats the history, and uses 100 input and 10 output tokens.
 */
export function conversation(
  name: string,
  turns: (string | ScriptedTurn)[],
  options: ConversationOptions = {},
): Span[] {
  const { model = 'gpt-4o', latencyMs = 200, sessionKey = 'gen_ai.conversation.id' } = options;
  const { systemPrompt = 'You help the customers of a small shop to find an order.' } = options;
  const spans: Span[] = [];
  const history: object[] = [];
  let clock = options.startMs ?? EPOCH_MS;

  turns.forEach((given, index) => {
    const {
      user,
      image,
      tool,
      answer = `Answer ${index}`,
    } = typeof given === 'string' ? ({ user: given } as ScriptedTurn) : given;
    const trace = `${name}#${index}`;
    const started = clock;
    const add = (id: string, start: number, attributes: Span['attributes'], fields: Partial<Span> = {}) =>
      spans.push(
        spanOf(trace, `${trace}/${id}`, {
          name: id,
          parent_span_id: id === 'agent' ? null : hexId(`${trace}/agent`, 8),
          start_time_unix_nano: nanos(start),
          end_time_unix_nano: nanos(clock),
          attributes: { ...(sessionKey && { [sessionKey]: name }), ...options.attributes, ...attributes },
          ...origin(options.service),
          ...fields,
        }),
      );
    const call = (id: string, part: object) => {
      const output = { role: 'assistant', parts: [part] };
      add(id, (clock += latencyMs) - latencyMs, {
        'gen_ai.operation.name': 'chat',
        ...(model && { 'gen_ai.provider.name': 'openai', 'gen_ai.request.model': model }),
        'gen_ai.system_instructions': JSON.stringify([{ type: 'text', content: systemPrompt }]),
        'gen_ai.input.messages': JSON.stringify(history),
        'gen_ai.output.messages': JSON.stringify([{ ...output, finish_reason: 'stop' }]),
        'gen_ai.usage.input_tokens': 100,
        'gen_ai.usage.output_tokens': 10,
      });
      history.push(output);
    };

    const picture = image
      ? [{ type: 'blob', modality: 'image', mime_type: 'image/png', content: image }]
      : [];
    history.push({ role: 'user', parts: [{ type: 'text', content: user }, ...picture] });
    if (tool) {
      const [id, input] = [`call-${index}`, tool.input ?? {}];
      call('plan', { type: 'tool_call', id, name: tool.name, arguments: input });
      const attributes = {
        'gen_ai.operation.name': 'execute_tool',
        'gen_ai.tool.name': tool.name,
        'gen_ai.tool.call.id': id,
        'gen_ai.tool.call.arguments': JSON.stringify(input),
        'gen_ai.tool.call.result': tool.result,
      };
      add(
        'tool',
        (clock += 20) - 20,
        attributes,
        tool.failed ? { status_code: 2, status_message: tool.result } : {},
      );
      history.push({ role: 'tool', parts: [{ type: 'tool_call_response', id, response: tool.result }] });
    }
    call('chat', { type: 'text', content: answer });
    add('agent', started, { 'gen_ai.operation.name': 'invoke_agent' });
    clock += 1000;
  });
  return spans;
}

export const batchOf = (...spans: (Span | Span[])[]): Batch => ({ spans: spans.flat(), logs: [] });

/** Two sessions, `mine` and `theirs`, whose spans and logs share the trace `shared`. */
export function sharedTrace(): Batch {
  const trace_id = hexId('shared', 16);
  const spans = [
    ...conversation('theirs', [{ user: 'their private question', answer: 'their private answer' }], {
      service: 'their-service',
    }),
    ...conversation('mine', [{ user: 'my question', answer: 'my answer' }], { startMs: EPOCH_MS + 5000 }),
  ].map((span) => ({ ...span, trace_id }));
  const logs = spans
    .filter(({ name }) => name === 'chat')
    .map(({ span_id, attributes }) =>
      logOf({ trace_id, span_id, body: `log of ${attributes['gen_ai.conversation.id']}` }),
    );
  return { spans, logs };
}
