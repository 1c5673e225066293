import { api } from '$lib/client/api.js';
import { Resource } from '$lib/client/resource.svelte.js';
import type { ScoreSummary } from '$lib/protocol/scores.js';

/** The names and labels in use, to suggest. It counts every score, so load it only while a form is open. */
export const loadScoreNames = (): Resource<ScoreSummary[]> =>
  new Resource((signal) => api.get('/api/score-names', {}, signal));
