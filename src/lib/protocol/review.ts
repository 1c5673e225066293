import { z } from 'zod';
import { actor } from './access.js';
import {
  MAX_COMMENT_LENGTH,
  MAX_LABEL_LENGTH,
  MAX_LABELS,
  MAX_MENTIONS,
  MAX_QUOTE_LENGTH,
  MAX_RATING,
  MAX_REASON_LENGTH,
  REACTIONS,
} from './review-rules.js';
import { id, isoTime, json } from './common.js';
import { armName, pairSide, variantName } from './run.js';

const index = z.int().min(0);

export const column = z.enum(['original', ...armName.options]);
export type Column = z.infer<typeof column>;

/** Text in an answer or, for a comment without an arm, in the user's message. Offsets are UTF-16 units. */
export const textRange = z.object({
  start: index,
  end: index,
  quote: z.string().max(MAX_QUOTE_LENGTH),
  /** The rendered block that the offsets refer to, such as `text:0`. If null, they refer to the raw text. */
  block: z
    .string()
    .regex(/^(user|(text|tool):\d{1,6})$/)
    .nullable(),
});
export type TextRange = z.infer<typeof textRange>;

export const reaction = z.enum(REACTIONS);
export type Reaction = z.infer<typeof reaction>;

const body = z.string().trim().max(MAX_COMMENT_LENGTH);
const labels = z.array(z.string().trim().min(1).max(MAX_LABEL_LENGTH)).max(MAX_LABELS);
/** The ids of those whom the body's `@names` mean. Without its id, a name reaches everyone who has it. */
const mentionIds = z.array(id).max(MAX_MENTIONS);

export const commentInput = z.object({
  /** A reply needs no turn, because it takes its thread's anchor. */
  turn: index.optional(),
  arm: column.nullish(),
  /** The position of a tool call in that answer. */
  toolCall: index.nullish(),
  range: textRange.partial({ quote: true, block: true }).nullish(),
  /** The attempt that the writer was looking at; the latest unless given. */
  attempt: z.int().min(1).nullish(),
  parentId: id.nullish(),
  body,
  labels: labels.optional(),
  mentionIds: mentionIds.optional(),
  /** Sending the same key again gives the same comment, with the latest text, instead of a second one. */
  idempotencyKey: id.optional(),
});
export type CommentInput = z.infer<typeof commentInput>;

export const commentEdit = z.object({
  body: body.optional(),
  labels: labels.optional(),
  mentionIds: mentionIds.optional(),
});
export type CommentEdit = z.infer<typeof commentEdit>;

export const commentAnchor = z.object({
  turn: index,
  arm: column.nullable(),
  /** The arm's attempt that was commented on. After a retry the comment is about an earlier answer. */
  attempt: z.number().nullable(),
  toolCall: index.nullable(),
  range: textRange.nullable(),
});
export type CommentAnchor = z.infer<typeof commentAnchor>;

export const comment = commentAnchor
  .extend({
    id: z.string(),
    parentId: z.string().nullable(),
    author: actor,
    body: z.string(),
    labels: z.array(z.string()),
    /** The people mentioned, with the names that they had when the comment was written. */
    mentions: z.array(actor),
    reactions: z.array(z.object({ emoji: reaction, people: z.array(actor) })),
    createdAt: isoTime,
    editedAt: isoTime.nullable(),
    resolvedAt: isoTime.nullable(),
    resolvedBy: actor.nullable(),
    /** The comment was deleted, and remains as an empty placeholder because it has replies. */
    deleted: z.boolean(),
  })
  .meta({ id: 'Comment' });
export type Comment = z.infer<typeof comment>;

/** When this person last read the run's comments. */
export const visit = z.object({ seenAt: isoTime.nullable() });
export type Visit = z.infer<typeof visit>;

/** What an arm asked a tool to do. The call's id, result and timing are left out, as they could identify the arm. */
export const ballotCall = z.object({
  name: z.string(),
  input: json,
  /** How much of the answer's text came before the call. */
  outputOffset: index,
});
export type BallotCall = z.infer<typeof ballotCall>;

export const ballotOptions = z.object({ toolCalls: z.boolean() });
export type BallotOptions = z.infer<typeof ballotOptions>;

export const ballotTurn = z.object({
  turn: index,
  userInput: z.string(),
  left: z.string(),
  right: z.string(),
  /** Present if the ballot includes tool calls. */
  leftCalls: z.array(ballotCall).optional(),
  rightCalls: z.array(ballotCall).optional(),
  /**
   * With several variants: every distinct answer once, in an order of this voter's own. In a series of pairs, the answer
   * that kept coming back would be the control's. `left` and `right` are then those of the control and of the first
   * variant that differs from it.
   */
  answers: z.array(z.object({ text: z.string(), calls: z.array(ballotCall).optional() })).optional(),
  /** Identifies these answers without revealing which arm gave which. */
  version: z.string(),
});
export type BallotTurn = z.infer<typeof ballotTurn>;

export const ballot = z.object({
  turns: z.array(ballotTurn),
  /** Present if the ballot includes tool calls. */
  toolCalls: z.literal(true).optional(),
});
export type Ballot = z.infer<typeof ballot>;

