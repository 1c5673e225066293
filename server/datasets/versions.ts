import type { ExperimentDataset, ExperimentInput, TrialCase } from '../../src/lib/protocol/experiment.js';
import type { RecordingSource } from '../replay/new-runs.js';
import type { StoredCase } from '../store/dataset-store.js';
import type { Recording } from '../telemetry/recording.js';
import { AppError, found } from '../util/errors.js';
import type { DatasetDeps } from './deps.js';
import type { SavedSets } from './saved-sets.js';
import { toRecording } from './to-recording.js';

/** Sessions to play. The optional fields are set if they are a dataset's cases. */
export interface Playable {
  /** A case is played under its session's id, or under its own if it has no session or shares it. */
  sessionIds: string[];
  dataset?: ExperimentDataset;
  cases?: Map<string, TrialCase>;
  recordings?: RecordingSource;
}

type Choice = Pick<ExperimentInput, 'sessionIds' | 'datasetId' | 'datasetVersion'>;

export interface DatasetVersionsDeps extends Pick<DatasetDeps, 'store'> {
  sets: Pick<SavedSets, 'copyMissing'>;
}

/** What experiments see of datasets: versions, which no later edit changes. */
export class DatasetVersions {
  readonly #deps: DatasetVersionsDeps;

  constructor(deps: DatasetVersionsDeps) {
    this.#deps = deps;
  }

  async cases(id: string, version?: number): Promise<StoredCase[]> {
    const { store } = this.#deps;
    const dataset = found(await store.get(id), `dataset "${id}"`);
    if (version === undefined || version === dataset.version) return store.cases(id);
    const cases = await store.cases(id, version);
    if (cases.length > 0) return cases;
    throw new AppError(
      'not_found',
      `There is no version ${version} of "${dataset.name}". A version is kept only while an experiment uses it.`,
    );
  }

  /** With `keep`, the version is stored, so that an experiment can go on reading it. */
  async toPlay(
    { sessionIds, datasetId: id, datasetVersion: version }: Choice,
    { keep }: { keep: boolean },
  ): Promise<Playable> {
    if (sessionIds && id === undefined) return { sessionIds: [...new Set(sessionIds)] };
    if (sessionIds || id === undefined) throw new AppError('invalid', 'Give either sessionIds or datasetId.');
    const { store, sets } = this.#deps;
    if (version === undefined) await sets.copyMissing(id);
    const { name, version: current } = found(await store.get(id), `dataset "${id}"`);
    const all = await this.cases(id, version);
    const playable = all.filter(({ copyKey }) => copyKey !== null);
    if (playable.length === 0) {
      const why = all.length > 0 ? ' Its sessions were deleted before they could be copied.' : '';
      throw new AppError('invalid', `The dataset "${name}" has no case to play.${why}`);
    }
    const number = keep ? await store.keepVersion(id, all) : (version ?? current);

    const taken = new Set(playable.map((it) => it.id));
    const bySession = new Map<string, StoredCase>();
    for (const stored of playable) {
      const key = stored.sessionId === null || taken.has(stored.sessionId) ? stored.id : stored.sessionId;
      taken.add(key);
      bySession.set(key, stored);
    }
    const leftOut = all.length - playable.length;
    return {
      sessionIds: [...bySession.keys()],
      dataset: { id, name, version: number, ...(leftOut > 0 && { leftOut }) },
      cases: new Map(
        [...bySession].map(([key, { id, required, checks }]) => [key, { id, required, checks }]),
      ),
      recordings: (sessionId) => this.#recordingOf(bySession.get(sessionId), sessionId),
    };
  }

  /** The current cases, by their ids. */
  recordings(id: string): RecordingSource {
    return async (caseId) => this.#recordingOf(await this.#deps.store.case(id, caseId), caseId);
  }

  async recording({ id, version }: ExperimentDataset, caseId: string, sessionId: string): Promise<Recording> {
    return this.#recordingOf(await this.#deps.store.case(id, caseId, version), sessionId);
  }

  prune(): Promise<void> {
    return this.#deps.store.pruneVersions();
  }

  async #recordingOf(stored: StoredCase | null | undefined, sessionId: string): Promise<Recording> {
    const copy = stored?.copyKey ? await this.#deps.store.copy(stored.copyKey) : null;
    if (!copy) throw new AppError('not_found', 'This case has been deleted.');
    return toRecording(sessionId, copy.conversation, copy.measured);
  }
}
