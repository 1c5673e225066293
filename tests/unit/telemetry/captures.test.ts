import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { CAPTURES, decodeRequest, expectToMatch } from '../../support/captures.js';
import { readSessions } from '../../support/read-sessions.js';

describe.each(CAPTURES)('$name', (capture) => {
  const batches = capture.requests.map(decodeRequest);
  const spans = batches.flatMap((batch) => batch.spans);
  const logs = batches.flatMap((batch) => batch.logs);

  test('is read as the conversation that was played', () => {
    const sessions = readSessions({ spans, logs });
    expect(sessions).toHaveLength(1);
    expectToMatch(sessions[0]!, capture);
  });

  test('is read the same whatever the order of its spans', () => {
    const inOrder = readSessions({ spans, logs });
    const shuffled = fc.shuffledSubarray(spans, { minLength: spans.length });
    for (const order of fc.sample(shuffled, { seed: 1, numRuns: 3 })) {
      expect(readSessions({ spans: order, logs })).toEqual(inOrder);
    }
  });
});
