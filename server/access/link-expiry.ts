import type { Link } from '../../src/lib/protocol/access.js';
import { log } from '../util/log.js';
import type { AccessStore, LinkTarget, StoredLink } from '../store/review-store.js';

// Timers pause while a laptop sleeps, so the clock is read again at least this often.
const MAX_WAIT_MS = 30_000;

export function linkStatus({ revokedAt, expiresAt }: StoredLink): Link['status'] {
  if (revokedAt) return 'revoked';
  return expiresAt && Date.parse(expiresAt) <= Date.now() ? 'expired' : 'active';
}

export interface ExpiryWatchDeps {
  store: AccessStore;
  onExpired(target: LinkTarget): void;
}

/** Reports when a link expires, so that sockets opened through it can be closed. */
export class ExpiryWatch {
  #checkedUntil = new Date().toISOString();
  #timer: NodeJS.Timeout | undefined;
  #closed = false;
  readonly #deps: ExpiryWatchDeps;

  constructor(deps: ExpiryWatchDeps) {
    this.#deps = deps;
  }

  /** Reports what has expired since the last check, and waits for the next expiry. */
  async check(): Promise<void> {
    const { store, onExpired } = this.#deps;
    const now = new Date().toISOString();
    for (const target of await store.targetsExpiring(this.#checkedUntil, now)) onExpired(target);
    this.#checkedUntil = now;
    const next = await store.nextExpiry(now);
    if (next) this.#checkIn(Math.min(Date.parse(next) - Date.now(), MAX_WAIT_MS));
  }

  /** For when links may have been made elsewhere. */
  checkSoon(): void {
    this.#checkIn(0);
  }

  close(): void {
    this.#closed = true;
    clearTimeout(this.#timer);
  }

  #checkIn(delay: number): void {
    clearTimeout(this.#timer);
    if (this.#closed) return;
    const failed = (err: unknown) => {
      log.error({ err }, 'could not check for expired links');
      this.#checkIn(MAX_WAIT_MS);
    };
    this.#timer = setTimeout(() => void this.check().catch(failed), Math.max(delay, 1)).unref();
  }
}
