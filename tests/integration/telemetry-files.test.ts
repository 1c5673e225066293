import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeEach, expect, test } from 'vitest';
import { Sqlite } from '../../server/store/sqlite/database.js';
import { MAX_WAITING } from '../../server/ingest/pipeline/open.js';
import { SHARD_LENGTH } from '../../server/store/sqlite/telemetry/search-shards.js';
import { batchOf, conversation, EPOCH_MS, hexId, logOf, spanOf } from '../support/telemetry-records.js';
import { ScratchStore } from '../support/telemetry-store.js';
import { allRecords, list, listIds } from './store-contract/harness.js';

// What is particular to SQLite and its workers. The rest is in the contract.
const h = new ScratchStore('sqlite');
await h.reopen();
beforeEach(() => h.store.reset());
afterAll(() => h.dispose());

const filesHolding = (text: string) =>
  readdirSync(h.folder).filter((name) => readFileSync(join(h.folder, name)).includes(text));

function query(sql: string) {
  const db = new Sqlite(h.path, { readonly: true });
  try {
    return db.prepare(sql).pluck().get();
  } finally {
    db.close();
  }
}

test('a message is stored once, however many calls and sessions repeat it', async () => {
  const turns = [{ user: 'first '.repeat(20), answer: 'reply '.repeat(20) }, 'two', 'three'];
  for (const span of [...conversation('a', turns), ...conversation('b', turns)])
    await h.store.write(batchOf(span));
  expect(
    query("SELECT count(*) FROM texts WHERE body LIKE '%first first%' OR body LIKE '%reply reply%'"),
  ).toBe(2);
  expect(query("SELECT count(*) FROM spans WHERE packed LIKE '%first%' OR packed LIKE '%reply%'")).toBe(0);
});

test("a deleted session's text is nowhere in the files", async () => {
  // The index keeps only where a word differs from the one before, so the end of the word is looked for.
  const secret = 'xylophonequartz';
  const doomed = conversation('doomed', [
    `zz${secret}`,
    { user: `zz${secret} `.repeat(500), tool: { name: 't', result: `zz${secret}` } },
  ]);
  for (const [n, span] of doomed.entries()) {
    await h.store.write({
      spans: [span, ...conversation(`other-${n}`, ['hi'])],
      logs: [logOf({ trace_id: span.trace_id, body: `zz${secret} ${n}` })],
    });
  }
  const shard = query('SELECT max(id) FROM search_shards WHERE kind = 0');
  expect(
    query(`SELECT count(*) FROM words_${shard}_data WHERE instr(block, CAST('${secret}' AS BLOB))`),
  ).toBeGreaterThan(0);

  await h.store.deleteSession('doomed');
  await expect.poll(() => filesHolding(secret)).toEqual([]);
  expect(await listIds(h.store, { q: 'hi' })).toHaveLength(doomed.length);

  for (const id of await listIds(h.store)) await h.store.deleteSession(id);
  for (const table of [
    'texts',
    'traces',
    'spans',
    'logs',
    'fragments',
    'session_labels',
    'search_documents',
    'search_shards WHERE id > 0',
    'words_0_docsize',
  ]) {
    expect(query(`SELECT count(*) FROM ${table}`), table).toBe(0);
  }
});

test('a deletion rewrites only the shards of the index that held the session', async () => {
  const filler = (n: number) => conversation(`filler-${n}`, [`f${n} ${'word '.repeat(SHARD_LENGTH / 9)}`]);
  await h.store.write(batchOf(conversation('doomed', ['zzfirstglockenspiel'])));
  for (let n = 0; n < 4; n++) await h.store.write(batchOf(filler(n)));
  await h.store.write(batchOf(conversation('doomed', ['zzfirstglockenspiel', 'zzlastharpsichord'])));
  const middle = query('SELECT id FROM search_shards WHERE kind = 0 ORDER BY id LIMIT 1 OFFSET 1');
  const pages = () => query(`SELECT group_concat(id) FROM words_${middle}_data`);
  const before = pages();
  expect(query('SELECT count(*) FROM search_shards WHERE kind = 0')).toBe(3);
  expect(await listIds(h.store, { q: 'zzfirst zzlast' })).toEqual(['doomed']);

  await h.store.deleteSession('doomed');
  await expect.poll(() => ['glockenspiel', 'harpsichord'].flatMap(filesHolding)).toEqual([]);
  expect(pages()).toBe(before);
  expect(await listIds(h.store, { q: 'word' })).toHaveLength(4);
});

