import { afterAll, beforeAll } from 'vitest';
import { createRun, runAt } from '../replay.js';
import type { RecordedTurn } from '../recording.js';
import { startTestServer, type TestServer } from '../server.js';
import { startA2aShop } from './a2a.js';
import { startAiSdkShop } from './ai-sdk.js';
import { startAgUiShop, startJsonShop, startLangGraphShop, startOpenAiShop } from './scripted.js';

export const SHOPS = {
  openai: startOpenAiShop,
  'ai-sdk': startAiSdkShop,
  'ag-ui': startAgUiShop,
  a2a: startA2aShop,
  langgraph: startLangGraphShop,
  json: startJsonShop,
};

export const JSON_FIELDS = { body: { q: '{message}', thread: '{sessionId}' }, answer: 'reply.text' };

/** One Lockstep for a whole test file, to which each test adds its own agents as the file would. */
export function sharedLockstep() {
  let count = 0;
  const shared = {
    server: undefined as unknown as TestServer,
    /** Returns the agent's id. */
    async addAgent(protocol: string, url: string, fields: object = {}) {
      const id = `shop-${++count}`;
      const setting = {
        id,
        kind: 'http',
        name: 'Shop',
        protocol,
        url,
        ...(protocol === 'json' && JSON_FIELDS),
        ...fields,
      };
      await shared.server.app.settings.update((now) => ({
        ...now,
        agents: [...(now.agents ?? []), setting],
      }));
      return id;
    },
    /** Plays a new session on auto, with the control alone unless `config` has variants. */
    async play(agentId: string, turns: (string | RecordedTurn)[], config: object = {}) {
      const run = await createRun(shared.server, turns, {
        agentId,
        dimensions: undefined,
        variants: [],
        ...config,
      });
      await run.post('start', { autoRun: true });
      return run;
    },
    async playSession(agentId: string, sessionId: string, variants: object[] = []) {
      const { api } = shared.server;
      const { id: configId } = await api.post('/api/comparison-config', { agentId, variants });
      const run = runAt(
        shared.server,
        (await api.post('/api/run-comparison', { sessionId, configId })).runId,
      );
      await run.post('start', { autoRun: true });
      return run;
    },
  };
  beforeAll(async () => void (shared.server = await startTestServer()));
  afterAll(() => shared.server.dispose());
  return shared;
}
