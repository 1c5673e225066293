import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from 'vitest';
import { openTelemetryStore } from '../../server/ingest/pipeline/open.js';
import { postgresConnection } from '../../server/store/postgres/driver.js';
import { connectAndMigrate } from '../../server/store/postgres/open.js';
import type { TelemetryStore } from '../../server/store/telemetry-store.js';
import { Channel } from '../../server/util/channel.js';
import type { Batch } from '../../src/lib/protocol/records.js';
import type { Settings } from '../../src/lib/protocol/settings.js';
import { allRecords, list, listIds } from '../integration/store-contract/harness.js';
import { startPostgres } from '../support/services.js';
import {
  batchOf,
  conversation,
  EPOCH_MS,
  hexId,
  logOf,
  nanos,
  spanOf,
} from '../support/telemetry-records.js';
import { ScratchStore } from '../support/telemetry-store.js';

// Three writers share one database, as those of three nodes do.
const postgres = await startPostgres({ deadlock_timeout: '100ms' });
const sql = await connectAndMigrate(postgres.url);
/** For a transaction that stays open while the test waits. */
const patient = postgresConnection(postgres.url, { idleTransactionMs: 120_000 });
const settings = { current: {} as Settings, changes: new Channel<Settings>() };
const configure = (next: Settings) => settings.changes.publish((settings.current = next));
const single = new ScratchStore('sqlite');
let nodes: TelemetryStore[];

beforeAll(async () => {
  const open = () => openTelemetryStore({ source: { url: postgres.url }, settings });
  [, ...nodes] = await Promise.all([single.reopen(), open(), open(), open()]);
});
beforeEach(async () => {
  configure({});
  await Promise.all([single.store.reset(), ...nodes.map((node) => node.reset())]);
});
afterAll(async () => {
  await Promise.all([single.dispose(), sql.close(), patient.close(), ...nodes.map((node) => node.close())]);
  await postgres.dispose();
});

const turns = (count: number, name: string) =>
  Array.from({ length: count }, (_, n) => ({
    user:
      n === 0 ? 'Hello, I would like to ask about an order that I placed last week.' : `${name} asks ${n}`,
    tool: n % 2 ? { name: 'find', result: `${n % 3} `.repeat(n % 5 ? 30 : 10_000) } : undefined,
  }));

/** Each node sends its share one batch after another, so all three always have a transaction open. */
const spread = (batches: Batch[]) =>
  Promise.all(
    nodes.map(async (node, at) => {
      for (const batch of batches.filter((_, n) => n % nodes.length === at)) await node.write(batch);
    }),
  );

async function contentsOf(store: TelemetryStore) {
  const rows = (await list(store)).sort((a, b) => (a.session_id < b.session_id ? -1 : 1));
  const { spans, logs } = await allRecords(store);
  const { sessions, spans: spanCount, logs: logCount } = await store.status();
  return {
    rows,
    sessions: await Promise.all(rows.map((row) => store.session(row.session_id))),
    spans: spans.sort((a, b) => (a.trace_id + a.span_id < b.trace_id + b.span_id ? -1 : 1)),
    logs: logs.map(({ body }) => body).sort(),
    found: (await listIds(store, { q: '"asks 3"' })).sort(),
    counts: [sessions, spanCount, logCount],
  };
}

test('nodes that take the spans of one trace, session or thread at once store what one node would', async () => {
  const spans = [
    ...conversation('named', turns(12, 'named')),
    ...conversation('one trace', turns(30, 'long')).map((span) => ({ ...span, trace_id: hexId('long', 16) })),
    ...conversation(
      hexId('id', 32).repeat(2) + Array.from({ length: 60 }, (_, n) => hexId(`${n}`, 32)).join(''),
      ['hi'],
    ),
    // These have no session id, and open with the same words.
    ...[0, 1, 2].flatMap((n) =>
      conversation(`inferred ${n}`, turns(5, `user ${n}`), {
        sessionKey: null,
        startMs: EPOCH_MS + n * 60_000,
      }),
    ),
  ];
  const logs = Array.from({ length: 5 }, (_, n) => logOf({ body: `loose ${n}` }));
  await single.store.write({ spans, logs });

  const shuffled = spans.toSorted((a, b) => (a.span_id < b.span_id ? -1 : 1));
  // Neighbouring batches overlap, as when a sender retries on another node.
  await spread(
    Array.from({ length: Math.ceil(spans.length / 3) }, (_, n) => ({
      spans: shuffled.slice(n * 3, n * 3 + 4),
      logs: n < 3 ? logs : [],
    })),
  );
  const expected = await contentsOf(single.store);
  expect(expected.found).toHaveLength(5);
  expect(await contentsOf(nodes[0])).toEqual(expected);

  // If every use of every text was counted, none is left once all is deleted.
  await Promise.all(expected.rows.map((row, at) => nodes[at % nodes.length].deleteSession(row.session_id)));
  expect(await nodes[0].status()).toMatchObject({ sessions: 0, spans: 0, logs: 5 });
  expect(await sql.value("SELECT count(*) FROM texts WHERE body NOT LIKE '%resource_attributes%'")).toBe(0);
});

