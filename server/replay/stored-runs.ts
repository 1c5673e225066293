import { LRUCache } from 'lru-cache';
import type { RunRecord, RunStore } from '../store/run-store.js';

const MAX_RUNS = 100;
const KEEP_MS = 30_000;

interface Entry {
  updatedAt: string;
  loading: Promise<RunRecord | null>;
}

/** Reads runs that this node does not hold. It writes nothing, and checks what it has kept against the run's row. */
export class StoredRuns {
  readonly #store: RunStore;
  readonly #kept = new LRUCache<string, Entry>({
    max: MAX_RUNS,
    ttl: KEEP_MS,
    ttlAutopurge: true,
    updateAgeOnGet: true,
  });

  constructor(store: RunStore) {
    this.#store = store;
  }

  /** The caller must not change the record. */
  async read(runId: string): Promise<RunRecord | null> {
    const summary = await this.#store.summary(runId);
    if (!summary) return (this.#kept.delete(runId), null);
    const kept = this.#kept.get(runId);
    if (kept?.updatedAt === summary.updatedAt) return kept.loading;
    const loading = this.#store.load(runId);
    this.#kept.set(runId, { updatedAt: summary.updatedAt, loading });
    loading.catch(() => this.#kept.delete(runId));
    return loading;
  }

  /** For the run's new holder, which may change the record. */
  take(runId: string): Promise<RunRecord | null> {
    return this.read(runId).finally(() => this.#kept.delete(runId));
  }

  forget(runId: string): void {
    this.#kept.delete(runId);
  }
}
