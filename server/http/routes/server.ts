import { z } from 'zod';
import { route, type Route } from '../route.js';

export function serverRoutes({ agentName, routes }: { agentName: string; routes: Route[] }): Route[] {
  return [
    route({
      method: 'get',
      path: '/healthz',
      summary: 'Whether the server is up',
      access: 'public',
      answer: z.object({ ok: z.literal(true) }),
      handle: () => ({ ok: true as const }),
    }),
    route({
      method: 'get',
      path: '/api/config',
      summary: "The default agent's name",
      access: 'signedIn',
      answer: z.object({ agentName: z.string() }),
      handle: () => ({ agentName }),
    }),
    route({
      method: 'get',
      path: '/api/openapi.json',
      summary: 'Every route, as an OpenAPI document',
      access: 'signedIn',
      answer: z.unknown(),
      handle: async () => (await import('../openapi.js')).describeRoutes(routes),
    }),
  ];
}
