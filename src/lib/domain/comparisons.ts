import { VARIANT_NAMES, type VariantName } from '../protocol/arm-names.js';
import type { CodeVersion, Config } from '../protocol/config.js';
import type { Experiment, Trial } from '../protocol/experiment.js';
import type { Arm, ArmName, PairSide, RunDetail } from '../protocol/run.js';
import { hasSeveralVariants, singleVariantFields, variantsOf } from './arms.js';

// Variants are only ever compared with the control. These functions show a run, a trial or an experiment as if it had
// just one of its variants, under the name `variant`, so the code that compares two arms serves any number.

export const variantsIn = ({ arms }: Pick<RunDetail, 'arms'>): VariantName[] =>
  VARIANT_NAMES.filter((name) => arms[name]);

/** Which sides of a variant's comparison are among `arms`. */
const sidesOf = (arms: ArmName[], variant: VariantName): PairSide[] =>
  arms.flatMap((arm): PairSide[] => (arm === 'control' ? [arm] : arm === variant ? ['variant'] : []));

function pairOf<Value>(
  byArm: Partial<Record<ArmName, Value>>,
  arm: VariantName,
): Partial<Record<PairSide, Value>> {
  const { control, [arm]: variant } = byArm;
  return { ...(control && { control }), ...(variant && { variant }) };
}

function configFor(config: Config, arm: VariantName): Config {
  const {
    variantAgentId,
    variantModel,
    variantSystemPrompt,
    variantTools,
    variantParameters,
    variantToolDescriptions,
    ...shared
  } = config;
  const variants = [config.variants![VARIANT_NAMES.indexOf(arm)]!];
  return {
    ...shared,
    ...singleVariantFields(variantsOf({ variants })),
    variants,
    commits: config.commits && pairOf<CodeVersion>(config.commits, arm),
  };
}

/** Whether an arm has got through every turn of its run. */
export const hasFinished = ({ turns }: Arm, { script }: Pick<RunDetail, 'script'>): boolean =>
  turns.length >= script.length &&
  turns.every(({ status }) => status === 'completed' || status === 'skipped');

/** With one variant, a run stops where that variant fails. So what the control did later is no part of the comparison. */
function controlBeside(control: Arm, variant: Arm): Arm {
  if (!variant.dropped || control.turns.length <= variant.turns.length) return control;
  const turns = control.turns.slice(0, variant.turns.length);
  return { ...control, turns, turnIndex: turns.length - 1, status: 'idle', error: null, waiting: null };
}

export function runFor(run: RunDetail, arm: VariantName): RunDetail {
  const summary = run.variants?.find((it) => it.arm === arm);
  if (!summary) return run;
  const { dropped, ...variant } = run.arms[arm]!;
  const control = controlBeside(run.arms.control!, run.arms[arm]!);
  const drifts = [control, variant]
    .map(({ turns }) => turns.findIndex(({ drift }) => drift))
    .filter((turn) => turn >= 0);
  const isComplete = hasFinished(control, run) && hasFinished(variant, run);
  const config = configFor(run.config!, arm);
  return {
    ...run,
    ...(arm !== 'variant' && {
      variantModel: summary.model,
      variantSessionId: summary.sessionId,
      variantMetrics: summary.metrics && {
        ...summary.metrics,
        toolCalls: variant.turns.flatMap(({ toolCalls }) => toolCalls),
      },
      variantResponse: variant.turns.findLast(({ status }) => status === 'completed')?.output ?? null,
    }),
    variants: undefined,
    status: isComplete ? 'completed' : dropped ? 'failed' : run.status,
    queue: dropped
      ? { ...run.queue, stagedIndex: variant.turnIndex + 1, currentIndex: variant.turnIndex }
      : run.queue,
    config,
    dimensions: config.dimensions,
    setups: pairOf(run.setups, arm),
    arms: { control, variant },
    firstDriftTurn: drifts.length ? Math.min(...drifts) : null,
  };
}

/** Only for a trial of an experiment with several variants. */
export function trialFor({ variants, ...trial }: Trial, arm: VariantName): Trial {
  // While a run plays again, the results that it had are kept but do not count.
  const isSettled = trial.arms !== null && !['queued', 'running', 'waiting'].includes(trial.status);
  const { sameAsControl, ...own } = (isSettled && variants?.[arm]) || { score: null, sameAsControl: false };
  return {
    ...trial,
    arms: trial.arms && { ...pairOf(trial.arms, arm), control: trial.arms.control },
    brokeSchema: sidesOf(trial.brokeSchema ?? [], arm),
    ...own,
  };
}

/** The trials' `changes` and `notCarried` still refer to the whole experiment's lists. */
export function experimentFor(experiment: Experiment, arm: VariantName): Experiment {
  const { config, results, trials, changes, notCarried } = experiment;
  if (!hasSeveralVariants(config)) return experiment;
  const { comparison, ...result } = results.variants.find((it) => it.arm === arm)!;
  return {
    ...experiment,
    config: configFor(config, arm),
    verdict: result.verdict,
    withheld: result.withheld,
    variants: undefined,
    changes: changes.filter((change) => change.arm === arm).map(({ arm, ...change }) => change),
    notCarried: notCarried
      .map((it) => ({ ...it, arms: sidesOf(it.arms, arm) }))
      .filter(({ arms }) => arms.length > 0),
    trials: trials.map((trial) => trialFor(trial, arm)),
    results: {
      ...comparison!,
      headline: result.sentence,
      control: results.control,
      variants: [{ ...result, arm: 'variant' }],
    },
  };
}
