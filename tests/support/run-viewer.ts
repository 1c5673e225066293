import { connectDocument } from './live.js';

interface Node {
  url: string;
  token: string;
  api: { get(path: string): Promise<any> };
}

/**
 * A stock Yjs client that keeps a run's document open as the pages do. Each time that its socket closes it turns to
 * the next node, as a load balancer might, and it starts a new copy only when it is told to.
 */
export async function viewRun(nodes: () => Node[], runId: string) {
  let [at, closed] = [0, false];
  let client: ReturnType<typeof connectDocument>;
  const closeCodes: number[] = [];
  const node = () => nodes()[at % nodes().length];

  async function open() {
    const { room } = await node().api.get(`/api/comparison-run/${runId}`);
    if (closed) return;
    const own = (client = connectDocument(node().url, room, node().token));
    own.provider.on('connection-close', (event) => {
      if (!event) return;
      closeCodes.push(event.code);
      if (event.code === 4409) return setImmediate(() => (own.close(), reopen()));
      at++;
      own.provider.serverUrl = `${node().url.replace(/^http/, 'ws')}/yjs`;
    });
  }
  const reopen = () => void (closed || open().catch(() => (at++, setTimeout(reopen, 50))));

  await open();
  await client!.synced;
  return {
    closeCodes,
    run: () => client.run(),
    close() {
      closed = true;
      client.close();
    },
  };
}
