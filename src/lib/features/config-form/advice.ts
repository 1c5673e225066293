import { api, apiUrl } from '../../client/api.js';
import { VARIANT_NAMES, type VariantName } from '../../protocol/arm-names.js';
import type { Suggestion } from '../../protocol/analysis.js';

/** A change that an analysis suggested. */
export interface Advice {
  suggestion: Suggestion;
  /** Whether it builds on the config's variant, rather than on the agent as it is. */
  onVariant: boolean;
  /** Which variant that is, if the config has several. */
  arm?: VariantName;
}

/** Loads the suggested change that the form's URL refers to, if any. */
export async function loadAdvice(query: URLSearchParams, signal: AbortSignal): Promise<Advice | null> {
  const [sessionId, runId] = [query.get('advisedSession'), query.get('advisedRun')];
  if (!sessionId && !runId) return null;
  const analysis = runId
    ? await api.get(apiUrl('/api/comparison-analysis/:runId', { runId }), {}, signal)
    : await api.get('/api/session-analyses', { sessionId }, signal);
  const arm = VARIANT_NAMES.find((name) => name === query.get('arm'));
  const own =
    ('variants' in analysis && analysis.variants?.find((variant) => variant.arm === arm)) || analysis;
  const suggestion = 'suggestion' in own ? own.suggestion : null;
  return suggestion && { suggestion, onVariant: query.get('onVariant') === 'true', arm };
}
