import type { CaseConversation } from '../../src/lib/protocol/case-conversation.js';
import type { Turn } from '../../src/lib/protocol/conversation.js';
import type { CaseSummary, Dataset, DatasetEdit, SessionCase } from '../../src/lib/protocol/datasets.js';

/** What was measured of a recorded turn. Forecasts and the original's column use it, and no file holds it. */
export interface MeasuredTurn extends Pick<Turn, 'traceIds' | 'modelCalls' | 'metrics'> {
  start: string;
  /** Of the model calls in the conversation. */
  spanIds: (string | null)[];
}

export interface CaseCopy {
  conversation: CaseConversation;
  measured: MeasuredTurn[];
}

export interface StoredCase extends CaseSummary {
  /** Names the copy, which cases and versions share. Null for a case without one. */
  copyKey: string | null;
}

export interface CaseWrite extends StoredCase {
  /** Needed unless a stored case has the same `copyKey`. */
  copy?: CaseCopy;
  /** The id of the case whose place it takes, if that is not its own. */
  replaces?: string;
}

export interface CaseChange {
  /** A case with a new id goes at the end. */
  put?: CaseWrite[];
  remove?: string[];
  /** Removes every case that is not in `put`, and takes the order of `put`. */
  replaceAll?: boolean;
  /** `play`: the cases follow a file. `copy`: sessions were copied late, which is no new version unless it was played. */
  cause?: 'play' | 'copy';
}

export interface StoredDataset extends Dataset {
  /** Nobody has changed the cases since a file was played into it. */
  followsFile: boolean;
}

/** Reads that take a `version` give the current cases without one. A version is kept while an experiment uses it. */
export interface DatasetStore {
  /** Most recently changed first. */
  list(): Promise<StoredDataset[]>;
  get(datasetId: string): Promise<StoredDataset | null>;
  named(name: string): Promise<StoredDataset | null>;
  create(dataset: Pick<Dataset, 'id' | 'name' | 'note'>, change: CaseChange): Promise<void>;
  edit(datasetId: string, edit: DatasetEdit): Promise<void>;
  delete(datasetId: string): Promise<void>;

  cases(datasetId: string, version?: number): Promise<StoredCase[]>;
  case(datasetId: string, caseId: string, version?: number): Promise<StoredCase | null>;
  copy(copyKey: string): Promise<CaseCopy | null>;
  casesOf(sessionId: string): Promise<SessionCase[]>;
  change(datasetId: string, change: CaseChange): Promise<void>;

  /** Keeps the given cases, or else the current ones, as a version, and returns its number. */
  keepVersion(datasetId: string, cases?: CaseWrite[]): Promise<number>;
  /** Erases the versions that no experiment uses, and that were not kept just now for one. */
  pruneVersions(): Promise<void>;
  isBeingPlayed(datasetId: string): Promise<boolean>;
}
