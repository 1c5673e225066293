import { describe, expect, test } from 'vitest';
import { readProviderUsage, toUsage, usageForModel } from '../../../server/telemetry/content/usage.js';
import { createPricer } from '../../../server/telemetry/prices.js';
import { serviceTierOf, tierIn, tiersOf } from '../../../server/telemetry/service-tier.js';

describe('tokens that only the total holds', () => {
  test('are thinking, and are marked as inferred', () => {
    expect(
      readProviderUsage({ prompt_tokens: 120, completion_tokens: 14, total_tokens: 1034 }),
    ).toMatchObject({
      inputTokens: 120,
      outputTokens: 914,
      reasoningTokens: 900,
      inferredTokens: 900,
    });
  });

  test('are cached input for Claude', () => {
    const usage = toUsage({ input: 4, output: 50, total: 9054 })!;
    expect(usageForModel(usage, 'us.anthropic.claude-sonnet-4-5')).toMatchObject({
      inputTokens: 9004,
      cachedInputTokens: 9000,
      outputTokens: 50,
      reasoningTokens: null,
    });
  });

  test('are none if other counts explain the total, or if a side is missing', () => {
    const gemini = { promptTokenCount: 10, candidatesTokenCount: 5, thoughtsTokenCount: 20 };
    const usages = [
      readProviderUsage({ ...gemini, toolUsePromptTokenCount: 300, totalTokenCount: 335 }),
      toUsage({ input: 10, output: 5, cached: 100, total: 115 }),
      toUsage({ input: 10, total: 15 }),
    ];
    expect(usages.map((usage) => [usage!.inputTokens, usage!.outputTokens, usage!.inferredTokens])).toEqual([
      [310, 25, undefined],
      [110, 5, undefined],
      [10, null, undefined],
    ]);
  });
});

describe('service tiers', () => {
  test.each([
    [{ 'openai.request.service_tier': 'priority', 'openai.response.service_tier': 'default' }, {}, undefined],
    [{ 'gen_ai.openai.request.service_tier': 'flex' }, {}, 'flex'],
    [
      { 'llm.invocation_parameters': '{"service_tier":"auto"}' },
      { output: '{"service_tier":"priority"}' },
      'priority',
    ],
    [{ 'ai.response.providerMetadata': '{"openai":{"serviceTier":"flex"}}' }, {}, 'flex'],
    [{ 'langfuse.observation.model.parameters': '{"service_tier":"flex"}' }, {}, 'flex'],
    [{}, { output: { usage: { service_tier: 'standard' } } }, undefined],
    [{}, { output: '{"content":[{"type":"tool_use","input":{"service_tier":"priority"}}]}' }, undefined],
  ])('%j and %j give %s', (attributes, { output }: { output?: any }, tier) =>
    expect(serviceTierOf(tiersOf(attributes), undefined, tierIn(output))).toBe(tier),
  );

  const usage = toUsage({ input: 1_000_000, output: 0 })!;
  const at = new Date('2026-05-01');

  test.each([
    ['gpt-5', undefined, 1.25],
    ['gpt-5', 'flex', 0.625],
    ['gpt-5', 'priority', 2.5],
    ['gpt-5', 'batch', 0.625],
    ['gpt-4.1', 'priority', 3.5],
    ['gemini-2.5-flash', 'flex', 0.15],
  ])('a million input tokens of %s on %s cost $%s', async (model, serviceTier, cost) => {
    expect((await createPricer())(model, null, usage, { at, serviceTier })).toBeCloseTo(cost, 9);
  });

  test('a tier with no known rate has no price until the settings give one', async () => {
    const price = await createPricer({
      'gpt-5': { input: 1, output: 1 },
      'gpt-5:scale': { input: 7, output: 7 },
    });
    const costs = ['flex', 'scale', 'ultrafast'].map((serviceTier) =>
      price('gpt-5', 'openai', usage, { serviceTier }),
    );
    expect(costs).toEqual([0.5, 7, null]);
  });
});
