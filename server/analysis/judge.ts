import { z } from 'zod';
import { stringifyJson } from '../../src/lib/protocol/json.js';
import { requireContest } from './comparison/contest.js';
import { judgePreference } from './comparison/preference.js';
import { fit } from './fit.js';
import type { Judge } from './judging.js';
import { DATA_ONLY, showReply, type Reader } from './prompting.js';

const grading = (
  rubric: string,
) => `You check one conversation between a user and an AI assistant against a rubric.
${DATA_ONLY}

Answer in JSON: reason (one or two sentences that cite the transcript), then passed (true only if the rubric is met).

The rubric:
${rubric}`;

const grade = z.object({ reason: z.string(), passed: z.boolean() });

export function createJudge(reader: Reader): Judge {
  return {
    prefer: async (run, signal) =>
      (await judgePreference(reader, requireContest(run), signal)).overall.verdict,

    async grade(run, arm, rubric, signal) {
      const turns = (run.arms[arm]?.turns ?? []).flatMap((turn, index) =>
        turn.status === 'skipped' ? [] : { turn: index + 1, user: turn.userInput, ...showReply(turn) },
      );
      const system = grading(rubric);
      const { data, cuts } = fit({ turns }, system, reader.contextTokens);
      const { passed, reason } = await reader.model.generate({
        system,
        prompt: stringifyJson(data),
        schema: grade,
        signal,
      });
      return { passed, reason: [reason, ...cuts].join(' ') };
    },
  };
}
