import { capitalize, formatCount, formatList, formatShare, plural } from '../../src/lib/domain/format.js';
import { VARIANT_NAMES } from '../../src/lib/protocol/arm-names.js';
import type {
  ArmStanding,
  ExperimentResults,
  Trial,
  VariantResult,
} from '../../src/lib/protocol/experiment.js';
import type { ArmName } from '../../src/lib/protocol/run.js';
import { isInProgress } from './no-result.js';
import { mean } from './statistics.js';

const meanOf = (values: (number | null | undefined)[]) => {
  const known = values.filter((value) => value != null);
  return known.length ? mean(known) : null;
};

/** An arm that stopped early costs less and takes less time, so only its completed runs are measured. */
function isMeasured({ status, noResult, variants }: Trial, arm: ArmName): boolean {
  const own = arm === 'control' ? Object.values(variants ?? {}) : [variants?.[arm]];
  return (variants ? own : [{ status, noResult }]).some((it) => it?.status === 'completed' && !it.noResult);
}

export function standingOf(trials: Trial[], arm: ArmName): ArmStanding {
  const settled = trials.filter((trial) => trial.status !== 'queued' && !isInProgress(trial));
  const passes = settled.map(({ arms }) => arms?.[arm]?.passed).filter((passed) => passed != null);
  const measured = settled.filter((trial) => isMeasured(trial, arm)).map(({ arms }) => arms?.[arm]);
  return {
    passRate: meanOf(passes.map(Number)),
    decidedRuns: passes.length,
    cost: meanOf(measured.map((outcome) => outcome?.cost)),
    durationMs: meanOf(measured.map((outcome) => outcome?.durationMs)),
  };
}

/**
 * Best first, and equals stay in the config's order. One check that is always unknown leaves a variant that never fails
 * with no pass rate, so that must not put it behind one that does fail.
 */
export function rankVariants(variants: VariantResult[]): VariantResult[] {
  const scoreOf = ({ comparison }: VariantResult) => comparison?.differences.score?.mean ?? -2;
  const costOf = ({ cost }: VariantResult) => cost ?? Number.MAX_VALUE;
  return variants.toSorted(
    (a, b) => (b.passRate ?? 0) - (a.passRate ?? 0) || scoreOf(b) - scoreOf(a) || costOf(a) - costOf(b),
  );
}

export function describeControlAlone(
  { passRate, decidedRuns }: ArmStanding,
  { runs }: ExperimentResults['noResult'],
): string {
  const missing = runs > 0 ? ` ${plural(runs, 'run')} gave no result.` : '';
  if (passRate === null) return `The control played alone, and no run has been checked.${missing}`;
  const passed = formatCount(Math.round(passRate * decidedRuns));
  return `The control passed all its checks in ${passed} of ${plural(decidedRuns, 'run')} (${formatShare(passRate)}).${missing}`;
}

type Verdict = Pick<VariantResult, 'arm' | 'verdict' | 'withheld'>;

/** Such as `variant 2` or `variants 1 and 3`. */
function named(variants: Verdict[]): string {
  const numbers = variants.map(({ arm }) => String(VARIANT_NAMES.indexOf(arm) + 1)).sort();
  return `${numbers.length > 1 ? 'variants' : 'variant'} ${formatList(numbers)}`;
}

/** Says which of several variants are better and worse. It leaves out their labels, which are users' text. */
function describeVerdicts(variants: Verdict[]): string {
  const called = (['better', 'worse'] as const).flatMap((wanted) => {
    const chosen = variants.filter(({ verdict }) => verdict === wanted);
    return chosen.length
      ? `${capitalize(named(chosen))} ${chosen.length > 1 ? 'are' : 'is'} ${wanted} than the control.`
      : [];
  });
  const withheld = variants.filter((it) => it.withheld);
  if (withheld.length === variants.length) return 'No conclusion: too many runs gave no result.';
  const open = variants.filter((it) => it.verdict === 'undecided' && !it.withheld);
  return [
    ...called,
    ...(open.length === variants.length
      ? [`Cannot tell yet: none of the ${open.length} variants is clearly better or worse than the control.`]
      : open.length
        ? [`Cannot tell yet for ${open.length > 2 ? `the other ${open.length}` : named(open)}.`]
        : []),
    ...(withheld.length ? [`No conclusion for ${named(withheld)}, since runs gave no result.`] : []),
  ].join(' ');
}

export function describeRanking(ranked: VariantResult[], control: ArmStanding): string {
  const { passRate, comparison } = ranked[0]!;

  if (
    ranked.every((it) => !it.withheld && it.wins + it.ties + it.losses === 0) &&
    comparison?.decidedBy === 'none'
  )
    return 'Cannot tell yet: nothing judges these runs, so add a check or set an analysis model.';
  const verdicts = describeVerdicts(ranked);
  if (passRate === null || control.passRate === null) return verdicts;
  const leaders = named(ranked.filter((it) => it.passRate === passRate));
  return `${verdicts} The highest pass rate is ${formatShare(passRate)} (${leaders}), against the control's ${formatShare(control.passRate)}.`;
}
