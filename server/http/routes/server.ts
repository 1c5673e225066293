import { z } from 'zod';
import { demoSuggestion, type DemoSuggestion } from '../../../src/lib/protocol/demo.js';
import type { Monitoring } from '../../monitoring/index.js';
import { route, type Route } from '../route.js';

export interface ServerRouteDeps {
  agentName: string;
  /** The whole table, for the OpenAPI document. */
  allRoutes(): Route[];
  suggestion?: () => Promise<DemoSuggestion | null>;
  backup(path: string): Promise<string>;
  monitoring: Monitoring;
}

export function serverRoutes({ agentName, allRoutes, suggestion, backup, monitoring }: ServerRouteDeps) {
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
      path: '/readyz',
      summary: 'Whether the server reaches its database. If not, the status is 503',
      access: 'public',
      answer: z.object({ ready: z.literal(true), redis: z.enum(['up', 'down']).optional() }),
      handle: () => monitoring.readiness(),
    }),
    route({
      method: 'get',
      path: '/metrics',
      summary: "This node's metrics, for Prometheus",
      access: { may: 'browse' },
      answer: { contentTypes: ['text/plain'] },
      async handle({ response }) {
        const { contentType, text } = await monitoring.scrape();
        response.type(contentType).send(text);
      },
    }),
    route({
      method: 'get',
      path: '/api/config',
      summary: "The default agent's name",
      access: { may: 'connect' },
      answer: z.object({ agentName: z.string() }),
      handle: () => ({ agentName }),
    }),
    route({
      method: 'get',
      path: '/api/demo',
      summary: 'The comparison that the demo suggests, if this is one',
      access: { may: 'browse' },
      answer: z.object({ suggestion: demoSuggestion.nullable() }),
      handle: async () => ({ suggestion: (await suggestion?.()) ?? null }),
    }),
    route({
      method: 'post',
      path: '/api/backup',
      summary: "Copy the data folder, consistently, to a new folder on the server's machine",
      access: { may: 'administer' },
      body: z.object({ path: z.string().min(1).max(4096) }),
      answer: z.object({ path: z.string() }),
      handle: async ({ body }) => ({ path: await backup(body.path) }),
    }),
    route({
      method: 'get',
      path: '/api/openapi.json',
      summary: 'Every route, as an OpenAPI document',
      access: { may: 'connect' },
      answer: z.unknown(),
      handle: async () => (await import('../openapi.js')).describeRoutes(allRoutes()),
    }),
  ];
}
