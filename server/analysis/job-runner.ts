import type { LimitFunction } from 'p-limit';
import type { BatchResult } from '../../src/lib/protocol/analysis.js';
import type { Notice } from '../../src/lib/protocol/notices.js';
import type { Lease } from '../leases/lease.js';
import type { Work } from '../leases/leased-work.js';
import type { AnalysisJobStore } from '../store/analysis-store.js';
import type { Channel } from '../util/channel.js';
import { AppError, messageOf } from '../util/errors.js';
import { log } from '../util/log.js';
import { withRetry } from '../util/retry.js';
import type { SessionAnalyses } from './session/index.js';

const INTERRUPTED =
  'Lockstep stopped while the model was reading this session. It was not sent again, since that may be paid for twice.';

export interface JobRunnerDeps {
  id: string;
  lease: Lease;
  store: AnalysisJobStore;
  sessions: SessionAnalyses;
  notices: Channel<Notice>;
  /** Shared by all the jobs of this node. */
  limit: LimitFunction;
}

/** Analyses the sessions of one job, on the node that holds its lease. */
export class JobRunner implements Work {
  readonly id: string;
  readonly #deps: JobRunnerDeps;
  readonly #shutdown = new AbortController();
  #running: Promise<void> | undefined;
  #cancelled = false;

  constructor(deps: JobRunnerDeps) {
    this.id = deps.id;
    this.#deps = deps;
    deps.lease.lost.addEventListener('abort', () => this.#shutdown.abort());
  }

  async resume(): Promise<void> {
    this.#running ??= this.#run()
      .catch((err: unknown) => {
        if (!this.#shutdown.signal.aborted)
          log.error({ err }, 'an analysis job stopped, and goes on at the next start');
      })
      .finally(() => (this.#running = undefined));
  }

  async ended(): Promise<void> {
    await this.#running;
    if (this.#shutdown.signal.aborted)
      throw new AppError('unavailable', `Lockstep is stopping. Job ${this.id} goes on when it is back.`);
  }

  cancel(): Promise<void> {
    return this.#deps.lease.commit(async (fence) => {
      await this.#deps.store.cancel(this.id, fence);
      this.#cancelled = true;
    });
  }

  isAtRest(): boolean {
    return !this.#running;
  }

  /** Stops starting analyses, and resolves when those in progress have ended. */
  async close(): Promise<void> {
    this.#shutdown.abort();
    await this.#running;
  }

  async #run(): Promise<void> {
    const { store, limit } = this.#deps;
    const results = await this.#withRetry(() => store.results(this.id));
    const items = results.filter(({ status }) => status === 'queued' || status === 'running').values();
    // Each job has a few workers instead of one queued task per session, so a small job does not wait behind a large one.
    const worker = async () => {
      for (const item of items) await limit(() => this.#analyze(item));
    };
    await Promise.all(Array.from({ length: limit.concurrency }, worker));
  }

  async #analyze({ session_id, status }: BatchResult): Promise<void> {
    const { lease, store, sessions, notices } = this.#deps;
    let sent = status === 'running';
    const stopped = () => this.#shutdown.signal.aborted || (this.#cancelled && !sent);
    if (stopped()) return;
    const beforeModelCall = async () => {
      if (sent) throw new AppError('unavailable', INTERRUPTED);
      // This is committed before the call, so that after a crash the session is not sent to the model twice.
      await lease.commit((fence) => {
        if (stopped()) throw new AppError('conflict', 'The job was stopped.');
        return store.record(this.id, { session_id, status: 'running' }, fence);
      });
      await lease.confirm();
      sent = true;
      notices.publish({ topic: 'jobs', id: this.id });
    };
    try {
      const { outcome, findings } = await this.#withRetry(() =>
        sessions.analyze(session_id, { reuse: true, beforeModelCall }),
      );
      await this.#record({ session_id, status: 'completed', outcome, findingCount: findings.length });
    } catch (error) {
      // The stored status stays as it is: either cancelled, or unfinished so that the next holder resumes it.
      if (stopped()) return;
      if (!(error instanceof AppError))
        log.error({ err: error, sessionId: session_id }, 'a session could not be analysed');
      await this.#record({ session_id, status: 'failed', error: messageOf(error) });
    }
    notices.publish({ topic: 'jobs', id: this.id });
  }

  #record(result: Omit<BatchResult, 'success'>): Promise<void> {
    const { lease, store } = this.#deps;
    return this.#withRetry(() => lease.commit((fence) => store.record(this.id, result, fence)));
  }

  #withRetry<Result>(work: () => Promise<Result>): Promise<Result> {
    return withRetry("A job's progress", work, this.#shutdown.signal);
  }
}
