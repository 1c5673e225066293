import { randomBytes } from 'node:crypto';
import { expect } from 'vitest';

interface RecordedTurn {
  user: string;
  reply?: string;
  model?: string;
  system?: string;
  tokens?: [number, number];
  startMs?: number;
}

const text = (role, content) => [{ role, parts: [{ type: 'text', content }] }];

/** Posts one model call a turn over OTLP, as an instrumented agent would. */
export async function recordSession(server, sessionId: string, turns: (string | RecordedTurn)[]) {
  const spans = turns.map((given, index) => {
    const turn = typeof given === 'string' ? { user: given } : given;
    const { user, reply = `About ${user}`, model = 'base-model', tokens = [100, 20], system } = turn;
    const startMs = turn.startMs ?? Date.now() + index;
    const values = {
      'gen_ai.operation.name': 'chat',
      'agent.session_id': sessionId,
      'gen_ai.request.model': model,
      'gen_ai.input.messages': JSON.stringify(text('user', user)),
      'gen_ai.output.messages': JSON.stringify(text('assistant', reply)),
      'gen_ai.usage.input_tokens': tokens[0],
      'gen_ai.usage.output_tokens': tokens[1],
      ...(system && { 'gen_ai.system_instructions': system }),
    };
    return {
      traceId: randomBytes(16).toString('hex'),
      spanId: randomBytes(8).toString('hex'),
      name: `chat ${model}`,
      startTimeUnixNano: `${startMs}000000`,
      endTimeUnixNano: `${startMs + 1}000000`,
      attributes: Object.entries(values).map(([key, value]) => ({
        key,
        value: typeof value === 'number' ? { intValue: value } : { stringValue: value },
      })),
    };
  });
  const response = await fetch(`${server.otlpUrl}/v1/traces`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans }] }] }),
  });
  expect(response.status).toBe(200);
}

/** One run's routes. */
export function runAt(server, runId: string) {
  const path = `/api/comparison-run/${runId}`;
  const get = () => server.api.get(path);
  return {
    id: runId,
    path,
    get,
    post: (command: string, body = {}) => server.api.post(`${path}/${command}`, body),
    attempt: (command: string, body = {}) => server.api.request('POST', `${path}/${command}`, body),
    /** Waits until the run matches, and gives it. */
    async reaches(shape: object) {
      await expect.poll(get).toMatchObject(shape);
      return get();
    },
  };
}

/** Records a new session and creates a pending run of it. */
export async function createRun(server, turns: (string | RecordedTurn)[], config: object = {}) {
  const sessionId = `source-${randomBytes(4).toString('hex')}`;
  await recordSession(server, sessionId, turns);
  const { id: configId } = await server.api.post('/api/comparison-config', { dimensions: [], ...config });
  const { runId } = await server.api.post('/api/run-comparison', { sessionId, configId });
  return { ...runAt(server, runId), sessionId, configId };
}
