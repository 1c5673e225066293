import { briefJson } from '../../../src/lib/domain/check-wording.js';
import { sumMeasures } from '../../../src/lib/domain/measures.js';
import type { Check, CheckOfType, CheckOutcome } from '../../../src/lib/protocol/checks.js';
import type { Measures } from '../../../src/lib/protocol/conversation.js';
import { occursIn } from '../../util/patterns.js';
import { finalAnswer, inScope, outcome, type Conversation } from './conversation.js';
import { checkSchema } from './json-schema.js';
import { checkCalled, checkNoToolError, checkNotCalled, checkOrder } from './tool-calls.js';

/** Evaluates the checks that need a model or a program. */
export type Grader = (
  check: CheckOfType<'rubric' | 'scorer'>,
  conversation: Conversation,
) => Promise<CheckOutcome>;

const totalsOf = ({ turns }: Conversation) => sumMeasures(turns.map(({ metrics }) => metrics));

function withinCost({ estimatedCost, partial, partialCost }: Measures, dollars: number): CheckOutcome {
  if (estimatedCost === null) return outcome(null, 'The cost is unknown.');
  if (estimatedCost > dollars) return outcome(false, `It cost $${estimatedCost.toPrecision(3)}.`);
  return partial || partialCost ? outcome(null, 'Only part of the cost is known.') : outcome(true);
}

function withinTime({ durationMs }: Measures, ms: number): CheckOutcome {
  if (durationMs === null) return outcome(null, 'The time is unknown.');
  return outcome(durationMs <= ms, `It took ${durationMs} ms.`);
}

/** Evaluates one check. Its outcome is unknown wherever something that was not recorded could change it. */
export async function runCheck(check: Check, whole: Conversation, grade: Grader): Promise<CheckOutcome> {
  const conversation = inScope(check, whole);
  if (typeof conversation === 'string') return outcome(null, conversation);
  const { turns } = conversation;
  const answerGap = turns.find((turn) => turn.answerGap)?.answerGap;
  const saying = (text: string) =>
    turns.find(({ output }) => output.toLowerCase().includes(text.toLowerCase()));
  const notSaid = () =>
    answerGap
      ? outcome(null, answerGap)
      : outcome(false, `It ended with ${briefJson(finalAnswer(turns.at(-1)!))}`);
  switch (check.type) {
    case 'contains':
      return saying(check.text) ? outcome(true) : notSaid();
    case 'not_contains': {
      const said = saying(check.text);
      if (said) return outcome(false, `It said so in turn ${said.number}.`);
      return answerGap ? outcome(null, answerGap) : outcome(true);
    }
    case 'matches': {
      const found = await occursIn(
        check.pattern,
        turns.map(({ output }) => output),
      );
      if (found === null) return outcome(null, 'The search took too long.');
      return found ? outcome(true) : notSaid();
    }
    case 'tool_called':
      return checkCalled(check, conversation);
    case 'tool_not_called':
      return checkNotCalled(check, conversation);
    case 'tool_order':
      return checkOrder(check, conversation);
    case 'no_tool_error':
      return checkNoToolError(conversation);
    case 'json_schema':
      return checkSchema(check, conversation);
    case 'max_cost':
      return withinCost(totalsOf(conversation), check.dollars);
    case 'max_duration':
      return withinTime(totalsOf(conversation), check.ms);
    case 'rubric':
    case 'scorer':
      return answerGap ? outcome(null, answerGap) : grade(check, conversation);
  }
}
