import { expect, onTestFinished, vi } from 'vitest';
import { startModelServer, type ModelRequest, type ModelServer } from '../../support/model-server.js';
import { runAt } from '../../support/replay.js';
import { startTestServer, type TestServer } from '../../support/server.js';
import { serviceSetting, type ServiceName } from './services.js';

// Every agent in `services/` is the same shop's, so one conversation and one model script serve them all.

export const SLOW = { timeout: 600_000 };
export const PROMPT = 'You work for a camping shop. Refund an order when asked.';
export const EDIT = { find: 'when asked', replace: 'only within 30 days of {delivery}' };
export const EDITED = PROMPT.replace(EDIT.find, EDIT.replace);
export const MESSAGES = ['Where is order A-1001?', 'Refund it, please.', 'Thank you. Où ça, {userId}?'];
const TOOLS = ['lookup_order', 'refund_order'];
const ORDER = { order_id: 'A-1001' };
const USAGE = { input: 120, output: 7 };

/** Calls a tool in each of the first two turns, and signs every answer with the model's name. */
export function shopScript({ model, last, prompt }: ModelRequest) {
  const tool = TOOLS[MESSAGES.indexOf(prompt)];
  if (last.role === 'tool') return { text: `${model} used ${tool}.`, usage: USAGE };
  if (!tool) return { text: `${model} says goodbye.`, usage: USAGE };
  return { toolCalls: [{ name: tool, input: ORDER }], usage: USAGE };
}

export async function startModel() {
  const model = await startModelServer(shopScript);
  onTestFinished(() => model.stop());
  return model;
}

export async function startLockstep(agents: object[]) {
  const server = await startTestServer({ settings: { agents } });
  onTestFinished(() => server.dispose());
  return server;
}

/** Imports the conversation as a log of messages, and gives its id. */
export async function importConversation(server: Pick<TestServer, 'api'>, model: string) {
  const sessionId = 'recorded';
  await server.api.post('/api/import', {
    sessionId,
    userId: 'customer-7',
    model,
    system: PROMPT,
    tools: TOOLS.map((name) => ({ type: 'function', function: { name, parameters: { type: 'object' } } })),
    messages: MESSAGES.flatMap((content) => [
      { role: 'user', content },
      { role: 'assistant', content: 'Certainly.' },
    ]),
  });
  return sessionId;
}

/** A scripted model, and a Lockstep that can start the agent and has a conversation of it on `recordedModel`. */
export async function setUp(name: ServiceName, recordedModel: string) {
  const model = await startModel();
  const setting = serviceSetting(name, model.url);
  const server = await startLockstep([setting]);
  return { model, setting, server, sessionId: await importConversation(server, recordedModel) };
}

/** Plays a run to its end. When an agent asks, the control is allowed to go on and the variant is refused. */
export async function compare(server: Pick<TestServer, 'api'>, sessionId: string, config: object) {
  const { id: configId } = await server.api.post('/api/comparison-config', config);
  const run = runAt(server, (await server.api.post('/api/run-comparison', { sessionId, configId })).runId);
  const questions: Record<string, any[]> = { control: [], variant: [] };
  await run.post('start', { autoRun: true });
  await vi.waitUntil(
    async () => {
      const { status, arms } = await run.get();
      for (const [arm, { waiting, error }] of Object.entries<any>(arms)) {
        if (error) throw new Error(`The ${arm} failed: ${error}`);
        if (!waiting?.options) continue;
        questions[arm].push(waiting);
        const wanted = arm === 'control' ? 'allow_once' : 'reject_once';
        const { id } = waiting.options.find(({ kind }) => kind === wanted);
        await run.post('answer', { arm, questionId: waiting.id, answer: id });
      }
      return status === 'completed';
    },
    { ...SLOW, interval: 250 },
  );
  return { ...(await run.get()), questions, reload: run.get };
}

export type Comparison = Awaited<ReturnType<typeof compare>>;

export const tokensOf = (calls: number) => ({
  inputTokens: calls * USAGE.input,
  outputTokens: calls * USAGE.output,
});

