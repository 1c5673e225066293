import { LRUCache } from 'lru-cache';
import type { ImportProgress, IngestStatus, Refusal } from '../../src/lib/protocol/ingest.js';
import type { IngestReceipt } from '../store/telemetry-store.js';

export type Sender = Pick<Refusal, 'transport' | 'path' | 'userAgent'>;

export const MAX_REFUSALS = 100;
const MAX_TEXT_LENGTH = 1000;
const NOTICE_EVERY_MS = 200;

/** Remembers what arrived and what was refused, for the Connect page. */
export class Activity {
  readonly #notify: () => void;
  readonly #refusals = new LRUCache<string, Refusal>({ max: MAX_REFUSALS });
  readonly #imports = new Set<ImportProgress>();
  /** Since this process started. Refusals are counted by status. */
  readonly totals = { spans: 0, logs: 0, refusals: new Map<number, number>() };
  #latest: IngestStatus['latest'] = null;
  #noticeScheduled = false;

  constructor(notify: () => void) {
    this.#notify = notify;
  }

  accepted(sender: Sender, { spans, logs, sessionIds, warnings }: IngestReceipt): void {
    if (warnings.length > 0) this.refused(sender, 200, warnings.join(' '));
    if (spans + logs === 0) return;
    const { transport } = sender;
    const at = new Date().toISOString();
    this.totals.spans += spans;
    this.totals.logs += logs;
    this.#latest = { at, transport, sessionId: sessionIds[0] ?? this.#latest?.sessionId ?? null };
    this.#changed();
  }

  /** A misconfigured exporter repeats itself every few seconds, so repeats are counted rather than listed. */
  refused({ transport, path, userAgent }: Sender, status: number, reason: string): void {
    const refusal = {
      transport,
      path: path.slice(0, MAX_TEXT_LENGTH),
      userAgent: userAgent?.slice(0, MAX_TEXT_LENGTH) ?? null,
      status,
      reason: reason.slice(0, MAX_TEXT_LENGTH),
    };
    this.totals.refusals.set(status, (this.totals.refusals.get(status) ?? 0) + 1);
    const key = JSON.stringify(refusal);
    const count = (this.#refusals.get(key)?.count ?? 0) + 1;
    this.#refusals.set(key, { ...refusal, count, at: new Date().toISOString() });
    this.#changed();
  }

  /** Includes an import in the status while `work` runs. */
  async trackImport<T>(
    name: string,
    work: (report: (now: Omit<ImportProgress, 'name'>) => void) => Promise<T>,
  ): Promise<T> {
    const progress = { name, bytesRead: 0, spans: 0 };
    this.#imports.add(progress);
    try {
      return await work((now) => {
        Object.assign(progress, now);
        this.#changed();
      });
    } finally {
      this.#imports.delete(progress);
      this.#changed();
    }
  }

  status(): Omit<IngestStatus, 'receivers'> {
    return {
      spans: this.totals.spans,
      logs: this.totals.logs,
      latest: this.#latest,
      refusals: [...this.#refusals.values()],
      imports: [...this.#imports],
    };
  }

  #changed(): void {
    if (this.#noticeScheduled) return;
    this.#noticeScheduled = true;
    setTimeout(() => {
      this.#noticeScheduled = false;
      this.#notify();
    }, NOTICE_EVERY_MS).unref();
  }
}
