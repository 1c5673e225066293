import { createHmac } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { givenLabel } from '../../src/lib/domain/arms.js';
import { variantsIn } from '../../src/lib/domain/comparisons.js';
import type { VariantName } from '../../src/lib/protocol/arm-names.js';
import type {
  BallotOptions,
  BallotTurn,
  OwnVote,
  Preference,
  Side,
  VotedAnswers,
  VoteInput,
} from '../../src/lib/protocol/review.js';
import type { ArmName, ArmTurn, PairSide, RunDetail } from '../../src/lib/protocol/run.js';
import type { StoredVote } from '../store/review-store.js';
import { AppError } from '../util/errors.js';
import { callAnonymizer } from './ballot-calls.js';

type Answer = VotedAnswers[PairSide];

/** The control's answer to a turn and one variant's, before they are shuffled. */
export interface AnswerPair {
  arm: VariantName;
  answers: VotedAnswers;
  version: string;
  /** When the later of the two answers was begun. */
  startedAt: string;
}

/** A turn that can be voted on, with a pair for each variant that answered it. */
export interface OpenTurn {
  turn: number;
  userInput: string;
  pairs: AnswerPair[];
  version: string;
}

/** What one vote says about one pair. */
export type PairVote = Pick<StoredVote, 'arm' | 'version' | 'choice' | 'ratings'> & { answers: VotedAnswers };

/** `tools` means the same text with other tool calls or arguments. Null if the answers are the same in both. */
export function differenceOf({ control, variant }: VotedAnswers): 'text' | 'tools' | null {
  if (control.text !== variant.text) return 'text';
  const actionsOf = ({ calls }: typeof control) => calls.map(({ name, input }) => [name, input]);
  return isDeepStrictEqual(actionsOf(control), actionsOf(variant)) ? null : 'tools';
}

function looksDifferent(answers: VotedAnswers, { toolCalls }: BallotOptions): boolean {
  const difference = differenceOf(answers);
  return difference === 'text' || (difference === 'tools' && toolCalls);
}

/** The pair that a ballot's `left` and `right` hold. Were they the same, they would point out the control's answer. */
const leadingPair = ({ pairs }: OpenTurn, options: BallotOptions): AnswerPair =>
  pairs.find(({ answers }) => looksDifferent(answers, options)) ?? pairs[0]!;

const preferenceBetween = (control: number, variant: number): Preference =>
  control === variant ? 'tie' : variant > control ? 'variant' : 'control';

/** What can be voted on in one run, and where each voter sees each arm's answer. */
export class BallotPaper {
  readonly turns = new Map<number, OpenTurn>();
  /** Null unless there are several. */
  readonly variants: { arm: VariantName; label: string | null }[] | null;
  readonly firstTurn: number;
  readonly experimentId: string | null;
  readonly isControlAlone: boolean;
  /** These include the pairs of a turn that waits for another variant. */
  readonly #pairs: AnswerPair[] = [];
  readonly #attempts: string[] = [];
  readonly #runId: string;
  readonly #secret: string;

