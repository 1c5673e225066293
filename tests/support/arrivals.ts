// Sends records to a store in some order, and compares what it then holds with whole-session assembly.
import { isDeepStrictEqual } from 'node:util';
import { expect } from 'vitest';
import type { Sql } from '../../server/store/sql/sql.js';
import { decodeTerms, termsOfSession } from '../../server/telemetry/search/terms.js';
import { indexablePassages, passagesOf } from '../../src/lib/domain/search-text.js';
import { parseJson, stringifyJson } from '../../src/lib/domain/json.js';
import type { Batch, LogRecord, Span } from '../../src/lib/protocol/records.js';
import { sessionQuery } from '../../src/lib/protocol/telemetry.js';
import { LARGE_VALUE_SIZE } from '../../server/telemetry/large-values.js';
import { seededRandom } from './fuzz.js';
import { assembleAll } from './read-sessions.js';
import type { ScratchStore } from './telemetry-store.js';

type TelemetryRecord = Span | LogRecord;
type Random = (below: number) => number;

const isSpan = (record: TelemetryRecord): record is Span => 'end_time_unix_nano' in record;
const keyOf = (record: TelemetryRecord) =>
  isSpan(record) ? record.trace_id + record.span_id : stringifyJson(record);
const toBatch = (records: TelemetryRecord[]): Batch => ({
  spans: records.filter(isSpan),
  logs: records.filter((record): record is LogRecord => !isSpan(record)),
});

/** Each gives a record's place in the queue, from its place among `count` records in the order in which they ended. */
export const ORDERS = {
  'as they end': (at) => at,
  'slightly out of order': (at, _count, random) => at + random(12),
  'with some very late or early': (at, count, random) => (random(12) === 0 ? random(count) : at),
  shuffled: (_at, count, random) => random(count),
  backwards: (at, _count, random) => random(4) - at,
} satisfies Record<string, (at: number, count: number, random: Random) => number>;

export interface Delivery {
  seed: number;
  order: keyof typeof ORDERS;
  /** About how many requests the records are split into. */
  requests: number;
  /** How many times the store is compared on the way, and how many times it is closed and opened again. */
  checks: number;
  reopens?: number;
  sessionKeys?: string[];
  /** Sees the database at every check. */
  inspect?(sql: Sql): Promise<void>;
}

function requestsOf(
  { spans, logs }: Batch,
  { order, requests }: Delivery,
  random: Random,
): TelemetryRecord[][] {
  const endOf = (record: TelemetryRecord) =>
    Number(isSpan(record) ? record.end_time_unix_nano : record.time_unix_nano);
  const records = [...new Map([...spans, ...logs].map((record) => [keyOf(record), record])).values()];
  const queue = records
    .sort((a, b) => endOf(a) - endOf(b))
    .map((record, at) => ({ record, place: ORDERS[order](at, records.length, random) }))
    .sort((a, b) => a.place - b.place)
    .map(({ record }) => record);
  const all: TelemetryRecord[][] = [];
  for (let sent = 0; sent < queue.length;) {
    const size = random(2) === 0 ? 1 : 1 + random(Math.ceil((4 * queue.length) / requests));
    const again = sent > 0 && random(4) === 0 ? [queue[random(sent)]] : [];
    all.push([...queue.slice(sent, (sent += size)), ...again]);
  }
  return all;
}

const asJson = (value: unknown) => parseJson(stringifyJson(value));

/** `toEqual` shows what differs, but is slow on whole sessions. */
function expectSame(actual: unknown, expected: unknown) {
  if (!isDeepStrictEqual(actual, expected)) expect(actual).toEqual(expected);
}

