import { z } from 'zod';
import { json } from '../../src/lib/protocol/common.js';
import { route, type Route } from '../http/route.js';
import type { RouterDeps } from '../http/router.js';
import { routeClient } from './route-client.js';

export interface McpDeps {
  access: RouterDeps;
  /** The routes that the tools call. */
  routes: Route[];
}

/** The Model Context Protocol's endpoint. It keeps no state between requests, so each one is checked by itself. */
export function mcpRoutes({ access, routes }: McpDeps): Route[] {
  return [
    route({
      method: 'post',
      path: '/mcp',
      summary: 'The Model Context Protocol, for coding agents',
      access: { may: 'browse' },
      body: json,
      answer: { contentTypes: ['application/json'] },
      async handle({ body, request, response }) {
        const { answerMcp } = await import('./server.js');
        const api = routeClient(routes, access, request, response);
        const origin = access.authenticator.originForGuests(request);
        await answerMcp({ api, origin }, request, response, body);
      },
    }),
    route({
      method: 'get',
      path: '/mcp',
      summary: 'Tells an MCP client that Lockstep sends no messages unasked',
      access: { may: 'browse' },
      status: 405,
      answer: z.object({ error: z.string() }),
      handle({ response }) {
        response.set('Allow', 'POST');
        return { error: 'This is the address for MCP clients, which send POST requests.' };
      },
    }),
  ];
}
