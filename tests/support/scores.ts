import { createHash } from 'node:crypto';
import { otlpSpan, send, traceRequest } from './otlp.js';

export const hex = (text: string, digits = 32) =>
  createHash('sha256').update(text).digest('hex').slice(0, digits);

const anyValue = (value: unknown) =>
  typeof value === 'number' ? { doubleValue: value } : { stringValue: String(value) };

export const attributes = (values: Record<string, unknown>) =>
  Object.entries(values).map(([key, value]) => ({ key, value: anyValue(value) }));

const messages = (role: string, content: string) => JSON.stringify([{ role, content }]);

/** The ids of a turn that `turnSpan` makes. */
export const turnIds = (sessionId: string, turn = 0) => ({
  traceId: hex(`${sessionId} ${turn}`),
  spanId: hex(`${sessionId} ${turn} span`, 16),
});

/** One model call, which is a whole turn. `day` counts from the first of January 2026. */
export function turnSpan(sessionId: string, turn = 0, { more = {}, day = 0, ...fields }: any = {}) {
  const start = BigInt(Date.UTC(2026, 0, 1 + day, 0, turn)) * 1_000_000n;
  return otlpSpan({
    ...turnIds(sessionId, turn),
    name: 'chat',
    startTimeUnixNano: String(start),
    endTimeUnixNano: String(start + 1_000_000_000n),
    attributes: attributes({
      'session.id': sessionId,
      'gen_ai.operation.name': 'chat',
      'gen_ai.request.model': 'gpt-4o',
      'gen_ai.input.messages': messages('user', `Question ${turn + 1} of ${sessionId}`),
      'gen_ai.output.messages': messages('assistant', `Answer ${turn + 1}`),
      ...more,
    }),
    ...fields,
  });
}

export const sendSpans = (server: { otlpUrl: string }, ...spans: unknown[]) =>
  send(`${server.otlpUrl}/v1/traces`, traceRequest(...spans));

/** The ids of the sessions that meet every expression, sorted. */
export async function sessionsWith(api: { get(path: string): Promise<any> }, ...expressions: string[]) {
  const rows = await api.get(
    `/api/sessions?${new URLSearchParams(expressions.map((each) => ['score', each]))}`,
  );
  return rows.map((row: any) => row.session_id).sort();
}
