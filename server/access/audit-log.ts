import type { Actor } from '../../src/lib/protocol/access.js';
import type { AuditEntry } from '../../src/lib/protocol/members.js';
import type { Notice } from '../../src/lib/protocol/notices.js';
import type { AuditStore } from '../store/member-store.js';
import type { Channel } from '../util/channel.js';
import { log } from '../util/log.js';
import { credentialOf } from './caller.js';

export type AuditEvent = Pick<AuditEntry, 'action' | 'request' | 'detail'>;

export interface AuditLogDeps {
  store: AuditStore;
  notices: Channel<Notice>;
}

/** Who deleted, shared, or changed settings or members. Entries are only ever added. */
export class AuditLog {
  readonly #deps: AuditLogDeps;

  constructor(deps: AuditLogDeps) {
    this.#deps = deps;
  }

  /** Never throws: the change has been made by now, and an error would say that it had not. */
  async record(actor: Actor, event: AuditEvent): Promise<void> {
    const credential = credentialOf(actor);
    const key = credential?.type === 'key' ? credential.name : null;
    const entry = { ...event, at: new Date().toISOString(), actor, key };
    try {
      await this.#deps.store.add(entry);
      this.#deps.notices.publish({ topic: 'members' });
    } catch (err) {
      log.error({ err, entry }, 'could not write to the audit log');
    }
  }

  list(page: { before?: number; limit: number }): Promise<AuditEntry[]> {
    return this.#deps.store.list(page);
  }
}
