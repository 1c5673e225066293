import type { Measures } from '../../src/lib/protocol/conversation.js';
import type { VariantName } from '../../src/lib/protocol/arm-names.js';
import type { ArmName, PairSide, RunReport, RunSummary } from '../../src/lib/protocol/run.js';

// The API names a run's first two arms in its field names, such as `variantModel`. Only this file builds those names.

/** What a list of runs shows of one arm. */
export interface ArmSummary<Totals extends Measures = Measures> {
  name: ArmName;
  label: string | null;
  model: string | null;
  sessionId: string | null;
  metrics: Totals | null;
  response: string | null;
}

export function withReleasedNames<Totals extends Measures>([control, variant]: ArmSummary<Totals>[]): Pick<
  RunSummary,
  `${PairSide}${'Model' | 'SessionId' | 'Response'}`
> &
  Record<`${PairSide}Metrics`, Totals | null> {
  return {
    controlModel: control?.model ?? null,
    variantModel: variant?.model ?? null,
    controlSessionId: control?.sessionId ?? null,
    variantSessionId: variant?.sessionId ?? null,
    controlMetrics: control?.metrics ?? null,
    variantMetrics: variant?.metrics ?? null,
    controlResponse: control?.response ?? null,
    variantResponse: variant?.response ?? null,
  };
}

/** Lists the variants where the released names cannot hold them all. */
export function withVariantList([, ...variants]: ArmSummary[]): Pick<RunSummary, 'variants'> {
  if (variants.length < 2) return {};
  return { variants: variants.map(({ name, response, ...rest }) => ({ arm: name as VariantName, ...rest })) };
}

export const armSessionIds = ({ controlSessionId, variantSessionId, variants }: RunSummary): string[] =>
  [controlSessionId, ...(variants?.map(({ sessionId }) => sessionId) ?? [variantSessionId])].filter(
    (id) => id !== null,
  );

export interface ArmReport {
  sessionId: RunReport['controlSessionId'];
  metrics: RunReport['controlMetrics'];
  response: RunReport['controlResponse'];
}

/** What a program that drives the agents itself has reported about one arm. */
export function reportOn(report: RunReport | null, arm: ArmName): ArmReport {
  if (arm !== 'control' && arm !== 'variant') return { sessionId: null, metrics: null, response: null };
  return {
    sessionId: report?.[`${arm}SessionId`],
    metrics: report?.[`${arm}Metrics`],
    response: report?.[`${arm}Response`],
  };
}
