import { afterAll, beforeAll, beforeEach } from 'vitest';
import { startModelServer, type ModelServer } from './model-server.js';
import { useReviewServer } from './review-server.js';
import { batchOf, conversation } from './telemetry-records.js';

/** A server, an agent and a model server for a file's tests. Each test starts with no analysis model set. */
export function useAnalysisServer() {
  const world = Object.assign(useReviewServer(), {
    models: undefined as unknown as ModelServer,
    async configure(analysis: object, provider: Parameters<ModelServer['provider']> = []) {
      await world.server.api.put('/api/settings/providers/local', {
        ...world.models.provider(...provider),
        id: undefined,
        apiKeyEnv: 'LOCKSTEP_KEY_SCRIPTED',
      });
      await world.server.api.patch('/api/settings', { analysis });
    },
    record: (...args: Parameters<typeof conversation>) =>
      world.server.app.telemetry.write(batchOf(conversation(...args))),
  });
  process.env.LOCKSTEP_KEY_SCRIPTED = 'scripted-key';
  beforeAll(async () => void (world.models = await startModelServer()));
  beforeEach(async () => {
    await world.configure({});
    world.models.requests.length = world.models.embedded.length = 0;
  });
  afterAll(() => world.models.stop());
  return world;
}
