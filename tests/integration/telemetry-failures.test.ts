import { randomBytes } from 'node:crypto';
import { rmSync } from 'node:fs';
import type { Worker } from 'node:worker_threads';
import { expect, onTestFinished, test } from 'vitest';
import { Sqlite } from '../../server/store/sqlite/database.js';
import { startProcess } from '../support/process.js';
import { scratchFolder } from '../support/server.js';
import { batchOf, conversation, hexId } from '../support/telemetry-records.js';
import { ScratchStore } from '../support/telemetry-store.js';
import { listIds } from './store-contract/harness.js';

async function openStore() {
  const h = new ScratchStore();
  onTestFinished(() => h.dispose());
  await h.reopen();
  return h;
}

test('workers that die fail their calls for now, and are replaced', async () => {
  const workers: Worker[] = [];
  const note = (worker: Worker) => workers.push(worker);
  process.on('worker', note);
  onTestFinished(() => void process.off('worker', note));
  const { store } = await openStore();
  await store.write(batchOf(conversation('before', ['hi'])));
  await store.status();

  const ended = workers.map((worker) => worker.terminate());
  const batch = batchOf(conversation('after', [randomBytes(1e5).toString('hex')]));
  await expect(store.write(batch)).rejects.toMatchObject({ kind: 'unavailable' });
  await Promise.all(ended);

  await store.write(batch);
  expect(await listIds(store)).toEqual(['after', 'before']);
});

test('a request that fails while it is written leaves nothing, and harms no other', async () => {
  const h = await openStore();
  const db = new Sqlite(h.path, { timeout: 30_000 });
  onTestFinished(() => void db.close());
  db.exec(
    "CREATE TRIGGER refuse BEFORE INSERT ON sessions WHEN NEW.turn_count = 2 BEGIN SELECT RAISE(ABORT, 'refused'); END",
  );
  const spans = conversation('a', ['one', 'two']);
  await h.store.write(batchOf(spans.slice(0, 2)));

  const results = await Promise.allSettled(
    [batchOf(spans), batchOf(conversation('b', ['hi']))].map((batch) => h.store.write(batch)),
  );
  expect(results.map(({ status }) => status)).toEqual(['rejected', 'fulfilled']);
  expect(await h.store.status()).toMatchObject({ sessions: 2, spans: 4 });

  db.exec('DROP TRIGGER refuse');
  await h.store.write(batchOf(spans));
  expect(await listIds(h.store, { q: 'one two' })).toEqual(['a']);
});

test('when files cannot grow, senders are asked to retry, and a reset makes room again', async () => {
  const dataDir = scratchFolder();
  // Writes beyond 4 MiB fail, as they do on a full disk.
  const server = await startProcess({ dataDir, through: ['sh', '-c', 'ulimit -f 8192 && exec "$@"', 'sh'] });
  onTestFinished(() => server.kill().then(() => rmSync(dataDir, { recursive: true })));
  const send = (n: number) => {
    const attributes = [{ key: 'filler', value: { stringValue: randomBytes(300_000).toString('hex') } }];
    const span = { traceId: hexId(`${n}`, 16), spanId: hexId(`${n}`, 8), name: 'large', attributes };
    return fetch(`${server.otlpUrl}/v1/traces`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans: [span] }] }] }),
    });
  };

  let accepted = 0;
  let response = await send(accepted);
  while (response.ok && accepted < 100) response = await send(++accepted);
  expect([response.status, response.headers.has('retry-after')]).toEqual([503, true]);
  expect(await response.text()).toContain('free space');
  expect(accepted).toBeGreaterThan(0);
  expect(await server.api.get('/api/traces')).toHaveLength(accepted);

  await server.api.post('/api/reset-database');
  expect((await send(accepted)).status).toBe(200);
  expect(await server.api.get('/api/traces')).toHaveLength(1);
});
