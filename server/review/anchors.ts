import { MAX_QUOTE_LENGTH } from '../../src/lib/protocol/review-rules.js';
import type { CommentAnchor, CommentInput, TextRange } from '../../src/lib/protocol/review.js';
import type { RunDetail } from '../../src/lib/protocol/run.js';
import { AppError } from '../util/errors.js';

/** Checks that what a new comment points at exists, and ties it to the arm's attempt. */
export function resolveAnchor(run: RunDetail, input: CommentInput): CommentAnchor {
  const { turn, arm = null, toolCall = null } = input;
  if (turn === undefined) throw new AppError('invalid', 'turn: Name the turn, or the parentId of a thread.');
  const line = run.script[turn];
  if (!line) throw new AppError('invalid', `turn: This run has turns 0 to ${run.script.length - 1}.`);
  if (arm && arm !== 'original' && run.kind === 'review') {
    throw new AppError('invalid', `arm: This room has only the original, and no ${arm}.`);
  }

  if (arm && arm !== 'original' && !run.arms[arm])
    throw new AppError('invalid', `arm: This run has no ${arm}.`);
  const replayed = arm && arm !== 'original' ? run.arms[arm]?.turns[turn] : undefined;
  const answer = arm === 'original' ? run.original[turn] : replayed;
  const attempt = replayed ? (input.attempt ?? replayed.attempt) : null;
  if (replayed && attempt! > replayed.attempt) {
    throw new AppError('invalid', `attempt: The latest is ${replayed.attempt}.`);
  }
  // A retry can replace the answer while someone is writing. Their comment is kept, tied to the earlier attempt.
  const superseded = replayed !== undefined && attempt !== replayed.attempt;
  if (toolCall !== null && !superseded && !answer?.toolCalls[toolCall]) {
    throw new AppError(
      'invalid',
      `toolCall: ${arm ? `That answer has no tool call ${toolCall}` : 'Name its arm'}.`,
    );
  }
  const text = arm ? (superseded ? '' : (answer?.output ?? '')) : line.text;
  return { turn, arm, attempt, toolCall, range: input.range ? resolveRange(input.range, text) : null };
}

function resolveRange(range: NonNullable<CommentInput['range']>, text: string): TextRange {
  const { start, end, quote, block = null } = range;
  if (end <= start) throw new AppError('invalid', 'range: end must be after start.');
  if (quote) return { start, end, quote, block };
  if (block) throw new AppError('invalid', 'range.quote: Needed with a block.');
  if (end > text.length) throw new AppError('invalid', `range: The text has only ${text.length} characters.`);
  return { start, end, quote: text.slice(start, Math.min(end, start + MAX_QUOTE_LENGTH)), block };
}
