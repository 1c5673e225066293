import { expect } from 'vitest';
import { recordRun, type RecordedTurn } from './recording.js';

/** One run's routes. */
export function runAt(server, runId: string) {
  const path = `/api/comparison-run/${runId}`;
  const get = () => server.api.get(path);
  return {
    id: runId,
    path,
    get,
    post: (command: string, body = {}) => server.api.post(`${path}/${command}`, body),
    attempt: (command: string, body = {}) => server.api.request('POST', `${path}/${command}`, body),
    /** Waits until the run matches, and gives it. */
    async reaches(shape: object) {
      await expect.poll(get).toMatchObject(shape);
      return get();
    },
  };
}

/** Records a new session and creates a pending run of it. */
export async function createRun(server, turns: (string | RecordedTurn)[], config: object = {}) {
  const { runId, ...ids } = await recordRun(server, turns, config);
  return { ...runAt(server, runId), ...ids };
}
