import type { Readable } from 'node:stream';
import pLimit from 'p-limit';
import { z } from 'zod';
import { briefJson } from '../../../src/lib/domain/check-wording.js';
import { stringifyJson, tryParseJson } from '../../../src/lib/domain/json.js';
import type { CheckOfType, CheckOutcome } from '../../../src/lib/protocol/checks.js';
import { inheritedVariables } from '../../agents/process/environment.js';
import { startProgram, type Program } from '../../agents/process/index.js';
import type { Redactor } from '../../redaction/redactor.js';
import type { SettingsStore } from '../../settings/settings-store.js';
import { messageOf } from '../../util/errors.js';
import { withinSeconds } from '../../util/timeouts.js';
import { validate } from '../../util/validate.js';
import { finalAnswer, type Conversation } from './conversation.js';

const DEFAULT_SECONDS = 30;
const MAX_AT_ONCE = 4;
const MAX_OUTPUT_CHARS = 1_000_000;
const MAX_REASON_CHARS = 1000;

const verdict = z.object({
  passed: z.boolean().nullish(),
  score: z.number().nullish(),
  reason: z.string().nullish(),
});

export interface ScorersDeps {
  settings: Pick<SettingsStore, 'current'>;
  redactor(): Promise<Redactor | null>;
}

/** The session or case that a scorer is asked about. It is not told the arm, so it cannot favour one. */
export interface ScorerSubject {
  sessionId: string;
  caseId: string | null;
}

const inputOf = (
  { expected = null }: CheckOfType<'scorer'>,
  { turns }: Conversation,
  subject: ScorerSubject,
) => ({
  ...subject,
  expected,
  answer: finalAnswer(turns.at(-1)!),
  turns: turns.map(({ number, userInput, output, toolCalls, toolGap }) => ({
    turn: number,
    user: userInput,
    answer: output,
    toolCalls: toolGap
      ? null
      : toolCalls.map(({ name, input, output, error }) => ({ name, arguments: input, output, error })),
  })),
});

async function readAll(stream: Readable): Promise<string> {
  let text = '';
  for await (const chunk of stream.setEncoding('utf8')) {
    text += chunk as string;
    if (text.length > MAX_OUTPUT_CHARS)
      throw new Error(`It printed more than ${MAX_OUTPUT_CHARS} characters.`);
  }
  return text;
}

async function exchange(program: Program, input: string): Promise<string> {
  // A scorer may answer without reading its input.
  program.stdin.on('error', () => {}).end(input);
  const [printed, succeeded] = await Promise.all([readAll(program.stdout), program.ended]);
  if (succeeded) return printed;
  const { cause, stderr } = await program.exitReason();
  throw new Error(`It ${cause}. ${stderr.trim().slice(-MAX_REASON_CHARS / 2)}`.trim());
}

function outcomeOf(printed: string, { minScore }: CheckOfType<'scorer'>): CheckOutcome {
  const answer = tryParseJson(printed);
  if (answer === undefined) throw new Error(`It printed ${briefJson(printed)}, which is not JSON.`);
  const { passed, score, reason } = validate(verdict, answer, 'Its answer');
  const scored = score == null ? {} : { score };
  const detail = reason || (score == null ? null : `It scored ${score}.`);
  if (minScore !== undefined) {
    if (score == null) throw new Error('Its answer has no "score" to compare with minScore.');
    return { passed: score >= minScore, detail, ...scored };
  }
  if (passed == null) throw new Error('Its answer has no "passed", and the check has no minScore.');
  return { passed, detail, ...scored };
}

/** Runs the scorer programs that the settings file names, one process for each conversation. */
export class Scorers {
  readonly #deps: ScorersDeps;
  readonly #limit = pLimit(MAX_AT_ONCE);

  constructor(deps: ScorersDeps) {
    this.#deps = deps;
  }

  ids(): string[] {
    return this.#deps.settings.current.scorers?.map(({ id }) => id) ?? [];
  }

  /** A scorer that breaks gives an unknown outcome, which says how it broke. Rejects only if `signal` aborts. */
  async score(
    check: CheckOfType<'scorer'>,
    conversation: Conversation,
    subject: ScorerSubject,
    signal: AbortSignal,
  ): Promise<CheckOutcome> {
    const input = `${stringifyJson(inputOf(check, conversation, subject))}\n`;
    const result = await this.#limit(async () =>
      outcomeOf(await this.#run(check.scorer, input, signal), check),
    ).catch((error: unknown) => {
      signal.throwIfAborted();
      return {
        passed: null,
        detail: `The scorer ${check.scorer} broke, which is no verdict on the answer. ${messageOf(error)}`,
        broke: true,
      };
    });
    if (result.detail === null) return result;
    const detail = (await this.#deps.redactor())?.text(result.detail) ?? result.detail;
    return { ...result, detail: detail.slice(0, MAX_REASON_CHARS).toWellFormed() };
  }

  async #run(id: string, input: string, signal: AbortSignal): Promise<string> {
    signal.throwIfAborted();
    const setting = this.#deps.settings.current.scorers?.find((it) => it.id === id);
    if (!setting) throw new Error('It is no longer in settings.json.');
    const {
      command,
      args = [],
      cwd = process.cwd(),
      env,
      inheritEnv,
      timeoutSeconds = DEFAULT_SECONDS,
    } = setting;
    const program = startProgram({
      ...{ command, args, cwd },
      env: { ...inheritedVariables(inheritEnv, false), ...env },
      needsSignal: true,
    });
    try {
      return await withinSeconds(timeoutSeconds, 'It', signal, () => exchange(program, input));
    } finally {
      await program.stop();
    }
  }
}
