import type { Socket } from 'socket.io';
import type { Actor } from '../../../src/lib/protocol/access.js';
import type { Notice } from '../../../src/lib/protocol/notices.js';
import { log } from '../../util/log.js';
import type { AccessControl } from '../../access/access-control.js';
import type { Permission, Permissions } from '../../access/permissions.js';
import { TokenBucket } from '../token-bucket.js';
import { LIMITS } from '../limits.js';

/** The Socket.IO room of clients who may `browse`, and so get every notice unfiltered. */
export const ALL_NOTICES = 'all-notices';
export const inboxOf = (personId: string): string => `inbox:${personId}`;

/** One Socket.IO connection. */
export class Client {
  readonly rateLimit = new TokenBucket(LIMITS.events);
  readonly #accessControl: AccessControl;
  /** Cached, because a moving pointer needs a check twenty times a second. */
  #permissions: Permissions;
  #queue: Promise<void> = Promise.resolve();

  constructor(
    readonly socket: Socket,
    public actor: Actor,
    permissions: Permissions,
    accessControl: AccessControl,
  ) {
    this.#accessControl = accessControl;
    this.#permissions = permissions;
    this.#joinNoticeRooms();
    this.#dropIfSlow();
  }

  get id(): string {
    return this.socket.id;
  }

  may(permission: Permission, runId?: string): boolean {
    return this.#permissions.allows(permission, runId);
  }

  addRun(runId: string, experimentId: string): void {
    this.#permissions.addRun(runId, experimentId);
  }

  /** Reads the permissions again. Closes the connection of someone who has lost a run, or has none left. */
  async refreshPermissions(): Promise<void> {
    const before = this.#permissions;
    this.#permissions = await this.#accessControl.permissionsOf(this.actor);
    this.#joinNoticeRooms();
    const lost = before.linkedRuns('open').filter((runId) => !this.may('open', runId));
    for (const runId of lost) this.socket.emit('notice', { topic: 'access', runId } satisfies Notice);
    for (const id of before.linkedExperiments('open').filter((each) => !this.may('open', each)))
      this.socket.emit('notice', { topic: 'experiment-access', id } satisfies Notice);
    if (lost.length > 0 || !this.#permissions.opensAnyRun) this.closeTransport();
  }

  /** Runs this client's work one item at a time, so that its events take effect in the order it sent them. */
  enqueue(work: () => Promise<void>): Promise<void> {
    return (this.#queue = this.#queue
      .then(() => (this.socket.connected ? work() : undefined))
      .catch((err) => {
        log.error({ err }, 'a socket was dropped after a failure');
        this.closeTransport();
      }));
  }

  /**
   * Unlike after `disconnect`, the client then reconnects by itself, and the new handshake decides whether it
   * may.
   */
  closeTransport(): void {
    this.socket.conn.close();
  }

  /** Other nodes send to these rooms, so being in one must follow the permission. */
  #joinNoticeRooms(): void {
    if (!this.socket.connected) return;
    void this.socket[this.may('browse') ? 'join' : 'leave'](ALL_NOTICES);
    void this.socket[this.may('personal') ? 'join' : 'leave'](inboxOf(this.actor.id));
  }

  #dropIfSlow(): void {
    const { conn } = this.socket;
    let unsentBytes = 0;
    conn.on('flush', () => (unsentBytes = 0));
    conn.on('packetCreate', ({ data }: { data?: string }) => {
      if (unsentBytes > LIMITS.backlogBytes) conn.close(true);
      unsentBytes += data?.length ?? 0;
    });
  }
}
