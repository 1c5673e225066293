import { setTimeout as delay } from 'node:timers/promises';
import { recordSession } from './recording.js';
import { voteFor } from './review.js';
import { apiClient, type TestServer } from './server.js';

let made = 0;

/** Records one session for each list of messages, and starts an experiment on them. */
export async function startExperiment(
  server: TestServer,
  sessions: string[][],
  config: object,
  options = {},
) {
  const sessionIds = sessions.map((_, index) => `review-${made}-${index}`);
  made++;
  for (const [index, turns] of sessions.entries()) await recordSession(server, sessionIds[index]!, turns);
  const { id: configId } = await server.api.post('/api/comparison-config', config);
  const { id } = await server.api.post('/api/experiments', { sessionIds, configId, ...options });
  const path = `/api/experiments/${id}`;
  const get = () => server.api.get(path);
  return {
    id: id as string,
    path,
    sessionIds,
    get,
    /** Polls by itself, because both test runners use it. The test's own timeout ends the wait. */
    async finished() {
      while ((await get()).status === 'running') await delay(50);
      return get();
    },
    /** Makes a link to the experiment, and joins through it. */
    async invite(role: string, name = role, expiresAt?: number) {
      const link = await server.api.post(`${path}/links`, { role, expiresAt });
      const joined = await apiClient(server.url).post('/api/join', { token: link.token, name });
      const api = apiClient(server.url, joined.token);
      return {
        ...api,
        link,
        joined,
        token: joined.token as string,
        id: (await api.get('/api/me')).id as string,
      };
    },
  };
}

/** Votes on queue items for the side whose answer holds `text`, or for a `tie`. */
export async function voteOnItems(voter, items: { runId: string; turn: number }[], text: string) {
  for (const { runId, turn } of items) await voteFor(voter, `/api/comparison-run/${runId}`, turn, text);
}
