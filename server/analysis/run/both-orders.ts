import { z } from 'zod';
import { stringifyJson } from '../../../src/lib/domain/json.js';
import type { Preference } from '../../../src/lib/protocol/review.js';
import type { PairSide } from '../../../src/lib/protocol/run.js';
import { COLUMN_LABELS } from '../../../src/lib/domain/run-wording.js';
import { truncateToFit, type Truncated, type PromptData } from '../truncate.js';
import { formatReply, type ModelWithContext } from '../prompts.js';
import type { TurnPair } from './paired-turns.js';

/** Which arm is shown to the judge as A, and which as B. */
export type ArmOrder = Record<'A' | 'B', PairSide>;

const ORDERS: [ArmOrder, ArmOrder] = [
  { A: 'control', B: 'variant' },
  { A: 'variant', B: 'control' },
];

export const choice = z.enum(['A', 'B', 'tie']);

export const NAMING_INSTRUCTION = 'In your text, always write "Assistant A" and "Assistant B" in full.';

export interface OrderedAnswer<Answer> {
  order: ArmOrder;
  response: Answer;
}

export interface BothAnswers<Schema extends z.ZodType> extends Omit<Truncated<PromptData>, 'data'> {
  answers: [OrderedAnswer<z.output<Schema>>, OrderedAnswer<z.output<Schema>>];
}

export const armChosen = (order: ArmOrder, chosen: z.output<typeof choice>): Preference =>
  chosen === 'tie' ? chosen : order[chosen];

/** Replaces "Assistant A" and "Assistant B" in the judge's text with the arms' names. */
export const withArmNames = (order: ArmOrder, text: string): string =>
  text.replace(/\b[Aa]ssistant ([AB])\b/g, (_name, letter: 'A' | 'B') => COLUMN_LABELS[order[letter]]);

export function formatPair(pair: TurnPair, order: ArmOrder): PromptData['turns'][number] {
  const side = (arm: PairSide) => ({
    // A message that drifted may have been reworded for one arm.
    ...(pair[arm].userInput !== pair.userInput && { user: pair[arm].userInput }),
    ...formatReply(pair[arm]),
  });
  const fields = { user: pair.userInput, A: side(order.A), B: side(order.B) };
  return { turn: pair.number, ...(pair.inherited && { contextOnly: true }), ...fields };
}

/** Asks the same question twice with the arms swapped, to cancel position bias. Rejects if either call fails. */
export async function askInBothOrders<Schema extends z.ZodType>(
  { model, contextTokens }: ModelWithContext,
  { system, schema, promptData }: { system: string; schema: Schema; promptData(order: ArmOrder): PromptData },
  signal: AbortSignal,
): Promise<BothAnswers<Schema>> {
  const controller = new AbortController();
  const ask = async (order: ArmOrder) => {
    const { data, ...truncated } = truncateToFit(promptData(order), system, contextTokens);
    const prompt = stringifyJson(data);
    const response = await model.generate({
      system,
      prompt,
      schema,
      signal: AbortSignal.any([signal, controller.signal]),
    });
    return { order, response, ...truncated };
  };
  try {
    const answers = await Promise.all([ask(ORDERS[0]), ask(ORDERS[1])]);
    // Both prompts have the same size, so they are truncated in the same way.
    return { answers, shownTurns: answers[0].shownTurns, cuts: answers[0].cuts };
  } finally {
    // If one call failed, cancel the other, since its answer is useless alone.
    controller.abort();
  }
}
