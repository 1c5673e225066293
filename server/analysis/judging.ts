import type { ArmName, RunDetail } from '../../src/lib/protocol/run.js';

/** The analysis model's opinion of a run. Both methods reject with a `Fault` rather than guess. */
export interface Judge {
  /** Which arm served the user better. It sees no arm names, is asked in both orders, and a disagreement is a tie. */
  prefer(run: RunDetail, signal: AbortSignal): Promise<ArmName | 'tie'>;
  grade(
    run: RunDetail,
    arm: ArmName,
    rubric: string,
    signal: AbortSignal,
  ): Promise<{ passed: boolean; reason: string }>;
}
