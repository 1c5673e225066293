// The time of each read in a small store and in a large one, in one run. Build the server first.
//   node --import tsx tests/bench/reads.ts [--workload FILE] [--small 100000] [--large 1000000]
import { rmSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { BUILT, startProcess } from '../support/process.js';
import { scratchFolder } from '../support/server.js';
import { loadWorkload, post } from './support/workload.js';

const REPEATS = 40;

const { values } = parseArgs({
  options: {
    workload: { type: 'string' },
    small: { type: 'string', default: '100000' },
    large: { type: 'string', default: '1000000' },
  },
});
const workload = await loadWorkload(values.workload);
const dataDir = scratchFolder();
const server = await startProcess({ dataDir, entry: BUILT });

/** Each read's address on its nth repeat. Those of one session or trace name another every time. */
async function reads(): Promise<Record<string, (n: number) => string>> {
  const sessions = await server.api.get(`/api/sessions?limit=${REPEATS + 1}`);
  const traces = await server.api.get(`/api/traces?limit=${REPEATS + 1}`);
  const list = (query: string) => () => `/api/sessions?limit=50&${query}`;
  return {
    list: list(''),
    'list by cost': list('sort=cost'),
    'filter by tool': list('tool=get_reservation_details'),
    'filter by errors': list('errors=true'),
    'filter by a rare attribute': (n) => list(`attr=gen_ai.conversation.id=${sessions[n].session_id}`)(),
    'filter by a common attribute': list('attr=gen_ai.request.model=gpt-4o'),
    'search for an absent word': list('q=zeppelin'),
    'search for a common word': list('q=flight'),
    'search for two words': list('q=refund+baggage'),
    facets: () => '/api/session-facets',
    'facets of a search': () => '/api/session-facets?q=refund',
    overview: () => '/api/overview',
    'overview of a tool': () => '/api/overview?tool=get_reservation_details',
    conversation: (n) => `/api/session-conversation?sessionId=${sessions[n].session_id}`,
    trace: (n) => `/api/traces/${traces[n].trace_id}`,
  };
}

/** The first time is given apart, since facets and the overview keep what they have summed. */
async function measure() {
  const results = new Map<string, { first: number; p50: number; p95: number }>();
  for (const [name, address] of Object.entries(await reads())) {
    const times = [];
    for (let n = 0; n <= REPEATS; n++) {
      const started = performance.now();
      await server.api.get(address(n));
      times.push(performance.now() - started);
    }
    const [first, ...rest] = times;
    rest.sort((a, b) => a - b);
    results.set(name, { first, p50: rest[REPEATS * 0.5 - 1], p95: rest[REPEATS * 0.95 - 1] });
  }
  return results;
}

let [copy, spans] = [0, 0];
async function fillTo(target: number): Promise<number> {
  while (spans < target) {
    const requests = workload.requests(copy++);
    await post(server.otlpUrl, requests);
    for (const request of requests) spans += request.spans;
  }
  return spans;
}

try {
  const smallSize = await fillTo(Number(values.small));
  const small = await measure();
  const largeSize = await fillTo(Number(values.large));
  const large = await measure();

  const round = (value: number) => Number(value.toFixed(1));
  const rows = [...large].map(([name, { first, p50, p95 }]) => {
    const before = small.get(name)!;
    const times = {
      'small first': before.first,
      'small p50': before.p50,
      'large first': first,
      'large p50': p50,
      'large p95': p95,
      'p50 ratio': p50 / before.p50,
    };
    return [name, Object.fromEntries(Object.entries(times).map(([key, ms]) => [key, round(ms)]))];
  });
  console.log(`Reads in ms, at ${smallSize} and ${largeSize} spans (${workload.name})`);
  console.table(Object.fromEntries(rows));
} finally {
  await server.kill();
  rmSync(dataDir, { recursive: true, force: true });
}
