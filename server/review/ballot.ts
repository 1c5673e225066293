import { createHmac } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type {
  BallotOptions,
  BallotTurn,
  Preference,
  Side,
  VotedAnswers,
} from '../../src/lib/protocol/review.js';
import type { PairSide, ArmTurn, RunDetail } from '../../src/lib/protocol/run.js';
import { hasVariant } from '../../src/lib/domain/run-totals.js';
import { callAnonymizer } from './ballot-calls.js';

/** A turn that both arms answered, before its sides are shuffled. */
export interface AnswerPair {
  turn: number;
  userInput: string;
  answers: VotedAnswers;
  version: string;
  /** When the later of the two answers was begun. */
  startedAt: string;
}

/** `tools` means the same text with other tool calls or arguments. Null if the answers are the same in both. */
export function differenceOf({ control, variant }: VotedAnswers): 'text' | 'tools' | null {
  if (control.text !== variant.text) return 'text';
  const actionsOf = ({ calls }: typeof control) => calls.map(({ name, input }) => [name, input]);
  return isDeepStrictEqual(actionsOf(control), actionsOf(variant)) ? null : 'tools';
}

/** What can be voted on in one run, and which arm each voter sees on which side. */
export class BallotPaper {
  readonly pairs = new Map<number, AnswerPair>();
  readonly firstTurn: number;
  readonly experimentId: string | null;
  readonly isControlAlone: boolean;
  readonly #attempts: string[] = [];
  readonly #runId: string;
  readonly #secret: string;

  constructor(run: RunDetail, secret: string) {
    this.#runId = run.id;
    this.#secret = secret;
    this.firstTurn = run.firstTurn ?? 0;
    this.experimentId = run.experimentId;
    let anonymize: ReturnType<typeof callAnonymizer> | undefined;
    const answerOf = ({ output, toolCalls }: ArmTurn) => ({
      text: output,
      calls: (anonymize ??= callAnonymizer(run))(toolCalls),
    });
    this.isControlAlone = run.kind === 'comparison' && !hasVariant(run);
    for (const [turn, line] of run.script.entries()) {
      const control = run.arms.control?.turns[turn];
      const variant = run.arms.variant?.turns[turn];
      if (control?.status !== 'completed' || variant?.status !== 'completed') continue;
      if (control.inherited || variant.inherited) continue;
      // An HMAC, because with a plain hash a voter could try the two answers in both orders and find the control.
      const sign = () => this.#sign(turn, control.attempt, control.output, variant.attempt, variant.output);
      this.#attempts.push(`${turn}:${control.attempt}:${variant.attempt}`);
      this.pairs.set(turn, {
        turn,
        // Use the script's text, because a message that was reworded for one arm would give that arm away.
        userInput: line.text,
        startedAt: control.startedAt > variant.startedAt ? control.startedAt : variant.startedAt,
        get answers() {
          return { control: answerOf(control), variant: answerOf(variant) };
        },
        get version() {
          return sign().toString('base64url', 0, 12);
        },
      });
    }
  }

  /**
   * Changes exactly when the ballot does. It is read at every step of a run, so it avoids hashing the
   * answers.
   */
  get fingerprint(): string {
    return this.#attempts.join();
  }

  /** The versions of the run's current answers. */
  versions(): Set<string> {
    return new Set([...this.pairs.values()].map(({ version }) => version));
  }

  turnsFor(voterId: string, { toolCalls }: BallotOptions): BallotTurn[] {
    return [...this.pairs.values()].map(({ turn, userInput, answers, version }) => {
      const { left, right } = this.#sides(voterId, turn);
      const calls = toolCalls && { leftCalls: answers[left].calls, rightCalls: answers[right].calls };
      return { turn, userInput, left: answers[left].text, right: answers[right].text, ...calls, version };
    });
  }

  preferenceOf(voterId: string, turn: number, side: Side): Preference {
    return side === 'tie' ? side : this.#sides(voterId, turn)[side];
  }

  sideOf(voterId: string, turn: number, preference: Preference): Side {
    if (preference === 'tie') return preference;
    return this.#sides(voterId, turn).left === preference ? 'left' : 'right';
  }

  #sides(voterId: string, turn: number): Record<'left' | 'right', PairSide> {
    const swapped = this.#sign('sides', voterId, turn).readUInt8() % 2 === 1;
    return swapped ? { left: 'variant', right: 'control' } : { left: 'control', right: 'variant' };
  }

  #sign(...values: (string | number)[]): Buffer {
    return createHmac('sha256', this.#secret)
      .update(JSON.stringify([this.#runId, ...values]))
      .digest();
  }
}
