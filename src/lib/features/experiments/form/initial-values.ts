import { api, ApiError, apiUrl } from '$lib/client/api.js';
import { draftFor, type Draft } from '$lib/features/config-form/draft.js';
import { loadInitialDraft } from '$lib/features/config-form/initial-draft.js';
import type { Dataset } from '$lib/protocol/datasets.js';
import type { Check } from '$lib/protocol/experiment.js';

export interface InitialValues {
  sessionIds: string[];
  /** Empty if the chosen sessions are played. */
  datasetId: string;
  datasets: Dataset[];
  config: Draft;
  checks: Check[];
  repeats: number;
  concurrency: number;
  costCap: number | null;
}

/** Two repeats are the fewest that show how much control differs from itself. */
const DEFAULTS = { repeats: 2, concurrency: 4, costCap: null };

/** Loads the form's initial values from the URL's query, falling back to those used last. */
export async function loadInitialValues(query: URLSearchParams, signal: AbortSignal): Promise<InitialValues> {
  const [likeId, configId] = ['like', 'config'].map((key) => query.get(key));
  const [datasets, [latest], { suggestion }] = await Promise.all([
    api.get('/api/datasets', {}, signal),
    api.get('/api/experiments', { limit: 1 }, signal),
    api.get('/api/demo', {}, signal),
  ]);
  const earlierId = likeId ?? latest?.id;
  const earlier = earlierId
    ? await api.get(apiUrl('/api/experiments/:id', { id: earlierId }), {}, signal)
    : null;
  const like = likeId ? earlier : null;
  const datasetId = query.get('dataset') ?? query.get('set') ?? like?.dataset?.id;
  const dataset = datasets.find(({ id }) => id === datasetId);
  if (datasetId && !dataset) throw new ApiError(404, 'That dataset has been deleted.');
  const cases = dataset
    ? await api.get(apiUrl('/api/datasets/:id/cases', { id: dataset.id }), {}, signal)
    : [];
  const hasOwnChecks = cases.some(({ checks }) => checks.length > 0);

  const inherited = like?.trials.map(({ sessionId }) => sessionId) ?? [];
  const { repeats, concurrency, costCap } = earlier ?? DEFAULTS;
  const sessionIds = [
    ...new Set([
      ...query.getAll('session'),
      ...cases.map(({ id, sessionId }) => sessionId ?? id),
      ...inherited,
    ]),
  ];
  // Reuse checks only if the sessions overlap. Checks name one agent's words and tools, so on another agent's
  // sessions every run would be a tie.
  const chosen = new Set(sessionIds);
  const related = earlier?.trials.some(({ sessionId }) => chosen.has(sessionId)) ? earlier : like;
  return {
    sessionIds: dataset ? [] : sessionIds,
    datasetId: dataset?.id ?? '',
    datasets,
    config: like
      ? draftFor(like.config)
      : await loadInitialDraft({ configId: configId ?? null, sessionIds }, signal),
    checks: (hasOwnChecks ? like?.checks : (related?.checks ?? suggestion?.checks)) ?? [],
    repeats,
    concurrency,
    costCap,
  };
}
