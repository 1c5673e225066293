import type { DeleteOptions, SessionCopy } from '../../src/lib/protocol/session-copies.js';
import type { Exclusively } from '../cluster/locks.js';
import type { Datasets } from '../datasets/index.js';
import type { Experiments } from '../experiments/index.js';
import type { Replay } from '../replay/index.js';
import type { Scores } from '../scores/index.js';
import type { ScoreStore } from '../store/score-store.js';
import { AppError } from '../util/errors.js';
import { findCopies, type FindDeps } from './find-copies.js';

export interface DeletionDeps extends FindDeps {
  exclusively: Exclusively;
  replay: Pick<Replay, 'delete'>;
  datasets: Pick<Datasets, 'casesOf' | 'deleteCase' | 'versions'>;
  experiments: Pick<Experiments, 'delete' | 'caughtUpWith'>;
  scores: Pick<Scores, 'deleteSession' | 'list' | 'announce'>;
  scoreStore: Pick<ScoreStore, 'remove' | 'scrub'>;
}

/** Deletes a session with the copies that were asked for, and names the others. */
export class SessionDeletion {
  readonly #deps: DeletionDeps;

  constructor(deps: DeletionDeps) {
    this.#deps = deps;
  }

  /** It also answers for a session that is gone. */
  async copies(sessionId: string): Promise<SessionCopy[]> {
    // A case that has no copy yet takes it now, before its session goes.
    await this.#deps.datasets.casesOf(sessionId);
    return (await findCopies(this.#deps, sessionId)).copies;
  }

  /** Returns the copies that stay. The session goes last, so that after a failure its page offers another try. */
  delete(sessionId: string, options: DeleteOptions): Promise<SessionCopy[]> {
    return this.#deps.exclusively('deletion', async () => {
      const { store, telemetry, datasets, experiments, scoreStore } = this.#deps;
      const { copies, armSessions, sessionIds } = await findCopies(this.#deps, sessionId);
      const goes = ({ deletedBy }: SessionCopy) => deletedBy !== null && options[deletedBy] === true;
      const going = (kind: SessionCopy['kind']) => copies.filter((copy) => copy.kind === kind && goes(copy));
      if (!copies.some(goes) && (await telemetry.missing([sessionId])).length > 0)
        throw new AppError('not_found', `There is no session ${sessionId}.`);
      if (options.withExperiments) await this.#refuseRunning(sessionIds);

      for (const { datasetId, id } of going('case')) await datasets.deleteCase(datasetId!, id);
      // Later runs go first: each is found only through the run that it came from.
      for (const { id } of going('run').reverse()) await this.#deleteRun(id, armSessions.get(id)!);
      for (const { id } of going('experiment')) await experiments.delete(id);
      await store.expireVersions(sessionIds);
      await datasets.versions.prune();
      await this.#deleteSession(sessionId);
      // The write-ahead log holds old copies of the pages.
      await scoreStore.scrub();
      return copies.filter((copy) => !goes(copy));
    });
  }

  async #refuseRunning(sessionIds: string[]): Promise<void> {
    const running = (await this.#deps.store.experimentsOf(sessionIds)).find((it) => it.status === 'running');
    if (running)
      throw new AppError('conflict', `Cancel the experiment "${running.name}" first. Nothing was deleted.`);
  }

  async #deleteRun(runId: string, armSessionIds: string[]): Promise<void> {
    const { runStore, replay, experiments } = this.#deps;
    const summary = await runStore.summary(runId);
    // Before the run, which alone says whose they are, and again after it, since a turn that is stopped writes its trace.
    for (const id of armSessionIds) await this.#deleteSession(id);
    if (summary) await replay.delete(runId);
    for (const id of armSessionIds) await this.#deleteSession(id);
    if (summary?.experimentId) await experiments.caughtUpWith(summary.experimentId, runId);
  }

  async #deleteSession(sessionId: string): Promise<void> {
    const { scores, scoreStore } = this.#deps;
    if (await scores.deleteSession(sessionId)) return;
    // An arm that sent no telemetry can still have scores.
    const left = await scores.list({ sessionId, limit: Number.MAX_SAFE_INTEGER });
    if (await scoreStore.remove(left.map(({ id }) => id))) scores.announce();
  }
}
