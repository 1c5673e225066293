import { expect, onTestFinished, test } from 'vitest';
import { startCluster } from '../support/cluster.js';
import { createRun, runAt } from '../support/replay.js';
import { viewRun } from '../support/run-viewer.js';
import { startTownAgent } from '../support/town-agent.js';

const cutOff = { status: 'interrupted', output: 'Half', attempt: 1 };

test('with the default lease, a killed node is replaced within 15 s, and one that stops hands over', async () => {
  const agent = await startTownAgent({ script: (turn) => (turn.say('Half'), turn.hang()) });
  onTestFinished(agent.stop);
  const cluster = await startCluster({ args: ['--agent-url', agent.url] });
  onTestFinished(cluster.dispose);
  const [a, b] = cluster.nodes;
  const onA = await createRun(a, ['one', 'two'], { variants: [] });
  const onB = runAt(b, onA.id);
  // This viewer starts on the node that dies, and takes its copy of the document to the other.
  const viewer = await viewRun(() => cluster.nodes, onA.id);
  onTestFinished(viewer.close);
  const turns = () => viewer.run().arms?.control.turns;
  await onA.post('start', { autoRun: true });
  const isSaved = async () => (await cluster.query(`SELECT 1 FROM attempts WHERE body LIKE '%Half%'`)).length;
  await expect.poll(isSaved, { interval: 200 }).toBe(1);

  const diedAt = Date.now();
  await a.kill('SIGKILL');
  const restarted = cluster.startNode(0);
  expect(await onB.get()).toMatchObject({ arms: { control: { turns: [{ status: 'streaming' }] } } });
  const refused = await onB.attempt('cancel');
  expect([refused.status, refused.body.error]).toEqual([503, expect.stringContaining('Retry shortly')]);
  await expect.poll(turns).toMatchObject([cutOff]);
  expect(Date.parse((await onB.get()).updatedAt) - diedAt).toBeLessThan(15_000);
  expect(agent.prompts).toHaveLength(1);

  const second = await createRun(b, ['three'], { variants: [] });
  await second.post('start', { autoRun: true });
  await second.reaches({ arms: { control: { turns: [{ output: 'Half' }] } } });
  const onNewNode = runAt(await restarted, second.id);
  expect(await b.kill('SIGTERM')).toBe(0);
  expect(await onNewNode.get()).toMatchObject({ arms: { control: { turns: [cutOff] } } });
  await onNewNode.post('retry', { arm: 'control', turn: 0 });
  await expect.poll(() => agent.prompts.map(({ text }) => text)).toEqual(['one', 'three', 'three']);
});
