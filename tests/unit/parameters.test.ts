import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readParameters } from '../../server/telemetry/content/setup.js';
import { modelParameters } from '../../src/lib/protocol/conversation.js';

const KEYS = [
  'temperature',
  'top_p',
  'max_tokens',
  'seed',
  'frequency_penalty',
  'presence_penalty',
  'stop',
  'reasoning_effort',
];

test('recorded parameters are kept at the ends of their ranges, and left out past them', () => {
  expect(readParameters({ temperature: 2, top_p: 0, max_tokens: 1, seed: -1 })).toEqual({
    temperature: 2,
    topP: 0,
    maxOutputTokens: 1,
    seed: -1,
  });
  expect(readParameters({ temperature: 2.1, top_p: -0.1, max_tokens: 0, seed: 0.5 })).toBeUndefined();
});

test('whatever is read passes the schema that a replay is held to', () => {
  const value = fc.oneof(fc.double(), fc.integer({ min: -3, max: 3 }), fc.jsonValue({ maxDepth: 1 }));
  fc.assert(
    fc.property(fc.dictionary(fc.constantFrom(...KEYS), value), (sent) => {
      expect(modelParameters.optional().safeParse(readParameters(sent as any)).error).toBeUndefined();
    }),
    { seed: 1, numRuns: 1000 },
  );
});
