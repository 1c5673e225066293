import { z } from 'zod';
import { isoTime } from './common.js';
import { MAX_NAME_LENGTH } from './review-rules.js';

export const guestRole = z.enum(['viewer', 'reviewer', 'driver', 'blind']);
export type GuestRole = z.infer<typeof guestRole>;

/**
 * What can be done in one run and its sessions. The owner's role holds all of them on every run.
 * Every link grants `open`, so it must not guard anything that is hidden from a blind voter.
 */
export const runPermission = z.enum(['open', 'watch', 'review', 'drive', 'vote']);
export type RunPermission = z.infer<typeof runPermission>;

export const actor = z
  .object({ kind: z.enum(['owner', 'guest']), id: z.string(), name: z.string() })
  .meta({ id: 'Person' });
export type Actor = z.infer<typeof actor>;

export const personName = z
  .string()
  .trim()
  .min(1, 'Give a name')
  .max(MAX_NAME_LENGTH)
  .regex(/^[^\p{Cc}\u2028-\u202e\u2066-\u2069]*$/u, 'Must be one line, without control characters');

/** `GET /api/comparison-run/:runId/access`: what the person asking may do there. */
export const runAccess = z.object({
  role: z.enum(['owner', ...guestRole.options]),
  permissions: z.array(runPermission),
});
export type RunAccess = z.infer<typeof runAccess>;

export const linkInput = z.object({
  role: guestRole,
  expiresAt: z
    .union([z.iso.datetime({ offset: true }), z.int().min(0).max(Date.UTC(9999, 0))], {
      error: 'Must be a time such as 2031-05-01T12:00:00Z, or milliseconds since 1970',
    })
    .nullish(),
});
export type LinkInput = z.infer<typeof linkInput>;

/** This is the only response that contains a link's token, because the server stores only its hash. */
export const newLink = z.object({ id: z.string(), url: z.string(), token: z.string() });
export type NewLink = z.infer<typeof newLink>;

export const link = z.object({
  id: z.string(),
  role: guestRole,
  status: z.enum(['active', 'expired', 'revoked']),
  createdAt: isoTime,
  createdBy: actor,
  expiresAt: isoTime.nullable(),
  people: z.array(actor.extend({ joinedAt: isoTime })),
});
export type Link = z.infer<typeof link>;

export const sharing = z.object({
  links: z.array(link),
  /** The server listens on loopback and has no public URL, so links work only on this machine. */
  loopbackOnly: z.boolean(),
});
export type Sharing = z.infer<typeof sharing>;

/** A link to an experiment has an `experimentId`, and its `runId` is null. */
const linkTarget = { runId: z.string().nullable(), experimentId: z.string().optional() };

/** What the holder of a link is told before joining. It is safe for a blind voter. */
export const invitation = z.object({
  role: guestRole,
  ...linkTarget,
  invitedBy: z.string(),
  expiresAt: isoTime.nullable(),
  /** The person that the visitor is already logged in as, if any. */
  me: actor.nullable(),
});
export type Invitation = z.infer<typeof invitation>;

export const joinResult = z.object({ token: z.string(), role: runAccess.shape.role, ...linkTarget });
export type JoinResult = z.infer<typeof joinResult>;
