// Gives SQLite and PostgreSQL the same varied data, asks both the same generated questions, and compares the answers.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { postgresConnection } from '../../server/store/postgres/driver.js';
import { matchesIn, passagesOf, termsOf } from '../../src/lib/domain/search-text.js';
import { sessionQuery } from '../../src/lib/protocol/telemetry.js';
import type { TelemetryStore } from '../../server/store/telemetry-store.js';
import { startTestServer, type TestServer } from '../support/server.js';
import { startPostgres } from '../support/services.js';
import { batchOf, conversation, EPOCH_MS, hexId, type ScriptedTurn } from '../support/telemetry-records.js';

const SESSIONS = 1300;
const HOUR = 3_600_000;

let seed = Number(process.env.LOCKSTEP_FUZZ_SEED ?? 7);
const random = () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
const below = (count: number) => Math.floor(random() * count);
const pick = <Item>(items: readonly Item[]): Item => items[below(items.length)];
/** The first items are far more likely than the last. */
const skewed = <Item>(items: readonly Item[]): Item => items[Math.floor((items.length + 1) ** random()) - 1];

const WORDS = [
  ...`the order refund refunds Refunded 退款 flight Café ЗАКАЗ 東京 キャンセル 환불 ऑर्डर مرحبا שלום ΟΔΟΣ สวัสดี 👍 İstanbul straße`.split(
    ' ',
  ),
  ...`a I o'clock e-mail user@example.com 3.14 C:\\temp http://x.y/z?a=b&c foo_bar <b> !x a&b (or) a:* 100% nul\0byte \x01 ¶ § ·`.split(
    ' ',
  ),
  ...Array.from({ length: 300 }, (_, n) => `w${n.toString(36)}`),
  'x'.repeat(400),
  'x'.repeat(401),
  'é'.repeat(450) + 'ж'.repeat(1500),
];
const NAMES = ['shop', 'Shop', 'désk', 'Z', 'a\0b', '退', '😀', '\uffee', '_', 'a b'];
const sentence = (count: number) => Array.from({ length: count }, () => skewed(WORDS)).join(' ');
const idOf = (n: number) => `${NAMES[n % 4]}-${n}`;
const anySession = () => idOf(below(SESSIONS));

const said: string[] = [];
function turn(): ScriptedTurn {
  said.push(sentence(2 + below(12)));
  const tool = {
    name: skewed(NAMES),
    input: { ref: skewed(WORDS) },
    result: sentence(5),
    failed: random() < 0.2,
  };
  return { user: said.at(-1)!, answer: sentence(4), tool: random() < 0.3 ? tool : undefined };
}

const conversations = Array.from({ length: SESSIONS }, (_, n) =>
  conversation(idOf(n), Array.from({ length: 1 + below(3) }, turn), {
    // Many sessions start together, and one has a wrong clock.
    startMs: n === 5 ? 1000 : EPOCH_MS + below(600) * 7 * 60_000,
    model: skewed(['gpt-4o', 'unpriced', 'gpt-4o-mini', null]),
    service: random() < 0.85 ? 'shop' : pick(NAMES),
    latencyMs: pick([0, 200, 200, 1 + below(9000)]),
    attributes: {
      'user.id': skewed(NAMES),
      tier: skewed(NAMES),
      'gen_ai.response.id': `response-${n}`,
      ...(n % 3 && { 'langfuse.environment': skewed(NAMES), 'langfuse.release': `v${n % 5}` }),
    },
  }),
);

const scores = Array.from({ length: 3000 }, (_, at) => {
  const id = anySession();
  const traceId = hexId(`${id}#0`, 16);
  return {
    id: `score-${at}`,
    ...pick([
      { sessionId: id },
      { traceId },
      { traceId, spanId: hexId(`${id}#0/chat`, 8) },
      { traceId, sessionId: 'absent' },
    ]),
    ...skewed([
      { name: 'reward', value: below(11) / 10 },
      { name: 'feedback', value: pick(['up', 'down', 'Ünsure']) },
      { name: 'passed', value: random() < 0.5 },
      { name: 'label', value: pick(['wrong refund', 'rude']) },
      { name: 'huge', value: pick([1e200, -3e199, 2e200]) },
    ]),
  };
});
const vectors = Array.from({ length: 60 }, () => Array.from({ length: 24 }, () => random() - 0.5));

