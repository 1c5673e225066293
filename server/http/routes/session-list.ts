import { z } from 'zod';
import { success, SUCCESS } from '../../../src/lib/protocol/common.js';
import {
  overview,
  sessionFacets,
  sessionFilter,
  sessionQuery,
  sessionRow,
  telemetryStatus,
  type SessionFilter,
} from '../../../src/lib/protocol/telemetry.js';
import type { Anchors, SessionScope, TelemetryStore } from '../../store/telemetry-store.js';
import { route } from '../route.js';

/** Scores are stored apart from telemetry, so a filter by score is first turned into ids. */
export interface SessionScores {
  /** For each expression, such as `reward<1`, what the scores that meet it are anchored to. */
  matching(expressions: string[]): Promise<Anchors[]>;
}

export async function scopeOf<Filter extends SessionFilter>(
  filter: Filter,
  scores?: SessionScores,
): Promise<Filter & SessionScope> {
  return filter.score?.length && scores ? { ...filter, among: await scores.matching(filter.score) } : filter;
}

export function sessionListRoutes(telemetry: TelemetryStore, scores?: SessionScores) {
  return [
    route({
      method: 'get',
      path: '/api/sessions',
      summary: 'List, search and filter sessions',
      access: { may: 'browse' },
      query: sessionQuery,
      answer: z.array(sessionRow),
      handle: async ({ query }) => (await telemetry.encoded('sessions', await scopeOf(query, scores))) ?? [],
    }),
    route({
      method: 'get',
      path: '/api/session-facets',
      summary: 'How many sessions match a filter, and the values that each filter can take',
      access: { may: 'browse' },
      query: sessionFilter,
      answer: sessionFacets,
      handle: async ({ query }) => telemetry.facets(await scopeOf(query, scores)),
    }),
    route({
      method: 'get',
      path: '/api/overview',
      summary: 'Volume, latency, tokens, cost and errors over time, by model',
      access: { may: 'browse' },
      query: sessionFilter,
      answer: overview,
      handle: async ({ query }) => telemetry.overview(await scopeOf(query, scores)),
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
