import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@playwright/test';
import fc from 'fast-check';
import { Sqlite } from '../../server/store/sqlite/database.js';
import { replaying, startAgents } from './replays.js';
import { startVictim, type Load, type Victim } from './victim.js';
import { watch } from './watcher.js';
import { commenting, editingNotes, ingesting } from './writers.js';

const KILLS = Number(process.env.LOCKSTEP_SURVIVAL_KILLS ?? 4);
const FIRST_SEED = Number(process.env.LOCKSTEP_SURVIVAL_SEED ?? 1);
/** These share one data folder and one open page. */
const KILLS_A_SEED = 20;

const moment = fc.noBias(fc.integer({ min: 0, max: 1500 }));

/** Runs every load for `ms` after its first step, and kills the server under them. */
async function killUnder(loads: Load[], server: Victim, ms: number) {
  let killed = false;
  await Promise.all(loads.map((load) => load.step()));
  const working = Promise.all(
    loads.map(async (load) => {
      try {
        while (!killed) await load.step();
      } catch (error) {
        if (!killed || 'matcherResult' in (error as object)) throw error;
      }
    }),
  );
  await Promise.race([sleep(ms), working]);
  killed = true;
  expect(await server.kill(), 'what the server logged').toBe('');
  await working;
  for (const load of loads) load.hangUp?.();
}

function expectIntact(path: string) {
  const db = new Sqlite(path);
  const found = [db.pragma('integrity_check', { simple: true }), db.pragma('foreign_key_check')];
  db.close();
  expect(found).toEqual(['ok', []]);
}

for (let done = 0; done < KILLS; done += KILLS_A_SEED) {
  const [seed, kills] = [FIRST_SEED + done / KILLS_A_SEED, Math.min(KILLS_A_SEED, KILLS - done)];

  test(`seed ${seed}: nothing is lost, doubled or sent twice in ${kills} kills`, async ({ page }) => {
    test.setTimeout(120_000 + kills * 60_000);
    const agents = await startAgents();
    const server = await startVictim(agents.settings);
    const loads: Load[] = [];
    try {
      const watched = await replaying(server, 'town', true, agents.prompts.town);
      const driven = await replaying(server, 'model', false, agents.prompts.model);
      const browser = await watch(page, server, watched);
      loads.push(watched, driven, ingesting(server, 'east'), ingesting(server, 'west'));
      loads.push(commenting(server, driven.runId), await editingNotes(server, driven.runId));

      const moments = fc.sample(fc.tuple(moment, moment), { seed, numRuns: kills });
      for (const [round, [underLoadMs, startingMs]] of moments.entries()) {
        await test.step(`kill ${round + 1}, after ${underLoadMs} ms`, async () => {
          await browser.type(`before ${round}, `);
          await killUnder(loads, server, underLoadMs);
          await browser.type(`during ${round}. `);
          if (round % 4 === 2) await server.killWhileStarting(startingMs);
          await server.restart();
          for (const load of loads) await load.verify();
          await browser.verify();
        });
      }

      await server.kill();
      for (const file of ['telemetry.db', 'review.db']) expectIntact(join(server.dataDir, file));
      const totals: Record<string, number> = {};
      for (const [what, count] of loads.flatMap((load) => Object.entries(load.counts()))) {
        totals[what] = (totals[what] ?? 0) + count;
      }
      console.log(`seed ${seed}: ${JSON.stringify(totals)}`);
      expect(totals['completed turns'] + totals.retries).toBeGreaterThan(0);
    } finally {
      for (const load of loads) load.hangUp?.();
      await Promise.all([server.dispose(), agents.stop()]);
    }
  });
}