function anyQuery(): string {
  const words = pick(said).split(' ');
  const from = below(words.length);
  return pick([
    skewed(WORDS),
    pick(WORDS),
    skewed(WORDS).slice(0, 1 + below(4)),
    `"${skewed(WORDS)}"`,
    sentence(2),
    `"${words.slice(from, from + 3).join(' ')}"`,
    words.join(' '),
    pick([anySession(), hexId(`${anySession()}#0`, 16), 'rude']),
  ]).slice(0, 1000);
}

const setId = 'some';
function anyFilter(): object {
  const from = EPOCH_MS + below(50 * HOUR);
  const parts = () => [
    { q: anyQuery() },
    { q: anyQuery() },
    pick([{ from }, { to: from }, { from, to: from + below(30 * HOUR) }]),
    { [pick(['service', 'user', 'tool', 'environment'])]: skewed(NAMES) },
    { model: pick(['gpt-4o', 'unpriced']) },
    { errors: random() < 0.5 },
    pick([{ minCost: 0.0005 }, { maxCost: 0.0005 }]),
    { attr: [`tier=${skewed(NAMES)}`] },
    { score: [pick(['reward<0.5', 'reward>=0', 'reward=1', 'feedback=down', 'passed=true', 'huge>0'])] },
    pick([{ replays: true }, { set: setId }]),
  ];
  return Object.assign({}, ...Array.from({ length: below(3) }, () => pick(parts())));
}

const postgres = await startPostgres({ fsync: 'off' });
const databaseUrl = await postgres.createDatabase();
const sql = postgresConnection(databaseUrl);
const servers: TestServer[] = [];
const onBoth = <Result>(work: (store: TelemetryStore, server: TestServer) => Promise<Result>) =>
  Promise.all(servers.map((server) => work(server.app.telemetry, server)));

beforeAll(async () => {
  servers.push(await startTestServer(), await startTestServer({ databaseUrl }));
  await onBoth(async (store, { api }) => {
    // A conversation's last span comes in a later request than its others.
    for (let at = 0; at < SESSIONS; at += 260) {
      const some = conversations.slice(at, at + 260);
      await store.write(batchOf(...some.map((spans) => spans.slice(0, -1))));
      await store.write(batchOf(...some.map((spans) => spans.slice(-1))));
    }
    for (let at = 0; at < scores.length; at += 1000)
      await api.post('/api/scores/batch', { scores: scores.slice(at, at + 1000) });
    for (const [n, values] of vectors.entries()) await store.saveVector(idOf(n), { model: 'embed', values });
    for (const n of [3, 30, 300]) await store.markAsReplay(idOf(n));
    await store.saveSet({ id: setId, name: 'some', sessionIds: [1, 2, 3, 400, 900].map(idOf) });
  });
});
afterAll(async () => {
  await Promise.all([sql.close(), ...servers.map((server) => server.dispose())]);
  await postgres.dispose();
});

/** Sums of fractions may differ in their last digits, with the order in which they were added. */
function expectSame(actual: any, expected: any, path: string, tolerance: number): void {
  if (typeof actual === 'number' && typeof expected === 'number' && /(cost|mean|score)$/.test(path)) {
    if (Math.abs(actual - expected) > tolerance * Math.abs(expected)) expect(actual, path).toBe(expected);
  } else if (actual && expected && typeof actual === 'object') {
    if (String(Object.keys(actual).sort()) !== String(Object.keys(expected).sort()))
      expect(actual, path).toEqual(expected);
    for (const key in actual) expectSame(actual[key], expected[key], `${path}.${key}`, tolerance);
  } else if (actual !== expected) expect(actual, path).toBe(expected);
}

async function compare<Name extends keyof TelemetryStore>(name: Name, ...args: unknown[]): Promise<any> {
  const [onSqlite, onPostgres] = await onBoth((store) => (store[name] as any)(...args));
  expectSame(onPostgres, onSqlite, `${name}(${JSON.stringify(args)})`, name === 'similar' ? 2e-3 : 1e-12);
  return onSqlite;
}

async function compareLists(count: number): Promise<void> {
  let withRows = 0;
  for (let n = 0; n < count; n++) {
    const rows = await compare('sessions', {
      ...anyFilter(),
      sort: pick(sessionQuery.shape.sort.unwrap().options),
      sortScore: pick([undefined, undefined, undefined, 'reward']),
      order: pick(['asc', 'desc']),
      limit: pick([5, 20]),
      offset: skewed([0, 0, 0, 3, 150, 700, 1100]),
    });
    if (rows.length > 0) withRows++;
  }
  expect(withRows).toBeGreaterThan(count / 2);
}

