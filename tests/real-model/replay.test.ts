import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test, vi } from 'vitest';
import { comparisonAnalysis } from '../../src/lib/protocol/analysis.js';
import { runAt } from '../support/replay.js';
import { startTestServer, type TestServer } from '../support/server.js';
import { choicesOf, startChatModel, textOf, usageOf, type Llama } from './support/llama.js';
import { recordTauRun, SYSTEM_PROMPT } from './support/tau-bench.js';

// What the model says is never asserted: only what it was sent, and what Lockstep made of its answers.

// It is near the prompt's end, so that the server reads most of the prompt once for both arms.
const EDIT = {
  find: 'Do not proactively offer these',
  replace: 'Apologise first, and keep every answer short. Never offer these',
};
const PLAYER = { context: 4096, answerTokens: 48 };
const JUDGE = { context: 8192 };

let player: Llama;
let judge: Llama;
let server: TestServer;

beforeAll(async () => {
  player = await startChatModel('player', PLAYER);
  judge = await startChatModel('judge', JUDGE);
  server = await startTestServer({ settings: { providers: [player.provider, judge.provider] } });
});
afterAll(() => Promise.all([server?.dispose(), player?.stop(), judge?.stop()]));
beforeEach(() => void (player.calls.length = judge.calls.length = 0));

async function saveConfig(variants: object[]) {
  const config = { agentId: 'model', controlModel: player.model, hypothesis: 'It apologises more', variants };
  return (await server.api.post('/api/comparison-config', config)).id;
}

/** Plays a run until neither arm has anything more to do. */
async function play(scope: object, variants: object[]) {
  const { runId } = await server.api.post('/api/run-comparison', {
    ...scope,
    configId: await saveConfig(variants),
  });
  const run = runAt(server, runId);
  await run.post('start', { autoRun: true });
  const isOver = ({ status, arms }) =>
    status !== 'running' && Object.values<any>(arms).every((arm) => arm.status !== 'streaming');
  await vi.waitUntil(async () => isOver(await run.get()), { timeout: 20 * 60_000, interval: 250 });
  return run.get();
}

const sum = (numbers: number[]) => numbers.reduce((total, each) => total + each, 0);

describe.each([
  { name: 'without tools', task: 44, trial: 3, tools: [] },
  { name: 'with tools', task: 48, trial: 1, tools: ['get_reservation_details', 'transfer_to_human_agents'] },
])('a conversation $name', ({ task, trial, tools }) => {
  test('is played in both arms, and only the variant gets the edit', async () => {
    const { sessionId, userMessages } = await recordTauRun(server, task, trial);
    const writtenBefore = await player.tokensWritten();
    const run = await play({ sessionId }, [{ promptEdits: [EDIT] }]);
    expect(run.setups.variant.changes).toMatchObject([{ kind: 'prompt_edit', applies: true }]);

    const prompts = { control: SYSTEM_PROMPT, variant: SYSTEM_PROMPT.replace(EDIT.find, EDIT.replace) };
    const callsOf = (arm: string) =>
      player.calls.filter(({ body }) => body.messages[0].content === prompts[arm]);
    expect(callsOf('control').length + callsOf('variant').length).toBe(player.calls.length);

    for (const arm of ['control', 'variant']) {
      const [calls, { turns }] = [callsOf(arm), run.arms[arm]];
      console.log(
        arm,
        turns.map(({ output, toolCalls }) => [...toolCalls.map(({ name }) => name), output]),
      );
      expect(turns).toMatchObject(
        userMessages.map((userInput) => ({ userInput, status: 'completed', error: null })),
      );
      expect(calls).toHaveLength(sum(turns.map(({ requestCount }) => requestCount)));

      for (const call of calls) {
        const prompt = await player.promptOf(call.body);
        expect(prompt.includes(EDIT.replace)).toBe(arm === 'variant');
        for (const tool of tools) expect(prompt).toContain(`"name": "${tool}"`);
        expect(usageOf(call).prompt_tokens).toBe(await player.countTokens(prompt));
      }
      // Each arm goes on from its own answers.
      const answered = calls.at(-1)!.body.messages.filter(({ role }) => role === 'assistant');
      expect(answered.map(({ content }) => content ?? '')).toEqual(calls.slice(0, -1).map(textOf));

      const counted = {
        inputTokens: sum(calls.map((call) => usageOf(call).prompt_tokens)),
        outputTokens: sum(calls.map((call) => usageOf(call).completion_tokens)),
      };
      expect(run[`${arm}Metrics`]).toMatchObject(counted);
      expect(await server.api.get(`/api/session-metrics/${run.arms[arm].sessionId}`)).toMatchObject(counted);

      const wasCut = calls.some((call) => choicesOf(call).at(-1).finish_reason === 'length');
      expect(turns.some(({ warnings = [] }) => /cut short/.test(warnings.join()))).toBe(wasCut);
    }
    const written = (await player.tokensWritten()) - writtenBefore;
    expect(run.controlMetrics.outputTokens + run.variantMetrics.outputTokens).toBe(written);
  });
});

