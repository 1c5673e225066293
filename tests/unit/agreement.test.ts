import { expect, test } from 'vitest';
import { agreementOf, cohenKappa, MAX_PAIRS_LISTED } from '../../server/review/agreement.js';

const times = (count: number, pair: [string, string]) => Array<[string, string]>(count).fill(pair);

/** One letter a turn for each voter, and a space where they did not vote. */
const votesFrom = (...ballots: string[]) =>
  ballots.flatMap((ballot, index) => {
    const voter = { kind: 'guest' as const, id: `${index}`, name: 'Namesake' };
    return [...ballot]
      .map((choice, turn) => ({ voter, turn, choice }))
      .filter(({ choice }) => choice !== ' ');
  });

test('kappa is agreement beyond chance', () => {
  // Observed 35/50; by chance 0.5 · 0.6 + 0.5 · 0.4.
  const pairs = [times(20, ['y', 'y']), times(5, ['y', 'n']), times(10, ['n', 'y']), times(15, ['n', 'n'])];
  expect(cohenKappa(pairs.flat())).toBeCloseTo(0.4, 12);
  expect(cohenKappa([times(2, ['y', 'n']), times(2, ['n', 'y'])].flat())).toBe(-1);
  expect(cohenKappa(times(3, ['y', 'n']))).toBe(0);
});

test('kappa is unknown when there was only one thing to agree on', () => {
  expect(cohenKappa(times(3, ['y', 'y']))).toBeNull();
  expect(agreementOf(votesFrom('vv', 'vv'))).toMatchObject({ observed: 1, kappa: null });
});

test('voters are compared only on the turns that they share', () => {
  expect(agreementOf(votesFrom('c ', ' v'))).toBeNull();
  expect(agreementOf(votesFrom('cv  ', 'cvcv', '  vc'))).toMatchObject({
    observed: 0.5,
    kappa: 0,
    pairs: [
      { turns: 2, kappa: 1 },
      { turns: 2, kappa: -1 },
    ],
  });
});

test('pairs that are not listed still count', () => {
  const agreement = agreementOf(votesFrom(...Array(15).fill('cv'), 'vc'))!;
  expect(agreement.pairs).toHaveLength(MAX_PAIRS_LISTED);
  expect(agreement.observed).toBe(105 / 120);
});
