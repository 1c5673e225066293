// Ingest speed, disk, memory and list time, against the floor, Phoenix and MLflow.
//   npm run bench -- ingest [--data FOLDER] [--copies 20] [--postgres] [--phoenix PROGRAM] [--mlflow PROGRAM]
// PROGRAM is the `phoenix` or `mlflow` of an installation. They are slow, so each is sent one copy.
// With --postgres, Lockstep, the floor and Phoenix each get a database on one new PostgreSQL server.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { postgresConnection } from '../../server/store/postgres/driver.js';
import { Sqlite } from '../../server/store/sqlite/database.js';
import { sqliteConnection } from '../../server/store/sqlite/driver.js';
import { BUILT, startProcess } from '../support/process.js';
import { apiClient, scratchFolder } from '../support/server.js';
import { startPostgres } from '../support/services.js';
import { memoryOf } from './support/memory.js';
import { post, type Request } from './support/otlp-client.js';
import { startMlflow, startPhoenix } from './support/peers.js';
import { loadWorkload } from './support/workload.js';

const { values } = parseArgs({
  options: {
    data: { type: 'string' },
    copies: { type: 'string', default: '20' },
    postgres: { type: 'boolean' },
    phoenix: { type: 'string' },
    mlflow: { type: 'string' },
  },
});
const READABLE_WITHIN_MS = 20 * 60_000;
const workload = loadWorkload(values.data);
const dataDir = scratchFolder();
const postgres = values.postgres ? await startPostgres() : undefined;

const isUrl = (place: string) => place.startsWith('postgres:');

async function valueIn(place: string, query: string) {
  const sql = isUrl(place) ? postgresConnection(place) : sqliteConnection(new Sqlite(place));
  return (await sql.value<number>(query).finally(sql.close))!;
}

/** What one receiver was sent. `place` is its SQLite file or PostgreSQL URL. */
class Tally {
  spans = 0;
  bytes = 0;
  seconds = 0;
  firstSpeed?: number;

  constructor(readonly place: string) {}

  /** Every receiver has a table named `spans`. */
  stored = () => valueIn(this.place, 'SELECT count(*) FROM spans');

  /** With `waits`, the time runs on until the spans are stored, for a receiver that answers before that. */
  async send(url: string, requests: Request[], { headers = {}, waits = false } = {}) {
    const started = performance.now();
    await post(url, requests, { headers });
    for (const { spans, body } of requests) {
      this.spans += spans;
      this.bytes += body.length;
    }
    while (waits && performance.now() - started < READABLE_WITHIN_MS && (await this.stored()) < this.spans) {
      await sleep(250);
    }
    this.seconds += (performance.now() - started) / 1000;
    this.firstSpeed ??= Math.round(this.spans / this.seconds);
  }

  /** Call this after the receiver has stopped. */
  async result() {
    const { place, spans } = this;
    const stored = await this.stored();
    if (stored !== spans) throw new Error(`Sent ${spans} spans, but ${place} holds ${stored}`);
    const tables = 'SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables';
    const size = isUrl(place) ? await valueIn(place, tables) : statSync(place).size;
    return {
      spans,
      'spans/s': Math.round(spans / this.seconds),
      'first copy': this.firstSpeed,
      'disk per byte': Number((size / this.bytes).toFixed(2)),
    };
  }
}

/** The peak memory so far, and the median time for a list of 50 sessions. */
async function inUse(pid: number, list: () => Promise<unknown[]>) {
  const { peak } = memoryOf(pid);
  const times: number[] = [];
  for (let round = 0; round < 21; round++) {
    const started = performance.now();
    const { length } = await list();
    if (length !== 50) throw new Error(`The list has ${length} sessions`);
    times.push(performance.now() - started);
  }
  return { 'peak MB': peak, 'list ms': Number(times.sort((a, b) => a - b)[10].toFixed(1)) };
}

async function measureAgainstFloor() {
  const floor = new Tally((await postgres?.createDatabase()) ?? join(dataDir, 'floor.db'));
  const lockstep = new Tally((await postgres?.createDatabase()) ?? join(dataDir, 'telemetry.db'));
  const args = postgres ? ['--database-url', lockstep.place] : [];
  const server = await startProcess({ dataDir, entry: BUILT, args });
  const bare = fork(new URL('support/floor.ts', import.meta.url), [floor.place], {
    execArgv: ['--import', 'tsx'],
  });
  let use;
  try {
    const [floorUrl] = await once(bare, 'message');
    // They take turns, so that whatever else the machine is doing slows both alike.
    for (let copy = 0; copy < Number(values.copies); copy++) {
      const requests = workload.requests(copy);
      await floor.send(floorUrl, requests);
      // An answer means that sessions, metrics and search are up to date.
      await lockstep.send(server.otlpUrl, requests);
    }
    use = await inUse(server.pid, () => server.api.get('/api/sessions?limit=50'));
  } finally {
    bare.disconnect();
    await Promise.all([once(bare, 'exit'), server.kill()]);
  }
  return { lockstep: { ...(await lockstep.result()), ...use }, floor: await floor.result() };
}

async function measurePhoenix(program: string) {
  const databaseUrl = await postgres?.createDatabase();
  const phoenix = await startPhoenix(program, join(dataDir, 'phoenix'), databaseUrl);
  const tally = new Tally(databaseUrl ?? phoenix.file);
  const list = async () => (await apiClient(phoenix.url).get('/v1/projects/default/sessions?limit=50')).data;
  const use = await tally
    .send(phoenix.url, workload.requests(0), { waits: true })
    .then(() => inUse(phoenix.pid, list))
    .finally(phoenix.stop);
  return { ...(await tally.result()), ...use };
}

async function measureMlflow(program: string) {
  const mlflow = await startMlflow(program, join(dataDir, 'mlflow'));
  const tally = new Tally(mlflow.file);
  await tally
    .send(mlflow.url, workload.requests(0), { headers: mlflow.headers, waits: true })
    .finally(mlflow.stop);
  return tally.result();
}

try {
  const results = {
    ...(await measureAgainstFloor()),
    ...(values.phoenix ? { phoenix: await measurePhoenix(values.phoenix) } : {}),
    ...(values.mlflow ? { mlflow: await measureMlflow(values.mlflow) } : {}),
  };
  const rows = Object.entries(results).map(([name, row]) => {
    const ratio = results.lockstep['spans/s'] / row['spans/s'];
    return [name, { ...row, "Lockstep's speed to it": Number(ratio.toFixed(2)) }];
  });
  console.log(`Ingest (${workload.name}, ${postgres ? 'PostgreSQL' : 'SQLite'})`);
  console.table(Object.fromEntries(rows));
} finally {
  await postgres?.dispose();
  rmSync(dataDir, { recursive: true, force: true });
}
