import { randomUUID } from 'node:crypto';
import pLimit from 'p-limit';
import type {
  AnalysisJob,
  AnalysisJobDetail,
  BatchResult,
  FailureGroup,
} from '../../src/lib/protocol/analysis.js';
import type { Page } from '../../src/lib/protocol/common.js';
import { LeasedWork } from '../leases/leased-work.js';
import { AppError, found } from '../util/errors.js';
import type { AnalysisJobStore } from '../store/analysis-store.js';
import type { AnalysisDeps } from './deps.js';
import { groupFailures } from './failure-groups.js';
import { JobRunner } from './job-runner.js';
import { configuredModel } from './prompts.js';
import type { SessionAnalyses } from './session/index.js';

/** How many sessions one node analyses at once, across all its jobs. */
export const BATCH_CONCURRENCY = 4;

const sortPriority = ({ status, outcome, findingCount }: BatchResult) =>
  status === 'failed' ? Infinity : (findingCount ?? -1) + (outcome === 'failure' ? 1000 : 0);

export interface AnalysisJobsDeps extends AnalysisDeps {
  sessions: SessionAnalyses;
}

/** Analyses batches of sessions. Jobs are stored, so they resume after a restart or on another node. */
export class AnalysisJobs {
  readonly #store: AnalysisJobStore;
  readonly #runners: LeasedWork<JobRunner>;
  readonly #deps: AnalysisJobsDeps;

  constructor(deps: AnalysisJobsDeps) {
    this.#deps = deps;
    const store = (this.#store = deps.store.jobs);
    const limit = pLimit(BATCH_CONCURRENCY);
    this.#runners = new LeasedWork({
      kind: 'job',
      leases: deps.leases,
      open: async (id, lease) => (await store.get(id)) && new JobRunner({ ...deps, id, lease, store, limit }),
    });
  }

  async start(sessionIds: string[]): Promise<string> {
    const id = randomUUID();
    const job = { id, createdAt: new Date().toISOString() };
    await this.#runners.create(id, () => this.#store.create(job, [...new Set(sessionIds)]));
    this.#publishChange(id);
    return id;
  }

  /** Waits for a job to end, and returns its results in the order in which the sessions were given. */
  async finished(id: string): Promise<BatchResult[]> {
    await this.#runners.call(id, 'ended');
    return this.#store.results(id);
  }

  async resume(): Promise<void> {
    await this.#runners.resume(await this.#store.unfinished());
  }

  /** Cancels the jobs that would be resumed, and returns how many there were. */
  async cancelAll(): Promise<number> {
    const ids = await this.#store.unfinished();
    for (const id of ids) await this.#runners.call(id, 'cancel');
    return ids.length;
  }

  list(page: Page): Promise<AnalysisJob[]> {
    return this.#store.list(page);
  }

  /** Lists the sessions that could not be analysed first, then those with the worst outcomes. */
  async get(id: string, { limit, offset }: Page): Promise<AnalysisJobDetail> {
    const job = await this.#job(id);
    const results = (await this.#store.results(id)).sort((a, b) => sortPriority(b) - sortPriority(a) || 0);
    const shown = results.slice(offset, offset + limit);
    const messages = await this.#firstMessages(shown.map(({ session_id }) => session_id));
    return {
      ...job,
      results: shown.map((it) => ({ ...it, firstMessage: messages.get(it.session_id) ?? null })),
    };
  }

  async groups(id: string): Promise<FailureGroup[]> {
    await this.#job(id);
    const analysed = await this.#store.findings(id);
    const firstMessages = await this.#firstMessages(analysed.map(({ sessionId }) => sessionId));
    return groupFailures(analysed, { firstMessages, hasJudge: configuredModel(this.#deps) !== null });
  }

  /** Model calls in progress are already paid for, so they finish and their results are stored. */
  async cancel(id: string): Promise<void> {
    await this.#runners.call(id, 'cancel');
    this.#publishChange(id);
  }

  /** Deletes the job, but not the analyses that it made. */
  async delete(id: string): Promise<void> {
    if ((await this.#job(id)).status === 'running') throw new AppError('conflict', 'Cancel this job first.');
    await this.#store.delete(id);
    this.#publishChange(id);
  }

  /** Stops starting analyses, and resolves when those in progress have ended. */
  close(): Promise<void> {
    return this.#runners.close();
  }

  async #job(id: string): Promise<AnalysisJob> {
    return found(await this.#store.get(id), `job "${id}"`);
  }

  async #firstMessages(sessionIds: string[]): Promise<Map<string, string | null>> {
    const rows = await this.#deps.telemetry.sessions({
      among: sessionIds,
      ...{ replays: true, sort: 'start', order: 'asc', limit: sessionIds.length, offset: 0 },
    });
    return new Map(rows.map((row) => [row.session_id, row.first_message]));
  }

  #publishChange(id: string): void {
    this.#deps.notices.publish({ topic: 'jobs', id });
  }
}