async function compareSums(count: number): Promise<void> {
  for (let n = 0; n < count; n++) {
    const filter = n === 0 ? {} : anyFilter();
    const { total } = await compare('facets', filter);
    const overview = await compare('overview', {
      ...filter,
      groupBy: [undefined, 'environment', undefined, 'release'][n % 4],
    });
    expect(overview.all.totals.sessions).toBe(total);
    await compare('scoreOverview', filter);
  }
}

test('lists, with their order, snippets and scores', () => compareLists(250));

test('searches find the sessions that reading every turn finds', async () => {
  const store = servers[0].app.telemetry;
  const ids = Array.from({ length: 150 }, (_, n) => idOf(400 + n));
  const texts = await Promise.all(
    ids.map(async (id) => (await store.session(id))!.turns.map((it) => passagesOf(it))),
  );
  for (let n = 0; n < 60; n++) {
    const q = anyQuery();
    const terms = termsOf(q);
    // A free label, or a session's or trace's id, is not in the text.
    if (terms.length === 0 || (/^"?(wr|r)|-\d+$|^\w{32}$/i.test(q) && terms.length < 3)) continue;
    const hasAll = (passages: string[]) =>
      terms.every((term) => passages.some((text) => matchesIn(text, [term]).length > 0));
    const expected = ids.filter((_, at) =>
      terms.length > 8 ? texts[at].some(hasAll) : hasAll(texts[at].flat()),
    );
    const rows = await compare('sessions', { ...sessionQuery.parse({ q, limit: 200 }), among: ids });
    expect(rows.map((row: any) => row.session_id).sort(), q).toEqual(expected.sort());
  }
});

test('filter counts, the overview and score charts', () => compareSums(40));

test('scores', async () => {
  expect(await compare('scoreNames')).toHaveLength(5);
  for (let n = 0; n < 20; n++) {
    const id = anySession();
    const query = pick([
      { sessionId: id },
      { sessionId: 'absent' },
      { traceId: hexId(`${id}#0`, 16) },
      { name: 'feedback' },
    ]);
    const [onSqlite, onPostgres] = await onBoth(async (store) =>
      (await store.scores({ ...query, limit: 30, offset: 0 })).map((score) => ({
        ...score,
        createdAt: 0,
        author: score.author?.name,
      })),
    );
    expect(onPostgres).toEqual(onSqlite);
  }
  expect(await compare('responseSpans', ['response-7', 'unknown', 'response-900'])).toHaveLength(2);
});

async function compareSimilar(): Promise<void> {
  for (const n of [0, 1, 3, 17, 700]) {
    const page = { limit: 10, offset: 0 };
    expect((await compare('similar', idOf(n), page)).similar).toHaveLength(10);
    const { usedVectors } = await compare('similar', idOf(n), { ...page, embeddingModel: 'embed' });
    expect(usedVectors).toBe(n !== 3 && n < vectors.length);
  }
}

test('similar sessions with pgvector', async ({ skip }) => {
  const hasPgvector = await sql.value("SELECT 1 FROM pg_available_extensions WHERE name = 'vector'");
  skip(!hasPgvector, 'This PostgreSQL lacks pgvector. Set LOCKSTEP_TEST_POSTGRES_BIN to one that has it.');
  expect(await sql.value("SELECT 1 FROM pg_extension WHERE extname = 'vector'")).toBe(1);
  await compareSimilar();
});

test('similar sessions without pgvector', async () => {
  await sql.run('DROP EXTENSION IF EXISTS vector');
  await compareSimilar();
});

test('all of that after deletions and late turns, once the sums have been stored', async () => {
  await expect.poll(() => sql.value('SELECT count(*) FROM hours WHERE is_summed = 0')).toBe(0);
  const late = conversation(idOf(8), ['one', 'two', 'three', 'four refund'], {
    startMs: EPOCH_MS - HOUR,
  }).slice(-2);
  await onBoth(async (store) => {
    for (const n of [0, 9, 650, SESSIONS - 1]) await store.deleteSession(idOf(n));
    await store.write(batchOf(late, conversation('newest', ['the refund'])));
  });
  await sql.run('ANALYZE');
  await compareLists(60);
  await compareSums(12);
});
