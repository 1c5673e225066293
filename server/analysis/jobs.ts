import { randomUUID } from 'node:crypto';
import pLimit from 'p-limit';
import type {
  AnalysisJob,
  AnalysisJobDetail,
  BatchResult,
  FailureGroup,
} from '../../src/lib/protocol/analysis.js';
import type { Page } from '../../src/lib/protocol/common.js';
import { AppError, found, messageOf } from '../util/errors.js';
import { log } from '../util/log.js';
import type { AnalysisJobStore } from '../store/analysis-store.js';
import type { AnalysisDeps } from './deps.js';
import { groupFailures } from './failure-groups.js';
import { configuredModel } from './prompts.js';
import type { SessionAnalyses } from './session/index.js';

/** How many sessions are analysed at once, across all jobs. */
export const BATCH_CONCURRENCY = 4;

const INTERRUPTED =
  'Lockstep stopped while the model was reading this session. It was not sent again, since that may be paid for twice.';

const sortPriority = ({ status, outcome, findingCount }: BatchResult) =>
  status === 'failed' ? Infinity : (findingCount ?? -1) + (outcome === 'failure' ? 1000 : 0);

export interface AnalysisJobsDeps extends AnalysisDeps {
  sessions: SessionAnalyses;
}

/** Analyses batches of sessions. Jobs are stored, so they resume after a restart. */
export class AnalysisJobs {
  readonly #store: AnalysisJobStore;
  readonly #limit = pLimit(BATCH_CONCURRENCY);
  readonly #active = new Map<string, { cancelled: boolean; ended: Promise<void> }>();
  #closed = false;
  readonly #deps: AnalysisJobsDeps;

  constructor(deps: AnalysisJobsDeps) {
    this.#deps = deps;
    this.#store = deps.store.jobs;
  }

  async start(sessionIds: string[]): Promise<string> {
    const id = randomUUID();
    await this.#store.create({ id, createdAt: new Date().toISOString() }, [...new Set(sessionIds)]);
    this.#run(id);
    this.#publishChange(id);
    return id;
  }

  /** Waits for a job to end, and returns its results in the order in which the sessions were given. */
  async finished(id: string): Promise<BatchResult[]> {
    await this.#active.get(id)?.ended;
    if (this.#closed)
      throw new AppError('unavailable', `Lockstep is stopping. Job ${id} goes on when it is back.`);
    return this.#store.results(id);
  }

  async resume(): Promise<void> {
    for (const id of await this.#store.unfinished()) if (!this.#active.has(id)) this.#run(id);
  }

  /** Cancels the jobs that would be resumed, and returns how many there were. */
  async cancelAll(): Promise<number> {
    const ids = await this.#store.unfinished();
    for (const id of ids) await this.#store.cancel(id);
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
    await this.#job(id);
    const active = this.#active.get(id);
    if (active) active.cancelled = true;
    await this.#store.cancel(id);
    this.#publishChange(id);
  }

  /** Deletes the job, but not the analyses that it made. */
  async delete(id: string): Promise<void> {
    if ((await this.#job(id)).status === 'running') throw new AppError('conflict', 'Cancel this job first.');
    await this.#store.delete(id);
    this.#publishChange(id);
  }

  /** Stops starting analyses, and resolves when those in progress have ended. */
  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#active.values()].map(({ ended }) => ended));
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

  #run(id: string): void {
    const job = { cancelled: false, ended: Promise.resolve() };
    const work = async () => {
      const open = (await this.#store.results(id)).filter(
        ({ status }) => status === 'queued' || status === 'running',
      );
      const items = open.values();
      // Each job has a few workers instead of one queued task per session, so a small job does not wait behind a large
      // one.
      const worker = async () => {
        for (const item of items) await this.#limit(() => this.#analyze(id, item, job));
      };
      await Promise.all(Array.from({ length: BATCH_CONCURRENCY }, worker));
    };
    job.ended = work()
      .catch((err: unknown) => log.error({ err }, 'an analysis job stopped, and goes on at the next start'))
      .finally(() => this.#active.delete(id));
    this.#active.set(id, job);
  }

  async #analyze(
    id: string,
    { session_id, status }: BatchResult,
    job: { cancelled: boolean },
  ): Promise<void> {
    let sent = status === 'running';
    const stopped = () => this.#closed || (job.cancelled && !sent);
    if (stopped()) return;
    const beforeModelCall = async () => {
      if (status === 'running') throw new AppError('unavailable', INTERRUPTED);
      if (stopped()) throw new AppError('conflict', 'The job was stopped.');
      // This is committed before the call, so that after a crash the session is not sent to the model twice.
      await this.#store.record(id, { session_id, status: 'running' });
      sent = true;
    };
    try {
      const { outcome, findings } = await this.#deps.sessions.analyze(session_id, {
        reuse: true,
        beforeModelCall,
      });
      await this.#store.record(id, {
        session_id,
        status: 'completed',
        outcome,
        findingCount: findings.length,
      });
    } catch (error) {
      // The stored status stays as it is: either cancelled, or unfinished so that the next start resumes it.
      if (stopped()) return;
      if (!(error instanceof AppError))
        log.error({ err: error, sessionId: session_id }, 'a session could not be analysed');
      await this.#store.record(id, { session_id, status: 'failed', error: messageOf(error) });
    }
    this.#publishChange(id);
  }

  #publishChange(id: string): void {
    this.#deps.notices.publish({ topic: 'jobs', id });
  }
}
