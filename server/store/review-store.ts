import type { Actor, GuestRole, Link } from '../../src/lib/protocol/access.js';
import type { Comment, CommentAnchor, Reaction, RevealedVote } from '../../src/lib/protocol/review.js';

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
  /** The same links, with a link to an experiment repeated as a link to each of the experiment's runs. */
  grants(personId: string): Promise<(StoredLink & { revealed: boolean })[]>;
}

export type CommentContent = Pick<Comment, 'body' | 'labels' | 'mentions'>;

export interface NewComment extends CommentContent {
  id: string;
  runId: string;
  parentId: string | null;
  authorId: string;
  anchor: CommentAnchor;
  createdAt: string;
}

export interface CommentStore {
  /** Oldest first. */
  list(runId: string): Promise<Comment[]>;
  get(runId: string, commentId: string): Promise<Comment | null>;
  /** False if the run already has `limit` comments. */
  add(comment: NewComment, limit: number): Promise<boolean>;
  edit(commentId: string, content: CommentContent, at: string): Promise<void>;
  /** A comment with replies is emptied instead, and is deleted with its last reply. */
  remove(commentId: string): Promise<void>;
  /** A null resolution reopens the comment. */
  resolve(commentId: string, resolution: { by: string; at: string } | null): Promise<void>;
  react(commentId: string, personId: string, emoji: Reaction, on: boolean): Promise<void>;
  /** The runs in which a person's name is shown on a comment. */
  runsNaming(personId: string): Promise<string[]>;
  seenAt(runId: string, personId: string): Promise<string | null>;
  markSeen(runId: string, personId: string, at: string): Promise<void>;
}

export interface StoredVote extends RevealedVote {
  turn: number;
  /** Identifies the pair of answers that was voted on. */
  version: string;
}

export interface Reveal {
  at: string;
  by: Actor;
}

export interface VoteStore {
  /** The secret that shuffles the answers on every ballot. It is generated when the database is created. */
  secret(): Promise<string>;
  /** Remembers which pairs of answers a person was last shown. */
  recordShown(runId: string, personId: string, turns: { turn: number; version: string }[]): Promise<void>;
  shown(runId: string, personId: string, turn: number): Promise<string | null>;
  /** Replaces the voter's earlier vote on that turn. False if the votes are already revealed. */
  cast(runId: string, vote: StoredVote, at: string): Promise<boolean>;
  /** By turn, then in the order first cast. */
  list(runId: string): Promise<StoredVote[]>;
  /** Only the first reveal counts. */
  reveal(runId: string, reveal: Reveal): Promise<void>;
  revealOf(runId: string): Promise<Reveal | null>;
}

export interface ReviewStore {
  access: AccessStore;
  comments: CommentStore;
  votes: VoteStore;
}
