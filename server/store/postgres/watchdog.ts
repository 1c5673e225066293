import pg from 'pg';

const CHECK_MS = 1000;
const STALLED_MS = 3000;

async function answers(config: pg.ClientConfig): Promise<boolean> {
  const probe = new pg.Client(config).on('error', () => {});
  try {
    await probe.connect();
    return true;
  } catch (error) {
    // A refusal, such as for too many connections, is an answer too.
    return error instanceof pg.DatabaseError;
  } finally {
    void probe.end();
  }
}

/**
 * A server that is frozen or cut off closes no connection, so a statement would wait for ever. A time limit would also
 * end slow statements that are healthy. So when one takes long, this asks whether the server still takes a connection,
 * and ends the waiting ones if it does not. Returns a function that stops the watch.
 */
export function watchForSilence(pool: pg.Pool, config: pg.ClientConfig): () => void {
  const busySince = new Map<pg.PoolClient, number>();
  pool.on('acquire', (client) => busySince.set(client, performance.now()));
  pool.on('release', (_error, client) => busySince.delete(client));
  let isProbing = false;

  async function check(): Promise<void> {
    const stalled = [...busySince].filter(([, since]) => performance.now() - since > STALLED_MS);
    if (isProbing || stalled.length === 0) return;
    isProbing = true;
    const isAlive = await answers(config);
    isProbing = false;
    for (const [client, since] of stalled) {
      if (busySince.get(client) !== since) continue;
      if (isAlive) busySince.set(client, performance.now());
      else (client as unknown as pg.Client).connection.stream.destroy(new Error('it does not answer'));
    }
  }
  const timer = setInterval(() => void check(), CHECK_MS).unref();
  return () => clearInterval(timer);
}
