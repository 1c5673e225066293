import { expect, test } from 'vitest';
import { driftByRules, type Exchange } from '../../server/replay/drift-rules.js';
import { driftPairs } from '../support/drift-pairs.js';

function rate(name: string, exchanges: Exchange[]) {
  const flagged = exchanges.filter((exchange) => driftByRules(exchange)).length;
  const share = flagged / exchanges.length;
  console.log(`${name}: ${flagged} of ${exchanges.length} flagged (${(100 * share).toFixed(1)}%)`);
  return share;
}

// The bounds catch a rule that breaks. They are no targets: docs/drift.md has the rates.
test.each([
  ['tasks 0 to 24', 0],
  ['tasks 25 to 49, held out', 25],
])('the rules flag crossed pairs far more often than true ones in %s', (half, firstTask) => {
  for (const partner of ['same task', 'another task'] as const) {
    const pairs = driftPairs(firstTask, 25, partner);
    const [genuine, crossed] = (['genuine', 'crossed'] as const).map((kind) =>
      rate(
        `${half}, ${partner}, ${kind}`,
        pairs.map((pair) => pair[kind]),
      ),
    );
    expect(genuine).toBeLessThan(0.05);
    expect(crossed).toBeGreaterThan(3 * genuine);
    expect(crossed).toBeGreaterThan(0.08);
  }
});

/** Model-labelled, without sight of the rules' verdicts: the sampled pairs whose message does not fit. */
const MISFITS = new Set([
  1, 3, 4, 5, 6, 7, 9, 11, 12, 14, 15, 16, 17, 20, 21, 24, 27, 30, 33, 37, 40, 41, 46, 50, 53, 61, 68, 72, 73,
  84, 88, 90, 92, 99,
]);

test('in a labelled sample of crossed pairs, flags fall on the messages that do not fit', () => {
  const pairs = driftPairs(25, 25, 'same task');
  expect(pairs).toHaveLength(1308);
  const sample = Array.from({ length: 100 }, (_, n) => pairs[Math.floor((n * pairs.length) / 100)].crossed);
  const caught = rate(
    'labelled as misfits',
    sample.filter((_, n) => MISFITS.has(n)),
  );
  const mistaken = rate(
    'labelled as fitting',
    sample.filter((_, n) => !MISFITS.has(n)),
  );
  expect(caught).toBeGreaterThan(3 * mistaken);
});
