import { armPhrase, variantNamesOf } from '../../../src/lib/domain/arms.js';
import { experimentFor } from '../../../src/lib/domain/comparisons.js';
import { describeUnpassedChecks } from '../../../src/lib/domain/experiment-wording.js';
import { capitalize, formatCount, plural } from '../../../src/lib/domain/format.js';
import type { Experiment } from '../../../src/lib/protocol/experiment.js';
import type { ArmName } from '../../../src/lib/protocol/run.js';
import { compareWithBaseline, type BaselineComparison, type BaselineReport } from './baseline.js';
import { casesOf, gatedArms, type GateCase } from './cases.js';

const MAX_IDS_SHOWN = 10;

export interface GateRules {
  /** By default 1 if the control plays alone. With variants there is no default. */
  minPassRate?: number;
  failOnLoss?: boolean;
  baseline?: BaselineReport;
  /** The cases and checks of the dataset's file that were not kept. */
  refused?: string[];
}

export interface Gate {
  /** `error`: nothing is known to have failed, but the results are not complete enough to pass. */
  outcome: 'passed' | 'failed' | 'error';
  /** Whether each case must pass its checks. Otherwise only the variants' verdicts count. */
  judgesCases: boolean;
  minPassRate: number | null;
  /** Sentences that say why it failed, and why its results are not complete. */
  failures: string[];
  problems: string[];
  refused: string[];
  arms: { arm: ArmName; passed: number; failed: number; undecided: number; passRate: number | null }[];
  baseline: BaselineComparison[] | null;
  cases: GateCase[];
}

/** Precise enough that a rate just under a minimum does not look equal to it. */
export const formatRate = (rate: number): string => `${Number((rate * 100).toFixed(2))}%`;

export function listIds(ids: string[]): string {
  const more = ids.length > MAX_IDS_SHOWN ? ` and ${formatCount(ids.length - MAX_IDS_SHOWN)} more` : '';
  return `${ids.slice(0, MAX_IDS_SHOWN).join(', ')}${more}`;
}

/** A sentence about these cases, or none if there are none. */
const aboutCases = (ids: string[], noun: string, predicate: string) =>
  ids.length > 0 ? [`${plural(ids.length, noun)} ${predicate}: ${listIds(ids)}.`] : [];

function totalsOf(cases: GateCase[], arm: ArmName): Gate['arms'][number] {
  const own = cases.flatMap(({ arms }) => arms.filter((it) => it.arm === arm));
  const sum = (key: 'passed' | 'failed' | 'undecided') => own.reduce((total, it) => total + it[key], 0);
  const [passed, failed] = [sum('passed'), sum('failed')];
  return {
    arm,
    passed,
    failed,
    undecided: sum('undecided'),
    passRate: passed + failed > 0 ? passed / (passed + failed) : null,
  };
}

/** An arm is below the minimum only if it would be even had its undecided runs passed. Those are a problem anyway. */
function belowMinimum({ config }: Experiment, arms: Gate['arms'], minimum: number): string[] {
  return arms
    .filter(({ passed, failed, undecided }) => (passed + undecided) / (passed + failed + undecided) < minimum)
    .map(({ arm, passed, failed, passRate }) => {
      const rate = `${formatCount(passed)} of ${plural(passed + failed, 'run')} (${formatRate(passRate!)})`;
      return `${capitalize(armPhrase(config, arm))} passed ${rate}, and the minimum is ${formatRate(minimum)}.`;
    });
}

function regressions({ config, results }: Experiment, failOnLoss = false): string[] {
  return results.variants.flatMap(({ arm, verdict, losses }) => {
    const subject = capitalize(armPhrase(config, arm));
    if (verdict === 'worse') return `${subject} is worse than the control.`;
    return failOnLoss && losses > 0 ? `${subject} lost ${plural(losses, 'session')}.` : [];
  });
}

function missingResults({ results: { noResult, variants } }: Experiment): string[] {
  const withheld = variants.filter((it) => it.withheld).map(({ sentence }) => sentence);
  if (noResult.runs === 0) return withheld;
  const causes = noResult.causes.map(({ sentence, example }) =>
    example ? `${sentence} One said: ${example}` : sentence,
  );
  return [
    ...new Set(withheld),
    `${noResult.runs} of ${noResult.of} runs gave no sound result. ${causes.join(' ')}`,
  ];
}

/** Checks that no arm of the experiment ever passed. */
export function unpassedChecks(experiment: Experiment): string[] {
  const [first = [], ...others] = variantNamesOf(experiment.config).map((arm) =>
    describeUnpassedChecks(experimentFor(experiment, arm)),
  );
  return first.filter((sentence) => others.every((sentences) => sentences.includes(sentence)));
}

/** What a comparison with the control hides, since it is a tie if every arm does it. A pass rate shows these. */
function hiddenByTies(experiment: Experiment): string[] {
  const broken = experiment.trials.filter((trial) =>
    [trial, ...Object.values(trial.variants ?? {})].some(
      ({ status, noResult }) => status === 'failed' && !noResult,
    ),
  );
  return [
    ...(broken[0]
      ? [`An arm failed by itself in ${plural(broken.length, 'run')}. The first: ${broken[0].error}`]
      : []),
    ...unpassedChecks(experiment),
  ];
}

/** Decides whether an ended experiment lets a build through. */
export function gateOf(experiment: Experiment, rules: GateRules = {}): Gate {
  const { config, dataset, results } = experiment;
  const { refused = [] } = rules;
  const minPassRate = rules.minPassRate ?? (variantNamesOf(config).length === 0 ? 1 : null);
  const usesPassRate = minPassRate !== null || rules.baseline !== undefined;
  const judgesCases = usesPassRate || (dataset !== undefined && results.decidedBy === 'checks');
  const cases = casesOf(experiment);
  const arms = gatedArms(experiment).map((arm) => totalsOf(cases, arm));
  const baseline = rules.baseline
    ? arms.map(({ arm }) => compareWithBaseline(rules.baseline!, cases, arm))
    : null;
  const ids = (status: GateCase['status'], among = cases) =>
    among.filter((it) => it.status === status).map(({ id }) => id);
  const required = cases.filter((it) => it.required);

  const failures = [
    ...(minPassRate === null ? [] : belowMinimum(experiment, arms, minPassRate)),
    ...aboutCases(ids('failed', required), 'required case', 'failed'),
    ...aboutCases(
      [...new Set(baseline?.flatMap(({ regressed }) => regressed))],
      'case',
      'passed in the baseline and failed now',
    ),
    ...regressions(experiment, rules.failOnLoss),
  ];
  const problems = [
    ...refused.map((sentence) => `Refused in the dataset’s file: ${sentence}`),
    ...missingResults(experiment),
    ...aboutCases(ids('no_result', judgesCases ? cases : required), 'case', 'neither passed nor failed'),
    ...aboutCases(
      ids('skipped', required),
      'required case',
      'went unplayed, with nothing for a variant to change',
    ),
    ...(usesPassRate && ids('skipped').length === cases.length ? ['No case was played.'] : []),
    ...(baseline?.some(({ compared }) => compared === 0)
      ? ['The baseline has a result for none of these cases.']
      : []),
    ...(minPassRate === null ? hiddenByTies(experiment) : []),
  ];
  const outcome = failures.length > 0 ? 'failed' : problems.length > 0 ? 'error' : 'passed';
  return { outcome, judgesCases, minPassRate, failures, problems, refused, arms, baseline, cases };
}
