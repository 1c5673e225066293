import type { SessionCase } from '../../src/lib/protocol/datasets.js';
import type { ExperimentRecord } from './experiment-store.js';

/** Finds what was made from sessions. A case counts as the session that it copies, whatever id it is played under. */
export interface CopyStore {
  /** With their forks, oldest first. */
  runsOf(sessionIds: string[]): Promise<string[]>;
  /** Every session that the run's arms have had, including those that a restart replaced. */
  armSessionsOf(runId: string): Promise<string[]>;
  casesOf(sessionIds: string[]): Promise<SessionCase[]>;
  experimentsOf(sessionIds: string[]): Promise<Pick<ExperimentRecord, 'id' | 'name' | 'status'>[]>;
  /** Lets the next pruning take the unused dataset versions that are a dataset's last copy of one of the sessions. */
  expireVersions(sessionIds: string[]): Promise<void>;
}
