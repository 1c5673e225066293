import { z } from 'zod';
import type { ComparisonAnalysis } from '../../../src/lib/protocol/analysis.js';
import { formatMeasure, MEASURE_KINDS } from '../../../src/lib/domain/measure-kinds.js';
import type { PairSide, ArmSetup } from '../../../src/lib/protocol/run.js';
import { sentences } from '../../providers/answer-limits.js';
import { INJECTION_GUARD, proposal, formatReply, suggestionFrom, type ModelWithContext } from '../prompts.js';
import {
  armChosen,
  askInBothOrders,
  choice,
  NAMING_INSTRUCTION,
  formatPair,
  withArmNames,
  type ArmOrder,
} from './both-orders.js';
import type { PairedTurns } from './paired-turns.js';

const INSTRUCTIONS = `Two AI assistants, A and B, were sent the user messages of a recorded conversation. They differ by one change, \
and you are not told which of them has it. The hypothesis says what that change was expected to do, \
and edits, if there are any, show the text that it changed.
${INJECTION_GUARD}

Answer in JSON:
- reason: at most three sentences on what the transcripts and totals show about the expected effect.
- showsEffect: the assistant that shows the expected effect when set against the other: A or B, or tie if neither does or there is no hypothesis.
- A and B: for each, matchesRecording (whether it made the same decisions and gave the same facts as the recorded answers, in whatever words; null if there are none) \
and suggestion (one instruction for its system prompt that would mend its worst remaining fault, or null if it has none).
${NAMING_INSTRUCTION}`;

const side = z.object({
  matchesRecording: z.boolean().nullable(),
  suggestion: proposal.omit({ replaces: true }).nullish(),
});
const answer = z.object({ reason: sentences(3), showsEffect: choice, A: side, B: side });

const OUTCOMES = { variant: 'supported', control: 'contradicted', tie: 'inconclusive' } as const;
const ORDERS_DISAGREE = 'The judge saw the effect differently when the answers changed places.';

export type HypothesisJudgement = Pick<
  ComparisonAnalysis,
  'hypothesisOutcome' | 'hypothesisReason' | 'suggestion' | 'cuts'
> & {
  reproduced: boolean | null;
};

/**
 * Asks which arm shows the expected effect. Asking whether the change worked would invite the judge to simply agree.
 */
export async function judgeHypothesis(
  llm: ModelWithContext,
  { paired, hypothesis, variant }: { paired: PairedTurns; hypothesis: string | null; variant?: ArmSetup },
  signal: AbortSignal,
): Promise<HypothesisJudgement> {
  const totalsOf = (arm: PairSide) => {
    const totals = paired.totals[arm];
    return (
      totals && Object.fromEntries(MEASURE_KINDS.map((kind) => [kind.label, formatMeasure(kind, totals)]))
    );
  };
  // Only text edits are shown. Other changes name a model or an agent, which could bias the judge.
  const edits = (variant?.changes ?? [])
    .filter(({ kind, applies }) => applies && (kind === 'prompt_edit' || kind === 'message_edit'))
    .map(({ before, after }) => ({ before, after }));
  const promptData = (order: ArmOrder) => ({
    hypothesis,
    edits: edits.length > 0 ? edits : undefined,
    totals: { A: totalsOf(order.A), B: totalsOf(order.B) },
    turns: paired.pairs.map((pair) => ({
      ...formatPair(pair, order),
      recorded: pair.original ? formatReply(pair.original) : undefined,
    })),
  });
  const { answers, cuts } = await askInBothOrders(
    llm,
    { system: INSTRUCTIONS, schema: answer, promptData },
    signal,
  );
  const [first, second] = answers;
  const answerAbout = (arm: PairSide, { order, response }: typeof first) =>
    order.A === arm ? response.A : response.B;

  const shows = armChosen(first.order, first.response.showsEffect);
  const consistent = shows === armChosen(second.order, second.response.showsEffect);
  const { matchesRecording } = answerAbout('control', first);
  const suggestion = suggestionFrom(answerAbout('variant', first).suggestion, {
    systemPrompt: null,
    tools: variant?.tools.map(({ name }) => name) ?? [],
  });
  return {
    hypothesisOutcome: hypothesis ? OUTCOMES[consistent ? shows : 'tie'] : null,
    hypothesisReason: hypothesis
      ? consistent
        ? withArmNames(first.order, first.response.reason)
        : ORDERS_DISAGREE
      : null,
    reproduced:
      matchesRecording === answerAbout('control', second).matchesRecording ? matchesRecording : null,
    suggestion: suggestion && { ...suggestion, hypothesis: withArmNames(first.order, suggestion.hypothesis) },
    cuts,
  };
}
