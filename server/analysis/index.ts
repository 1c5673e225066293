import { ComparisonAnalyses } from './comparison/index.js';
import { AnalysisJobs } from './jobs.js';
import { createJudge } from './judge.js';
import type { Judge } from './judging.js';
import type { AnalysisParts } from './parts.js';
import { readerOf } from './prompting.js';
import { SessionAnalyses } from './session/index.js';

export interface Analysis {
  sessions: SessionAnalyses;
  jobs: AnalysisJobs;
  comparisons: ComparisonAnalyses;
  /** Null unless an analysis model is set. */
  judge(): Judge | null;
  resume(): Promise<void>;
  close(): Promise<void>;
}

export function createAnalysis(parts: AnalysisParts): Analysis {
  const sessions = new SessionAnalyses(parts);
  const jobs = new AnalysisJobs(parts, sessions);
  const comparisons = new ComparisonAnalyses(parts);
  return {
    sessions,
    jobs,
    comparisons,
    judge() {
      const reader = readerOf(parts);
      return reader && createJudge(reader);
    },
    resume: () => sessions.sweep().then(() => jobs.resume()),
    close: async () => void (await Promise.all([jobs.close(), sessions.close(), comparisons.close()])),
  };
}
