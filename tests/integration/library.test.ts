import { once } from 'node:events';
import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import express from 'express';
import { afterEach, beforeEach, expect, test } from 'vitest';
import * as library from '../../server/index.js';
import { openDocument } from '../support/live.js';
import { recordSession } from '../support/recording.js';
import { apiClient, scratchFolder } from '../support/server.js';
import { startTownAgent } from '../support/town-agent.js';

let folder, agent;
beforeEach(async () => ([folder, agent] = [scratchFolder(), await startTownAgent()]));
afterEach(async () => {
  await agent.stop();
  rmSync(folder, { recursive: true });
});

const urlOf = (server) => `http://127.0.0.1:${server.address().port}`;

test('the default ports', () => {
  expect([library.DEFAULT_DEBUGGER_PORT, library.DEFAULT_OTLP_PORT]).toEqual([4000, 4318]);
});

test("what the server recorded can be replayed through routes in a host's own app", async () => {
  const options = { dbPath: join(folder, 'traces.db'), agentName: 'Shop', agentServerUrl: agent.url };
  const own = await library.startDebuggerServer({ ...options, port: 0, otlpPort: 0 });
  expect(own.grpcPort).toBeNull();
  expect(statSync(join(folder, 'token')).mode & 0o777).toBe(0o600);
  await recordSession({ otlpUrl: urlOf(own.otlpServer) }, 's', ['hello']);
  await own.stop();

  const routes = library.createDebuggerRoutes(options);
  expect(routes.token).toBe(own.token);
  const host = express()
    .use(express.json(), routes)
    .get('/mine', (_request, response) => void response.json('untouched'))
    .listen(0, '127.0.0.1');
  routes.attach(host);
  await once(host, 'listening');

  const api = apiClient(urlOf(host), routes.token);
  expect(await api.get('/api/config')).toEqual({ agentName: 'Shop' });
  const { id: configId } = await api.post('/api/comparison-config', { dimensions: [] });
  const { runId } = await api.post('/api/run-comparison', { sessionId: 's', configId });
  const document = await openDocument(
    urlOf(host),
    (await api.get(`/api/comparison-run/${runId}`)).room,
    routes.token,
  );
  await api.post(`/api/comparison-run/${runId}/start`, { autoRun: true });
  await expect.poll(() => document.run().arms.variant.turns[0]?.output).toBe('base-model heard: hello');
  document.close();

  await routes.close();
  expect(await apiClient(urlOf(host)).get('/mine')).toBe('untouched');
  host.closeAllConnections();
  host.close();
});
