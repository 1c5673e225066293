import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { startProcess } from './process.js';
import { apiClient, scratchFolder } from './server.js';
import { freePort } from './ports.js';
import { startNginx, startPostgres, startRedis } from './services.js';

const BALANCER = readFileSync(new URL('../../docs/examples/cluster.nginx.conf', import.meta.url), 'utf8');
const DEFAULT_PORTS = { port: 4000, otlpPort: 4318, grpcPort: 4317 };

type Ports = typeof DEFAULT_PORTS;
export type ClusterNode = Awaited<ReturnType<typeof startProcess>>;

const freePorts = async (): Promise<Ports> => ({
  port: await freePort(),
  otlpPort: await freePort(),
  grpcPort: await freePort(),
});

/** The documented nginx file, with loopback ports in place of its addresses. */
function balancerFor(front: Ports, nodes: Ports[]) {
  let site = BALANCER;
  for (const [name, port] of Object.entries(DEFAULT_PORTS) as [keyof Ports, number][]) {
    site = site.replace(new RegExp(`listen ${port}\\b`), `listen 127.0.0.1:${front[name]}`);
    nodes.forEach((node, at) => (site = site.replaceAll(`node${at + 1}:${port}`, `127.0.0.1:${node[name]}`)));
  }
  if (/server node|listen \d+[ ;]/.test(site))
    throw new Error('An address in the nginx file was not replaced');
  return site;
}

interface Options {
  /** Written to each node's settings.json before its first start. */
  settings?: object;
  args?: string[];
  env?: object;
  /** Arguments for `node`, as for `startProcess`. */
  entry?: string[];
}

/**
 * PostgreSQL, Redis, nginx and two nodes, each a process on loopback. `url`, `otlpUrl` and `api` go through nginx, and
 * those of `nodes[n]` go straight to one node.
 */
export async function startCluster({ settings, args = [], env, entry }: Options = {}) {
  const [postgres, redis] = await Promise.all([startPostgres(), startRedis()]);
  const databaseUrl = await postgres.createDatabase();
  const front = await freePorts();
  const ports = [await freePorts(), await freePorts()];
  const nginx = await startNginx(balancerFor(front, ports));
  const url = `http://127.0.0.1:${front.port}`;
  const folders = ports.map(() => scratchFolder());
  const nodes: ClusterNode[] = [];

  /** Starts a node again after it was killed, on the same ports. */
  async function startNode(at: number) {
    const { port, otlpPort, grpcPort } = ports[at];
    const flags = {
      '--port': port,
      '--otlp-port': otlpPort,
      '--grpc-port': grpcPort,
      '--database-url': databaseUrl,
      '--redis-url': redis.url,
    };
    const all = [...Object.entries(flags).flat().map(String), ...args];
    return (nodes[at] = await startProcess({ dataDir: folders[at], args: all, env, entry }));
  }

  /** Reads the nodes' database, on a connection of its own. */
  async function query(text: string, ...values: unknown[]) {
    const client = new pg.Client(databaseUrl);
    await client.connect();
    return (await client.query(text, values).finally(() => client.end())).rows;
  }

  async function dispose() {
    await Promise.all(nodes.map((node) => node.kill('SIGKILL')));
    await Promise.all([nginx, redis, postgres].map((service) => service.dispose()));
    for (const folder of folders) rmSync(folder, { recursive: true, force: true });
  }

  if (settings)
    for (const folder of folders) writeFileSync(join(folder, 'settings.json'), JSON.stringify(settings));
  const failed = (await Promise.allSettled(ports.map((_, at) => startNode(at)))).find(
    (start) => start.status === 'rejected',
  );
  if (failed) throw await dispose().then(() => failed.reason);

  const { token } = nodes[0];
  return {
    url,
    token,
    loginUrl: `${url}/login#token=${token}`,
    otlpUrl: `http://127.0.0.1:${front.otlpPort}`,
    grpcPort: front.grpcPort,
    api: apiClient(url, token),
    nodes,
    postgres,
    redis,
    databaseUrl,
    query,
    startNode,
    dispose,
  };
}

export type Cluster = Awaited<ReturnType<typeof startCluster>>;
