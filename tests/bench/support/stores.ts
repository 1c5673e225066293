import { rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { BUILT, startProcess } from '../../support/process.js';
import { scratchFolder } from '../../support/server.js';
import { post } from './otlp-client.js';
import { SESSIONS_PER_COPY, type Workload } from './workload.js';

export type Server = Awaited<ReturnType<typeof startProcess>>;

/** A data folder for each size of store. With `keep`, they stay there for the next run. */
export function storesIn(keep?: string) {
  const root = keep ? resolve(keep) : scratchFolder();
  const servers: Server[] = [];
  return {
    async start(spans: number, databaseUrl?: string): Promise<Server> {
      servers.push(
        await startProcess({
          dataDir: join(root, String(spans)),
          entry: BUILT,
          ...(databaseUrl && { databaseUrl }),
        }),
      );
      return servers.at(-1)!;
    },
    async close() {
      await Promise.all(servers.map((server) => server.kill()));
      if (!keep) rmSync(root, { recursive: true, force: true });
    },
  };
}

/** Sends copies of the workload until the store holds `target` spans. Returns the spans sent and the seconds taken. */
export async function fill(server: Server, workload: Workload, target: number) {
  const before = await server.api.get('/api/telemetry-status');
  const sent = { spans: 0, seconds: 0 };
  for (
    let copy = Math.floor(before.sessions / SESSIONS_PER_COPY);
    before.spans + sent.spans < target;
    copy++
  ) {
    const requests = workload.requests(copy);
    sent.seconds += await post(server.otlpUrl, requests);
    for (const { spans } of requests) sent.spans += spans;
  }
  return sent;
}
