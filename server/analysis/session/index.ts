import type {
  SessionAnalysis,
  SessionAnalysisState,
  SimilarSessions,
} from '../../../src/lib/protocol/analysis.js';
import type { Page } from '../../../src/lib/protocol/common.js';
import { SingleFlight } from '../../leases/single-flight.js';
import type { Unsubscribe } from '../../util/channel.js';
import { AppError, found } from '../../util/errors.js';
import { log } from '../../util/log.js';
import type { SessionAnalysisStore, StoredSessionAnalysis } from '../../store/analysis-store.js';
import { withRetry } from '../../util/retry.js';
import type { AnalysisDeps } from '../deps.js';
import { configuredModel } from '../prompts.js';
import { embedSession } from './embedding.js';
import { analyzeWithModel } from './model-analysis.js';
import { analyzeWithRules } from './rules.js';
import { digestOfConversation, loadConversation, type Conversation } from './conversation.js';

export interface AnalyzeOptions {
  /** Reuses the stored analysis if the same model made it and the conversation has not changed. */
  reuse?: boolean;
  /** Runs just before the model call, and can prevent it by throwing. */
  beforeModelCall?: () => Promise<void>;
}

const deletedMeanwhile = () =>
  new AppError('not_found', 'The session was deleted while it was being analysed.');

const hasText = ({ turns }: Conversation) => turns.some(({ userInput, output }) => userInput || output);

/** Analyses single sessions, only on request. */
export class SessionAnalyses {
  readonly #store: SessionAnalysisStore;
  readonly #inFlight: SingleFlight<SessionAnalysis>;
  readonly #unsubscribe: Unsubscribe;
  readonly #deps: AnalysisDeps;

  constructor(deps: AnalysisDeps) {
    this.#deps = deps;
    this.#inFlight = new SingleFlight(deps.leases, 'session-analysis');
    this.#store = deps.store.sessions;
    this.#unsubscribe = deps.telemetry.changes.subscribe(({ deleted }) => {
      if (deleted.length === 0) return;
      this.#eraseAnalyses(deleted).catch((err: unknown) =>
        log.error({ err }, 'analyses of deleted sessions were not erased'),
      );
    });
  }

  /** Erases the analyses of deleted sessions, in case the server stopped between the deletion and its cleanup. */
  async sweep(): Promise<void> {
    const analysed = await this.#store.fromTelemetry();
    if (analysed.length > 0) await this.#eraseAnalyses(await this.#deps.telemetry.missing(analysed));
  }

  analyze(sessionId: string, options: AnalyzeOptions = {}): Promise<SessionAnalysis> {
    return this.#inFlight.run(
      sessionId,
      ({ signal, waited }) =>
        this.#analyze(sessionId, { ...options, reuse: options.reuse || waited }, signal),
      () => this.#publishChange([sessionId]),
    );
  }

  async get(sessionId: string): Promise<SessionAnalysis> {
    return found(await this.#store.load(sessionId), `analysis of session "${sessionId}"`).analysis;
  }

  async state(sessionId: string): Promise<SessionAnalysisState> {
    const running = await this.#inFlight.has(sessionId);
    const stored = await this.#store.load(sessionId);
    const conversation = stored && (await loadConversation(this.#deps, sessionId));
    const stale = conversation !== null && digestOfConversation(conversation) !== stored?.digest;
    return { analysis: stored?.analysis ?? null, stale, running };
  }

  list(page: Page): Promise<SessionAnalysis[]> {
    return this.#store.list(page);
  }

  async similar(sessionId: string, page: Page): Promise<SimilarSessions> {
    const embeddingModel = this.#deps.models.embedder()?.name;
    return found(
      await this.#deps.telemetry.similar(sessionId, { ...page, embeddingModel }),
      `session "${sessionId}"`,
    );
  }

  async close(): Promise<void> {
    await this.#inFlight.close();
    this.#unsubscribe();
  }

  async #analyze(sessionId: string, options: AnalyzeOptions, signal: AbortSignal): Promise<SessionAnalysis> {
    const conversation = found(await loadConversation(this.#deps, sessionId), `session "${sessionId}"`);
    if (conversation.runId !== null && conversation.turns.length === 0) {
      throw new AppError('conflict', 'This arm has not finished a turn yet, so there is nothing to analyse.');
    }
    const before = await this.#store.load(sessionId);
    const digest = digestOfConversation(conversation);
    // Without any text a model could only guess.
    const llm = hasText(conversation) ? configuredModel(this.#deps) : null;
    // Rerunning the rules costs nothing, but their result must not overwrite an up-to-date analysis by a model.
    const previousModel = before?.digest === digest ? before.analysis.model : null;
    const isCurrent = previousModel !== null && (!llm || llm.model.name === previousModel);

    let stored = before;
    if (!stored || !options.reuse || !isCurrent) {
      let content = analyzeWithRules(conversation);
      if (llm) {
        await options.beforeModelCall?.();
        content = await analyzeWithModel(llm, conversation, content, signal);
      }
      const analysis: SessionAnalysis = {
        session_id: sessionId,
        ...content,
        source: conversation.runId === null ? 'telemetry' : 'transcript',
        metrics: conversation.metrics,
        embeddingError: null,
        createdAt: new Date().toISOString(),
      };
      stored = { analysis, digest, embedded: before?.embedded ?? null, runId: conversation.runId };
      await this.#save(stored, signal);
    }

    const { embedded, error } = await embedSession(
      this.#deps,
      { sessionId, conversation, storedDigest: stored.embedded },
      signal,
    );
    if (signal.aborted || (embedded === stored.embedded && error === stored.analysis.embeddingError))
      return stored.analysis;
    const analysis = { ...stored.analysis, embeddingError: error };
    await this.#save({ ...stored, analysis, embedded }, signal);
    return analysis;
  }

  async #save(stored: StoredSessionAnalysis, signal: AbortSignal): Promise<void> {
    // The session may have been deleted during the analysis.
    signal.throwIfAborted();
    await withRetry('An analysis', () => this.#store.save(stored), signal);
    // Another node's word of a deletion may be late or lost.
    const { leases, telemetry } = this.#deps;
    if (!leases.isShared || stored.runId !== null) return;
    const deleted = await withRetry(
      'An analysis',
      () => telemetry.missing([stored.analysis.session_id]),
      signal,
    );
    if (deleted.length === 0) return;
    await this.#eraseAnalyses(deleted);
    throw deletedMeanwhile();
  }

  async #eraseAnalyses(deleted: string[] | 'all'): Promise<void> {
    for (const sessionId of deleted === 'all' ? this.#inFlight.keys() : deleted)
      this.#inFlight.abort(sessionId, deletedMeanwhile());
    const erased = await this.#store.erase(deleted === 'all' ? await this.#store.fromTelemetry() : deleted);
    if (erased.length > 0) this.#publishChange(erased);
  }

  #publishChange(sessionIds: string[]): void {
    this.#deps.notices.publish({ topic: 'analysis', sessionIds });
  }
}
