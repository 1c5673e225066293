// The time of each read in a small store and in a large one.
//   npm run bench -- reads [--data FOLDER] [--small 100000] [--large 1000000] [--keep FOLDER] [--postgres]
// --keep saves the stores, so that the next run need not fill them. With --postgres they are two databases on a new
// server, and are not kept.
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { postgresConnection } from '../../server/store/postgres/driver.js';
import { Sqlite } from '../../server/store/sqlite/database.js';
import { sqliteConnection } from '../../server/store/sqlite/driver.js';
import { startPostgres } from '../support/services.js';
import { fill, storesIn, type Server } from './support/stores.js';
import { loadWorkload } from './support/workload.js';

const REPEATS = 40;
const RESTARTS = 3;

const { values } = parseArgs({
  options: {
    data: { type: 'string' },
    small: { type: 'string', default: '100000' },
    large: { type: 'string', default: '1000000' },
    keep: { type: 'string' },
    postgres: { type: 'boolean' },
  },
});
const workload = loadWorkload(values.data);

type Addresses = Record<string, (n: number) => string>;

/** Each read's URL on its nth repeat. Reads of one session or trace pick a different one each time, from all over the store. */
async function readsOf({ api }: Server): Promise<Addresses> {
  const { sessions: count } = await api.get('/api/telemetry-status');
  const [sessions, traces]: string[][] = [[], []];
  for (let n = 0; n <= REPEATS; n++) {
    const [{ session_id }] = await api.get(
      `/api/sessions?limit=1&offset=${Math.floor((n * (count - 1)) / REPEATS)}`,
    );
    const [{ trace_id }] = await api.get(`/api/traces?sessionId=${session_id}`);
    sessions.push(session_id);
    traces.push(trace_id);
  }
  const list = (query: string) => () => `/api/sessions?limit=50&${query}`;
  return {
    list: list(''),
    'list by cost': list('sort=cost'),
    'filter by tool': list('tool=get_reservation_details'),
    'filter by errors': list('errors=true'),
    'filter by cost': list('minCost=0.05'),
    'filter by a rare attribute': (n) => list(`attr=gen_ai.conversation.id=${sessions[n]}`)(),
    'filter by a common attribute': list('attr=gen_ai.request.model=gpt-4o'),
    'search for an absent word': list('q=zeppelin'),
    'search for a common word': list('q=flight'),
    'search for two words': list('q=refund+baggage'),
    'search for a phrase': list('q=basic-economy'),
    'search, by cost': list('q=refund&sort=cost'),
    'filter counts': () => '/api/session-facets',
    'filter counts of a search': () => '/api/session-facets?q=refund',
    overview: () => '/api/overview',
    'overview of a tool': () => '/api/overview?tool=get_reservation_details',
    conversation: (n) => `/api/session-conversation?sessionId=${sessions[n]}`,
    trace: (n) => `/api/traces/${traces[n]}`,
    'similar sessions': (n) => `/api/session-analyses/${sessions[n]}/similar`,
  };
}

/** The first read is reported separately, because filter counts and the overview are cached after it. */
function summarize([first, ...rest]: number[]) {
  rest.sort((a, b) => a - b);
  return { first, p50: rest[REPEATS * 0.5 - 1], p95: rest[REPEATS * 0.95 - 1] };
}

const stores = storesIn(values.keep);
const postgres = values.postgres ? await startPostgres({ shared_buffers: '1GB' }) : undefined;

/** Waits until the store is at rest: its hourly sums are stored, and PostgreSQL has done what autovacuum soon would. */
async function settle({ dataDir }: Server, databaseUrl?: string) {
  const sql = databaseUrl
    ? postgresConnection(databaseUrl)
    : sqliteConnection(new Sqlite(join(dataDir, 'telemetry.db'), { readonly: true }));
  while (await sql.value('SELECT 1 FROM hours WHERE is_summed = 0 LIMIT 1')) await setTimeout(200);
  if (databaseUrl) await sql.run('VACUUM ANALYZE');
  await sql.close();
}

/**
 * Fills a store and then restarts its server, so that neither server is warmer than the other. After each restart it
 * times the first overview, once the session list has loaded.
 */
async function open(spans: number) {
  const databaseUrl = await postgres?.createDatabase();
  let server = await stores.start(spans, databaseUrl);
  await fill(server, workload, spans);
  await settle(server, databaseUrl);
  const firstOverviews: number[] = [];
  for (let n = 0; n <= RESTARTS; n++) {
    await server.kill();
    server = await stores.start(spans, databaseUrl);
    if (n === RESTARTS) break;
    await server.api.get('/api/sessions?limit=50');
    const started = performance.now();
    await server.api.get('/api/overview');
    firstOverviews.push(Math.round(performance.now() - started));
  }
  return { server, firstOverviews, reads: await readsOf(server) };
}

try {
  const both = [await open(Number(values.small)), await open(Number(values.large))];
  const rows: Record<string, object> = {};
  for (const name of Object.keys(both[0].reads)) {
    const times: number[][] = [[], []];
    // They take turns, so that whatever else the machine is doing slows both alike.
    for (let n = 0; n <= REPEATS; n++) {
      for (const [side, { server, reads }] of both.entries()) {
        const started = performance.now();
        await server.api.get(reads[name](n));
        times[side].push(performance.now() - started);
      }
    }
    const [small, large] = times.map(summarize);
    const row = {
      'small p50': small.p50,
      'large p50': large.p50,
      ratio: large.p50 / small.p50,
      'large p95': large.p95,
      'small first': small.first,
      'large first': large.first,
    };
    rows[name] = Object.fromEntries(Object.entries(row).map(([key, ms]) => [key, Number(ms.toFixed(1))]));
  }
  console.log(
    `Reads in ms, at ${values.small} and ${values.large} spans (${workload.name}, ${postgres ? 'PostgreSQL' : 'SQLite'})`,
  );
  console.table(rows);
  const [small, large] = both.map(({ firstOverviews }) => firstOverviews.join(', '));
  console.log(`The first overview after each of ${RESTARTS} restarts: ${small} and ${large}`);
} finally {
  await stores.close();
  await postgres?.dispose();
}
