import type {
  AnalysisJob,
  BatchResult,
  ComparisonAnalysis,
  SessionAnalysis,
} from '../../src/lib/protocol/analysis.js';
import type { Page } from '../../src/lib/protocol/common.js';
import type { VariantName } from '../../src/lib/protocol/arm-names.js';
import type { Fence } from './lease-store.js';

export interface StoredSessionAnalysis {
  analysis: SessionAnalysis;
  /** A hash of the conversation that was analysed. */
  digest: string;
  /** A hash of the embedding model and its input. Null until a vector is stored. */
  embedded: string | null;
  /** The run whose transcript was analysed. Deleting the run deletes the analysis. */
  runId: string | null;
}

export interface StoredRunAnalysis {
  analysis: Omit<ComparisonAnalysis, 'stale' | 'agreement' | 'variants'>;
  digest: string;
  /** Present if the run has several variants. The fields above repeat the first of these. */
  variants?: (Omit<StoredRunAnalysis, 'variants'> & { arm: VariantName })[];
}

export interface SessionAnalysisStore {
  /** Replaces the session's analysis. Does nothing if its run is gone. */
  save(stored: StoredSessionAnalysis): Promise<void>;
  load(sessionId: string): Promise<StoredSessionAnalysis | null>;
  /** Newest first. */
  list(page: Page): Promise<SessionAnalysis[]>;
  /** The sessions whose analyses were made from telemetry. */
  fromTelemetry(): Promise<string[]>;
  /** Deletes the sessions' analyses, leaving none of their text on disk. Returns the sessions that had one. */
  erase(sessionIds: string[]): Promise<string[]>;
}

export interface RunAnalysisStore {
  /** Replaces the run's analysis. Does nothing if the run is gone. */
  save(stored: StoredRunAnalysis): Promise<void>;
  load(runId: string): Promise<StoredRunAnalysis | null>;
}

export interface SessionFindings extends Pick<SessionAnalysis, 'outcome' | 'cause' | 'findings'> {
  sessionId: string;
}

export interface AnalysisJobStore {
  create(job: Pick<AnalysisJob, 'id' | 'createdAt'>, sessionIds: string[]): Promise<void>;
  get(jobId: string): Promise<AnalysisJob | null>;
  /** Newest first. */
  list(page: Page): Promise<AnalysisJob[]>;
  /** The jobs that have sessions queued or running, oldest first. */
  unfinished(): Promise<string[]>;
  /** In the order given. */
  results(jobId: string): Promise<BatchResult[]>;
  /** The latest analysis of each session that the job completed, unless the session has been deleted. */
  findings(jobId: string): Promise<SessionFindings[]>;
  record(jobId: string, result: Omit<BatchResult, 'success'>, fence: Fence): Promise<void>;
  /** Cancels the sessions that are still queued. */
  cancel(jobId: string, fence: Fence): Promise<void>;
  delete(jobId: string): Promise<void>;
}

export interface AnalysisStore {
  sessions: SessionAnalysisStore;
  runs: RunAnalysisStore;
  jobs: AnalysisJobStore;
}
