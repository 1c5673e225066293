import { z } from 'zod';
import { id, MAX_PAGE_SIZE, success, SUCCESS } from '../../../src/lib/protocol/common.js';
import {
  overview,
  overviewQuery,
  sessionFacets,
  sessionFilter,
  sessionQuery,
  sessionRow,
  telemetryStatus,
} from '../../../src/lib/protocol/telemetry.js';
import type { TelemetryStore } from '../../store/telemetry-store.js';
import { route } from '../route.js';

export function sessionListRoutes(telemetry: TelemetryStore) {
  return [
    route({
      method: 'get',
      path: '/api/sessions',
      summary: 'List, search and filter sessions',
      access: { may: 'browse' },
      query: sessionQuery,
      answer: z.array(sessionRow),
      handle: async ({ query }) => (await telemetry.encoded('sessions', query)) ?? [],
    }),
    route({
      method: 'get',
      path: '/api/session-facets',
      summary: 'How many sessions match a filter, and the values that each filter can take',
      access: { may: 'browse' },
      query: sessionFilter,
      answer: sessionFacets,
      handle: ({ query }) => telemetry.facets(query),
    }),
    route({
      method: 'get',
      path: '/api/overview',
      summary: 'Volume, latency, tokens, cost and errors over time, by model, environment or release',
      access: { may: 'browse' },
      query: overviewQuery,
      answer: overview,
      handle: ({ query }) => telemetry.overview(query),
    }),
    route({
      method: 'post',
      path: '/api/missing-sessions',
      summary: 'Which of these ids name no session',
      access: { may: 'browse' },
      body: z.object({ sessionIds: z.array(id).max(MAX_PAGE_SIZE) }),
      answer: z.object({ sessionIds: z.array(z.string()) }),
      handle: async ({ body }) => ({ sessionIds: await telemetry.missing(body.sessionIds) }),
    }),
    route({
      method: 'get',
      path: '/api/comparison-session-ids',
      summary: 'The sessions that replays created',
      access: { may: 'browse' },
      answer: z.object({ sessionIds: z.array(z.string()) }),
      handle: async () => ({ sessionIds: await telemetry.replaySessionIds() }),
    }),
    route({
      method: 'get',
      path: '/api/telemetry-status',
      summary: 'How much telemetry is stored, and whether it is being derived again',
      access: { may: 'browse' },
      answer: telemetryStatus,
      handle: () => telemetry.status(),
    }),
    route({
      method: 'post',
      path: '/api/reset-database',
      summary: 'Delete all telemetry. Runs and reviews stay',
      access: { may: 'administer' },
      answer: success,
      async handle() {
        await telemetry.reset();
        return SUCCESS;
      },
    }),
  ];
}
