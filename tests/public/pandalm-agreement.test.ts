import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { agreementOf } from '../../server/review/agreement.js';
import { publicPath } from '../support/public-data.js';

test("agreement between PandaLM's three annotators has the known kappas", () => {
  const rows: number[][] = JSON.parse(readFileSync(publicPath('data', 'pandalm', 'labels.json'), 'utf8'));
  const votes = rows.flatMap((labels, turn) =>
    labels.map((label, rater) => ({
      voter: { kind: 'guest' as const, id: `${rater + 1}`, name: `Rater ${rater + 1}` },
      turn,
      choice: ['tie', 'control', 'variant'][label]!,
    })),
  );
  const pairs = agreementOf(votes)!.pairs.map(({ voters, turns, kappa }) => [
    voters.map(({ id }) => id).join(' and '),
    turns,
    kappa!.toFixed(4),
  ]);
  expect(pairs).toEqual([
    ['1 and 2', 999, '0.8520'],
    ['1 and 3', 999, '0.8789'],
    ['2 and 3', 999, '0.8617'],
  ]);
});
