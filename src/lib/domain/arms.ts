import type { Dimension } from '../protocol/agents.js';
import { VARIANT_NAMES, type VariantName } from '../protocol/arm-names.js';
import type { Config, ConfigInput, Variant } from '../protocol/config.js';
import type { ArmName } from '../protocol/run.js';

// Only this file reads or writes a config's `dimensions` and `variant…` fields. Other code uses variants.

/** A variant's changes. `tools` is its `keepTools`, renamed to the key that agents accept. */
export type ArmChanges = Omit<Variant, 'keepTools'> & { tools?: string[] };

export interface ArmSpec {
  name: ArmName;
  /** Null for the default agent. */
  agentId: string | null;
  /** The arm's model unless `changes` names one. Null for the agent's own model. */
  baseModel: string | null;
  /** The git ref to run. Null for the working tree. */
  ref: string | null;
  changes: Omit<ArmChanges, 'ref'>;
}

export type SingleVariantFields = Pick<
  Config,
  | 'dimensions'
  | 'variantAgentId'
  | 'variantModel'
  | 'variantSystemPrompt'
  | 'variantTools'
  | 'variantParameters'
  | 'variantToolDescriptions'
>;

const withoutNullish = <T extends object>(fields: T): T =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value != null)) as T;

/** A config's variants, whether it was saved with a `variants` list or with the single-variant fields. */
export function variantsOf(config: ConfigInput): ArmChanges[] {
  if (config.variants)
    return config.variants.map(({ keepTools, ...changes }) =>
      withoutNullish({ ...changes, tools: keepTools }),
    );
  const listed = <T>(dimension: Dimension, value: T) =>
    (config.dimensions?.includes(dimension) ? value : undefined) ?? undefined;
  return [
    withoutNullish({
      agentId: config.variantAgentId || undefined,
      model: listed('model', config.variantModel) || undefined,
      systemPrompt: listed('system_prompt', config.variantSystemPrompt),
      tools: listed('tools', config.variantTools),
      parameters: listed('parameters', config.variantParameters),
      toolDescriptions: listed('tool_descriptions', config.variantToolDescriptions),
    }),
  ];
}

/** The control, then each variant. */
export function armsOf(config: ConfigInput): ArmSpec[] {
  const control = { agentId: config.agentId ?? null, baseModel: config.controlModel || null };
  return [
    { name: 'control', ...control, ref: config.controlRef ?? null, changes: {} },
    ...variantsOf(config).map(({ ref = null, ...changes }, index): ArmSpec => {
      return {
        name: VARIANT_NAMES[index]!,
        ...control,
        agentId: changes.agentId ?? control.agentId,
        ref,
        changes,
      };
    }),
  ];
}

type WithVariants = Pick<ConfigInput, 'variants'> | null | undefined;

export const variantNamesOf = (config: WithVariants): VariantName[] =>
  VARIANT_NAMES.slice(0, config?.variants?.length ?? 1);

export const hasSeveralVariants = (config: WithVariants): boolean => variantNamesOf(config).length > 1;

/** The label that the config gives an arm, if any. */
export const givenLabel = (config: WithVariants, arm: string): string | null =>
  config?.variants?.[VARIANT_NAMES.indexOf(arm as VariantName)]?.label || null;

/** `Original`, `Control` or `Variant`. Several variants are numbered from 1. */
export function armTitle(config: WithVariants, arm: ArmName | 'original'): string {
  if (arm === 'original') return 'Original';
  if (arm === 'control') return 'Control';
  return arm === 'variant' && !hasSeveralVariants(config)
    ? 'Variant'
    : `Variant ${VARIANT_NAMES.indexOf(arm) + 1}`;
}

/** An arm's title with its label, such as `Variant 2: Never refund`. */
export const armLabel = (config: WithVariants, arm: ArmName | 'original'): string =>
  [armTitle(config, arm), givenLabel(config, arm)].filter(Boolean).join(': ');

/** For the middle of a sentence: `the control`, `the variant` or `variant 2`. */
export function armPhrase(config: WithVariants, arm: ArmName | 'original'): string {
  const title = armTitle(config, arm).toLowerCase();
  return title.includes(' ') ? title : `the ${title}`;
}

const hasEntries = (value: object | undefined) => Object.keys(value ?? {}).length > 0;

export function dimensionsOf(changes: ArmChanges): Dimension[] {
  const changed: Record<Dimension, boolean> = {
    model: changes.model !== undefined,
    system_prompt: changes.systemPrompt !== undefined || hasEntries(changes.promptEdits),
    tools: changes.tools !== undefined || hasEntries(changes.removeTools),
    parameters: hasEntries(changes.parameters),
    tool_descriptions: hasEntries(changes.toolDescriptions),
  };
  return (Object.keys(changed) as Dimension[]).filter((dimension) => changed[dimension]);
}

/** Converts the first variant to the single-variant fields, as far as they can express it. */
export function singleVariantFields([first = {}]: ArmChanges[]): SingleVariantFields {
  return withoutNullish({
    dimensions: dimensionsOf(first),
    variantAgentId: first.agentId,
    variantModel: first.model,
    variantSystemPrompt: first.systemPrompt,
    variantTools: first.tools,
    variantParameters: first.parameters && (withoutNullish(first.parameters) as Config['variantParameters']),
    variantToolDescriptions: first.toolDescriptions,
  });
}
