import type { Actor, GuestRole, Link } from '../../src/lib/protocol/access.js';
import type {
  BallotOptions,
  Comment,
  CommentAnchor,
  Reaction,
  RevealedVote,
  VotedAnswers,
} from '../../src/lib/protocol/review.js';
import type { VariantName } from '../../src/lib/protocol/arm-names.js';

/** The owner has a row in `people`, so they have a name and can comment like anyone else. */
export const OWNER_ID = 'owner';

/** What a link opens: one run, or an experiment with all its runs. */
export type LinkTarget = { runId: string; experimentId: null } | { runId: null; experimentId: string };

export type StoredLink = LinkTarget & {
  id: string;
  role: GuestRole;
  /** The id of the person who made it. */
  createdBy: string;
  createdAt: string;
  expiresAt: string | null;
  revokedAt: string | null;
};

export interface AccessStore {
  owner(): Promise<Actor>;
  guestByToken(tokenHash: string): Promise<Actor | null>;
  rename(personId: string, name: string): Promise<void>;

  addLink(link: StoredLink, tokenHash: string): Promise<void>;
  linkByToken(tokenHash: string): Promise<StoredLink | null>;
  /** The links that open a run or an experiment, newest first. A run's include those to its experiment. */
  links(id: string): Promise<(StoredLink & Pick<Link, 'people'>)[]>;
  hasLinks(runId: string): Promise<boolean>;
  /** Returns null if there is no such link. */
  revokeLink(linkId: string, at: string): Promise<StoredLink | null>;
  /** Revokes the links that a person made, and returns those that this ended. */
  revokeLinksMadeBy(personId: string, at: string): Promise<StoredLink[]>;
  linkMaker(linkId: string): Promise<Actor>;
  /** The earliest expiry time later than `after`, among links that are not revoked. */
  nextExpiry(after: string): Promise<string | null>;
  /** What was opened by the links that expired later than `after`, and by `until`. */
  targetsExpiring(after: string, until: string): Promise<LinkTarget[]>;

  /**
   * Records that a person joined through a link, and creates the person if `tokenHash` is given. Returns false if the
   * link already has `limit` people.
   */
  join(entry: {
    linkId: string;
    person: Actor;
    tokenHash?: string;
    at: string;
    limit: number;
  }): Promise<boolean>;
  /** Every link that a person ever joined through, the latest first, and whether its target's votes are revealed. */
  linksJoined(personId: string): Promise<(StoredLink & { revealed: boolean; joinedAt: string })[]>;
  /**
   * The same links, with a link to an experiment repeated as a link to each of the experiment's runs. With `among`,
   * it is repeated only for those runs.
   */
  grants(personId: string, among?: string[]): Promise<(StoredLink & { revealed: boolean })[]>;
  /** Null for a run that is in no experiment. */
  experimentOf(runId: string): Promise<string | null>;
}

export type CommentContent = Pick<Comment, 'body' | 'labels' | 'mentions'>;

export interface NewComment extends CommentContent {
  id: string;
  runId: string;
  parentId: string | null;
  authorId: string;
  anchor: CommentAnchor;
  idempotencyKey: string | null;
  createdAt: string;
}

export interface CommentStore {
  /** Oldest first. */
  list(runId: string): Promise<Comment[]>;
  get(runId: string, commentId: string): Promise<Comment | null>;
  /**
   * Returns the comment's id, which is that of an earlier comment if its author has used the key before. Null if the
   * run already has `limit` comments.
   */
  add(comment: NewComment, limit: number): Promise<string | null>;
  /** Those who wrote in a thread. */
  authorsIn(threadId: string): Promise<Actor[]>;
  edit(commentId: string, content: CommentContent, at: string): Promise<void>;
  /** A comment with replies is emptied instead, and is deleted with its last reply. */
  remove(commentId: string): Promise<void>;
  /** A null resolution reopens the comment. */
  resolve(commentId: string, resolution: { by: string; at: string } | null): Promise<void>;
  react(commentId: string, personId: string, emoji: Reaction, on: boolean): Promise<void>;
  /** Makes the mentions of one person mean another. Returns the runs in which that changed a comment. */
  moveMentions(fromId: string, to: Actor): Promise<string[]>;
  /** The runs in which a person's name is shown on a comment. */
  runsNaming(personId: string): Promise<string[]>;
  seenAt(runId: string, personId: string): Promise<string | null>;
  markSeen(runId: string, personId: string, at: string): Promise<void>;
}

export interface StoredVote extends RevealedVote {
  turn: number;
  /** The variant that was compared with the control. */
  arm: VariantName;
  /** Identifies the pair of answers that was voted on. */
  version: string;
  /** The ratings from which `choice` follows, if the voter gave any. */
  ratings: [control: number, variant: number] | null;
}

export interface Reveal {
  at: string;
  by: Actor;
}

export interface RoundVote extends StoredVote {
  round: number;
  /** Its answers had already been replaced when its round was revealed, so it was never in a tally. */
  superseded: boolean;
}

/** A run's voting so far. */
export interface VoteHistory {
  /** The current round, from 1. */
  round: number;
  /** Each round's reveal, oldest first. The current round has one only once it is revealed. */
  reveals: Reveal[];
  /** Of every round. By turn, then in the order first cast. */
  votes: RoundVote[];
}

export type BallotScope = { runId: string } | { experimentId: string };

export interface VoteStore {
  /** The secret that shuffles the answers on every ballot. It is generated when the database is created. */
  secret(): Promise<string>;
  options(scope: BallotScope): Promise<BallotOptions | null>;
  setOptions(scope: BallotScope, options: BallotOptions): Promise<void>;
  /** Remembers which pairs of answers a person was last shown. */
  recordShown(runId: string, personId: string, turns: { turn: number; version: string }[]): Promise<void>;
  shown(runId: string, personId: string, turn: number): Promise<string | null>;
  /** Stores all the votes or, if the round is already revealed, none. Each replaces the voter's on the same answers. */
  cast(runId: string, votes: (StoredVote & { answers: VotedAnswers })[], at: string): Promise<boolean>;
  history(runId: string): Promise<VoteHistory>;
  /** The answers that were voted on, by version. */
  answers(runId: string): Promise<Map<string, VotedAnswers>>;
  /** Reveals all the runs or none. `versions` are a run's current answers. Only a round's first reveal counts. */
  reveal(runs: { runId: string; versions: string[] }[], reveal: Reveal): Promise<void>;
  /** Does nothing unless the current round is revealed. Everyone who has joined the run by then is unblinded. */
  startRound(runId: string): Promise<void>;
  /** Deletes a person's votes that are not yet revealed, and returns the runs that had any. */
  discardBy(personId: string): Promise<string[]>;
}

export interface ReviewStore {
  access: AccessStore;
  comments: CommentStore;
  votes: VoteStore;
}
