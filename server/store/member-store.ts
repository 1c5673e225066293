import type { Actor, KeyScope, MemberRole, WorkspaceRole } from '../../src/lib/protocol/access.js';
import type { AuditEntry, Invite, Key, Member } from '../../src/lib/protocol/members.js';

/** A member with what they log in by. A removed member keeps their account, without a role, so OIDC can refuse them. */
export interface Account {
  person: Actor;
  email: string;
  role: MemberRole | null;
  passwordHash: string | null;
  /** The provider's issuer and its id for the person. */
  oidcSubject: string | null;
}

export interface AccountStore {
  person(personId: string): Promise<Actor | null>;
  /** Null for a removed member, and for an unknown id. */
  roleOf(personId: string): Promise<WorkspaceRole | null>;
  /** By name, without removed members. */
  list(): Promise<Member[]>;
  find(by: { id: string } | { email: string } | { oidcSubject: string }): Promise<Account | null>;
  /**
   * Adds a member and uses up the invitation, or does neither. If the person is a guest they keep their id, and their
   * guest token ends. A removed member's hold on the address or subject is released.
   */
  add(account: Account, at: string, inviteId?: string): Promise<'added' | 'taken' | 'invite_gone'>;
  setRole(personId: string, role: MemberRole): Promise<void>;
  /** Also ends their reset link, and every login except `keepLoginId`. */
  setPassword(personId: string, passwordHash: string, keepLoginId?: string): Promise<void>;
  setOidcSubject(personId: string, oidcSubject: string): Promise<void>;
  /** Ends a member's or guest's every way in. Their name stays on what they wrote. */
  remove(personId: string): Promise<void>;
  /** Gives a guest's rows to a member, in every table that refers to `people`. Where both have one, the member's stays. */
  merge(guestId: string, memberId: string): Promise<void>;
}

/** A login or a key. */
export interface StoredCredential {
  id: string;
  personId: string;
  /** Only keys have a name and a scope. */
  name: string | null;
  scope: KeyScope | null;
  createdAt: string;
  /** Only logins expire. */
  expiresAt: string | null;
}

export interface CredentialStore {
  /** `ownerTokenHash` is that of the owner's token, if the login was traded for it. */
  add(credential: StoredCredential, tokenHash: string, ownerTokenHash?: string): Promise<void>;
  /** Returns false, and adds nothing, if the person already has `limit` keys. */
  addKey(key: StoredCredential, tokenHash: string, limit: number): Promise<boolean>;
  get(id: string): Promise<StoredCredential | null>;
  byToken(tokenHash: string): Promise<StoredCredential | null>;
  /** Newest first: one person's, or everyone's. */
  keys(personId?: string): Promise<Key[]>;
  delete(id: string): Promise<void>;
  /** Ends all but a person's newest logins. Returns whether there were any to end. */
  trimLogins(personId: string, keep: number): Promise<boolean>;
  /** Returns the people whose logins these were. */
  deleteExpired(now: string): Promise<string[]>;
  /** Ends the logins that were traded for an earlier owner's token. */
  deleteOwnerLoginsExcept(ownerTokenHash: string): Promise<void>;
}

export interface PasswordReset {
  personId: string;
  createdBy: string;
  expiresAt: string;
}

/** Invitations and reset links. Each works once, and reads leave out those that expired by `now`. */
export interface InviteStore {
  add(invite: Invite, tokenHash: string): Promise<void>;
  byToken(tokenHash: string, now: string): Promise<Invite | null>;
  /** Newest first. */
  list(now: string): Promise<Invite[]>;
  delete(id: string): Promise<boolean>;
  /** Replaces the member's earlier reset link. */
  addReset(reset: PasswordReset, tokenHash: string): Promise<void>;
  /** Whose password the link resets. */
  resetFor(tokenHash: string, now: string): Promise<string | null>;
  /** False if the link had been used already. */
  useReset(tokenHash: string): Promise<boolean>;
  /** Withdraws the invitations and reset links that a person made. */
  deleteMadeBy(personId: string): Promise<void>;
}

export interface AuditStore {
  add(entry: Omit<AuditEntry, 'id'>): Promise<void>;
  /** Newest first. */
  list(page: { before?: number; limit: number }): Promise<AuditEntry[]>;
}

/** `madeId` is the id of a run or an experiment. */
export interface CreatorStore {
  add(madeId: string, personId: string): Promise<void>;
  get(madeId: string): Promise<Actor | null>;
}

export interface MemberStore {
  accounts: AccountStore;
  credentials: CredentialStore;
  invites: InviteStore;
  audit: AuditStore;
  creators: CreatorStore;
}
