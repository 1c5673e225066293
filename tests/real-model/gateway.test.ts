import { expect, onTestFinished, test } from 'vitest';
import { CUT_SHORT } from '../../server/agents/turn-ending.js';
import { serviceSetting } from '../agents/support/services.js';
import {
  compare,
  EDIT,
  EDITED,
  importConversation,
  MESSAGES,
  PROMPT,
  startLockstep,
} from '../agents/support/shop.js';
import { choicesOf, startChatModel, textOf, usageOf } from './support/llama.js';

// What the model says is never asserted: only what it was sent, and what Lockstep made of its answers.

const MODELS = { control: 'gpt-4o-mini', variant: 'smollm2' };
const PROMPTS = { control: PROMPT, variant: EDITED };

const sum = (numbers: number[]) => numbers.reduce((total, each) => total + each, 0);

test('Pydantic AI plays through the gateway, and only its variant gets the changes', async () => {
  const llama = await startChatModel('llama', { context: 4096, answerTokens: 48 });
  onTestFinished(() => llama.stop());
  const server = await startLockstep([serviceSetting('pydantic-ai', new URL(llama.provider.baseUrl).origin)]);
  const sessionId = await importConversation(server, MODELS.control);

  const run = await compare(server, sessionId, {
    variants: [{ model: MODELS.variant, promptEdits: [EDIT] }],
  });

  for (const arm of ['control', 'variant'] as const) {
    const calls = llama.calls.filter(({ body }) => body.model === MODELS[arm]);
    const { turns } = run.arms[arm];
    console.log(
      arm,
      turns.map(({ output, toolCalls, metrics }) => [
        toolCalls.map(({ name }) => name),
        output,
        metrics.inputTokens,
        metrics.outputTokens,
      ]),
    );
    expect(turns).toMatchObject(MESSAGES.map((userInput) => ({ userInput, status: 'completed' })));
    expect(calls).toHaveLength(sum(turns.map(({ requestCount }) => requestCount)));
    for (const call of calls) {
      const prompt = await llama.promptOf(call.body);
      expect(prompt).toContain(PROMPTS[arm]);
      expect(prompt).toContain('"name": "refund_order"');
      expect(usageOf(call).prompt_tokens).toBe(await llama.countTokens(prompt));
    }
    expect(turns.map(({ output }) => output).join('')).toBe(calls.map(textOf).join(''));
    expect(turns.filter(({ warnings }) => warnings?.includes(CUT_SHORT))).toHaveLength(
      calls.filter((call) => choicesOf(call).at(-1).finish_reason === 'length').length,
    );
    const answered = calls.at(-1)!.body.messages.filter(({ role }) => role === 'assistant');
    expect(answered.map(({ content }) => content ?? '')).toEqual(calls.slice(0, -1).map(textOf));
    expect(run[`${arm}Metrics`]).toMatchObject({
      inputTokens: sum(calls.map((call) => usageOf(call).prompt_tokens)),
      outputTokens: sum(calls.map((call) => usageOf(call).completion_tokens)),
    });
  }
  expect(run.controlMetrics.outputTokens + run.variantMetrics.outputTokens).toBe(await llama.tokensWritten());
  expect(run.arms.variant.overrides.map(({ status }) => status)).toEqual(['confirmed', 'confirmed']);
});
