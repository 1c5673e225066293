import { z } from 'zod';
import { isoTime } from './common.js';
import { MAX_NAME_LENGTH } from './review-rules.js';

export const guestRole = z.enum(['viewer', 'reviewer', 'driver', 'blind']);
export type GuestRole = z.infer<typeof guestRole>;

/**
 * What can be done in one run and its sessions. Members hold all of them on every run.
 * Every link grants `open`, so it must not guard anything that is hidden from a blind voter.
 */
export const runPermission = z.enum(['open', 'watch', 'review', 'drive', 'vote']);
export type RunPermission = z.infer<typeof runPermission>;

/** Permissions that concern no single run, so a link cannot grant them. */
export const workspacePermission = z.enum([
  /** Read one's own identity and the API's description. */
  'connect',
  /** What is a person's own, and no key's: their display name and their inbox. */
  'personal',
  /** See the members, and manage one's own password and keys. */
  'account',
  /** List, search and export sessions, runs, configs and experiments, and get every change notice. */
  'browse',
  /** Send and import telemetry, and send scores. */
  'ingest',
  /** Make, change and delete datasets, and label sessions. */
  'curate',
  /** Query agents, save configs, create runs, and start or stop experiments. */
  'replay',
  /** Start and cancel analysis jobs. */
  'analyze',
  /** Make, list and revoke links, and remove guests. */
  'share',
  /** Delete sessions, runs, experiments and analysis jobs. */
  'delete',
  /** Delete other people's comments. */
  'moderate',
  /** Read, change and test the settings. */
  'configure',
  /** Invite and remove members, change their roles, revoke their keys, and read the audit log. */
  'manage',
  /** Back up the data folder, and delete all telemetry. */
  'administer',
]);
export type WorkspacePermission = z.infer<typeof workspacePermission>;
export type Permission = WorkspacePermission | RunPermission;

export const memberRole = z.enum(['admin', 'member', 'reader']);
export type MemberRole = z.infer<typeof memberRole>;

/** The owner is whoever holds the server's own token. They are an admin who needs no account. */
export const workspaceRole = z.enum(['owner', ...memberRole.options, 'guest']);
export type WorkspaceRole = z.infer<typeof workspaceRole>;

export const keyScope = z.enum(['read', 'write', 'ingest']);
export type KeyScope = z.infer<typeof keyScope>;

/** `GET /api/me/access`: what the caller may do throughout the workspace. */
export const workspaceAccess = z.object({
  role: workspaceRole,
  permissions: z.array(z.enum([...workspacePermission.options, ...runPermission.options])),
});
export type WorkspaceAccess = z.infer<typeof workspaceAccess>;

/** A person. A key acts as the person who made it. */
export const actor = z
  .object({ kind: z.enum(['owner', 'member', 'guest']), id: z.string(), name: z.string() })
  .meta({ id: 'Person' });
export type Actor = z.infer<typeof actor>;

/** Who made a run or an experiment. HTTP reads have it, and live documents do not. */
export const createdBy = actor.nullish();

export const personName = z
  .string()
  .trim()
  .min(1, 'Give a name')
  .max(MAX_NAME_LENGTH)
  .regex(/^[^\p{Cc}\u2028-\u202e\u2066-\u2069]*$/u, 'Must be one line, without control characters');

/** `GET /api/comparison-run/:runId/access`: what the person asking may do there. */
export const runAccess = z.object({
  role: z.enum(['owner', ...memberRole.options, ...guestRole.options]),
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
