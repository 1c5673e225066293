import { randomBytes } from 'node:crypto';

export const hexId = (bytes: number) => randomBytes(bytes).toString('hex');

const nanos = (ms: number) => `${Math.round(ms * 1000)}000`;

const keyValues = (values: object) =>
  Object.entries(values)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => ({
      key,
      value:
        typeof value === 'number'
          ? { intValue: value }
          : { stringValue: typeof value === 'string' ? value : JSON.stringify(value) },
    }));

/** A span in OTLP JSON. `at` and `ms` are its start and length in milliseconds. */
export function otlpSpan({
  traceId,
  spanId = hexId(8),
  parent,
  name,
  at,
  ms = 10,
  error,
  attributes = {},
  events = [],
}: any) {
  return {
    traceId,
    spanId,
    parentSpanId: parent,
    name,
    startTimeUnixNano: nanos(at),
    endTimeUnixNano: nanos(at + ms),
    status: error ? { code: 2, message: error } : {},
    attributes: keyValues(attributes),
    events: events.map((event) => ({
      name: event.name,
      timeUnixNano: nanos(at + 1),
      attributes: keyValues(event.attributes),
    })),
  };
}

async function post(server, signal: string, body: object) {
  const response = await fetch(`${server.otlpUrl}/v1/${signal}`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(body),
  });
  if (!response.ok) throw new Error(`${response.status} ${await response.text()}`);
}

export function postSpans(server, spans: object[], service = 'shop') {
  const resource = { attributes: keyValues({ 'service.name': service }) };
  return post(server, 'traces', { resourceSpans: [{ resource, scopeSpans: [{ spans }] }] });
}

export function postLog(server, { traceId, spanId, startTimeUnixNano }, text: string) {
  const record = {
    traceId,
    spanId,
    timeUnixNano: startTimeUnixNano,
    severityText: 'WARN',
    body: { stringValue: text },
  };
  return post(server, 'logs', { resourceLogs: [{ scopeLogs: [{ logRecords: [record] }] }] });
}

const textPart = (content: string) => ({ type: 'text', content });

/** One turn in the GenAI conventions: an agent span and the answer. `tool` adds a model call and a tool call before it. */
export function turnSpans(
  sessionId: string,
  {
    user,
    reply = 'Done.',
    at = Date.now(),
    model = 'base-model',
    tokens = [100, 20],
    tool,
    userParts = [],
    replyParts = [],
    attributes = {},
  }: any,
) {
  const traceId = hexId(16);
  const session = { 'gen_ai.conversation.id': sessionId, ...attributes };
  const root = otlpSpan({
    traceId,
    name: 'invoke_agent',
    at,
    ms: 900,
    attributes: { ...session, 'gen_ai.operation.name': 'invoke_agent' },
  });
  const child = (name: string, offset: number, own: object, error?: string) =>
    otlpSpan({
      traceId,
      parent: root.spanId,
      name,
      at: at + offset,
      ms: 250,
      error,
      attributes: { ...session, ...own },
    });
  const chat = (offset: number, input: object[], parts: object[]) =>
    child(`chat ${model}`, offset, {
      'gen_ai.operation.name': 'chat',
      'gen_ai.request.model': model,
      'gen_ai.input.messages': input,
      'gen_ai.output.messages': [{ role: 'assistant', parts }],
      'gen_ai.usage.input_tokens': tokens?.[0],
      'gen_ai.usage.output_tokens': tokens?.[1],
    });

  const question = { role: 'user', parts: [textPart(user), ...userParts] };
  const answer = [...replyParts, textPart(reply)];
  if (!tool) return [root, chat(10, [question], answer)];

  const id = hexId(4);
  const call = { type: 'tool_call', id, name: tool.name, arguments: tool.input ?? {} };
  const result = { type: 'tool_call_response', id, response: tool.output ?? tool.error };
  const execution = {
    'gen_ai.operation.name': 'execute_tool',
    'gen_ai.tool.name': tool.name,
    'gen_ai.tool.call.id': id,
    'gen_ai.tool.call.arguments': call.arguments,
    'gen_ai.tool.call.result': tool.output,
  };
  return [
    root,
    chat(10, [question], [call]),
    child(`execute_tool ${tool.name}`, 300, execution, tool.error),
    chat(600, [question, { role: 'assistant', parts: [call] }, { role: 'tool', parts: [result] }], answer),
  ];
}

/** Turns of uneven height, each with Markdown and a tool call. */
export function longSession(sessionId: string, turns: number) {
  const start = Date.now() - turns * 1000;
  return Array.from({ length: turns }, (_, index) =>
    turnSpans(sessionId, {
      at: start + index * 1000,
      user: `Question ${index + 1}.`,
      reply: `Answer **${index + 1}**.\n\n${'- One more thing to check in `orders`\n'.repeat(index % 6)}`,
      tool: { name: 'get_order', input: { order: index }, output: { status: `parcel-${index + 1}-shipped` } },
    }),
  ).flat();
}

/** `count` spans named `step 0` onwards, in groups of ten under one root. */
export function largeTrace(traceId: string, count: number) {
  const start = Date.now() - count;
  const idOf = (index: number) => (index + 1).toString(16).padStart(16, '0');
  return Array.from({ length: count }, (_, index) =>
    otlpSpan({
      traceId,
      spanId: idOf(index),
      parent: index === 0 ? undefined : idOf(index % 10 === 0 ? 0 : index - (index % 10)),
      name: `step ${index}`,
      at: start + index,
      ms: index === 0 ? count : 10 - (index % 10),
    }),
  );
}

/** A log of `length` characters. All have the same start, and each names its number in its last line. */
export function largeResult(number: number, length: number) {
  const ending = `\nfinished export-${number}-done`;
  const lines = Array.from({ length: length / 20 }, (_, line) => `row ${line} in stock ${line % 97} ok`);
  return lines.join('\n').slice(0, length - ending.length) + ending;
}

/** Posts a session in which each turn has one large tool result. Returns the turns' spans, without their attributes. */
export async function postLargeResults(server, sessionId: string, turns: number, length: number) {
  const start = Date.now() - turns * 1000;
  const posted: { traceId: string; spanId: string }[][] = [];
  for (let number = 1; number <= turns; number++) {
    const tool = { name: 'export_stock', input: { number }, output: largeResult(number, length) };
    const spans = turnSpans(sessionId, { at: start + number * 1000, user: `Export ${number}.`, tool });
    await postSpans(server, spans);
    posted.push(spans.map(({ traceId, spanId }) => ({ traceId, spanId })));
  }
  return posted;
}

export async function postLongSession(server, sessionId: string, turns: number) {
  const spans = longSession(sessionId, turns);
  for (let at = 0; at < spans.length; at += 2000) await postSpans(server, spans.slice(at, at + 2000));
}
