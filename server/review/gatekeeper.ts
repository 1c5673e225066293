import type { Actor, Permission } from '../../src/lib/protocol/access.js';

/** Says who holds a token and what they may do. HTTP, Yjs and Socket.IO all ask it. */
export interface Gatekeeper {
  identify(token: string): Promise<Actor | null>;
  may(actor: Actor, permission: Permission, runId: string): Promise<boolean>;
  /** The sessions of every run on which a guest has the permission. */
  sessionsOf(guest: Actor, permission: Permission): Promise<string[]>;
}
