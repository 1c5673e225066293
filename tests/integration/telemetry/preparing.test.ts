import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Worker } from 'node:worker_threads';
import { expect, onTestFinished, test, vi } from 'vitest';
import { PreparePool } from '../../../server/ingest/pipeline/prepare-pool.js';
import type { OtlpPayload } from '../../../server/store/telemetry-store.js';
import type { Span } from '../../../src/lib/protocol/records.js';
import { encodeRequest } from '../../bench/support/otlp-client.js';
import { startProcess } from '../../support/process.js';
import { scratchFolder } from '../../support/server.js';
import { batchOf, conversation, hexId, spanOf } from '../../support/telemetry-records.js';
import { ScratchStore } from '../../support/telemetry-store.js';
import { openWriter } from '../../support/telemetry-writer.js';
import { startTownAgent } from '../../support/town-agent.js';
import { allRecords, listIds } from '../store-contract/harness.js';

const MIB = 1024 * 1024;

const payloadOf = (body: Uint8Array): OtlpPayload => ({
  signal: 'traces',
  encoding: 'protobuf',
  gzip: false,
  body,
});
/** Too large for the writer to prepare. */
const large = (spans: Span[]) =>
  payloadOf(
    encodeRequest([...spans, spanOf('padding', 'padding', { attributes: { text: 'x'.repeat(4 * MIB) } })]),
  );

function watchWorkers() {
  const workers: Worker[] = [];
  const note = (worker: Worker) => workers.push(worker);
  process.on('worker', note);
  onTestFinished(() => void process.off('worker', note));
  return workers;
}

test('requests that prepare workers take are redacted, keep their order, and fail alone', async () => {
  const h = new ScratchStore();
  onTestFinished(() => h.dispose());
  await h.reopen({ redact: { patterns: ['sk-\\w+'] } });
  const { store } = h;
  const named = (name: string) => spanOf('contested', 'span', { name });
  await store.status();
  const workers = watchWorkers();

  // The writer could take each small call at once, while the large request before it is still being prepared.
  const results = await Promise.allSettled([
    store.ingest(large([named('first sk-secret'), ...conversation('deleted', ['hi'])])),
    store.write(batchOf(named('second'))),
    store.ingest(payloadOf(Buffer.alloc(4 * MIB, 0xff))),
    store.deleteSession('deleted'),
    store.ingest(large(conversation('worker', ['one', 'two']))),
  ]);
  expect(results).toMatchObject([
    { value: { sessionIds: ['deleted'] } },
    { value: { spans: 1 } },
    { reason: { kind: 'invalid' } },
    { value: true },
    { value: { sessionIds: ['worker'] } },
  ]);
  expect(workers.length).toBeGreaterThan(0);
  expect((await store.trace(hexId('contested', 16), null))?.spans).toMatchObject([
    { name: 'first [REDACTED]' },
  ]);
  expect(await listIds(store)).toEqual(['worker']);

  const read = async () => [await store.session('worker'), await allRecords(store, ['worker'])];
  const fromWorker = await read();
  await store.deleteSession('worker');
  await store.ingest(payloadOf(encodeRequest(conversation('worker', ['one', 'two']))));
  expect(await read()).toEqual(fromWorker);
});

test('preparing pauses while the writer is behind, and an idle thread stops', async () => {
  const pool = new PreparePool(undefined);
  onTestFinished(() => pool.close());
  const workers = watchWorkers();
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());

  const prepared: (() => void)[] = [];
  let mostHeld = 0;
  let committed = 0;
  const request = large([]);
  await Promise.all(
    Array.from({ length: 20 }, () =>
      pool.prepare(request, {}, async (bytes) => {
        await bytes;
        await new Promise<void>((commit) => {
          mostHeld = Math.max(mostHeld, prepared.push(commit) - committed);
          // Eight fill the limit of 32 MiB. Only then does this writer commit one, until the last have come.
          if (prepared.length === 20) for (const release of prepared) release();
          else if (prepared.length - committed === 8) setImmediate(() => prepared[committed++]());
        });
      }),
    ),
  );
  expect(mostHeld).toBe(8);

  const exits = workers.map((worker) => once(worker, 'exit'));
  expect(exits.length).toBeGreaterThan(0);
  vi.advanceTimersByTime(10_000);
  await Promise.all(exits);
});

