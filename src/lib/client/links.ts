import { path, withQuery, type Query } from './api.js';

/** The address of every page. Session ids go in the query, where `..` and `/` are harmless. */
export const links = {
  sessions: (filter?: Query) => withQuery('/', filter),
  session: (id: string, turn?: number, find?: string | null) => withQuery('/session', { id, turn, find }),
  sideBySide: (left: string, right: string) => withQuery('/side-by-side', { left, right }),
  /** `run` is the room that the reader came from, which the page keeps them in. */
  trace: (traceId: string, view?: { span?: string | null; run?: string }) =>
    withQuery(path`/traces/${traceId}`, view),
  traces: () => '/traces',
  overview: (filter?: Query) => withQuery('/overview', filter),
  connect: () => '/connect',
  settings: () => '/settings',
  /** `turn` replays just that turn; `config` prefills the form from a stored config. */
  compare: (session: string, start?: { config?: string; turn?: number }) =>
    withQuery('/compare', { session, ...start }),
  runs: () => '/runs',
  run: (runId: string, view?: { turn?: number; comment?: string }) => withQuery(path`/runs/${runId}`, view),
  ballot: (runId: string) => path`/runs/${runId}/vote`,
  experiments: () => '/experiments',
  /** `like` is an earlier experiment to start from. */
  newExperiment: (from: { set?: string; session?: string[]; config?: string; like?: string } = {}) =>
    withQuery('/experiments/new', from),
  experiment: (id: string) => path`/experiments/${id}`,
};
