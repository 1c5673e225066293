import { z } from 'zod';
import { finding, findingCategory, outcome } from '../../../src/lib/protocol/analysis.js';
import { stringifyJson } from '../../../src/lib/domain/json.js';
import { listOf, sentences } from '../../providers/answer-limits.js';
import { truncateToFit } from '../truncate.js';
import { INJECTION_GUARD, proposal, formatReply, suggestionFrom, type ModelWithContext } from '../prompts.js';
import { worstFirst, type AnalysisContent } from './rules.js';
import { findingAt, type Conversation } from './conversation.js';

const MAX_OBSERVATIONS = 10;
const MAX_KNOWN_FAULTS = 10;

const INSTRUCTIONS = `You help an engineer understand one recorded conversation between a user and an AI agent.
${INJECTION_GUARD}

Answer in JSON:
- goal: what the user wanted, in one sentence.
- summary: what happened, in at most three sentences.
- cause: why it ended as it did, in one or two sentences. Name the passage of the system prompt or the tool result that led there.
- outcome: success, partial, failure or unknown. It is a success only if the agent did the right thing, which is not always what the user asked for.
- findings: up to ${MAX_OBSERVATIONS} faults of the agent that knownFaults does not list, each with its turn, its tool call if one is at fault, a severity (error, warning or info), a category (${findingCategory.options.join(', ')}) and a message. Report only what the transcript shows.
- suggestion: the one change to the system prompt or the tools that is most likely to help, or null if none is needed.`;

const answer = z.object({
  goal: sentences(1),
  summary: sentences(3).min(1),
  cause: sentences(2),
  outcome,
  findings: listOf(
    z.object({
      turn: z.number(),
      call: z.number().nullish(),
      severity: finding.shape.severity,
      category: findingCategory.nullish(),
      message: sentences(2),
    }),
    MAX_OBSERVATIONS,
  ),
  suggestion: proposal.nullish(),
});

/** Adds the model's summary, findings and suggestion to what the rules found. */
export async function analyzeWithModel(
  { model, contextTokens }: ModelWithContext,
  conversation: Conversation,
  byRules: AnalysisContent,
  signal: AbortSignal,
): Promise<AnalysisContent> {
  const numberOf = (turn: number) => conversation.firstTurn + turn + 1;
  const input = {
    systemPrompt: conversation.systemPrompt,
    tools: conversation.tools.join(', '),
    turns: conversation.turns.map((turn) => ({
      turn: numberOf(turn.turn),
      user: turn.userInput,
      ...formatReply(turn),
    })),
    knownFaults: byRules.findings
      .slice(0, MAX_KNOWN_FAULTS)
      .map(({ turn, message }) => `Turn ${numberOf(turn)}: ${message}`),
  };
  const { data, shownTurns, cuts } = truncateToFit(input, INSTRUCTIONS, contextTokens);
  const response = await model.generate({
    system: INSTRUCTIONS,
    prompt: stringifyJson(data),
    schema: answer,
    signal,
  });

  const observations = response.findings
    // Ignore findings about turns that were cut from the prompt.
    .filter(({ turn }) => shownTurns.has(turn))
    .slice(0, MAX_OBSERVATIONS)
    .map(({ turn, call, severity, category, message }) => {
      const at = conversation.turns.find((each) => numberOf(each.turn) === turn)!;
      return findingAt(
        at,
        { kind: 'observation', severity, message, ...(category && { category }) },
        at.toolCalls[(call ?? 0) - 1],
      );
    });
  return {
    method: 'model',
    model: model.name,
    summary: response.summary,
    outcome: response.outcome,
    goal: response.goal || null,
    cause: response.cause || null,
    findings: worstFirst([...observations, ...byRules.findings]),
    suggestion: suggestionFrom(response.suggestion, conversation),
    cuts: [...cuts, ...byRules.cuts],
  };
}
