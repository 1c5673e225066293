import { z } from 'zod';
import { actor, keyScope, memberRole, personName } from './access.js';
import { id, isoTime } from './common.js';
import { MAX_PASSWORD_LENGTH, MIN_PASSWORD_LENGTH } from './member-rules.js';
import { oidcSetting } from './settings.js';

export const email = z
  .string()
  .trim()
  .toLowerCase()
  .max(254)
  .regex(/^[^\s\p{C}@]+@[^\s\p{C}@]+$/u, 'Must be an email address');

export const givenPassword = z.string().max(MAX_PASSWORD_LENGTH);
export const newPassword = givenPassword.min(
  MIN_PASSWORD_LENGTH,
  `Must have at least ${MIN_PASSWORD_LENGTH} characters`,
);

export const member = z
  .object({
    id: z.string(),
    name: z.string(),
    email: z.string(),
    role: memberRole,
    joinedAt: isoTime,
    hasPassword: z.boolean(),
    hasOidc: z.boolean(),
  })
  .meta({ id: 'Member' });
export type Member = z.infer<typeof member>;

/** An invitation that nobody has used yet. */
export const invite = z.object({
  id: z.string(),
  role: memberRole,
  createdBy: actor,
  createdAt: isoTime,
  expiresAt: isoTime,
});
export type Invite = z.infer<typeof invite>;

export const signupInput = z.object({ token: id, name: personName, email, password: newPassword });
export type SignupInput = z.infer<typeof signupInput>;

/** The person, and a login that works as a Bearer token. */
export const loginResult = actor.extend({ token: z.string() });
export type LoginResult = z.infer<typeof loginResult>;

export const keyInput = z.object({ name: personName, scope: keyScope });
export type KeyInput = z.infer<typeof keyInput>;

export const key = z.object({
  id: z.string(),
  name: z.string(),
  scope: keyScope,
  createdBy: actor,
  createdAt: isoTime,
});
export type Key = z.infer<typeof key>;

export const oidcView = oidcSetting.omit({ clientSecret: true }).extend({ hasSecret: z.boolean() });
export type OidcView = z.infer<typeof oidcView>;

export const auditEntry = z.object({
  id: z.int(),
  at: isoTime,
  actor,
  /** The name of the key that was used, if one was. */
  key: z.string().nullable(),
  /** The route's summary, such as "Make a link to a run". */
  action: z.string(),
  /** The method and the path, with its ids. */
  request: z.string(),
  detail: z.string(),
});
export type AuditEntry = z.infer<typeof auditEntry>;
