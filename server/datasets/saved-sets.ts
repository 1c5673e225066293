import { randomUUID } from 'node:crypto';
import type { NewSessionSet, SessionSet } from '../../src/lib/protocol/telemetry.js';
import type { CaseCopy, CaseWrite } from '../store/dataset-store.js';
import { AppError } from '../util/errors.js';
import { groupBy } from '../util/group-by.js';
import { log } from '../util/log.js';
import { emptyCase, withCopy } from './cases.js';
import { copySession } from './copy-session.js';
import type { DatasetDeps } from './deps.js';

/** So many sessions are copied for each commit, and before a set's route answers. */
const BATCH_SIZE = 100;

const WAS_A_SET =
  'This was a saved set. Sessions that had been deleted by then left it, and could not be copied.';

export interface SavedSetsDeps extends DatasetDeps {
  serially<Result>(work: () => Promise<Result>): Promise<Result>;
}

/**
 * Datasets as the released saved sets. The telemetry store has a set with the id and name of each dataset, which lists
 * the sessions that it copies, so that `/api/session-sets` and the filter `set` work as they did.
 */
export class SavedSets {
  readonly #deps: SavedSetsDeps;
  readonly #copying = new Map<string, Promise<void>>();
  #closed = false;

  constructor(deps: SavedSetsDeps) {
    this.#deps = deps;
  }

  /** Called when the server starts. Makes a dataset of each set that has none, and the other way round. */
  reconcile(): Promise<void> {
    return this.#deps.serially(() => this.#reconcile());
  }

  async #reconcile(): Promise<void> {
    const { store, telemetry } = this.#deps;
    const sets = new Map((await telemetry.sets({ withMissing: true })).map((set) => [set.id, set]));
    for (const { id, name, sessionIds } of sets.values()) {
      if (await store.get(id)) continue;
      // The two databases may have been restored from different backups.
      const free = (await store.named(name)) ? `${name} (${id.slice(0, 8)})` : name;
      const put = sessionIds.map((sessionId) => emptyCase(sessionId, { sessionId }));
      await store.create({ id, name: free, note: WAS_A_SET }, { put });
    }
    for (const { id, name, withoutCopy } of await store.list()) {
      if (sets.get(id)?.name !== name) await this.announce(id);
      if (withoutCopy > 0) this.copyInBackground(id);
    }
    await store.pruneVersions();
  }

  /** Brings the dataset's set up to date after a change, and tells the pages. */
  async announce(id: string): Promise<void> {
    const { store, telemetry, notices } = this.#deps;
    const [dataset, cases] = await Promise.all([store.get(id), store.cases(id)]);
    const sessionIds = cases.flatMap(({ sessionId }) => sessionId ?? []);
    // The change is stored, so a busy or full telemetry store must not make it look lost.
    await telemetry
      .saveSet({ id, name: dataset!.name, sessionIds })
      .catch((err: unknown) => log.warn({ err }, "the session list's filter missed a change to a dataset"));
    notices.publish({ topic: 'datasets', id });
  }

  list(): Promise<SessionSet[]> {
    return this.#deps.telemetry.sets();
  }

  /** Sessions that stay keep their cases. So does a case with checks that a set cannot show, since it has no session. */
  async save(given: NewSessionSet): Promise<SessionSet> {
    const { store, telemetry, serially } = this.#deps;
    const [name, sessionIds] = [given.name.toWellFormed(), [...new Set(given.sessionIds)]];
    const [unknown] = await telemetry.missing(sessionIds);
    if (unknown !== undefined) throw new AppError('not_found', `There is no session ${unknown}.`);

    const id = await serially(async () => {
      const existing = await store.named(name);
      const id = existing?.id ?? randomUUID();
      const earlier = await store.cases(id);
      const gone = new Set(await telemetry.missing(earlier.flatMap(({ sessionId }) => sessionId ?? [])));
      const bySession = groupBy(earlier, ({ sessionId }) => sessionId);
      const listed = sessionIds.flatMap(
        (sessionId) => bySession.get(sessionId) ?? emptyCase(sessionId, { sessionId }),
      );
      const unseen = earlier.filter(
        ({ sessionId, checks }) => sessionId === null || (gone.has(sessionId) && checks.length > 0),
      );
      const change = { put: [...listed, ...unseen], replaceAll: true };
      await (existing ? store.change(id, change) : store.create({ id, name, note: '' }, change));
      await this.announce(id);
      return id;
    });
    if (sessionIds.length <= BATCH_SIZE) await this.copyMissing(id);
    else this.copyInBackground(id);
    return { id, name, sessionIds };
  }

  /** Copies the sessions of the cases that have no copy, or only one session, as far as they exist. */
  async copyMissing(id: string, only?: string): Promise<void> {
    const { store, telemetry } = this.#deps;
    if (only === undefined) await this.#copying.get(id);
    if (!(await store.get(id))?.withoutCopy) return;
    const wanted = (await store.cases(id)).flatMap(({ copyKey, sessionId }) =>
      copyKey === null && sessionId !== null && (only ?? sessionId) === sessionId ? [sessionId] : [],
    );
    const gone = new Set(await telemetry.missing(wanted));
    const sessionIds = wanted.filter((sessionId) => !gone.has(sessionId));
    while (sessionIds.length > 0 && !this.#closed) await this.#copy(id, sessionIds.splice(0, BATCH_SIZE));
  }

  copyInBackground(id: string): void {
    if (this.#copying.has(id) || this.#closed) return;
    const work = this.copyMissing(id)
      .catch((err: unknown) => log.error({ err }, "a dataset's sessions could not be copied"))
      .finally(() => this.#copying.delete(id));
    this.#copying.set(id, work);
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all(this.#copying.values());
  }

  async #copy(id: string, sessionIds: string[]): Promise<void> {
    const { store, serially, notices } = this.#deps;
    const copies = new Map<string | null, CaseCopy>();
    for (const sessionId of sessionIds) {
      if (this.#closed) break;
      try {
        copies.set(sessionId, (await copySession(this.#deps, { sessionId })).copy);
      } catch (error) {
        // The case stays without a copy, which its page says.
        if (!(error instanceof AppError) || error.kind === 'unavailable') throw error;
      }
    }
    await serially(async () => {
      const put = (await store.cases(id)).flatMap((stored): CaseWrite[] => {
        const copy = stored.copyKey === null && copies.get(stored.sessionId);
        return copy ? [withCopy(stored, copy)] : [];
      });
      if (put.length === 0) return;
      await store.change(id, { put, cause: 'copy' });
      notices.publish({ topic: 'datasets', id });
    });
  }
}
