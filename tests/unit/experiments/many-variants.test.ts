// Simulated experiments in which eight variants share a control. `SHOW_FIGURES=1` prints the manual's figures.
import { beforeAll, expect, test } from 'vitest';
import { rankVariants } from '../../../server/experiments/ranking.js';
import { resultsOf } from '../../../server/experiments/results.js';
import { scoreInterval, tQuantile, verdictOf } from '../../../server/experiments/statistics.js';
import { VARIANT_NAMES } from '../../../src/lib/protocol/arm-names.js';
import { FEWEST_SESSIONS_BY_VARIANTS } from '../../../src/lib/protocol/experiment-limits.js';
import { seeded } from '../../support/fuzz.js';
import { runEnding, SAYS_GOOD, scored } from '../../support/scored-runs.js';

const SHOW = Boolean(process.env.SHOW_FIGURES);
const EXPERIMENTS = SHOW ? 2000 : 150;
const EIGHT = { variants: VARIANT_NAMES.map(() => ({})) };
const DESIGNS = [
  { sessions: 20, repeats: 1, by: 'checks' },
  { sessions: 20, repeats: 3, by: 'checks' },
  { sessions: 100, repeats: 1, by: 'checks' },
  { sessions: 8, repeats: 1, by: 'judge' },
  { sessions: 20, repeats: 1, by: 'judge' },
  { sessions: 100, repeats: 1, by: 'judge' },
] as const;

// Scoring is a pure function of the run, so each pattern of nine outcomes is scored once.
const trials = new Map<string, any>();
beforeAll(async () => {
  for (let pattern = 0; pattern < 512; pattern++) {
    const bits = pattern.toString(2).padStart(9, '0');
    trials.set(
      `checks ${bits}`,
      await scored(runEnding(...[...bits].map((bit) => (bit === '1' ? 'good' : 'bad')))),
    );
    if (bits[0] === '1') continue;
    // This judge never ties, which is the hardest case for the interval.
    const judge = {
      prefer: async (_run, _signal, arm) =>
        bits[VARIANT_NAMES.indexOf(arm) + 1] === '1' ? 'variant' : 'control',
    };
    trials.set(
      `judge ${bits}`,
      await scored(runEnding('good', ...VARIANT_NAMES.map(() => 'bad' as const)), { checks: [], judge }),
    );
  }
});

/** One experiment. Every variant meets the same draw of the control, and `lift` favours the last variant. */
function simulate(random: () => number, { sessions, repeats, by }: (typeof DESIGNS)[number], lift = 0) {
  const eases = Array.from({ length: sessions }, () => random() * (1 - lift));
  const runs = Array.from({ length: sessions * repeats }, (_, index) => {
    const draws = Array.from({ length: 9 }, (_, arm) => random() + (arm === 8 ? lift : 0));
    const bits = draws.map((draw) =>
      Number(by === 'judge' ? draw > draws[0] : draw > 1 - eases[index % sessions]),
    );
    return { ...trials.get(`${by} ${bits.join('')}`), sessionId: `${index % sessions}` };
  });
  return resultsOf(runs, by === 'checks' ? SAYS_GOOD : [], by, EIGHT).variants.map(
    ({ arm, verdict, comparison }) => ({
      arm,
      verdict,
      alone: verdictOf(scoreInterval(comparison!.sessions.map(({ score }) => score!))),
    }),
  );
}

/** The share of experiments with a claim, by the product's verdicts and by those that each variant would get alone. */
function shares(
  design: (typeof DESIGNS)[number],
  lift: number,
  isClaim: (verdict: string, arm: string) => boolean,
) {
  const random = seeded(8);
  const all = Array.from({ length: EXPERIMENTS }, () => simulate(random, design, lift));
  const [product, alone] = (['verdict', 'alone'] as const).map(
    (rule) => all.filter((variants) => variants.some((it) => isClaim(it[rule], it.arm))).length / EXPERIMENTS,
  );
  if (SHOW) console.log(JSON.stringify({ ...design, lift, product, alone }));
  return { product, alone };
}

test.each(DESIGNS)(
  'of eight identical variants, any is called in at most about 5% of experiments: %o',
  (design) => {
    const { product, alone } = shares(design, 0, (verdict) => verdict !== 'undecided');
    // Two standard errors above 5%.
    expect(product).toBeLessThanOrEqual(0.05 + 2 * Math.sqrt((0.05 * 0.95) / EXPERIMENTS));
    // Without the correction, the same experiments would fail this test.
    if (design.sessions === 100) expect(alone).toBeGreaterThan(0.15);
  },
);

test.each(DESIGNS.slice(1, 3))('a variant that passes 25 points more often is still found: %o', (design) => {
  const { product } = shares(design, 0.25, (verdict, arm) => verdict === 'better' && arm === 'variant8');
  expect(product).toBeGreaterThan(design.sessions === 100 ? 0.8 : 0.1);
});

test('the quantiles are those of Student’s t, and the form knows how few sessions can give a verdict', () => {
  // The tabled two-sided 1% values, which five variants use.
  expect([tQuantile(10, 5), tQuantile(30, 5)].map((value) => value.toFixed(3))).toEqual(['3.169', '2.750']);
  const fewest = VARIANT_NAMES.map((_, index) => {
    let sessions = 2;
    while (verdictOf(scoreInterval(Array(sessions).fill(1), index + 1)) !== 'better') sessions++;
    return sessions;
  });
  expect(fewest).toEqual(FEWEST_SESSIONS_BY_VARIANTS);
});

test('a variant that fails no known check ranks above one that fails, and one with no result comes last', () => {
  const variant = (arm: string, passRate: number | null, mean?: number): any => ({
    arm,
    passRate,
    cost: null,
    comparison: { differences: { score: mean === undefined ? null : { mean } } },
  });
  const ranked = rankVariants([
    variant('no result', null),
    variant('fails', 0, -1),
    variant('unpriced', null, 1),
  ]);
  expect(ranked.map(({ arm }) => arm)).toEqual(['unpriced', 'fails', 'no result']);
});