test('a request that exhausts its worker is refused alone, and the next gets a new worker', async () => {
  const [dataDir, agent] = [scratchFolder(), await startTownAgent()];
  const env = { NODE_OPTIONS: '--max-old-space-size=256' };
  const server = await startProcess({ dataDir, env, args: ['--agent-url', agent.url] });
  onTestFinished(async () => {
    await Promise.all([server.kill(), agent.stop()]);
    rmSync(dataDir, { recursive: true });
  });
  const send = (body: Uint8Array) =>
    fetch(`${server.otlpUrl}/v1/traces`, {
      method: 'POST',
      headers: { 'content-type': 'application/x-protobuf' },
      body: body as BodyInit,
    });

  // Requests can be joined end to end. Half a million tiny spans take far more memory than bytes.
  const tiny = encodeRequest(Array.from({ length: 1000 }, (_, n) => spanOf(`t${n}`, `s${n}`)));
  const flood = send(Buffer.concat(Array(499).fill(tiny)));
  let isAnswered = false;
  void flood.finally(() => (isAnswered = true));
  const statuses: number[] = [];
  while (!isAnswered) {
    const spans = conversation(`beside-${statuses.length}`, ['hi']);
    statuses.push((await send(encodeRequest(spans))).status);
  }
  expect([(await flood).status, await (await flood).text()]).toEqual([
    413,
    expect.stringContaining('more memory'),
  ]);
  statuses.push((await send(large(conversation('after', ['hi'])).body)).status);
  expect(new Set(statuses)).toEqual(new Set([200]));
  expect(await server.api.get('/api/telemetry-status')).toMatchObject({ sessions: statuses.length });
}, 120_000);

test('a short text is stored once, across restarts and rollbacks, among more than are held in memory', async () => {
  const folder = scratchFolder();
  const open = () => openWriter(join(folder, 'telemetry.db'));
  let db = await open();
  onTestFinished(() => db.close().then(() => rmSync(folder, { recursive: true })));
  const spanWithTexts = (trace: string, from: number) => {
    const texts = Array.from({ length: 1000 }, (_, n) => [`key${n}`, `text ${from + n} `.padEnd(50, '.')]);
    return spanOf(trace, `from ${from}`, { attributes: Object.fromEntries(texts) });
  };
  const sendAll = async (trace: string) => {
    for (let from = 0; from < 36_000; from += 1000)
      await db.add(batchOf(spanWithTexts(`${trace} ${from}`, from)));
  };
  const count = (table: string) => db.sql.value<number>(`SELECT count(*) FROM ${table}`);

  await db.sql.run(
    "CREATE TEMP TRIGGER refuse AFTER INSERT ON record_counts BEGIN SELECT RAISE(ABORT, 'no'); END",
  );
  await expect(db.add(batchOf(spanWithTexts('refused', 0)))).rejects.toThrow('no');
  await db.sql.run('DROP TRIGGER refuse');
  await sendAll('first');
  const stored = await count('texts');
  expect(stored).toBeGreaterThan(36_000);
  expect(await count('text_keys')).toBeGreaterThan(3000);

  await db.close();
  db = await open();
  await sendAll('second');
  expect(await count('texts')).toBe(stored);

  const traceIds = await db.sql.column<string>('SELECT trace_id FROM traces');
  await db.writer.changeRecords((changes) => changes.removeTraces(traceIds));
  expect([await count('texts'), await count('text_keys')]).toEqual([0, 0]);
});
