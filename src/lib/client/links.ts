import { path, withQuery, type Query } from './api.js';

interface CompareOptions {
  /** Replays just that turn. */
  turn?: number;
  /** Replays just that model call. */
  spanId?: string;
  config?: string | null;
  /** The session or run whose suggested change fills the form. `onVariant` adds it to the config's variant. */
  advisedSession?: string;
  advisedRun?: string;
  onVariant?: boolean;
  /** Which of several variants the suggestion is for. */
  arm?: string;
}

/** Builds the URL of every page. Session ids go in the query, because `..` or `/` in one would break a path. */
export const links = {
  sessions: (filter?: Query) => withQuery('/', filter),
  session: (id: string, turn?: number, find?: string | null) => withQuery('/session', { id, turn, find }),
  sideBySide: (left: string, right: string) => withQuery('/side-by-side', { left, right }),
  /** A session, at the first turn that a trace recorded. */
  sessionAtTrace: (id: string, trace: string) => withQuery('/session', { id, trace }),
  /**
   * `run`, or `session` and `turn`, say where the user came from, and so where the back link leads. With `run`, the
   * trace page also keeps them in that run's presence room.
   */
  trace: (traceId: string, view?: { span?: string | null; run?: string; session?: string; turn?: number }) =>
    withQuery(path`/traces/${traceId}`, view),
  traces: () => '/traces',
  overview: (filter?: Query) => withQuery('/overview', filter),
  inbox: () => '/inbox',
  connect: () => '/connect',
  settings: () => '/settings',
  members: (view?: { tab: string; before?: number }) => withQuery('/members', view),
  queues: () => '/queues',
  queue: (id: string) => path`/queues/${id}`,
  /** A session with a queue's rubric above it. */
  queuedSession: (queue: string, id: string) => withQuery('/session', { id, queue }),
  analyses: () => '/analyses',
  analysis: (jobId: string) => path`/analyses/${jobId}`,
  compare: (session: string, options?: CompareOptions) => withQuery('/compare', { session, ...options }),
  runs: () => '/runs',
  run: (runId: string, view?: { turn?: number; comment?: string; arm?: string }) =>
    withQuery(path`/runs/${runId}`, view),
  ballot: (runId: string) => path`/runs/${runId}/vote`,
  datasets: () => '/datasets',
  dataset: (id: string) => path`/datasets/${id}`,
  /** Without `caseId`, the form for a new case. */
  case: (datasetId: string, caseId?: string) => withQuery(path`/datasets/${datasetId}/case`, { id: caseId }),
  experiments: () => '/experiments',
  /** `like` is an earlier experiment to start from. */
  newExperiment: (from: { dataset?: string; session?: string[]; config?: string; like?: string } = {}) =>
    withQuery('/experiments/new', from),
  experiment: (id: string) => path`/experiments/${id}`,
  experimentReview: (id: string, view?: { run: string; turn: number }) =>
    withQuery(path`/experiments/${id}/review`, view),
};
