// The time to store scores, and to filter, sort and chart by them, in a small store and in a large one.
//   npm run bench -- scores [--small 5000] [--large 50000]
// The sizes are sessions. Each has one turn, a reward of its own and a thumb on its trace.
import { parseArgs } from 'node:util';
import { sendSpans, turnIds, turnSpan } from '../support/scores.js';
import { storesIn } from './support/stores.js';

const REPEATS = 9;
const SESSIONS_PER_REQUEST = 1000;
const READS = {
  list: '/api/sessions?limit=50',
  'filter by a number': '/api/sessions?limit=50&score=reward<0.5',
  'filter by a label': '/api/sessions?limit=50&score=feedback=down',
  'sort by a score': '/api/sessions?limit=50&sortScore=reward',
  "a session's scores": '/api/scores?sessionId=s7',
  charts: '/api/score-overview',
};

const { values } = parseArgs({
  options: { small: { type: 'string', default: '5000' }, large: { type: 'string', default: '50000' } },
});

async function timed(work: () => Promise<unknown>): Promise<number> {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

const stores = storesIn();

async function measure(sessions: number): Promise<Record<string, number>> {
  const server = await stores.start(sessions);
  let storingMs = 0;
  for (let first = 0; first < sessions; first += SESSIONS_PER_REQUEST) {
    const numbers = Array.from({ length: SESSIONS_PER_REQUEST }, (_, at) => first + at);
    await sendSpans(server, ...numbers.map((n) => turnSpan(`s${n}`, 0, { day: n % 30 })));
    const scores = numbers.flatMap((n) => [
      { sessionId: `s${n}`, name: 'reward', value: (n % 100) / 100 },
      { traceId: turnIds(`s${n}`).traceId, name: 'feedback', value: n % 10 ? 'up' : 'down' },
    ]);
    storingMs += await timed(() => server.api.post('/api/scores/batch', { scores }));
  }
  const row = { 'store 1,000 scores': Math.round((storingMs / (2 * sessions)) * 1000) };
  for (const [name, path] of Object.entries(READS)) {
    const times: number[] = [];
    for (let n = 0; n < REPEATS; n++) times.push(await timed(() => server.api.get(path)));
    row[name] = Math.round(times.sort((a, b) => a - b)[(REPEATS - 1) / 2]);
  }
  await server.kill();
  return row;
}

try {
  const rows = {};
  for (const size of [values.small, values.large]) rows[`${size} sessions`] = await measure(Number(size));
  console.log('Median times in ms');
  console.table(rows);
} finally {
  await stores.close();
}
