import { armLabel, armPhrase } from '../../../src/lib/domain/arms.js';
import { describeFinding } from '../../../src/lib/domain/check-results.js';
import { capitalize, plural } from '../../../src/lib/domain/format.js';
import type { Experiment } from '../../../src/lib/protocol/experiment.js';
import type { BaselineComparison } from './baseline.js';
import type { GateCase } from './cases.js';
import { formatRate, listIds, type Gate } from './index.js';

const OUTCOMES: Record<Gate['outcome'], string> = {
  passed: 'The gate passed.',
  failed: 'The gate failed.',
  error: 'The gate did not pass, because its results are not complete.',
};

export const describeOutcome = ({ outcome }: Gate): string => OUTCOMES[outcome];

/** One sentence for each check that a case did not pass, and each reason why a run of it has no result. */
export function describeCase({ config }: Experiment, { arms }: GateCase): string[] {
  return arms.flatMap(({ arm, findings, problems, passed, failed, undecided }) => {
    const runs = passed + failed + undecided;
    const sentences = findings.map(
      (it) => `${describeFinding(it)}${runs > 1 ? ` (${it.runs} of ${runs} runs)` : ''}`,
    );
    return [...sentences, ...problems].map((it) =>
      arm === 'control' ? it : `${armLabel(config, arm)} – ${it}`,
    );
  });
}

function describeBaseline({ config }: Experiment, baseline: BaselineComparison): string {
  const { arm, name, commit, passRate, compared, regressed, fixed, added, removed } = baseline;
  const listed = (label: string, ids: string[]) => (ids.length > 0 ? [`${label}: ${listIds(ids)}.`] : []);
  const which = `"${name}"${commit ? ` at ${commit.slice(0, 12)}` : ''}`;
  return [
    `${capitalize(armPhrase(config, arm))} was compared on ${plural(compared, 'case')} with the baseline ${which}${passRate === null ? '' : `, which passed ${formatRate(passRate)}`}.`,
    ...(regressed.length > 0 ? listed('Newly failing', regressed) : ['No case is newly failing.']),
    ...listed('Fixed', fixed),
    ...listed('Not in the baseline', added),
    ...listed('Only in the baseline', removed),
  ].join(' ');
}

/** Why the gate ended as it did, and what it was measured against. */
export function describeGate(experiment: Experiment, gate: Gate): string[] {
  const { failures, problems, minPassRate, baseline, outcome, cases } = gate;
  const skipped = cases.filter(({ status }) => status === 'skipped').length;
  return [
    ...failures,
    ...problems,
    ...(outcome === 'passed' && minPassRate !== null
      ? [`The minimum pass rate is ${formatRate(minPassRate)}.`]
      : []),
    ...(gate.judgesCases && skipped > 0
      ? [`The pass rate leaves out ${plural(skipped, 'case')} in which no variant changes anything.`]
      : []),
    ...(baseline ?? []).map((it) => describeBaseline(experiment, it)),
  ];
}
