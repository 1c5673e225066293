import { checkLabel } from '../../../src/lib/domain/check-wording.js';
import type { Check } from '../../../src/lib/protocol/checks.js';
import { AppError, messageOf } from '../../util/errors.js';
import { compileSchema } from '../../util/json-schema.js';
import { compilePattern } from '../../util/patterns.js';

/** Why a check could never be evaluated, on any server. Null if it can be. */
async function checkProblem(check: Check): Promise<string | null> {
  try {
    if (check.type === 'matches') compilePattern(check.pattern);
    if (check.type === 'json_schema') await compileSchema(check.schema);
    return null;
  } catch (error) {
    if (check.type === 'matches') return messageOf(error);
    return `The check "${checkLabel(check)}" has no valid JSON schema: ${messageOf(error)}`;
  }
}

/** What this server can grade with. */
export interface Graders {
  hasJudge: boolean;
  scorerIds: string[];
}

function missingGrader(check: Check, { hasJudge, scorerIds }: Graders): string | null {
  if (check.type === 'rubric' && !hasJudge)
    return 'A rubric needs an analysis model. Set one in the settings.';
  if (check.type !== 'scorer' || scorerIds.includes(check.scorer)) return null;
  const known = scorerIds.length > 0 ? `It has ${scorerIds.join(', ')}.` : 'Add it under "scorers".';
  return `There is no scorer "${check.scorer}" in settings.json. ${known}`;
}

/** Refuses the first check that cannot be evaluated. A case is kept without `graders`, since another server may play it. */
export async function validateChecks(checks: Check[], graders?: Graders): Promise<void> {
  for (const check of checks) {
    const problem = (await checkProblem(check)) ?? (graders && missingGrader(check, graders));
    if (problem) throw new AppError('invalid', problem);
  }
}
