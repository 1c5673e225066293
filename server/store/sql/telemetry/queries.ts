import { Aggregates } from './aggregates/index.js';
import { listSessions } from './list/sessions.js';
import type { ReadContext, Reads } from './reads.js';
import { listScores, responseSpans } from './scores/reads.js';
import { findSimilar } from './search/similar.js';

type Queries = Pick<
  Reads,
  'sessions' | 'facets' | 'overview' | 'similar' | 'scores' | 'scoreNames' | 'scoreOverview' | 'responseSpans'
>;

/** The reads that look across sessions. */
export function createQueries({ hasScores }: ReadContext): Queries {
  const aggregates = new Aggregates(hasScores);
  return {
    sessions: (sql, query) => listSessions(sql, query, hasScores),
    facets: (sql, filter) => aggregates.facets(sql, filter),
    overview: (sql, query) => aggregates.overview(sql, query),
    similar: findSimilar,
    scores: listScores,
    scoreNames: (sql) => aggregates.scoreNames(sql),
    scoreOverview: (sql, filter) => aggregates.scoreOverview(sql, filter),
    responseSpans,
  };
}
