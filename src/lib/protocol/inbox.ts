import { z } from 'zod';
import { actor, runAccess } from './access.js';
import { id, isoTime, MAX_PAGE_SIZE } from './common.js';

const common = {
  id: z.string(),
  from: actor,
  createdAt: isoTime,
  read: z.boolean(),
};

/** The run's first message or the experiment's name. Null for a blind reviewer, whom it could tell what changed. */
const title = z.string().nullable();

export const inboxItem = z
  .discriminatedUnion('kind', [
    z.object({
      ...common,
      kind: z.enum(['mention', 'reply']),
      runId: z.string(),
      commentId: z.string(),
      title,
      /** The beginning of the comment, as it reads now. */
      excerpt: z.string(),
    }),
    z.object({
      ...common,
      kind: z.literal('assignment'),
      experimentId: z.string(),
      title,
      /** How many turns were assigned. */
      count: z.number(),
    }),
  ])
  .meta({ id: 'InboxItem' });
export type InboxItem = z.infer<typeof inboxItem>;

/** `total` and `unread` count the whole inbox, not just this page. */
export const inboxPage = z.object({ items: z.array(inboxItem), total: z.number(), unread: z.number() });
export type InboxPage = z.infer<typeof inboxPage>;

/** Without either field, every item is meant. */
export const readInput = z.object({
  ids: z.array(id).max(MAX_PAGE_SIZE).optional(),
  experimentId: id.optional(),
});

const joinedPlace = z
  .object({ id: z.string(), title, role: runAccess.shape.role, createdAt: isoTime })
  .meta({ id: 'JoinedPlace' });
export type JoinedPlace = z.infer<typeof joinedPlace>;

/** What a person's links open, newest first. The runs of a listed experiment are not listed again. */
export const joined = z.object({ experiments: z.array(joinedPlace), runs: z.array(joinedPlace) });
export type Joined = z.infer<typeof joined>;
