import type { AnalysisJobs } from './analysis/jobs.js';
import type { Experiments } from './experiments/index.js';
import type { Leases } from './leases/leases.js';
import type { Replay } from './replay/index.js';
import { log } from './util/log.js';

const REASON =
  'This data is a backup or a copy, and the original may have played on. Nothing is sent until someone retries.';

/** A copy's unfinished work may have been finished, and paid for, in the original. So it waits for a person. */
export async function stopCopiedWork(work: {
  experiments: Experiments;
  runs: Replay;
  jobs: AnalysisJobs;
  leases: Leases;
}): Promise<void> {
  await work.leases.discardAbandoned();
  // Experiments come first, since one that sees its run stop would start the next.
  const stopped = {
    experiments: await work.experiments.stopAll(REASON),
    runs: await work.runs.pauseAll(),
    analysisJobs: await work.jobs.cancelAll(),
  };
  if (Object.values(stopped).some(Boolean)) log.warn({ stopped }, REASON);
}