test('stored hourly sums give what the sessions give, and go with a deleted session', async () => {
  const session = (n: number) =>
    conversation(`s${n}`, ['hi', 'again'], {
      startMs: EPOCH_MS + n * 50 * 60_000,
      latencyMs: 100 + Math.floor(n) * 37,
      model: n % 3 ? 'unpriced' : 'also-unpriced',
      attributes: { 'user.id': n === 7 ? 'zzbassoon' : `u${n % 4}` },
    });
  await h.store.write(batchOf(...Array.from({ length: 100 }, (_, n) => session(n))));
  await h.store.markAsReplay('s9');
  await expect.poll(() => query('SELECT count(*) FROM hours WHERE NOT is_summed')).toBe(0);
  expect(query('SELECT count(*) FROM hour_sums')).toBe(83);

  async function expectSameSums(period = {}) {
    // Any other filter is answered from the sessions themselves.
    const scanned = { ...period, service: 'shop' };
    expect(await h.store.overview(period)).toEqual(await h.store.overview(scanned));
    expect(await h.store.facets(period)).toEqual(await h.store.facets(scanned));
  }
  await expectSameSums({ from: EPOCH_MS + 110 * 60_000, to: EPOCH_MS + 4170 * 60_000 });
  await h.store.deleteSession('s7');
  await h.store.write(batchOf(session(30.5)));
  await expectSameSums();
  expect((await h.store.facets({})).total).toBe(99);
  await expect.poll(() => filesHolding('bassoon')).toEqual([]);
});

test('a reset gives the space back, and leaves no text', async () => {
  await h.store.write(batchOf(conversation('a', ['zzmarimba'])));
  await h.store.write(batchOf(spanOf('t', 's', { attributes: { blob: randomBytes(3e6).toString('hex') } })));
  await expect.poll(() => statSync(h.path).size).toBeGreaterThan(6e6);
  await h.store.reset();
  await expect.poll(() => statSync(h.path).size).toBeLessThan(1e6);
  await expect.poll(() => filesHolding('marimba')).toEqual([]);
});

test('a backup made during writes opens as a whole store', async () => {
  await h.store.write(batchOf(conversation('before', ['hello'])));
  const copy = new ScratchStore('sqlite');
  const writes = Array.from({ length: 50 }, (_, n) =>
    h.store.write(batchOf(conversation(`during-${n}`, ['hello', 'again']))),
  );
  await Promise.all([h.store.backup(copy.path), ...writes]);
  await expect(h.store.backup(copy.path)).rejects.toMatchObject({ kind: 'conflict' });

  try {
    await copy.reopen();
    const found = await listIds(copy.store, { q: 'hello' });
    expect(found).toContain('before');
    expect((await allRecords(copy.store)).spans).toHaveLength(found.length * 4 - 2);
    await copy.store.deleteSession('before');
    expect(await listIds(copy.store, { q: 'hello' })).toHaveLength(found.length - 1);
  } finally {
    await copy.dispose();
  }
});

test('too many waiting requests or bytes are refused for now', async () => {
  const outcomes = async (bodies: Buffer[]) => {
    const sent = bodies.map((body) =>
      h.store.ingest({ signal: 'traces', encoding: 'protobuf', gzip: false, body }),
    );
    return (await Promise.allSettled(sent)).map(
      (result) => result.status === 'rejected' && result.reason.kind === 'unavailable',
    );
  };
  const many = await outcomes(Array(MAX_WAITING.requests + 1).fill(Buffer.alloc(0)));
  expect(many.indexOf(true)).toBe(MAX_WAITING.requests);
  const half = Buffer.alloc(MAX_WAITING.bytes / 2);
  expect(await outcomes([half, half, Buffer.alloc(1)])).toEqual([false, false, true]);
  expect(await outcomes([Buffer.alloc(0)])).toEqual([false]);
});

test('a newer reader derives the stored records again, and closing finishes accepted writes', async () => {
  const written = h.store.write(batchOf(conversation('a', ['hello', 'again'])));
  await h.store.close();
  await written;
  const db = new Sqlite(h.path);
  db.exec(`UPDATE state SET value = json_set(value, '$.reading', 'older') WHERE name = 'derivedWith';
    UPDATE sessions SET summary = json_set(summary, '$.turn_count', 0);
    UPDATE spans SET role = 'other'`);
  db.close();

  await h.reopen();
  await expect.poll(() => list(h.store)).toMatchObject([{ turn_count: 2 }]);
  expect((await h.store.outline(hexId('a#0', 16), null))?.spans.map(({ role }) => role).sort()).toEqual([
    'agent',
    'model',
  ]);
});
