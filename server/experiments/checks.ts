import type { Measures } from '../../src/lib/protocol/conversation.js';
import type { Check, CheckOutcome } from '../../src/lib/protocol/experiment.js';
import type { ArmTurn } from '../../src/lib/protocol/run.js';
import { compilePattern, occursIn } from '../util/patterns.js';

export function validateChecks(checks: Check[]): void {
  for (const check of checks) if (check.type === 'matches') compilePattern(check.pattern);
}

const outcome = (passed: boolean | null, detail: string | null = null): CheckOutcome => ({ passed, detail });

function withinCost({ estimatedCost, partial, partialCost }: Measures, dollars: number): CheckOutcome {
  if (estimatedCost === null) return outcome(null, 'The cost is unknown.');
  if (estimatedCost > dollars) return outcome(false, `It cost $${estimatedCost.toPrecision(3)}.`);
  return partial || partialCost ? outcome(null, 'Only part of the cost is known.') : outcome(true);
}

/** Evaluates any check except a rubric, which needs the judge. */
export async function runCheck(
  check: Exclude<Check, { type: 'rubric' }>,
  turns: ArmTurn[],
  totals: Measures,
): Promise<CheckOutcome> {
  const calls = turns.flatMap((turn) => turn.toolCalls);
  const says = (text: string) =>
    turns.some(({ output }) => output.toLowerCase().includes(text.toLowerCase()));
  const called = (tool: string) => calls.some(({ name }) => name === tool);
  switch (check.type) {
    case 'contains':
      return outcome(says(check.text));
    case 'not_contains':
      return outcome(!says(check.text));
    case 'matches': {
      const found = await occursIn(
        check.pattern,
        turns.map(({ output }) => output),
      );
      return outcome(found, found === null ? 'The search took too long.' : null);
    }
    case 'tool_called':
      return outcome(called(check.tool));
    case 'tool_not_called':
      return outcome(!called(check.tool));
    case 'no_tool_error': {
      // A missed call has no result in the recording, which is not the arm's fault.
      const failed = calls.find(({ status, source }) => status === 'failed' && source !== 'missed');
      return outcome(!failed, failed ? `${failed.name} failed.` : null);
    }
    case 'tool_order':
    case 'json_schema':
    case 'scorer':
      return outcome(null, 'This check cannot be evaluated.');
    case 'max_cost':
      return withinCost(totals, check.dollars);
    case 'max_duration':
      if (totals.durationMs === null) return outcome(null, 'The time is unknown.');
      return outcome(totals.durationMs <= check.ms, `It took ${totals.durationMs} ms.`);
  }
}