  constructor(run: RunDetail, secret: string) {
    this.#runId = run.id;
    this.#secret = secret;
    this.firstTurn = run.firstTurn ?? 0;
    this.experimentId = run.experimentId;
    const names = variantsIn(run);
    this.variants =
      names.length > 1 ? names.map((arm) => ({ arm, label: givenLabel(run.config, arm) })) : null;
    this.isControlAlone = run.kind === 'comparison' && names.length === 0;
    let anonymize: ReturnType<typeof callAnonymizer> | undefined;
    const answerOf = ({ output, toolCalls }: ArmTurn) => ({
      text: output,
      calls: (anonymize ??= callAnonymizer(run))(toolCalls),
    });
    const isVotable = (turn?: ArmTurn): turn is ArmTurn => turn?.status === 'completed' && !turn.inherited;
    const sign = (...values: (string | number)[]) => this.#sign(...values).toString('base64url', 0, 12);

    for (const [turn, line] of run.script.entries()) {
      const control = run.arms.control?.turns[turn];
      if (!isVotable(control)) continue;
      const pairs = names.flatMap((arm): AnswerPair[] => {
        const variant = run.arms[arm]!.turns[turn];
        if (!isVotable(variant)) return [];
        const startedAt = control.startedAt > variant.startedAt ? control.startedAt : variant.startedAt;
        const signed = [turn, control.attempt, control.output, variant.attempt, variant.output];
        let answers: VotedAnswers | undefined;
        return [
          {
            arm,
            startedAt,
            get answers() {
              return (answers ??= { control: answerOf(control), variant: answerOf(variant) });
            },
            // An HMAC, because with a plain hash a voter could try the two answers in both orders and find the control.
            get version() {
              return sign(...signed, ...(arm === 'variant' ? [] : [arm]));
            },
          },
        ];
      });
      this.#pairs.push(...pairs);
      // Answers that appeared one by one would show which arm is faster.
      const awaited = names
        .map((arm) => run.arms[arm]!)
        .some(({ turns, dropped }) => (turns[turn] ? turns[turn].status === 'streaming' : !dropped));
      if (pairs.length === 0 || awaited) continue;
      this.#attempts.push(
        [turn, control.attempt, ...pairs.map(({ arm }) => arm + run.arms[arm]!.turns[turn]!.attempt)].join(
          ':',
        ),
      );
      this.turns.set(turn, {
        turn,
        // Use the script's text, because a message that was reworded for one arm would give that arm away.
        userInput: line.text,
        pairs,
        get version() {
          return names.length > 1 ? sign(...pairs.map(({ version }) => version)) : pairs[0]!.version;
        },
      });
    }
  }

  /** Changes exactly when the ballot does. It is read at every step of a run, so it avoids hashing the answers. */
  get fingerprint(): string {
    return this.#attempts.join();
  }

  /** The versions of the run's current pairs of answers. */
  versions(): Set<string> {
    return new Set(this.#pairs.map(({ version }) => version));
  }

  turnsFor(voterId: string, options: BallotOptions): BallotTurn[] {
    const { toolCalls } = options;
    return [...this.turns.values()].map((open) => {
      const { turn, userInput, version } = open;
      const { answers } = leadingPair(open, options);
      const { left, right } = this.#sides(voterId, turn);
      const calls = toolCalls && { leftCalls: answers[left].calls, rightCalls: answers[right].calls };
      const all = this.variants && {
        answers: this.#distinctAnswers(voterId, open, options).map(({ text, calls }) => ({
          text,
          ...(toolCalls && { calls }),
        })),
      };
      return {
        turn,
        userInput,
        left: answers[left].text,
        right: answers[right].text,
        ...calls,
        ...all,
        version,
      };
    });
  }

  /** Turns a choice of side, or a rating of every answer, into a preference for each pair that it covers. */
  interpret(
    voterId: string,
    open: OpenTurn,
    { choice, ratings }: VoteInput,
    options: BallotOptions,
  ): PairVote[] {
    if (choice && !ratings) {
      const side = choice === 'tie' ? choice : this.#sides(voterId, open.turn)[choice];
      const { arm, version, answers } = leadingPair(open, options);
      return [{ arm, version, answers, choice: side, ratings: null }];
    }
    if (choice || !ratings) throw new AppError('invalid', 'choice: Give a choice, or else ratings.');
    if (!this.variants) throw new AppError('invalid', 'ratings: This ballot has two answers. Give a choice.');
    const shown = this.#distinctAnswers(voterId, open, options);
    if (ratings.length !== shown.length)
      throw new AppError('invalid', `ratings: Give ${shown.length}, one for each answer on the ballot.`);
    const ratingOf = (arm: ArmName) => ratings[shown.findIndex(({ arms }) => arms.includes(arm))]!;
    return open.pairs.map(({ arm, version, answers }) => {
      const [control, variant] = [ratingOf('control'), ratingOf(arm)];
      return {
        arm,
        version,
        answers,
        choice: preferenceBetween(control, variant),
        ratings: [control, variant],
      };
    });
  }

  /** A voter's stored votes on a turn, in the terms of their own ballot. Null if they say nothing about what it shows now. */
  ownVote(
    voterId: string,
    open: OpenTurn,
    votes: Pick<StoredVote, 'arm' | 'choice' | 'ratings' | 'reason'>[],
    options: BallotOptions,
  ): OwnVote | null {
    const leading = votes.find(({ arm }) => arm === leadingPair(open, options).arm);
    if (!leading) return null;
    const own = {
      turn: open.turn,
      choice: this.#sideOf(voterId, open.turn, leading.choice),
      reason: leading.reason,
    };
    if (!leading.ratings) return own;
    const ratings = this.#distinctAnswers(voterId, open, options).map(({ arms: [arm] }) =>
      arm === 'control' ? leading.ratings![0] : votes.find((vote) => vote.arm === arm)?.ratings?.[1],
    );
    return ratings.every((rating) => rating !== undefined) ? { ...own, ratings } : null;
  }

  /** Arms whose answers look the same share one place, so nobody reads an answer twice or learns how often it was given. */
  #distinctAnswers(
    voterId: string,
    { turn, pairs }: OpenTurn,
    options: BallotOptions,
  ): (Answer & { arms: ArmName[] })[] {
    const distinct = [{ ...pairs[0]!.answers.control, arms: ['control'] as ArmName[] }];
    for (const {
      arm,
      answers: { variant },
    } of pairs) {
      const same = distinct.find((control) => !looksDifferent({ control, variant }, options));
      if (same) same.arms.push(arm);
      else distinct.push({ ...variant, arms: [arm] });
    }
    const placeOf = ({ arms }: (typeof distinct)[number]) => this.#sign('place', voterId, turn, arms[0]!);
    return distinct.sort((a, b) => Buffer.compare(placeOf(a), placeOf(b)));
  }

  #sideOf(voterId: string, turn: number, preference: Preference): Side {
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
