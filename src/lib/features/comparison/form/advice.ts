import { api, path } from '../../../client/api.js';
import type { Suggestion } from '../../../protocol/analysis.js';

/** A change that an analysis suggested. */
export interface Advice {
  suggestion: Suggestion;
  /** Whether it builds on the config's variant, rather than on the agent as it is. */
  onVariant: boolean;
}

/** The advice that the form's address names, if any. */
export async function loadAdvice(query: URLSearchParams, signal: AbortSignal): Promise<Advice | null> {
  const [sessionId, runId] = [query.get('advisedSession'), query.get('advisedRun')];
  if (!sessionId && !runId) return null;
  const url = runId ? path`/api/comparison-analysis/${runId}` : '/api/session-analyses';
  const { suggestion } = await api.get<{ suggestion: Suggestion | null }>(url, { sessionId }, signal);
  return suggestion && { suggestion, onVariant: query.get('onVariant') === 'true' };
}