test('a node waits only for the traces that another is writing, and a huge request fits in the locks', async () => {
  await patient.transaction(async (tx) => {
    await tx.lock([`trace ${hexId('held#0', 16)}`]);
    let isStored = false;
    void nodes[0].write(batchOf(conversation('held', ['hi']))).then(() => (isStored = true));
    await expect.poll(() => sql.value('SELECT count(*) FROM pg_locks WHERE NOT granted')).toBe(1);
    await nodes[1].write(batchOf(conversation('free', ['hi'])));
    expect(isStored).toBe(false);
  });
  await nodes[0].write(batchOf(Array.from({ length: 15_000 }, (_, n) => spanOf(`plain ${n}`, 'span'))));
  expect(await nodes[1].status()).toMatchObject({ sessions: 2, spans: 15_004 });
});

test('a text that one node deletes while another uses it stays readable', async () => {
  const common = 'These words are long enough to be stored once for all the sessions that have them.';
  for (let round = 0; round < 15; round++) {
    const [old, next] = [`s${round - 1}`, `s${round}`];
    await Promise.all([nodes[0].deleteSession(old), nodes[1].write(batchOf(conversation(next, [common])))]);
    expect(JSON.stringify(await allRecords(nodes[2]))).toContain(common);
  }
});

test('background work is done once, though every node looks for it', async () => {
  const names = Array.from({ length: 250 }, (_, n) => `ticket-${n}`);
  const old = (name: string) =>
    conversation(name, [name], { sessionKey: 'desk.ticket', startMs: EPOCH_MS - 1e11 });
  await spread(
    [...names.map(old), conversation('recent', ['hi'], { startMs: Date.now() })].map((it) => batchOf(it)),
  );
  await nodes[0].write({ spans: [], logs: [logOf({ time_unix_nano: nanos(1000) })] });

  configure({ sessionKeys: ['desk.ticket'] });
  await expect.poll(() => nodes[0].missing(names), { timeout: 60_000 }).toEqual([]);
  await expect
    .poll(() => nodes[0].status(), { timeout: 60_000 })
    .toMatchObject({ rederiving: null, sessions: 251 });
  expect((await nodes[0].status()).setAside).toBeUndefined();

  configure({ sessionKeys: ['desk.ticket'], retention: { maxAgeDays: 7 } });
  await expect.poll(() => nodes[0].status(), { timeout: 60_000 }).toMatchObject({ sessions: 1, logs: 0 });
  expect((await nodes[0].status()).removed).toMatchObject({ sessions: 250, spans: 500, logs: 1 });
});

test('retention spares an old session that another node is just adding to', async () => {
  await nodes[0].write(batchOf(conversation('resumed', ['hi'], { startMs: EPOCH_MS - 1e11 })));
  const waiting = () => sql.value('SELECT count(*) FROM pg_locks WHERE NOT granted');
  const attributes = { 'gen_ai.conversation.id': 'resumed' };
  const { writing } = await patient.transaction(async (tx) => {
    await tx.lock(['session resumed']);
    // Two nodes are left to do the background work. If this one had its lease, they wait for that to run out.
    const writing = nodes[1].write(
      batchOf(conversation('later', ['hi again'], { startMs: Date.now(), attributes })),
    );
    await expect.poll(waiting).toBe(1);
    configure({ retention: { maxAgeDays: 7 } });
    await expect.poll(waiting).toBe(2);
    return { writing };
  });
  await writing;
  await expect.poll(() => nodes[0].status()).toMatchObject({ removed: { sessions: 0, spans: 0 } });
  expect((await nodes[0].session('resumed'))!.turns).toHaveLength(2);
});

test('a reset gives up behind a long read, and holds up nobody afterwards', async () => {
  await nodes[0].write(batchOf(conversation('kept', ['hi'])));
  await patient.snapshot(async (tx) => {
    await tx.run('SELECT count(*) FROM spans');
    await expect(nodes[0].reset()).rejects.toThrow('A long read');
    await nodes[1].write(batchOf(conversation('next', ['hi'])));
  });
  expect(await nodes[2].status()).toMatchObject({ sessions: 2 });
});

test('a database with tables that only a newer Lockstep knows is refused', async () => {
  await sql.run("INSERT INTO migrations VALUES ('later', 1)");
  onTestFinished(async () => void (await sql.run("DELETE FROM migrations WHERE part = 'later'")));
  await expect(connectAndMigrate(postgres.url)).rejects.toThrow('newer Lockstep');
});

test('while PostgreSQL is away writes are refused for now, and afterwards they and the background work go on', async () => {
  const spans = conversation('a', ['one', 'two'], { model: 'local' });
  await nodes[0].write(batchOf(spans.slice(0, 2)));
  await postgres.stop();
  for (const write of [() => nodes[0].write(batchOf(spans)), () => nodes[1].deleteSession('a')])
    await expect(write()).rejects.toMatchObject({ kind: 'unavailable' });
  configure({ prices: { local: { input: 10_000, output: 100_000 } } });

  await postgres.start();
  await expect.poll(async () => (await list(nodes[1]))[0].estimated_cost, { timeout: 30_000 }).toBeCloseTo(2);
  await nodes[0].write(batchOf(spans));
  expect(await list(nodes[1])).toMatchObject([{ turn_count: 2 }]);
});
