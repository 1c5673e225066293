import { randomUUID } from 'node:crypto';
import type { Actor } from '../../src/lib/protocol/access.js';
import { NEEDED_FOR_KEY } from '../../src/lib/protocol/member-rules.js';
import type { Key, KeyInput } from '../../src/lib/protocol/members.js';
import type { CredentialStore } from '../store/member-store.js';
import { AppError, found } from '../util/errors.js';
import { hashToken, newToken } from '../util/tokens.js';
import type { AccessControl } from './access-control.js';

export const MAX_KEYS_PER_PERSON = 200;

/** Marks a key, so that the OTLP receivers can tell a revoked one from a password that was meant for another service. */
const PREFIX = 'lockstep_key_';

export interface KeysDeps {
  store: CredentialStore;
  accessControl: AccessControl;
}

/** Keys for programs. A key acts as its maker, within its scope and their current role. */
export class Keys {
  readonly #deps: KeysDeps;

  constructor(deps: KeysDeps) {
    this.#deps = deps;
  }

  async create(maker: Actor, { name, scope }: KeyInput): Promise<{ id: string; token: string }> {
    const { store, accessControl } = this.#deps;
    if (!(await accessControl.may(maker, NEEDED_FOR_KEY[scope]))) {
      throw new AppError(
        'forbidden',
        `A key never does more than its maker may, and your role cannot ${scope}.`,
      );
    }
    const [id, token] = [randomUUID(), PREFIX + newToken()];
    const key = { id, personId: maker.id, name, scope, createdAt: new Date().toISOString(), expiresAt: null };
    if (!(await store.addKey(key, hashToken(token), MAX_KEYS_PER_PERSON))) {
      throw new AppError('conflict', `You already have ${MAX_KEYS_PER_PERSON} keys. Revoke one first.`);
    }
    return { id, token };
  }

  /** A person's own keys. An admin gets everyone's. */
  async list(actor: Actor): Promise<Key[]> {
    const { store, accessControl } = this.#deps;
    return store.keys((await accessControl.may(actor, 'manage')) ? undefined : actor.id);
  }

  async revoke(actor: Actor, id: string): Promise<Key> {
    const key = found(
      (await this.list(actor)).find((each) => each.id === id),
      `key ${id}`,
    );
    await this.#deps.store.delete(id);
    this.#deps.accessControl.personChanges.publish(key.createdBy.id);
    return key;
  }

  /** Whether a token is a key that may send telemetry. Throws for a key that may not, and is false for any other token. */
  async admitsTelemetry(token: string): Promise<boolean> {
    if (!token.startsWith(PREFIX)) return false;
    const { accessControl } = this.#deps;
    const holder = await accessControl.identify(token);
    if (!holder)
      throw new AppError('unauthenticated', 'This key is not known here. It may have been revoked.');
    if (await accessControl.may(holder, 'ingest')) return true;
    throw new AppError(
      'forbidden',
      'This key may not send telemetry. Use an ingest key, made by a member or an admin.',
    );
  }
}