test('a recorded tool_choice of "required" gets a real tool call from the model', async () => {
  // Under the airline's long policy this model talks until its tokens run out. Two examples make it call at once.
  const text = (content: string) => [{ type: 'text', content }];
  const examples = ['ABC123', 'ZX9Q4T'].flatMap((id) => [
    { role: 'user', parts: text(`My reservation ID is ${id}.`) },
    {
      role: 'assistant',
      parts: text(
        `<tool_call>{"name": "get_reservation_details", "arguments": {"reservation_id": "${id}"}}</tool_call>`,
      ),
    },
  ]);
  const { sessionId, callIds } = await recordTauRun(server, 43, 1, (attributes) => ({
    'gen_ai.request.tool_choice': 'required',
    'gen_ai.request.max_tokens': 200,
    'gen_ai.system_instructions': JSON.stringify(text('Look up the reservation.')),
    'gen_ai.input.messages': JSON.stringify([
      ...examples,
      ...JSON.parse(attributes['gen_ai.input.messages']).slice(-1),
    ]),
  }));
  const run = await play({ sessionId, spanId: callIds[1] }, []);

  expect(player.calls).toMatchObject([{ status: 200, body: { tool_choice: 'required' } }]);
  const pieces = choicesOf(player.calls[0]).flatMap(({ delta }) => delta.tool_calls ?? []);
  const first = pieces.filter(({ index }) => index === 0).map((piece) => piece.function);
  expect(run.arms.control.turns[0].toolCalls[0]).toMatchObject({
    name: 'get_reservation_details',
    input: JSON.parse(first.map((piece) => piece.arguments ?? '').join('')),
  });
});

test("a prompt longer than the server's context is a clear error, and no loss for the arm", async () => {
  const { sessionId } = await recordTauRun(server, 44, 3);
  const configId = await saveConfig([{ promptEdits: [{ append: 'Be kind. '.repeat(PLAYER.context) }] }]);
  const checks = [{ type: 'no_tool_error' }];
  const { id } = await server.api.post('/api/experiments', {
    sessionIds: [sessionId],
    configId,
    repeats: 1,
    checks,
  });
  const experiment = () => server.api.get(`/api/experiments/${id}`);
  await expect.poll(experiment).toMatchObject({ status: 'completed' });

  const [trial] = (await experiment()).trials;
  expect(trial).toMatchObject({ score: null, noResult: 'outage', arms: { variant: { passed: null } } });
  expect((await runAt(server, trial.runId).get()).arms).toMatchObject({
    control: { turns: [{ status: 'completed' }] },
    variant: {
      turns: [{ failureSide: 'outside', error: expect.stringMatching(/exceeds.*context size \(4096/) }],
    },
  });
  expect(player.calls.map(({ status }) => status).sort()).toEqual([200, 400]);
  expect(await server.api.request('POST', `/api/analyze-comparison/${trial.runId}`)).toMatchObject({
    status: 409,
    body: { error: expect.stringContaining('the variant was kept from finishing it') },
  });
});

describe('the judge', () => {
  let run;
  const analyze = () => server.api.request('POST', `/api/analyze-comparison/${run.id}`);
  const claimContext = (contextTokens: number) =>
    server.api.patch('/api/settings', { analysis: { model: judge.model, contextTokens } });

  beforeAll(async () => {
    const { sessionId } = await recordTauRun(server, 44, 3);
    // A lower token limit makes the answers differ, whatever the edit does to so small a model.
    run = await play({ sessionId }, [{ promptEdits: [EDIT], parameters: { maxOutputTokens: 8 } }]);
    await claimContext(JUDGE.context);
  });
  afterEach(() => void (judge.rewrite = (body) => body));

  test('gives no verdict on a prompt that the server cut', async () => {
    // Simulated: llama-server refuses a prompt that is too long, so the relay cuts it as Ollama does.
    judge.rewrite = ({ messages: [system, user], ...body }) => ({
      ...body,
      messages: [system, { ...user, content: user.content.slice(-100) }],
    });
    expect(await analyze()).toMatchObject({
      status: 503,
      body: { error: expect.stringMatching(/read only \d+ tokens.*analysis\.contextTokens/) },
    });
    expect(await server.api.get(`/api/comparison-analysis/${run.id}/exists`)).toEqual({ exists: false });
  });

  test('ends each of its four answers, on a server that sets no limit', async () => {
    const { body } = await analyze();
    console.log(body.error ?? judge.calls.map((call) => choicesOf(call)[0].message.content));
    expect(comparisonAnalysis.parse(body)).toMatchObject({
      model: judge.model,
      verdict: expect.stringMatching(/^(control|variant|tie)$/),
      hypothesisOutcome: expect.any(String),
      turns: { length: 2 },
      cuts: [],
    });
    expect(judge.calls.map((call) => choicesOf(call)[0].finish_reason)).toEqual(Array(4).fill('stop'));
    const seesEdit = judge.calls.map(({ body }) => body.messages[1].content.includes(EDIT.replace));
    expect(seesEdit).toEqual([false, false, true, true]);
  });
});
