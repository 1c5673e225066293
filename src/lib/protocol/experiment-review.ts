import { z } from 'zod';
import { actor, runAccess, type Actor } from './access.js';
import { id, isoTime } from './common.js';
import { MAX_ASSIGNED_AT_ONCE, MAX_ASSIGNEES, MAX_VOTES_PER_TURN } from './experiment-limits.js';
import { experimentResults } from './experiment.js';
import { agreement, tally } from './review.js';
import { variantName } from './run.js';

export const reviewSettings = z.object({
  /** How many people should vote on each turn. With null, a turn goes to everyone, unless it is assigned. */
  votesPerTurn: z.int().min(1).max(MAX_VOTES_PER_TURN).nullable(),
  /** Whether ballots show each answer's tool calls. */
  toolCalls: z.boolean(),
});
export type ReviewSettings = z.infer<typeof reviewSettings>;

/** An experiment's review, as the person asking may see it. It is safe for a blind reviewer. */
export const experimentReview = z.object({
  ...runAccess.shape,
  ...reviewSettings.shape,
  /** Null for a blind reviewer, since a name often says what the variant is. */
  name: z.string().nullable(),
  revealed: z.boolean(),
  /** The current names of its live documents: everyone's progress, and the decision. */
  room: z.string(),
  notesRoom: z.string(),
});
export type ExperimentReview = z.infer<typeof experimentReview>;

export const turnRef = z.object({ runId: id, turn: z.int().min(0) });
export type TurnRef = z.infer<typeof turnRef>;

export const queueItem = turnRef.extend({
  /** This person has voted on the turn's current answers. */
  done: z.boolean(),
  /** Present if the turn is assigned to this person. */
  assigned: z.literal(true).optional(),
});
export type QueueItem = z.infer<typeof queueItem>;

export const reviewQueue = z.object({ items: z.array(queueItem) });

export const assignmentInput = z.object({
  personIds: z.array(id).min(1).max(MAX_ASSIGNEES),
  /** Each of the people gets each of these turns. Without it, the votes still needed are spread evenly over them. */
  turns: z.array(turnRef).min(1).max(MAX_ASSIGNED_AT_ONCE).optional(),
});
export type AssignmentInput = z.infer<typeof assignmentInput>;

export const assigned = z.object({
  /** How many assignments were added. */
  assigned: z.number(),
  /** How many needed votes still have nobody to cast them. */
  unassigned: z.number(),
});
export type Assigned = z.infer<typeof assigned>;

export const assignments = z.object({
  /** Everyone who may vote. */
  people: z.array(actor),
  /** The runs that have a turn on which the arms differ. */
  runs: z.array(
    z.object({
      runId: z.string(),
      sessionId: z.string(),
      firstUserMessage: z.string().nullable(),
      turns: z.array(
        z.object({ turn: z.number(), voterIds: z.array(z.string()), assigneeIds: z.array(z.string()) }),
      ),
    }),
  ),
});
export type Assignments = z.infer<typeof assignments>;

export const reviewTurnout = z.object({
  /** The votes on the current answers, and the people who cast them. */
  count: z.number(),
  voterCount: z.number(),
  /** The turns on which the arms differ, and those of them that have all their votes. */
  turnCount: z.number(),
  coveredCount: z.number(),
});
export type ReviewTurnout = z.infer<typeof reviewTurnout>;

export interface PersonProgress {
  person: Actor;
  votes: number;
  /** The turns assigned to them, and those of them that they have voted on. */
  assigned: number;
  assignedDone: number;
}

/** The progress document's `progress` map. It says who has voted how often, and never for what. */
export interface ReviewProgress extends ReviewTurnout, ReviewSettings {
  /** The differing turns whose text is the same, so that only the tool calls tell them apart. */
  toolOnlyCount: number;
  /** The differing turns that still take votes. After the reveal, these are of later runs and rounds. */
  openCount: number;
  /** More turns may be added, because the experiment is still playing. */
  playing: boolean;
  revealed: boolean;
  people: Record<string, PersonProgress>;
}

export const verdictSource = z.enum(['people', 'checks', 'judge']);
export type VerdictSource = z.infer<typeof verdictSource>;

/** One source's conclusion about the variant. The counts are of sessions. */
export const sourceVerdict = experimentResults
  .pick({ verdict: true, sentence: true, withheld: true, wins: true, ties: true, losses: true })
  .extend({
    /** The mean session score, from -1 to 1 in the variant's favour, with its 95% interval. */
    score: z.object({ mean: z.number(), low: z.number().nullable(), high: z.number().nullable() }).nullable(),
  })
  .meta({ id: 'SourceVerdict' });
export type SourceVerdict = z.infer<typeof sourceVerdict>;

export const sourceAgreement = z.object({
  between: z.array(verdictSource),
  /** The sessions that both scored, and those for which both have the same outcome. */
  sessions: z.number(),
  agreed: z.number(),
  /** Cohen's kappa. Null where both gave one and the same outcome to every session. */
  kappa: z.number().nullable(),
});
export type SourceAgreement = z.infer<typeof sourceAgreement>;

const outcome = z.enum(['win', 'tie', 'loss']).nullable();

/** A session on which the sources differ. Outcomes are the variant's, and null where a source has none. */
export const disagreement = z.object({
  sessionId: z.string(),
  firstUserMessage: z.string().nullable(),
  people: outcome,
  checks: outcome,
  judge: outcome,
  tally,
  /** Where to look: the session's run with the most votes, and its turn on which people were most decided. */
  runId: z.string(),
  turn: z.number().nullable(),
});
export type Disagreement = z.infer<typeof disagreement>;

/** How far the judge has got with an experiment that its checks decided. */
export const judging = z.object({
  running: z.boolean(),
  /** Completed runs whose current answers it has not judged. */
  remaining: z.number(),
  /** The latest failure. */
  error: z.string().nullable(),
});
export type Judging = z.infer<typeof judging>;

/** What people, the checks and the judge say of one variant against the control. */
const variantVerdicts = z.object({
  tally,
  blind: tally,
  sighted: tally,
  /** People's verdict, as in `verdicts.people`. */
  ...sourceVerdict.shape,
  /** Between voters, on the turns that two or more voted on. */
  agreement: agreement.nullable(),
  verdicts: z.object({
    people: sourceVerdict,
    checks: sourceVerdict.nullable(),
    judge: sourceVerdict.nullable(),
  }),
  sourceAgreement: z.array(sourceAgreement),
  /** Opposite outcomes first. */
  disagreements: z.array(disagreement),
  caveats: z.array(z.string()),
});
export type VariantVerdicts = z.infer<typeof variantVerdicts>;

export const reviewResults = variantVerdicts.extend({
  revealedAt: isoTime,
  revealedBy: actor,
  /** Null if the judge decided the experiment, or no analysis model is set. */
  judging: judging.nullable(),
  /** Votes that are still hidden, since they were cast after the reveal. Another reveal adds them. */
  hiddenCount: z.number(),
  /** Present if there are several variants, since the verdicts above describe only the first. */
  variants: z.array(variantVerdicts.extend({ arm: variantName, label: z.string().nullable() })).optional(),
});
export type ReviewResults = z.infer<typeof reviewResults>;

export const experimentVotes = z.discriminatedUnion('revealed', [
  z.object({ revealed: z.literal(false), ...reviewTurnout.shape }),
  reviewResults.extend({ revealed: z.literal(true), ...reviewTurnout.shape }),
]);
export type ExperimentVotes = z.infer<typeof experimentVotes>;
