// The server's resident memory when idle and while ingesting, and how fast the full store ingests. Linux only.
//   npm run bench -- memory [--data FOLDER] [--spans 1000000] [--keep FOLDER]
// --keep saves the store, for `reads --keep FOLDER`.
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { memoryOf } from './support/memory.js';
import { fill, storesIn, type Server } from './support/stores.js';
import { loadWorkload } from './support/workload.js';

/** V8 gives memory back up to 35 s after the last work. */
const IDLE_MS = 45_000;
const ROUNDS = { warmUp: 2, measured: 10 };

const { values } = parseArgs({
  options: {
    data: { type: 'string' },
    spans: { type: 'string', default: '1000000' },
    keep: { type: 'string' },
  },
});
const workload = loadWorkload(values.data);
const spans = Number(values.spans);

/** After the session list has been opened, so that the thread that reads is running too. */
async function idleMb(server: Server): Promise<number> {
  for (const path of ['/', '/api/sessions?limit=50', '/api/session-facets']) await server.api.get(path);
  await sleep(IDLE_MS);
  return memoryOf(server.pid).now;
}

/** Spans a second for each server. They take turns, so that whatever else the machine is doing slows both alike. */
async function speedsOf(servers: Server[]): Promise<number[]> {
  const totals = servers.map(() => ({ spans: 0, seconds: 0 }));
  for (let round = -ROUNDS.warmUp; round < ROUNDS.measured; round++) {
    for (const [at, server] of servers.entries()) {
      const sent = await fill(server, workload, (await server.api.get('/api/telemetry-status')).spans + 1);
      if (round < 0) continue;
      totals[at].spans += sent.spans;
      totals[at].seconds += sent.seconds;
    }
  }
  return totals.map(({ spans, seconds }) => Math.round(spans / seconds));
}

const stores = storesIn(values.keep);
try {
  const server = await stores.start(spans);
  if ((await server.api.get('/api/telemetry-status')).spans > 0)
    throw new Error(`${server.dataDir} is not empty`);
  const empty = await idleMb(server);
  const sent = await fill(server, workload, spans);
  const { peak } = memoryOf(server.pid);
  const afterwards = await idleMb(server);
  await server.kill();
  const full = await stores.start(spans);
  const restarted = await idleMb(full);
  const [whenFull, whenNew] = await speedsOf([full, await stores.start(0)]);

  console.log(
    `Memory, for ${sent.spans} spans at ${Math.round(sent.spans / sent.seconds)} a second (${workload.name})`,
  );
  console.table({
    'idle, empty': { MB: empty },
    'peak while ingesting': { MB: peak },
    'idle after that': { MB: afterwards },
    'idle after a restart': { MB: restarted },
  });
  console.log(`The full store then takes ${whenFull} spans a second, and a new one ${whenNew}.`);
} finally {
  await stores.close();
}
