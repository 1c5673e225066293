import type { Actor } from '../../src/lib/protocol/access.js';

/** What a caller proved who they are with. */
export type Credential =
  | { type: 'owner-token'; hash: string }
  | { type: 'guest-token' }
  | { type: 'login'; id: string }
  | { type: 'key'; id: string; name: string };

// An actor is shown to others as an author or a voter. A symbol survives spreading, but never reaches JSON.
const CREDENTIAL = Symbol('credential');

type Caller = Actor & { [CREDENTIAL]?: Credential };

export const withCredential = (person: Actor, credential: Credential): Caller => ({
  ...person,
  [CREDENTIAL]: credential,
});

/** Undefined for a person who was read from the store, and is not the one asking. */
export const credentialOf = (actor: Caller): Credential | undefined => actor[CREDENTIAL];

/** Whether a caller has no account, and is known only by the token that they got from a link. */
export const isGuest = (caller: Actor | null): caller is Actor & { kind: 'guest' } =>
  caller !== null && credentialOf(caller)?.type === 'guest-token';