export const side = z.enum(['left', 'right', 'tie']);
export type Side = z.infer<typeof side>;

const ratings = z.array(z.int().min(1).max(MAX_RATING));

export const voteInput = z.object({
  turn: index,
  /** Between `left` and `right`. Give this or `ratings`. */
  choice: side.optional(),
  /** One for each of the ballot's `answers`. A variant wins if its answer is rated above the control's. */
  ratings: ratings.optional(),
  reason: z.string().trim().max(MAX_REASON_LENGTH).nullish(),
  /** The ballot turn's `version`. It defaults to that of the last ballot that this person fetched. */
  version: id.optional(),
});
export type VoteInput = z.infer<typeof voteInput>;

export const ownVote = z.object({
  turn: index,
  choice: side,
  ratings: ratings.optional(),
  reason: z.string().nullable(),
});
export type OwnVote = z.infer<typeof ownVote>;

export const preference = z.enum([...pairSide.options, 'tie']);
export type Preference = z.infer<typeof preference>;

export const tally = z.record(preference, z.number()).meta({ id: 'Tally' });
export type Tally = z.infer<typeof tally>;

export const revealedVote = z.object({
  voter: actor,
  choice: preference,
  reason: z.string().nullable(),
  /** Cast by someone who had held no other role on the run. */
  blind: z.boolean(),
});
export type RevealedVote = z.infer<typeof revealedVote>;

const tallies = { tally, blind: tally, sighted: tally };

export const turnVotes = z.object({ turn: index, ...tallies, votes: z.array(revealedVote) });
export type TurnVotes = z.infer<typeof turnVotes>;

export const pairAgreement = z.object({
  voters: z.array(actor),
  /** How many turns both voted on. */
  turns: z.number(),
  /** The share of those on which they made the same choice. */
  observed: z.number(),
  /** Cohen's kappa. Null when both made one and the same choice on every turn, where kappa is undefined. */
  kappa: z.number().nullable(),
});
export type PairAgreement = z.infer<typeof pairAgreement>;

export const agreement = z.object({
  /** Over all pairs of votes on the same turn. */
  observed: z.number(),
  /** The mean of the pairs' kappas. */
  kappa: z.number().nullable(),
  pairs: z.array(pairAgreement),
});
export type Agreement = z.infer<typeof agreement>;

/** The votes between the control and one variant. */
const pairResults = z.object({
  ...tallies,
  turns: z.array(turnVotes),
  /** Null unless two people voted on the same turn. */
  agreement: agreement.nullable(),
});
export type PairResults = z.infer<typeof pairResults>;

const reveal = { revealedAt: isoTime, revealedBy: actor };

export const voteResults = pairResults.extend({
  ...reveal,
  /** Present if there are several variants, since the other fields describe only the first. */
  variants: z.array(pairResults.extend({ arm: variantName, label: z.string().nullable() })).optional(),
});
export type VoteResults = z.infer<typeof voteResults>;

/** Each arm's answer, as it was when someone voted on it. */
export const votedAnswers = z.record(pairSide, z.object({ text: z.string(), calls: z.array(ballotCall) }));
export type VotedAnswers = z.infer<typeof votedAnswers>;

/** Revealed votes that are not in today's tally: those of an earlier round, or on answers that were replaced. */
export const earlierVotes = pairResults.extend({
  ...reveal,
  /** The variant that these votes are on, if there are several. */
  arm: variantName.optional(),
  round: z.number(),
  /** An arm has played again since, so these votes are on its earlier answers. */
  replaced: z.boolean(),
  /** `answers` is null for votes from a release that did not keep them. */
  turns: z.array(turnVotes.extend({ answers: votedAnswers.nullable() })),
});
export type EarlierVotes = z.infer<typeof earlierVotes>;

/** How many have voted in this round. It says nothing of what they chose. */
export const voteTurnout = z.object({
  count: z.number(),
  voterCount: z.number(),
  /** Absent means 1. */
  round: z.number().optional(),
  /** This round's votes on answers that have been replaced, which `count` leaves out. Absent means 0. */
  replacedCount: z.number().optional(),
});
export type VoteTurnout = z.infer<typeof voteTurnout>;

const turnout = {
  mine: z.array(ownVote),
  ...voteTurnout.shape,
  /** Newest first. Absent if there are none, or if the person asking may not know which arm is which. */
  earlier: z.array(earlierVotes).optional(),
  /** The run's `firstTurn`, for a voter who may not read the run. Absent means 0. */
  firstTurn: index.optional(),
  /** The run has a control and no variant, so it will never have a ballot. */
  controlAlone: z.literal(true).optional(),
};

export const votes = z.discriminatedUnion('revealed', [
  z.object({ revealed: z.literal(false), ...turnout }),
  voteResults.extend({ revealed: z.literal(true), ...turnout }),
]);
export type Votes = z.infer<typeof votes>;

export const reportFormat = z.enum(['md', 'html', 'json']);
export type ReportFormat = z.infer<typeof reportFormat>;
