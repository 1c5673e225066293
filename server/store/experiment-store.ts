import type { Page } from '../../src/lib/protocol/common.js';
import type { Experiment, ExperimentResults, Trial } from '../../src/lib/protocol/experiment.js';

export type ExperimentRecord = Pick<
  Experiment,
  | 'id'
  | 'name'
  | 'createdAt'
  | 'status'
  | 'config'
  | 'repeats'
  | 'checks'
  | 'concurrency'
  | 'costCap'
  | 'models'
> &
  Pick<ExperimentResults, 'decidedBy'>;

export interface StoredExperiment {
  experiment: ExperimentRecord;
  /** In the order in which they run. */
  trials: Trial[];
}

export interface ExperimentStore {
  create(stored: StoredExperiment): Promise<void>;
  /** Saves the experiment, and the trials at the given positions, together. */
  save(experiment: ExperimentRecord, trials?: Map<number, Trial>): Promise<void>;
  load(experimentId: string): Promise<StoredExperiment | null>;
  /** Newest first. */
  ids(page: Page): Promise<string[]>;
  running(): Promise<string[]>;
  delete(experimentId: string): Promise<void>;
}
