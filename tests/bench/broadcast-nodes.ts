// The delay from a token being made to a viewer having it, on one node and on another node of a cluster.
// It needs PostgreSQL, Redis and nginx.
//   npm run bench -- broadcast-nodes [--viewers 50] [--rate 200] [--seconds 5] [--repeats 3]
import { rmSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { startCluster, type ClusterNode } from '../support/cluster.js';
import { BUILT, startProcess } from '../support/process.js';
import { recordRun } from '../support/recording.js';
import { scratchFolder } from '../support/server.js';
import { gate, startTownAgent } from '../support/town-agent.js';
import { emitTokens } from './support/stamped-tokens.js';
import { measureDelays, SYNC } from './support/token-delays.js';

const text = (fallback: string) => ({ type: 'string', default: fallback }) as const;
const { values } = parseArgs({
  options: { viewers: text('50'), rate: text('200'), seconds: text('5'), repeats: text('3') },
});
const [viewers, rate, repeats] = [values.viewers, values.rate, values.repeats].map(Number);
const tokens = rate * Number(values.seconds);

const agent = await startTownAgent();

/** The node that gets a run's first command takes its lease, and so plays it. */
async function measure(player: ClusterNode, watched: ClusterNode) {
  const { runId } = await recordRun(player, ['Stream']);
  const path = `/api/comparison-run/${runId}`;
  await player.api.post(`${path}/start`, { autoRun: false });
  const url = `${watched.url.replace('http', 'ws')}/yjs/${(await watched.api.get(path)).room}`;
  const headers = { authorization: `Bearer ${watched.token}` };
  return measureDelays({ url, headers, greetings: [SYNC], viewers, tokens }, async () => {
    const streamed = gate();
    agent.script = (turn) => emitTokens(tokens, rate, turn.say).then(streamed.open);
    await player.api.post(`${path}/send`, { turn: 0, arms: ['control'] });
    await streamed.opened;
  });
}

const [ALONE, OTHER] = ['One node, SQLite', 'Cluster, on the other node'];
const results: Record<string, Awaited<ReturnType<typeof measure>>[]> = {};
const dataDir = scratchFolder();
const options = { entry: BUILT, args: ['--agent-url', agent.url] };
const alone = await startProcess({ dataDir, ...options });
try {
  const { nodes, dispose } = await startCluster(options);
  const places = {
    [ALONE]: [alone, alone],
    'Cluster, on the node that plays': [nodes[0], nodes[0]],
    [OTHER]: [nodes[0], nodes[1]],
  };
  try {
    // They take turns, so that a busy spell of the machine does not fall on one alone.
    for (let repeat = 0; repeat < repeats; repeat++) {
      for (const [name, [player, watched]] of Object.entries(places))
        (results[name] ??= []).push(await measure(player, watched));
    }
  } finally {
    await dispose();
  }
} finally {
  await alone.kill();
  await agent.stop();
  rmSync(dataDir, { recursive: true, force: true });
}

const median = (name: string, figure: 'p50' | 'p99') =>
  results[name].map((result) => result[figure]).sort((a, b) => a - b)[Math.floor(repeats / 2)];
const rows = Object.entries(results).map(([name, each]) => [
  name,
  {
    p50: median(name, 'p50'),
    p99: median(name, 'p99'),
    delivered: Math.min(...each.map((it) => it.delivered)),
  },
]);
console.log(
  `Token to viewer in ms; ${viewers} viewers, ${tokens} tokens at ${rate} a second, median of ${repeats}.`,
);
console.table(Object.fromEntries(rows));
for (const figure of ['p50', 'p99'] as const)
  console.log(
    `${figure}, another node over one node: ${(median(OTHER, figure) / median(ALONE, figure)).toFixed(2)}`,
  );
