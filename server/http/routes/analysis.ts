import { z } from 'zod';
import {
  analysisJob,
  analysisJobDetail,
  batchInput,
  batchResult,
  comparisonAnalysis,
  comparisonAnalysisState,
  failureGroup,
  sessionAnalysis,
  sessionAnalysisState,
  similarSessions,
} from '../../../src/lib/protocol/analysis.js';
import { id, paging, success, SUCCESS } from '../../../src/lib/protocol/common.js';
import type { Analysis } from '../../analysis/index.js';
import { found } from '../../util/errors.js';
import { route } from '../route.js';

const sessionIdQuery = z.object({ sessionId: id });
const MAX_SIMILAR_SESSIONS = 1000;
const similarPaging = {
  ...paging(10),
  limit: z.coerce.number().int().min(1).max(MAX_SIMILAR_SESSIONS).default(10),
};

// Each route with a session id in its path also exists with the id in the query, because an id can be `..`,
// which browsers remove from a path.
function sessionAnalysisRoutes({ sessions }: Analysis) {
  return [
    route({
      method: 'post',
      path: '/api/analyze-session/:sessionId',
      summary: 'Analyse a session or an arm, replacing its stored analysis',
      access: { may: 'drive', on: 'session' },
      answer: sessionAnalysis,
      handle: ({ params }) => sessions.analyze(params.sessionId),
    }),
    route({
      method: 'post',
      path: '/api/session-analysis',
      summary: 'Analyse the session that the query names',
      access: { may: 'drive', on: 'session' },
      query: sessionIdQuery,
      answer: sessionAnalysis,
      handle: ({ query }) => sessions.analyze(query.sessionId),
    }),
    route({
      method: 'get',
      path: '/api/session-analysis',
      summary: "A session's analysis or null, whether it is out of date, and whether one is being made",
      access: { may: 'watch', on: 'session' },
      query: sessionIdQuery,
      answer: sessionAnalysisState,
      handle: ({ query }) => sessions.state(query.sessionId),
    }),
    route({
      method: 'get',
      path: '/api/session-analyses',
      summary: 'Stored analyses, newest first; with `sessionId`, that one',
      access: { may: 'watch', on: 'session' },
      query: z.object({ sessionId: id.optional(), ...paging(50) }),
      answer: z.union([z.object({ analyses: z.array(sessionAnalysis) }), sessionAnalysis]),
      handle: async ({ query: { sessionId, ...page } }) =>
        sessionId === undefined ? { analyses: await sessions.list(page) } : sessions.get(sessionId),
    }),
    route({
      method: 'get',
      path: '/api/session-analyses/:sessionId/similar',
      summary: 'The sessions most like one, best first. It need not have been analysed',
      access: { may: 'browse' },
      query: z.object(similarPaging),
      answer: similarSessions,
      handle: ({ params, query }) => sessions.similar(params.sessionId, query),
    }),
    route({
      method: 'get',
      path: '/api/similar-sessions',
      summary: 'The sessions most like the one that the query names',
      access: { may: 'browse' },
      query: sessionIdQuery.extend(similarPaging),
      answer: similarSessions,
      handle: ({ query: { sessionId, ...page } }) => sessions.similar(sessionId, page),
    }),
  ];
}

function jobRoutes({ jobs }: Analysis) {
  return [
    route({
      method: 'post',
      path: '/api/analyze-all-sessions',
      summary: 'Analyse many sessions as a job; with `background`, answer at once',
      access: { may: 'analyze' },
      body: batchInput,
      answer: z.object({ jobId: z.string(), results: z.array(batchResult).optional() }),
      async handle({ body: { sessionIds, background } }) {
        const jobId = await jobs.start(sessionIds);
        return background ? { jobId } : { jobId, results: await jobs.finished(jobId) };
      },
    }),
    route({
      method: 'get',
      path: '/api/analysis-jobs',
      summary: 'Analysis jobs, newest first',
      access: { may: 'browse' },
      query: z.object(paging(50)),
      answer: z.array(analysisJob),
      handle: ({ query }) => jobs.list(query),
    }),
    route({
      method: 'get',
      path: '/api/analysis-jobs/:id',
      summary: "A job's progress and its sessions: errors first, then the worst",
      access: { may: 'browse' },
      query: z.object(paging(1000)),
      answer: analysisJobDetail,
      handle: ({ params, query }) => jobs.get(params.id, query),
    }),
    route({
      method: 'get',
      path: '/api/analysis-jobs/:id/groups',
      summary: "A job's sessions by kind of failure, the largest group first",
      access: { may: 'browse' },
      answer: z.array(failureGroup),
      handle: ({ params }) => jobs.groups(params.id),
    }),
    route({
      method: 'post',
      path: '/api/analysis-jobs/:id/cancel',
      summary: 'Cancel the sessions that a job has not begun',
      access: { may: 'analyze' },
      answer: success,
      handle: ({ params }) => jobs.cancel(params.id).then(() => SUCCESS),
    }),
    route({
      method: 'delete',
      path: '/api/analysis-jobs/:id',
      summary: 'Delete a job that has ended; its analyses stay',
      access: { may: 'delete' },
      answer: success,
      handle: ({ params }) => jobs.delete(params.id).then(() => SUCCESS),
    }),
  ];
}

function runAnalysisRoutes({ runs }: Analysis) {
  const access = { may: 'watch', on: 'run' } as const;
  return [
    route({
      method: 'post',
      path: '/api/analyze-comparison/:runId',
      summary: 'Analyse a run, replacing its stored analysis',
      access: { may: 'drive', on: 'run' },
      answer: comparisonAnalysis,
      handle: ({ params }) => runs.analyze(params.runId),
    }),
    route({
      method: 'get',
      path: '/api/comparison-analysis/:runId',
      summary: "A run's stored analysis",
      access,
      answer: comparisonAnalysis,
      handle: async ({ params: { runId } }) => found(await runs.get(runId), `analysis of run "${runId}"`),
    }),
    route({
      method: 'get',
      path: '/api/comparison-analysis/:runId/exists',
      summary: 'Whether a run has been analysed',
      access,
      answer: z.object({ exists: z.boolean() }),
      handle: async ({ params }) => ({ exists: await runs.exists(params.runId) }),
    }),
    route({
      method: 'get',
      path: '/api/comparison-analysis/:runId/state',
      summary: "A run's analysis or null, and whether one is being made",
      access,
      answer: comparisonAnalysisState,
      handle: ({ params }) => runs.state(params.runId),
    }),
  ];
}

export function analysisRoutes({ analysis }: { analysis: Analysis }) {
  return [...sessionAnalysisRoutes(analysis), ...jobRoutes(analysis), ...runAnalysisRoutes(analysis)];
}
