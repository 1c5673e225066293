import { randomBytes } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import { expect } from 'vitest';
import type { ModelReply, ModelScript } from './model-server.js';
import { runAt } from './replay.js';
import type { TestServer } from './server.js';

/** Loads a file of traces, and gives the ids of its sessions. */
export async function importFile(server: TestServer, body: string | Buffer): Promise<string[]> {
  const headers = { authorization: `Bearer ${server.token}` };
  const response = await fetch(`${server.url}/api/import`, { method: 'POST', headers, body: body as string });
  const answer: any = await response.json();
  expect(answer).toHaveProperty('sessionIds');
  return answer.sessionIds;
}

const partsOf = ({ parts }: any, type: string): any[] => parts.filter((part: any) => part.type === type);

/** A turn's recorded answers. Some libraries record an empty one, or none. */
function repliesOf({ agentMessages }: any): ModelReply[] {
  const replies = agentMessages
    .filter(({ role }: any) => role === 'assistant')
    .map((message: any) => ({
      text: partsOf(message, 'text')
        .map(({ text }) => text)
        .join(''),
      toolCalls: partsOf(message, 'tool_call').map(({ name, input }) => ({ name, input })),
    }))
    .filter(({ text, toolCalls }: any) => text || toolCalls.length > 0);
  // An answer that smolagents gave through its tool is repeated as a message, which no model call made.
  if (replies.at(-2)?.toolCalls.at(-1)?.name === 'final_answer') replies.pop();
  return replies.length > 0 ? replies : [{ text: 'Done.' }];
}

/** Makes each model give the recorded answers in order. It adds reasoning, so that Lockstep has signatures to send back. */
export function repeating(session: any): ModelScript {
  const replies = (session.turns as any[])
    .flatMap(repliesOf)
    .map((reply) => ({ ...reply, reasoning: 'Let me see.' }));
  const queues = new Map<string, ModelReply[]>();
  return ({ model }) => {
    if (!queues.has(model)) queues.set(model, [...replies]);
    return (
      queues.get(model)!.shift() ?? { error: { status: 400, message: 'The recording has no more answers' } }
    );
  };
}

/** Plays a direct replay until it ends or a turn fails. `setups` is what was declared before the start. */
export async function playToEnd(server: TestServer, sessionId: string, config: object) {
  const { id: configId } = await server.api.post('/api/comparison-config', { agentId: 'model', ...config });
  const run = runAt(server, (await server.api.post('/api/run-comparison', { sessionId, configId })).runId);
  const { setups } = await run.get();
  await run.post('start', { autoRun: true });
  let latest: any;
  const errors = () =>
    Object.values<any>(latest.arms).flatMap(
      (arm) => arm?.turns.flatMap(({ error }: any) => error ?? []) ?? [],
    );
  // The pauses grow, because a request for the whole run costs about as much as a model call.
  for (let pause = 20; !latest || (latest.status === 'running' && errors().length === 0); pause *= 1.5) {
    await setTimeout(Math.min(pause, 1000));
    latest = await run.get();
  }
  // The other arm must not go on calling the model during the next test.
  if (latest.status === 'running') await run.attempt('cancel');
  return { setups, status: latest.status, arms: latest.arms, errors: errors() };
}

/** A conversation in the format of OpenAI's Chat API. */
export interface RecordedChat {
  /** The first is called once in each turn. */
  tools?: { name: string }[];
  settings?: Record<string, unknown>;
  /** The messages before the first turn. */
  history?: object[];
  /** The content of the first turn's message. */
  user?: unknown;
  /** The start of the answer, sent as the last message of each request. */
  prefill?: string;
}

/** Two turns as OpenInference records them, in OTLP JSON. */
export function chatTraces(
  sessionId: string,
  { tools, settings, history = [], user = 'One', prefill }: RecordedChat,
) {
  const invocation = {
    model: 'small',
    tools: tools?.map((tool) => ({ type: 'function', function: tool })),
    ...settings,
  };
  const messages = [...history];
  const spans: object[] = [];

  function record(traceId: string, message: object) {
    const sent = prefill ? [...messages, { role: 'assistant', content: prefill }] : messages;
    const attributes = {
      'openinference.span.kind': 'LLM',
      'session.id': sessionId,
      'llm.invocation_parameters': JSON.stringify(invocation),
      'input.value': JSON.stringify({ ...invocation, messages: sent }),
      'output.value': JSON.stringify({ choices: [{ message }] }),
    };
    const second = 1_780_000_000 + spans.length;
    spans.push({
      traceId,
      spanId: randomBytes(8).toString('hex'),
      name: 'llm',
      startTimeUnixNano: `${second}000000000`,
      endTimeUnixNano: `${second}500000000`,
      attributes: Object.entries(attributes).map(([key, stringValue]) => ({ key, value: { stringValue } })),
    });
    messages.push(message);
  }

  for (const [turn, content] of [user, 'Two'].entries()) {
    const traceId = randomBytes(16).toString('hex');
    messages.push({ role: 'user', content });
    if (tools) {
      const call = {
        id: `call_${turn}`,
        type: 'function',
        function: { name: tools[0].name, arguments: '{}' },
      };
      record(traceId, { role: 'assistant', tool_calls: [call] });
      messages.push({ role: 'tool', tool_call_id: call.id, content: 'found' });
    }
    record(traceId, { role: 'assistant', content: `Answer ${turn}` });
  }
  return JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans }] }] });
}
