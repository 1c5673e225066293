import { z } from 'zod';
import { stringifyJson } from '../../src/lib/domain/json.js';
import { runFor } from '../../src/lib/domain/comparisons.js';
import type { VariantName } from '../../src/lib/protocol/arm-names.js';
import type { Preference } from '../../src/lib/protocol/review.js';
import type { ArmName, RunDetail } from '../../src/lib/protocol/run.js';
import { AppError } from '../util/errors.js';
import { sentences } from '../providers/answer-limits.js';
import { isArmsOwnResult, requirePairedTurns, turnNumber } from './run/paired-turns.js';
import { judgePreference } from './run/preference.js';
import { truncateToFit } from './truncate.js';
import { INJECTION_GUARD, formatReply, type ModelWithContext } from './prompts.js';

/** Judges a run with the analysis model. Both methods reject with an `AppError` instead of guessing. */
export interface Judge {
  /**
   * Picks the control or one variant, whichever served the user better. The model sees no arm names and is asked in both orders. If its two
   * answers differ, the result is a tie.
   */
  prefer(run: RunDetail, signal: AbortSignal, arm?: VariantName): Promise<Preference>;
  /** Checks one arm's conversation against a rubric. */
  grade(
    run: RunDetail,
    arm: ArmName,
    rubric: string,
    signal: AbortSignal,
  ): Promise<{ passed: boolean; reason: string }>;
}

const gradingInstructions = (
  rubric: string,
) => `You check one conversation between a user and an AI assistant against a rubric.
${INJECTION_GUARD}

Answer in JSON: reason (one or two sentences that cite the transcript), then passed (true only if the rubric is met).

The rubric:
${rubric}`;

const grade = z.object({ reason: sentences(2), passed: z.boolean() });

export function createJudge(llm: ModelWithContext): Judge {
  return {
    prefer: async (run, signal, arm = 'variant') =>
      (await judgePreference(llm, requirePairedTurns(runFor(run, arm)), signal)).overall.verdict,

    async grade(run, arm, rubric, signal) {
      const turns = (run.arms[arm]?.turns ?? []).flatMap((turn, index) => {
        if (turn.status === 'skipped') return [];
        const number = turnNumber(run, index);
        if (!isArmsOwnResult(turn))
          throw new AppError(
            'conflict',
            `The ${arm} was kept from finishing turn ${number}, so it is not graded.`,
          );
        return { turn: number, user: turn.userInput, ...formatReply(turn) };
      });
      if (turns.length === 0) throw new AppError('conflict', `The ${arm} has played no turn to grade.`);
      const system = gradingInstructions(rubric);
      const { data, cuts } = truncateToFit({ turns }, system, llm.contextTokens);
      const { passed, reason } = await llm.model.generate({
        system,
        prompt: stringifyJson(data),
        schema: grade,
        signal,
      });
      return { passed, reason: [reason, ...cuts].join(' ') };
    },
  };
}