/** Searches for single words, and for long passages, all of whose words must be in one turn. */
async function expectSearchHits(scratch: ScratchStore, all: ReturnType<typeof assembleAll>, random: Random) {
  const turns = all.flatMap(({ session: { sessionId, turns } }) =>
    turns.map((turn) => {
      const text = indexablePassages(passagesOf(turn)).toLowerCase();
      return { sessionId, words: new Set(text.split(/[^a-z0-9\u0080-\uffff]+/)) };
    }),
  );
  const wordsOf = (at: number) => [...turns[at].words].filter((word) => /^[a-z][a-z0-9]{2,20}$/.test(word));
  for (let left = Math.min(6, turns.length); left > 0; left--) {
    // The last turns are the likeliest to have just changed.
    const at = random(2) === 0 ? random(turns.length) : turns.length - 1 - random(Math.min(6, turns.length));
    const own = wordsOf(at);
    const mixed = [...own.slice(0, 5), ...wordsOf(random(turns.length)).slice(-5)];
    const choices = [[own[random(own.length)]], [...own.slice(0, 5), ...own.slice(-5)], mixed];
    const words = [...new Set(choices[left % 3])].filter(Boolean);
    if (words.length === 0) continue;
    const q = words.map((word) => `"${word}"`).join(' ');
    const matches = (id: string) => {
      const own = turns.filter(({ sessionId }) => sessionId === id);
      return words.length > 8
        ? own.some((turn) => words.every((word) => turn.words.has(word)))
        : words.every((word) => own.some((turn) => turn.words.has(word)));
    };
    const expected = all.map(({ session }) => session.sessionId).filter(matches);
    const found = await scratch.store.sessions(sessionQuery.parse({ q, limit: 500 }));
    expect(found.map((row) => row.session_id).sort(), `search for ${q}`).toEqual(expected.sort());
    for (const { snippet } of found)
      expect(
        snippet?.some(({ match }) => match),
        `snippet for ${q}`,
      ).toBe(true);
  }
}

async function expectAsAssembled(scratch: ScratchStore, records: Batch, delivery: Delivery, random: Random) {
  const all = assembleAll(records, { sessionKeys: delivery.sessionKeys });
  await scratch.inspect(async (sql) => {
    const rows = await sql.all<any>(
      'SELECT s.*, t.terms FROM sessions s LEFT JOIN session_terms t ON t.session = s.id',
    );
    const labels = await sql.all<any>('SELECT * FROM session_labels');
    expect(rows.map((row) => row.session_id).sort()).toEqual(
      all.map(({ session }) => session.sessionId).sort(),
    );
    for (const { session, listing } of all) {
      expectSame(asJson(await scratch.store.session(session.sessionId)), asJson(session));
      const row = rows.find(({ session_id }) => session_id === session.sessionId);
      const stored = {
        row: JSON.parse(row.summary),
        labels: JSON.parse(row.labels),
        calls: JSON.parse(row.calls),
      };
      expect(stored).toEqual(asJson(listing));
      expect(labels.flatMap((it) => (it.session === row.id ? `${it.kind} ${it.value}` : [])).sort()).toEqual(
        Object.entries(listing.labels)
          .flatMap(([kind, values]) => values.map((value) => `${kind} ${value}`))
          .sort(),
      );
      // A large value that a tool gave as the answer is left out of the terms.
      const isLarge = ({ llmOutput, toolCalls }) =>
        llmOutput?.length >= LARGE_VALUE_SIZE && toolCalls.at(-1)?.name === 'final_answer';
      if (!session.turns.some(isLarge)) expectSame(decodeTerms(row.terms), termsOfSession(session));
    }
    expect(await sql.value('SELECT count(*) FROM turns')).toBe(
      all.flatMap(({ session }) => session.turns).length,
    );
    await delivery.inspect?.(sql);
  });
  await expectSearchHits(scratch, all, random);
}

/** Sends `records` to an empty store. At each check, and at the end, it must hold what assembling them whole gives. */
export async function expectAnyArrivalToAssemble(scratch: ScratchStore, records: Batch, delivery: Delivery) {
  const random = seededRandom(delivery.seed);
  const requests = requestsOf(records, delivery, random);
  const arrived = new Map<string, TelemetryRecord>();
  for (const [at, request] of requests.entries()) {
    if (random(requests.length) < (delivery.reopens ?? 0)) await scratch.reopen();
    await scratch.store.write(toBatch(request));
    for (const record of request) arrived.set(keyOf(record), record);
    if (at === requests.length - 1 || random(requests.length) < delivery.checks)
      await expectAsAssembled(scratch, toBatch([...arrived.values()]), delivery, random);
  }
}
