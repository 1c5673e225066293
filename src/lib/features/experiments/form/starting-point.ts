import { api, ApiError, path } from '$lib/client/api.js';
import type { Config } from '$lib/protocol/config.js';
import type { DemoSuggestion } from '$lib/protocol/demo.js';
import type { Check, Experiment, ExperimentSummary } from '$lib/protocol/experiment.js';
import type { SessionSet } from '$lib/protocol/telemetry.js';

export interface StartingPoint {
  sessionIds: string[];
  sets: SessionSet[];
  config: Config | null;
  checks: Check[];
  repeats: number;
  concurrency: number;
  costCap: number | null;
}

/** Two repeats are the fewest that show how much control differs from itself. */
const DEFAULTS = { repeats: 2, concurrency: 4, costCap: null };

/** What the form starts from: what the address names, and otherwise what was used last. */
export async function loadStartingPoint(query: URLSearchParams, signal: AbortSignal): Promise<StartingPoint> {
  const get = <T>(url: string, search = {}) => api.get<T>(url, search, signal);
  const [likeId, configId, setId] = ['like', 'config', 'set'].map((key) => query.get(key));
  const [sets, config, [latest], { suggestion }] = await Promise.all([
    get<SessionSet[]>('/api/session-sets'),
    get<Config | null>(configId ? path`/api/comparison-config/${configId}` : '/api/comparison-config'),
    get<ExperimentSummary[]>('/api/experiments', { limit: 1 }),
    get<{ suggestion: DemoSuggestion | null }>('/api/demo'),
  ]);
  const earlierId = likeId ?? latest?.id;
  const earlier = earlierId ? await get<Experiment>(path`/api/experiments/${earlierId}`) : null;
  const like = likeId ? earlier : null;
  const set = sets.find(({ id }) => id === setId);
  if (setId && !set) throw new ApiError(404, 'That set of sessions has been deleted.');

  const inherited = like?.trials.map(({ sessionId }) => sessionId) ?? [];
  const { repeats, concurrency, costCap } = earlier ?? DEFAULTS;
  return {
    sessionIds: [...new Set([...query.getAll('session'), ...(set?.sessionIds ?? []), ...inherited])],
    sets,
    config: like?.config ?? config,
    checks: earlier?.checks ?? suggestion?.checks ?? [],
    repeats,
    concurrency,
    costCap,
  };
}