/** Checks one arm's three turns as Lockstep shows them. */
export function expectTurns({ arms }: Comparison, arm: string, model: string) {
  const [lookup, refund] = TOOLS.map((name) => ({ name, input: ORDER }));
  const outputs = [...TOOLS.map((tool) => `${model} used ${tool}.`), `${model} says goodbye.`];
  expect(arms[arm].turns).toMatchObject(
    [[{ ...lookup, status: 'completed' }], [refund], []].map((toolCalls, turn) => ({
      userInput: MESSAGES[turn],
      status: 'completed',
      output: outputs[turn],
      toolCalls,
      metrics: { ...tokensOf(1 + toolCalls.length), estimatedCost: expect.any(Number) },
    })),
  );
  expect(JSON.stringify(arms[arm].turns[0].toolCalls[0].output)).toContain('A-1001: a tent, delivered');
}

/** Checks all that the model got from one arm: its prompt and tools, and a history of that arm's own answers. */
export function expectRequests(requests: ModelRequest[], model: string, prompt: string) {
  expect(requests).toHaveLength(5);
  for (const request of requests) {
    expect(request.model).toBe(model);
    expect(request.system).toContain(prompt);
    expect(request.tools.map(({ name }) => name)).toEqual(TOOLS);
    expect(Object.values(request.headers).join()).toContain('key-of-the-agent');
  }
  const turn = (index: number) => [
    { role: 'user', text: MESSAGES[index] },
    { role: 'assistant', toolCalls: [{ name: TOOLS[index], input: ORDER }] },
    { role: 'tool' },
    { role: 'assistant', text: `${model} used ${TOOLS[index]}.` },
  ];
  expect(requests[4].messages).toMatchObject([...turn(0), ...turn(1), { role: 'user', text: MESSAGES[2] }]);
  expect(requests[4].messages[2].text).toContain('A-1001: a tent, delivered');
}

/** Checks a run whose variant has `EDIT` and the second of `models`, both in Lockstep and at the model. */
export function expectChangedByGateway(run: Comparison, model: ModelServer, api: string, models: string[]) {
  expect([...model.refusals, ...model.doubts]).toEqual([]);
  expect(new Set(model.requests.map((request) => request.api))).toEqual(new Set([api]));
  for (const [arm, name, prompt] of [
    ['control', models[0], PROMPT],
    ['variant', models[1], EDITED],
  ]) {
    expectTurns(run, arm, name);
    const requests = model.requests.filter((request) => request.model === name);
    expectRequests(requests, name, prompt);
  }
  expect(model.requests).toHaveLength(10);
  const reports = run.arms.variant.overrides.map(({ dimension, status }) => [dimension, status]);
  expect(Object.fromEntries(reports)).toEqual({ model: 'confirmed', system_prompt: 'confirmed' });
}

/** Checks that each arm asked once, and that the agent made the refund only where it was allowed. */
export function expectRefundAsked({ arms, questions }: Comparison, model: ModelServer) {
  for (const arm of ['control', 'variant']) {
    expect(questions[arm]).toHaveLength(1);
    expect(JSON.stringify(questions[arm][0])).toMatch(/refund_order.*A-1001/);
    expect(arms[arm].turns[1].answers).toHaveLength(1);
    const [refund] = arms[arm].turns[1].toolCalls;
    expect(JSON.stringify(refund.output ?? null).includes('A-1001: refunded')).toBe(arm === 'control');
  }
  expect(arms.control.turns[1].toolCalls[0].status).toBe('completed');
  expect(model.requests.filter(({ last }) => last.text.includes('A-1001: refunded'))).toHaveLength(1);
}

/** Checks each arm's session as telemetry has it: the same turns, each call once, and none of it in production. */
export async function expectSessions(server: TestServer, run: Comparison) {
  for (const { sessionId } of [run.arms.control, run.arms.variant]) {
    const turns = async () => await server.api.get(`/api/session-conversation?sessionId=${sessionId}`);
    await expect.poll(turns).toMatchObject(
      MESSAGES.map((userInput, turn) => ({
        userInput,
        toolCalls: TOOLS.slice(turn, turn + 1).map((name) => ({ name })),
      })),
    );
    const rows = await server.api.get('/api/sessions?replays=true');
    const { inputTokens, outputTokens } = tokensOf(5);
    expect(rows.find((row) => row.session_id === sessionId)).toMatchObject({
      input_tokens: inputTokens,
      output_tokens: outputTokens,
    });
  }
  const totals = { ...tokensOf(5), toolCallCount: 2 };
  await expect.poll(run.reload).toMatchObject({ controlMetrics: totals, variantMetrics: totals });
  const production = await server.api.get('/api/sessions');
  expect(production.map(({ session_id }) => session_id)).toEqual([run.sourceSessionId]);
}
