import { randomBytes } from 'node:crypto';

export interface RecordedTurn {
  user: string;
  reply?: string;
  model?: string;
  system?: string;
  tokens?: [number, number];
  startMs?: number;
  /** A PNG in base 64, sent with the user's message. */
  image?: string;
  /** A tool call that came before the reply. */
  tool?: { name: string; input: unknown; output: unknown };
}

const hex = (bytes: number) => randomBytes(bytes).toString('hex');

function span(traceId: string, name: string, startMs: number, values: object) {
  return {
    traceId,
    spanId: hex(8),
    name,
    startTimeUnixNano: `${startMs}000000`,
    endTimeUnixNano: `${startMs + 1}000000`,
    attributes: Object.entries(values).map(([key, value]) => ({
      key,
      value: typeof value === 'number' ? { intValue: value } : { stringValue: value },
    })),
  };
}

function spansOf(sessionId: string, turn: RecordedTurn, startMs: number) {
  const {
    user,
    reply = `About ${user}`,
    model = 'base-model',
    tokens = [100, 20],
    system,
    image,
    tool,
  } = turn;
  const traceId = hex(16);
  const chat = (at: number, input: object[], parts: object[]) =>
    span(traceId, `chat ${model}`, at, {
      'gen_ai.operation.name': 'chat',
      'agent.session_id': sessionId,
      'gen_ai.request.model': model,
      'gen_ai.input.messages': JSON.stringify(input),
      'gen_ai.output.messages': JSON.stringify([{ role: 'assistant', parts }]),
      'gen_ai.usage.input_tokens': tokens[0],
      'gen_ai.usage.output_tokens': tokens[1],
      ...(system && { 'gen_ai.system_instructions': system }),
    });
  const images = image ? [{ type: 'blob', modality: 'image', mime_type: 'image/png', content: image }] : [];
  const asked = { role: 'user', parts: [{ type: 'text', content: user }, ...images] };
  const answer = [{ type: 'text', content: reply }];
  if (!tool) return [chat(startMs, [asked], answer)];

  const id = hex(4);
  const call = [{ type: 'tool_call', id, name: tool.name, arguments: tool.input }];
  const result = { role: 'tool', parts: [{ type: 'tool_call_response', id, response: tool.output }] };
  return [
    chat(startMs, [asked], call),
    chat(startMs + 1, [asked, { role: 'assistant', parts: call }, result], answer),
  ];
}

/** An OTLP request in JSON, with one trace a turn. */
export function sessionTraces(sessionId: string, turns: (string | RecordedTurn)[]) {
  const now = Date.now();
  const spans = turns.flatMap((given, index) => {
    const turn = typeof given === 'string' ? { user: given } : given;
    return spansOf(sessionId, turn, turn.startMs ?? now + 2 * index);
  });
  return JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans }] }] });
}

export async function sendTraces(server, body: string) {
  const response = await fetch(`${server.otlpUrl}/v1/traces`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body,
  });
  if (response.status !== 200) throw new Error(`OTLP answered ${response.status}: ${await response.text()}`);
}

/** Posts one trace a turn over OTLP, as an instrumented agent would. */
export const recordSession = (server, sessionId: string, turns: (string | RecordedTurn)[]) =>
  sendTraces(server, sessionTraces(sessionId, turns));

/** Records a new session and creates a pending run of it. */
export async function recordRun(server, turns: (string | RecordedTurn)[], config: object = {}) {
  const sessionId = `source-${hex(4)}`;
  await recordSession(server, sessionId, turns);
  const { id: configId } = await server.api.post('/api/comparison-config', { dimensions: [], ...config });
  const { runId } = await server.api.post('/api/run-comparison', { sessionId, configId });
  return { runId: runId as string, sessionId, configId };
}
