import type { Check, CheckOutcome } from '../protocol/checks.js';
import type { ArmOutcome, Experiment, Trial } from '../protocol/experiment.js';
import type { ArmName } from '../protocol/run.js';
import { variantNamesOf } from './arms.js';
import { checkLabel } from './check-wording.js';
import { formatShare } from './format.js';

export type Column = ArmName | 'original';
export type Checked = Pick<ArmOutcome, 'checks' | 'passed'>;

/** The checks that a trial's outcomes stand for, in their order: the experiment's, then the case's own. */
export const checksOf = ({ checks }: Pick<Experiment, 'checks'>, trial: Pick<Trial, 'case'>): Check[] => [
  ...checks,
  ...(trial.case?.checks ?? []),
];

/** Whether every check passed. Null if there are none, or if none failed and one is unknown. */
export function allPassed(outcomes: CheckOutcome[]): boolean | null {
  const verdicts = outcomes.map(({ passed }) => passed);
  if (verdicts.includes(false)) return false;
  return verdicts.length === 0 || verdicts.includes(null) ? null : true;
}

/** How a column did in one run. Undefined while the run is playing. */
export function checkedIn(trial: Trial, column: Column): Checked | undefined {
  if (column === 'original') return trial.original;
  return ['queued', 'running', 'waiting'].includes(trial.status) ? undefined : trial.arms?.[column];
}

/** The original, if it was scored, and then every arm. */
export const columnsOf = ({ config, trials }: Experiment): Column[] => [
  ...(trials.some(({ original }) => original) ? ['original' as const] : []),
  'control',
  ...variantNamesOf(config),
];

export interface Tally {
  passed: number;
  /** Those for which it is known. */
  of: number;
  unknown: number;
}

function tally(verdicts: (boolean | null | undefined)[]): Tally {
  const count = (wanted: boolean | null) => verdicts.filter((it) => it === wanted).length;
  return { passed: count(true), of: count(true) + count(false), unknown: count(null) };
}

export const formatTally = ({ passed, of, unknown }: Tally): string =>
  [
    ...(of > 0 || unknown === 0 ? [`${passed} of ${of}`] : []),
    ...(unknown > 0 ? [`${unknown} unknown`] : []),
  ].join(', ');

/** A run that has no result for some other reason than its checks says nothing about them. */
function countedIn(trial: Trial, column: Column): Checked | undefined {
  const checked = checkedIn(trial, column);
  const isVoid = checked?.passed === null && checked.checks.length === 0;
  return isVoid ? undefined : checked;
}

/** A row for each of the experiment's checks, one for the cases' own, and one for all together. */
export function tallyChecks(experiment: Experiment): { label: string; tallies: Tally[] }[] {
  const { checks, trials } = experiment;
  const row = (label: string, verdict: (checked: Checked) => boolean | null | undefined) => ({
    label,
    tallies: columnsOf(experiment).map((column) =>
      tally(trials.flatMap((trial) => countedIn(trial, column) ?? []).map(verdict)),
    ),
  });
  const ownChecks = (checked: Checked) =>
    checked.checks.length > checks.length ? allPassed(checked.checks.slice(checks.length)) : undefined;
  const hasOwn = trials.some((trial) => trial.case?.checks.length);
  return [
    ...checks.map((check, index) => row(checkLabel(check), (checked) => checked.checks[index]?.passed)),
    ...(hasOwn && checks.length > 0 ? [row('Each case’s own checks', ownChecks)] : []),
    ...(hasOwn || checks.length > 1 ? [row('All checks', ({ passed }) => passed)] : []),
  ];
}

/** The chance that k runs of a session all pass, in each column. The original is a single run, so it has none. */
export function passKRows(experiment: Experiment): { label: string; cells: string[] }[] {
  const { results } = experiment;
  const chancesOf = (column: Column) => {
    if (column === 'original') return [];
    if (column === 'control') return results.passK.control;
    return (results.variants.find(({ arm }) => arm === column)?.comparison ?? results).passK.variant ?? [];
  };
  const chances = columnsOf(experiment).map(chancesOf);
  return results.passK.control.map((_, k) => ({
    label: `pass^${k + 1}`,
    cells: chances.map((values) => (values[k] === undefined ? '–' : formatShare(values[k]))),
  }));
}

/** A check that a column failed, or that could not be decided, over the repeats of one session. */
export interface CheckFinding {
  /** Null if the arm failed by itself, whatever its checks say. */
  check: string | null;
  passed: false | null;
  detail: string | null;
  runs: number;
}

export function findingsOf(
  experiment: Pick<Experiment, 'checks'>,
  trials: Trial[],
  column: Column,
): CheckFinding[] {
  const findings = new Map<string, CheckFinding>();
  const add = (key: string, finding: Omit<CheckFinding, 'runs'>) =>
    findings.set(key, { ...(findings.get(key) ?? finding), runs: (findings.get(key)?.runs ?? 0) + 1 });
  for (const trial of trials) {
    const checked = checkedIn(trial, column);
    if (!checked) continue;
    const checks = checksOf(experiment, trial);
    checked.checks.forEach(({ passed, detail }, index) => {
      if (passed !== true) add(`${index} ${passed}`, { check: checkLabel(checks[index]!), passed, detail });
    });
    if (checked.passed === false && allPassed(checked.checks) !== false)
      add('arm', {
        check: null,
        passed: false,
        detail: trial.error ?? 'Its answer broke its output schema.',
      });
  }
  return [...findings.values()];
}

export function describeFinding({ check, passed, detail }: CheckFinding): string {
  const what = check === null ? 'The arm failed' : `${passed === null ? 'Unknown' : 'Failed'}: ${check}`;
  return [/[.!?]$/.test(what) ? what : `${what}.`, detail].filter(Boolean).join(' ');
}
