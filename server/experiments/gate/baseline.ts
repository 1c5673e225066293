import { z } from 'zod';
import type { ArmName } from '../../../src/lib/protocol/run.js';
import { groupBy } from '../../util/group-by.js';
import { caseIdOf, type GateCase } from './cases.js';

/** The parts of a JSON report that a baseline needs. Reports of every release have them. */
export const baselineReport = z.object({
  name: z.string(),
  commit: z.string().optional(),
  trials: z.array(
    z.object({
      sessionId: z.string(),
      case: z.object({ id: z.string() }).optional(),
      arms: z.record(z.string(), z.object({ passed: z.boolean().nullable() })).nullable(),
    }),
  ),
});
export type BaselineReport = z.infer<typeof baselineReport>;

/** One arm against an earlier report. The lists hold the ids of cases. */
export interface BaselineComparison {
  arm: ArmName;
  name: string;
  commit: string | null;
  /** The earlier run's, over all its cases. */
  passRate: number | null;
  /** How many of today's cases had a result then. */
  compared: number;
  /** Passed in every run then, and failed now. */
  regressed: string[];
  fixed: string[];
  /** Had no result then, or did not exist. */
  added: string[];
  removed: string[];
}

/** The earlier arm of the same name. A variant that did not exist is compared with the earlier control. */
function earlierVerdicts({ trials }: BaselineReport, arm: ArmName): Map<string, boolean[]> {
  const name = trials.some(({ arms }) => arms?.[arm]) ? arm : 'control';
  const byCase = [...groupBy(trials, caseIdOf)];
  return new Map(byCase.map(([id, runs]) => [id, runs.flatMap(({ arms }) => arms?.[name]?.passed ?? [])]));
}

export function compareWithBaseline(
  report: BaselineReport,
  cases: GateCase[],
  arm: ArmName,
): BaselineComparison {
  const earlier = earlierVerdicts(report, arm);
  const all = [...earlier.values()].flat();
  const pairs = cases.map(({ id, arms }) => ({
    id,
    then: earlier.get(id) ?? [],
    now: arms.find((it) => it.arm === arm)!,
  }));
  const compared = pairs.filter(({ then }) => then.length > 0);
  const idsOf = (chosen: { id: string }[]) => chosen.map(({ id }) => id);
  const present = new Set(idsOf(cases));
  return {
    arm,
    name: report.name,
    commit: report.commit ?? null,
    passRate: all.length > 0 ? all.filter(Boolean).length / all.length : null,
    compared: compared.length,
    regressed: idsOf(compared.filter(({ then, now }) => !then.includes(false) && now.failed > 0)),
    fixed: idsOf(
      compared.filter(
        ({ then, now }) => then.includes(false) && now.passed > 0 && now.failed + now.undecided === 0,
      ),
    ),
    added: idsOf(pairs.filter(({ then }) => then.length === 0)),
    removed: [...earlier.keys()].filter((id) => !present.has(id)),
  };
}
