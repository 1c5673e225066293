import type { Page } from '../../src/lib/protocol/common.js';
import type {
  Experiment,
  ExperimentChange,
  ExperimentResults,
  NotCarried,
  Trial,
} from '../../src/lib/protocol/experiment.js';
import type { Fence } from './lease-store.js';

export type ExperimentRecord = Pick<
  Experiment,
  | 'id'
  | 'name'
  | 'createdAt'
  | 'status'
  | 'config'
  | 'dataset'
  | 'commit'
  | 'repeats'
  | 'checks'
  | 'concurrency'
  | 'costCap'
  | 'models'
> &
  Pick<ExperimentResults, 'decidedBy'> & {
    /** The distinct changes and losses that its runs reported. Trials refer to them by index. Absent in older rows. */
    changes?: Omit<ExperimentChange, 'sessions'>[];
    notCarried?: Omit<NotCarried, 'sessions'>[];
  };

export interface StoredExperiment {
  experiment: ExperimentRecord;
  /** In run order. Trials in older rows have no `noResult`, which is filled in after loading. */
  trials: Trial[];
}

export interface ExperimentStore {
  create(stored: StoredExperiment): Promise<void>;
  /** Saves the experiment, and the trials at the given positions, together. */
  save(experiment: ExperimentRecord, trials: Map<number, Trial>, fence: Fence): Promise<void>;
  load(experimentId: string): Promise<StoredExperiment | null>;
  record(experimentId: string): Promise<ExperimentRecord | null>;
  /** Newest first. */
  ids(page: Page): Promise<string[]>;
  /** Newest first. */
  onDataset(datasetId: string, page: Page): Promise<string[]>;
  /** The ids of experiments that are running, or have ended with a trial still in progress. */
  running(): Promise<string[]>;
  delete(experimentId: string, fence: Fence): Promise<void>;
}
