import { afterAll, beforeAll, expect, test } from 'vitest';
import { apiClient, startTestServer } from '../support/server.js';

let server;
beforeAll(async () => (server = await startTestServer()));
afterAll(() => server.dispose());

test('the API needs the token, and the health check does not', async () => {
  expect(await server.api.get('/api/config')).toEqual({ agentName: 'Agent' });
  expect((await apiClient(server.url).request('GET', '/api/config')).status).toBe(401);
  expect((await apiClient(server.url, 'wrong').request('GET', '/api/config')).status).toBe(401);
  expect(await apiClient(server.url).get('/healthz')).toEqual({ ok: true });
});

test('the OpenAPI document lists every route', async () => {
  const { paths } = await server.api.get('/api/openapi.json');
  expect(Object.values(paths).flatMap((path: any) => Object.keys(path))).toHaveLength(
    server.app.routes.length,
  );
});
