// How long the steps of an experiment's review take, with the server and its clients in one process.
//   npm run bench -- experiment-review [--runs 300] [--reviewers 10]
// Each run has three differing turns. Every reviewer is blind, and has the progress document and a socket open.
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { recordSession } from '../support/recording.js';
import { openDocument, openSocket } from '../support/live.js';
import { apiClient, startTestServer } from '../support/server.js';
import { startTownAgent } from '../support/town-agent.js';

const SAMPLES = 40;
const REPEATS = 10;

const { values } = parseArgs({
  options: { runs: { type: 'string', default: '300' }, reviewers: { type: 'string', default: '10' } },
});
const agent = await startTownAgent({
  script: (turn) => turn.say(`${turn.model} answers ${turn.text}. `.repeat(20)),
});
let server = await startTestServer({ agentUrl: agent.url });

/** Prints the median time of `samples` calls, and their mean CPU time, which a busy machine changes less. */
async function time(step: string, samples: number, work: (sample: number) => Promise<unknown>) {
  const times: number[] = [];
  const cpuBefore = process.cpuUsage();
  for (let sample = 0; sample < samples; sample++) {
    const start = performance.now();
    await work(sample);
    times.push(performance.now() - start);
  }
  const { user, system } = process.cpuUsage(cpuBefore);
  const median = times.sort((a, b) => a - b)[samples >> 1]!;
  console.log(`${step}: ${Math.round(median)} ms, CPU ${Math.round((user + system) / 1000 / samples)} ms`);
}

try {
  const sessionIds = Array.from(
    { length: Math.ceil(Number(values.runs) / REPEATS) },
    (_, index) => `s${index}`,
  );
  for (const id of sessionIds) await recordSession(server, id, ['one', 'two', 'three']);
  const { id: configId } = await server.api.post('/api/comparison-config', {
    variants: [{ model: 'other' }],
  });
  const { id } = await server.api.post('/api/experiments', {
    sessionIds,
    configId,
    repeats: REPEATS,
    concurrency: 16,
  });
  const path = `/api/experiments/${id}`;
  await time('play the runs', 1, async () => {
    while ((await server.api.get(path)).status === 'running') await sleep(2000);
  });
  server = await server.restart();
  await time('first queue after a restart', 1, () => server.api.get(`${path}/queue`));

  const link = await server.api.post(`${path}/links`, { role: 'blind' });
  const reviewers = await Promise.all(
    Array.from({ length: Number(values.reviewers) }, async (_, index) => {
      const { token } = await apiClient(server.url).post('/api/join', {
        token: link.token,
        name: `R${index}`,
      });
      const api = apiClient(server.url, token);
      const progress = await openDocument(server.url, (await api.get(`${path}/review`)).room, token);
      return {
        api,
        progress,
        socket: await openSocket(server.url, token),
        id: (await api.get('/api/me')).id,
      };
    }),
  );
  const { api } = reviewers[0]!;
  await server.api.patch(`${path}/review`, { votesPerTurn: 2 });
  const personIds = reviewers.map((reviewer) => reviewer.id);
  await time('spread two votes a turn', 1, () => server.api.post(`${path}/assignments`, { personIds }));
  const { items } = await api.get(`${path}/queue`);
  await time('vote', SAMPLES, (sample) => {
    const { runId, turn } = items[sample % items.length];
    return api.post(`/api/comparison-run/${runId}/votes`, { turn, choice: 'left' });
  });
  await time('queue', SAMPLES, () => api.get(`${path}/queue`));
  await time('reveal', 1, () => server.api.post(`${path}/reveal`));
  await time('verdicts', SAMPLES, () => api.get(`${path}/votes`));
  for (const { progress, socket } of reviewers) [progress, socket].forEach((client) => client.close());
} finally {
  await server.dispose();
  await agent.stop();
}
