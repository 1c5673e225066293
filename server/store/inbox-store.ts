import type { Page } from '../../src/lib/protocol/common.js';
import type { InboxItem } from '../../src/lib/protocol/inbox.js';

interface NewItem {
  id: string;
  personId: string;
  fromId: string;
  createdAt: string;
}

export type NewCommentItem = NewItem & { kind: 'mention' | 'reply'; runId: string; commentId: string };
export type NewAssignmentItem = NewItem & { experimentId: string; count: number };

/** How many of a person's items are about one run or experiment. */
export interface PlaceCount {
  kind: 'run' | 'experiment';
  id: string;
  total: number;
  unread: number;
}

export interface ItemFilter {
  ids?: string[];
  runId?: string;
  experimentId?: string;
}

export interface PlaceTitle {
  id: string;
  title: string;
  createdAt: string;
}

/** An item disappears with its comment, run or experiment. */
export interface InboxStore {
  /** A person has one item for a comment. A mention replaces a reply, and is unread again. */
  addForComment(items: NewCommentItem[]): Promise<void>;
  /** Replaces the person's item for that experiment. A count of 0 only removes it. One from oneself starts as read. */
  setAssignment(item: NewAssignmentItem): Promise<void>;
  counts(personId: string): Promise<PlaceCount[]>;
  /** The items about the given runs and experiments, newest first. */
  list(personId: string, placeIds: string[], page: Page): Promise<InboxItem[]>;
  /** Marks the items that match as read, and says whether any was unread. */
  markRead(personId: string, which: ItemFilter): Promise<boolean>;
  /** Newest first. */
  runTitles(runIds: string[]): Promise<(PlaceTitle & { experimentId: string | null })[]>;
  /** Newest first. */
  experimentTitles(experimentIds: string[]): Promise<PlaceTitle[]>;
}
