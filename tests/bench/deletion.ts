// The time to delete one session and erase its text, in a small store and in one ten times the size.
//   npm run bench -- deletion [--data FOLDER] [--small 40000] [--large 400000] [--keep FOLDER]
// A tenth of each store's sessions are also cases of datasets, which a deletion searches for copies.
import { parseArgs } from 'node:util';
import { fill, storesIn, type Server } from './support/stores.js';
import { loadWorkload } from './support/workload.js';

const REPEATS = 15;
const CASES_PER_DATASET = 100;

const { values } = parseArgs({
  options: {
    data: { type: 'string' },
    small: { type: 'string', default: '40000' },
    large: { type: 'string', default: '400000' },
    keep: { type: 'string' },
  },
});
const workload = loadWorkload(values.data);
const stores = storesIn(values.keep);

async function idsAt({ api }: Server, offset: number, limit = 1): Promise<string[]> {
  return (await api.get(`/api/sessions?limit=${limit}&offset=${offset}`)).map((row) => row.session_id);
}

async function prepare(spans: number) {
  const server = await stores.start(spans);
  await fill(server, workload, spans);
  const { sessions } = await server.api.get('/api/telemetry-status');
  for (let n = (await server.api.get('/api/datasets')).length; n < sessions / 10 / CASES_PER_DATASET; n++) {
    const ids = await idsAt(server, n * CASES_PER_DATASET * 10, CASES_PER_DATASET);
    await server.api.post('/api/datasets', {
      name: `cases ${n}`,
      cases: ids.map((sessionId) => ({ sessionId })),
    });
  }
  return { server, spans, sessions: sessions as number, times: [] as number[] };
}

try {
  const sizes = [await prepare(Number(values.small)), await prepare(Number(values.large))];
  // They take turns, and the sessions come from all over each store.
  for (let n = 0; n < REPEATS; n++) {
    for (const { server, sessions, times } of sizes) {
      const [id] = await idsAt(server, Math.floor(((n + 0.5) * (sessions - REPEATS)) / REPEATS));
      const started = performance.now();
      await server.api.delete(`/api/session?sessionId=${id}&withRuns=true&withCases=true`);
      times.push(performance.now() - started);
    }
  }
  const rows = sizes.map(({ spans, sessions, times }) => {
    times.sort((a, b) => a - b);
    return {
      spans,
      sessions,
      'median ms': Math.round(times[REPEATS >> 1]),
      'slowest ms': Math.round(times.at(-1)!),
    };
  });
  console.log(`Deleting one session (${workload.name}). An answer within 2,000 ms includes all the erasing.`);
  console.table(rows);
  console.log(`Large to small: ${(rows[1]['median ms'] / rows[0]['median ms']).toFixed(2)}`);
} finally {
  await stores.close();
}
