// The processor time of one more request in a long trace, session or thread, at two sizes, under a 256 MB heap.
//   npm run bench -- long-sessions [NAME…] [--scale 1]
// The names are coding, coding-turns, coding-recent, one-id, concurrent, greeting, results and database. All are run by default.
import { rmSync } from 'node:fs';
import { parseArgs } from 'node:util';
import type { Span } from '../../src/lib/protocol/records.js';
import {
  codingAgent,
  concurrentUsers,
  databaseSpans,
  largeResults,
  oneGreeting,
  oneSessionId,
  type Source,
} from '../support/long-traces.js';
import { scratchFolder } from '../support/server.js';
import { encodeRequest, post } from './support/otlp-client.js';
import { startProbedProcess } from './support/probed-server.js';

interface Work {
  source(name: string): Source & { tiny?: Source };
  /** The smaller size, in steps. */
  size: number;
  /** How many steps a measured request has, and how many a request has while the size is reached. */
  steps?: number;
  fill: number;
}

const WORK: Record<string, Work> = {
  // One turn, in which every call repeats the whole history.
  coding: { source: (name) => codingAgent(name), size: 200, fill: 4 },
  // These two send only the end of the history, so that a request is as small at either size.
  'coding-turns': {
    source: (name) => codingAgent(name, { turnLength: 10, history: 6 }),
    size: 200,
    fill: 50,
  },
  'coding-recent': { source: (name) => codingAgent(name, { history: 6 }), size: 200, fill: 50 },
  'one-id': { source: oneSessionId, size: 1000, fill: 250 },
  concurrent: { source: concurrentUsers, size: 1000, fill: 250 },
  greeting: { source: oneGreeting, size: 1000, fill: 250 },
  results: { source: (name) => largeResults(name, 5_000_000), size: 2, fill: 1 },
  database: { source: databaseSpans, size: 3000, steps: 100, fill: 1000 },
};

const SAMPLES = 31;
const RESTARTS = 3;
const ENVIRONMENT = { NODE_OPTIONS: '--max-old-space-size=256' };

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { scale: { type: 'string', default: '1' } },
});

const median = (numbers: number[]) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1]!;
const rounded = (value: number) => Number(value.toFixed(2));

type Server = Awaited<ReturnType<typeof startProbedProcess>>;

/** One growing trace, session or thread. */
class Sender {
  readonly #source: ReturnType<Work['source']>;
  #step = 0;

  constructor(
    readonly work: Work,
    name: string,
  ) {
    this.#source = work.source(name);
  }

  async growTo(server: Server, size: number) {
    while (this.#step < size)
      await this.#send(server, this.#take(this.#source, Math.min(this.work.fill, size - this.#step)));
  }

  /** Sends one more request, and returns the processor time that the whole server took over it. */
  async measure(server: Server) {
    const spans = this.#take(this.#source.tiny ?? this.#source, this.work.steps ?? 1);
    const before = await server.probe('cpuMs');
    const bytes = await this.#send(server, spans);
    return { ms: (await server.probe('cpuMs')) - before, bytes };
  }

  #take(source: Source, steps: number): Span[] {
    return Array.from({ length: steps }, () => source(this.#step++)).flat();
  }

  async #send(server: Server, spans: Span[]) {
    const body = encodeRequest(spans);
    await post(server.otlpUrl, [{ body, spans: spans.length }], { connections: 1 });
    return body.length;
  }
}

async function compare(work: Work) {
  const dataDir = scratchFolder();
  const size = Math.max(1, Math.round(work.size * Number(values.scale)));
  const senders = [new Sender(work, 'short'), new Sender(work, 'long')];
  let server = await startProbedProcess({ dataDir, env: ENVIRONMENT });

  /** The two sizes take turns in one process, so that whatever else is going on slows both alike. */
  async function sample(count: number, prepare = async (_round: number) => {}) {
    const samples = senders.map(() => [] as { ms: number; bytes: number }[]);
    for (let round = 0; round < count; round++) {
      await prepare(round);
      for (const at of round % 2 === 0 ? [0, 1] : [1, 0])
        samples[at]!.push(await senders[at]!.measure(server));
    }
    const [short, long] = samples.map((list) => median(list.map(({ ms }) => ms)));
    const [shortBytes, longBytes] = samples.map((list) => median(list.map(({ bytes }) => bytes)));
    return {
      short: rounded(short!),
      long: rounded(long!),
      ratio: rounded(long! / longBytes! / (short! / shortBytes!)),
    };
  }

  /** A third sender warms up the code, and nothing else. */
  async function restart(round: number) {
    await server.kill();
    server = await startProbedProcess({ dataDir, env: ENVIRONMENT });
    const other = new Sender(work, `other-${round}`);
    await other.growTo(server, Math.min(size, 100));
    for (let request = 0; request < 20; request++) await other.measure(server);
  }

  try {
    await senders[0]!.growTo(server, size);
    await senders[1]!.growTo(server, size * 10);
    const [running, restarted] = [await sample(SAMPLES), await sample(RESTARTS, restart)];
    return {
      sizes: `${size} and ${size * 10}`,
      ms: `${running.short} and ${running.long}`,
      'ratio a byte': running.ratio,
      'ms after a restart': `${restarted.short} and ${restarted.long}`,
      'ratio then': restarted.ratio,
    };
  } finally {
    await server.kill();
    rmSync(dataDir, { recursive: true, force: true });
  }
}

const rows: Record<string, object> = {};
for (const name of positionals.length > 0 ? positionals : Object.keys(WORK)) {
  if (!WORK[name])
    throw new Error(`There is no work named ${name}. Choose from ${Object.keys(WORK).join(', ')}.`);
  rows[name] = await compare(WORK[name]);
}
console.log('Processor time of one more request (medians)');
console.table(rows);
