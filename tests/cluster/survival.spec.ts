import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@playwright/test';
import fc from 'fast-check';
import { startCluster, type Cluster } from '../support/cluster.js';
import { BUILT } from '../support/process.js';
import { recordRun } from '../support/recording.js';
import { FAULTS } from '../survival/faults.js';
import { replaying, startAgents } from '../survival/replays.js';
import { SOON, type Load, type Target } from '../survival/victim.js';
import { viewing } from '../survival/viewer.js';
import { commenting, editingNotes, ingesting, voting } from '../survival/writers.js';

const ROUNDS = Number(process.env.LOCKSTEP_SURVIVAL_ROUNDS ?? Object.keys(FAULTS).length);
const FIRST_SEED = Number(process.env.LOCKSTEP_SURVIVAL_SEED ?? 1);
/** These share one database. */
const ROUNDS_A_SEED = 25;
/** The shortest lease, which keeps the rounds short. */
const LEASE_SECONDS = 1;

const fraction = fc.noBias(fc.integer({ min: 0, max: 100 })).map((percent) => percent / 100);

/** A node that is away gives no answer. One that is up may answer 503, or 409 to a command that it has already run. */
const isExpected = (error: any) =>
  !('matcherResult' in error) &&
  /fetch failed|terminated|cut off|(answered|:) (503|409)\b/.test(error.message);

/** Runs every load before, during and after the fault. */
async function underLoad(loads: Load[], fault: () => Promise<void>) {
  let over = false;
  const working = loads.map(async (load) => {
    while (!over) {
      try {
        await load.step();
      } catch (error) {
        if (!isExpected(error)) throw error;
        // A load with a connection of its own ends with that, since its copy would hand the server what that had lost.
        if (load.hangUp) break;
      }
      // At full speed the loads would starve a node that is starting.
      await sleep(40);
    }
    load.hangUp?.();
  });
  const results = await Promise.allSettled([fault().finally(() => (over = true)), ...working]);
  for (const result of results) if (result.status === 'rejected') throw result.reason;
}

/** Stands for whichever node `at` names now. */
const targetAt = (cluster: Cluster, at: () => number) =>
  new Proxy({} as Target, { get: (_, key: keyof Target) => cluster.nodes[at() % 2][key] });

async function finishedRun(server: Target, turns: string[]) {
  const config = { agentId: 'town', dimensions: ['model'], controlModel: 'control', variantModel: 'variant' };
  const { runId } = await recordRun(server, turns, config);
  const path = `/api/comparison-run/${runId}`;
  await server.api.post(`${path}/start`, { autoRun: true });
  await expect.poll(async () => (await server.api.get(path)).status, SOON).toBe('completed');
  return runId;
}

for (let done = 0; done < ROUNDS; done += ROUNDS_A_SEED) {
  const [seed, rounds] = [FIRST_SEED + done / ROUNDS_A_SEED, Math.min(ROUNDS_A_SEED, ROUNDS - done)];

  test(`seed ${seed}: two nodes lose, double and send twice nothing in ${rounds} rounds`, async () => {
    test.setTimeout(120_000 + rounds * 60_000);
    const agents = await startAgents();
    const env = { LOCKSTEP_LEASE_SECONDS: LEASE_SECONDS };
    const cluster = await startCluster({ settings: agents.settings, env, entry: BUILT });
    const loads: Load[] = [];
    let viewer: Awaited<ReturnType<typeof viewing>> | undefined;
    try {
      // Each load changes node after each fault, so one node is always checked against what the other acknowledged.
      let turn = 0;
      const [east, west] = [targetAt(cluster, () => turn), targetAt(cluster, () => turn + 1)];
      const votedOn = await finishedRun(east, ['one', 'two', 'three', 'four']);
      const watched = await replaying(east, 'town', true, agents.prompts.town);
      const driven = await replaying(west, 'model', false, agents.prompts.model);
      viewer = await viewing(() => cluster.nodes, watched.runId);
      loads.push(watched, driven, viewer, ingesting(east, 'east'), ingesting(west, 'west'));
      loads.push(commenting(east, driven.runId, 'East'), commenting(west, driven.runId, 'West'));
      loads.push(voting(east, votedOn, [0, 1]), voting(west, votedOn, [2, 3]));
      loads.push(await editingNotes(east, driven.runId), await editingNotes(west, driven.runId, 'turn:0'));

      const kinds = Object.entries(FAULTS);
      // Every fault comes once before any comes again.
      const orders = fc.noBias(fc.shuffledSubarray(kinds, { minLength: kinds.length }));
      const faults = fc.sample(orders, { seed, numRuns: Math.ceil(rounds / kinds.length) }).flat();
      const draws = fc.sample(fc.tuple(fraction, fraction, fraction), { seed, numRuns: rounds });
      let victim = 0;
      for (const [round, [moment, length, luck]] of draws.entries()) {
        const [name, fault] = faults[round];
        // The node that came through the last fault has the runs, so it is usually the next victim.
        if (name.includes('node') && luck < 0.85) victim = 1 - victim;
        await test.step(`round ${round + 1}: ${name}`, async () => {
          await underLoad(loads, async () => {
            await sleep(100 + 400 * moment);
            await fault({ cluster, victim, length, leaseMs: LEASE_SECONDS * 1000 });
            for (const { api } of cluster.nodes)
              await expect(() => api.get('/api/sessions?limit=1')).toPass(SOON);
          });
          turn++;
          await Promise.all(loads.map((load) => load.verify()));
        });
      }

      await test.step('both runs play on', async () => {
        for (const run of [watched, driven]) {
          const before = run.counts()['completed turns'];
          await expect(async () => {
            await run.step();
            expect(run.isOver() || run.counts()['completed turns'] > before + 2).toBe(true);
          }).toPass(SOON);
          await run.verify();
        }
      });
      const totals: Record<string, number> = {};
      for (const [what, count] of loads.flatMap((load) => Object.entries(load.counts()))) {
        totals[what] = (totals[what] ?? 0) + count;
      }
      console.log(`seed ${seed}: ${JSON.stringify(totals)}`);
    } catch (error) {
      for (const { output } of cluster.nodes) console.log(output.stderr.slice(-6000));
      throw error;
    } finally {
      viewer?.close();
      for (const load of loads) load.hangUp?.();
      await Promise.all([cluster.dispose(), agents.stop()]);
    }
  });
}
