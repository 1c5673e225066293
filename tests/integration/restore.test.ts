import { copyFileSync, cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startExperiment } from '../support/experiment-review.js';
import { createRun } from '../support/replay.js';
import { scratchFolder, startTestServer } from '../support/server.js';
import { gate, startTownAgent } from '../support/town-agent.js';

const CONFIG = { variants: [{ model: 'other' }] };

/** Each leaves a folder to open. It is called while an experiment and a run are in mid-turn, and returns what to do after. */
const WAYS = {
  async 'a backup'(server, path) {
    await server.api.post('/api/backup', { path });
    return () => path;
  },
  async 'a backup copied over the original'(server, path) {
    await server.api.post('/api/backup', { path });
    return () => {
      copyFileSync(join(path, 'review.db'), join(server.dataDir, 'review.db'));
      return server.dataDir;
    };
  },
  async 'a copy of the files'(server, path) {
    cpSync(server.dataDir, path, { recursive: true });
    return () => path;
  },
};

test.each(Object.entries(WAYS))('%s sends nothing until someone asks', async (_way, copy) => {
  const held = gate();
  let prompts = 0;
  const agent = await startTownAgent({
    async script(turn) {
      prompts += 1;
      await turn.hold(held);
      turn.say('Done');
    },
  });
  const original = await startTestServer({ agentUrl: agent.url });
  const scratch = scratchFolder();
  let restored;
  onTestFinished(async () => {
    await Promise.all([restored?.dispose(), original.dispose(), agent.stop()]);
    rmSync(scratch, { recursive: true, force: true });
  });
  const options = { concurrency: 1, checks: [{ type: 'contains', text: 'Done' }] };
  const experiment = await startExperiment(original, [['a'], ['b'], ['c']], CONFIG, options);
  const run = await createRun(original, ['one', 'two'], CONFIG);
  await run.post('start', { autoRun: true });
  await vi.waitUntil(() => prompts === 4, 30_000);
  const restore = await copy(original, join(scratch, 'copy'));
  held.open();
  await Promise.all([experiment.finished(), run.reaches({ status: 'completed' })]);
  await original.stop();
  expect(prompts).toBe(10);

  restored = await startTestServer({ dataDir: restore(), agentUrl: agent.url });
  restored = await restored.restart();
  const { status, results } = await restored.api.get(experiment.path);
  expect(status).toBe('cancelled');
  expect(results.noResult).toMatchObject({
    retryable: 3,
    causes: [{ cause: 'interrupted' }, { example: expect.stringContaining('a backup or a copy') }],
  });
  expect((await restored.api.get(`/api/comparison-run/${run.id}`)).arms.control.autoRun).toBe(false);
  expect(prompts).toBe(10);

  await restored.api.post(`${experiment.path}/retry`);
  await vi.waitUntil(async () => (await restored.api.get(experiment.path)).status === 'completed', 30_000);
  expect(prompts).toBe(16);
});
