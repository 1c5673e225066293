import { afterAll, expect, onTestFinished, test } from 'vitest';
import { encodeRequest, encodeRequests, post } from '../bench/support/otlp-client.js';
import { startCluster, type ClusterNode } from '../support/cluster.js';
import { callGrpc } from '../support/grpc.js';
import { openSocket } from '../support/live.js';
import { apiClient } from '../support/server.js';
import { conversation } from '../support/telemetry-records.js';

const cluster = await startCluster();
afterAll(() => cluster.dispose());

async function metric(node: ClusterNode, series: string) {
  const lines: string[] = (await node.api.get('/metrics')).split('\n');
  return Number(lines.find((line) => line.startsWith(`lockstep_${series} `))?.split(' ')[1]);
}
const onEach = (series: string) => Promise.all(cluster.nodes.map((node) => metric(node, series)));
const readiness = () => apiClient(cluster.nodes[0].url).request('GET', '/readyz');

test('the documented nginx spreads one session over both nodes, by HTTP and gRPC', async () => {
  const questions = Array.from({ length: 12 }, (_, n) => `Question ${n}`);
  const [first, ...rest] = conversation('spread', questions);
  await post(cluster.otlpUrl, encodeRequests(rest, 1));
  const method = '/opentelemetry.proto.collector.trace.v1.TraceService/Export';
  expect(await callGrpc(cluster.grpcPort, method, Buffer.from(encodeRequest([first])))).toMatchObject({
    code: 0,
  });

  const taken = await onEach('ingest_records_total{signal="spans"}');
  expect(Math.min(...taken)).toBeGreaterThan(0);
  expect(taken[0] + taken[1]).toBe(rest.length + 1);
  const turns = await cluster.api.get('/api/session-conversation?sessionId=spread');
  expect(turns.map((turn) => turn.userInput)).toEqual(questions);
  expect(await onEach('nodes')).toEqual([2, 2]);
});

test.each(['polling', 'websocket'])(
  'a Socket.IO client hears of new sessions through it by %s',
  async (transport) => {
    const { socket } = await openSocket(cluster.url, cluster.token, { transports: [transport] });
    onTestFinished(() => void socket.close());
    const heard: string[] = [];
    socket.on('notice', ({ sessionIds }) => heard.push(...(sessionIds ?? [])));
    const ids = cluster.nodes.map((_, at) => `${transport}-${at}`);
    for (const [at, id] of ids.entries())
      await post(cluster.nodes[at].otlpUrl, encodeRequests(conversation(id, ['Hi'])));
    await expect.poll(() => heard).toEqual(expect.arrayContaining(ids));
  },
);

test('a node is ready without Redis, and not without PostgreSQL', async () => {
  expect((await readiness()).body).toEqual({ ready: true, redis: 'up' });
  await cluster.redis.stop();
  await expect.poll(readiness).toMatchObject({ status: 200, body: { redis: 'down' } });
  expect(await metric(cluster.nodes[0], 'redis_up')).toBe(0);
  await cluster.redis.start();

  await cluster.postgres.stop();
  expect(await readiness()).toMatchObject({
    status: 503,
    body: { error: expect.stringContaining('PostgreSQL') },
  });
  await cluster.postgres.start();
  await expect.poll(readiness).toMatchObject({ status: 200, body: { redis: 'up' } });
});
