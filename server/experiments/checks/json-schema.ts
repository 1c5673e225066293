import { stringifyJson, tryParseJson } from '../../../src/lib/domain/json.js';
import type { CheckOfType, CheckOutcome } from '../../../src/lib/protocol/checks.js';
import { messageOf } from '../../util/errors.js';
import { compileSchema, type SchemaValidator } from '../../util/json-schema.js';
import { finalAnswer, outcome, type Conversation } from './conversation.js';
import { callsOf, lacksArguments, toolGapOf } from './tool-calls.js';

function checkAnswer(validate: SchemaValidator, { turns }: Conversation): CheckOutcome {
  const last = turns.at(-1)!;
  if (last.answerGap) return outcome(null, last.answerGap);
  const answer = finalAnswer(last);
  if (tryParseJson(answer) === undefined) return outcome(false, 'The answer is not JSON.');
  const broken = validate(JSON.parse(answer), 'The answer');
  return broken ? outcome(false, `${broken}.`) : outcome(true);
}

function checkArguments(validate: SchemaValidator, tool: string, conversation: Conversation): CheckOutcome {
  const calls = callsOf(conversation).filter(({ name }) => name === tool);
  const known = calls.filter((call) => !lacksArguments(call, conversation));
  for (const { input } of known) {
    const broken = validate(JSON.parse(stringifyJson(input)), 'The input');
    if (broken) return outcome(false, `${broken}.`);
  }
  const gap =
    known.length < calls.length ? `The arguments of ${tool} were not recorded.` : toolGapOf(conversation);
  if (gap) return outcome(null, gap);
  return calls.length > 0 ? outcome(true) : outcome(false, `It never called ${tool}.`);
}

export async function checkSchema(
  { schema, tool }: CheckOfType<'json_schema'>,
  conversation: Conversation,
): Promise<CheckOutcome> {
  try {
    const validate = await compileSchema(schema);
    return tool === undefined
      ? checkAnswer(validate, conversation)
      : checkArguments(validate, tool, conversation);
  } catch (error) {
    return outcome(null, `The schema cannot be used: ${messageOf(error)}`);
  }
}
