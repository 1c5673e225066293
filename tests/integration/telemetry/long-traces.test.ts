import { afterAll, beforeAll, beforeEach, describe, expect, it } from 'vitest';
import { inferSessions, readTrace } from '../../../server/telemetry/index.js';
import { MAX_SEARCHED } from '../../../server/telemetry/infer-sessions.js';
import { summarizeTrace } from '../../../server/telemetry/trace/summary.js';
import { groupBy } from '../../../server/util/group-by.js';
import type { Batch, LogRecord, Span } from '../../../src/lib/protocol/records.js';
import { fuzzSeeds, seededRandom } from '../../support/fuzz.js';
import { assistant, chat, traceOf, user } from '../../support/genai-spans.js';
import { codingAgent } from '../../support/long-traces.js';
import { randomTrace } from '../../support/random-traces.js';
import { readSessions } from '../../support/read-sessions.js';
import { batchOf, hexId } from '../../support/telemetry-records.js';
import { ScratchStore } from '../../support/telemetry-store.js';
import { listIds } from '../store-contract/harness.js';

const scratch = new ScratchStore();
beforeAll(() => scratch.reopen());
beforeEach(() => scratch.store.reset());
afterAll(() => scratch.dispose());

type Random = (below: number) => number;

const nearlyInOrder = <T>(items: T[], spread: number, random: Random) =>
  items
    .map((item, at) => ({ item, place: at + random(spread) }))
    .sort((a, b) => a.place - b.place)
    .map(({ item }) => item);

const asJson = (value: unknown) => JSON.parse(JSON.stringify(value));

describe('a long thread', () => {
  /** Conversations with one greeting, many of them alike. Some lose a turn, go back to one, or are recorded twice. */
  function oneGreeting(count: number, random: Random): Span[] {
    const histories: object[][] = [];
    const spans: Span[] = [];
    for (let step = 0; spans.length < count; step++) {
      const isNew = histories.length === 0 || random(3) === 0;
      const at = isNew ? -1 : random(4) === 0 ? random(histories.length) : histories.length - 1;
      const sent = isNew ? [user('Hi')] : [...histories[at]!, user(`Question ${random(3)}`)];
      const reply = assistant(isNew ? 'Hello' : 'Yes');
      if (!isNew && random(8) > 0) histories.splice(at, 1);
      histories.push([...sent, reply]);
      for (let copy = 0, copies = [0, 2, 1, 1, 1, 1, 1][random(7)]!; copy < copies; copy++) {
        const scope = { name: `library ${copy}`, version: '' };
        const times = [step * 10 + copy, step * 10 + 5];
        spans.push(traceOf(`${step} ${copy}`, {}).span('chat', times, chat(sent, reply), { scope }));
      }
    }
    return spans;
  }

  async function expectWholeInference(spans: Span[]) {
    const links = [...groupBy(spans, (span) => span.trace_id)].flatMap(([traceId, own]) =>
      readTrace(traceId, batchOf(own)).fragments.flatMap(({ link }) => link ?? []),
    );
    const expected = inferSessions(links);
    await scratch.inspect(async (sql) => {
      const query = `SELECT t.trace_id, t.inferred_session_id, s.session_id FROM traces t
        JOIN fragments f ON f.trace = t.id JOIN sessions s ON s.id = f.session`;
      const rows = await sql.all<any>(query);
      expect(new Map(rows.map((row) => [row.trace_id, row.inferred_session_id]))).toEqual(expected);
      expect(rows.filter((row) => row.session_id !== row.inferred_session_id)).toEqual([]);
    });
    return expected;
  }

  it.each(fuzzSeeds(3))(
    'is grouped as a whole thread is, in any order and after deletions (seed %i)',
    async (seed) => {
      const random = seededRandom(seed);
      const waiting = nearlyInOrder(oneGreeting(5 * MAX_SEARCHED, random), [1, 10, 100][seed % 3]!, random);
      let stored: Span[] = [];
      while (waiting.length > 0) {
        const spans = waiting.splice(0, 1 + random(8));
        await scratch.store.write(batchOf(spans));
        stored.push(...spans);
        const sessions = await expectWholeInference(stored);
        if (random(8) > 0) continue;
        const doomed = sessions.get(stored[random(stored.length)]!.trace_id)!;
        await scratch.store.deleteSession(doomed);
        stored = stored.filter(({ trace_id }) => sessions.get(trace_id) !== doomed);
        await expectWholeInference(stored);
      }
    },
  );

  it('goes on from traces that an earlier release placed', async () => {
    const spans = oneGreeting(3 * MAX_SEARCHED, seededRandom(1));
    await scratch.store.write(batchOf(spans.slice(0, -20)));
    await scratch.inspect(async (sql) => {
      await sql.run(`UPDATE traces SET read_with = 0, thread_place = '', is_repeat = 0,
        open_end = NULL, claimed = NULL, follows = NULL`);
    });
    for (const span of spans.slice(-20)) await scratch.store.write(batchOf(span));
    await expectWholeInference(spans);
  });
});

describe('a long trace', () => {
  const traceId = hexId('trace', 16);
  const isSpan = (record: Span | LogRecord) => 'parent_span_id' in record;
  const toBatch = (records: (Span | LogRecord)[]): Batch => ({
    spans: records.filter(isSpan).map((span) => ({ ...span, trace_id: traceId })),
    logs: records.flatMap((log) => (isSpan(log) ? [] : { ...log, trace_id: traceId })),
  });

  async function expectWholeReading(records: Batch) {
    const whole = readTrace(traceId, records);
    await scratch.inspect(async (sql) => {
      const spans = await sql.all<any>('SELECT role, session_id AS "sessionId" FROM spans ORDER BY arrival');
      const logs = await sql.all<any>('SELECT session_id AS "sessionId" FROM logs ORDER BY id');
      expect({ spans, logs }).toEqual({ spans: whole.spans, logs: whole.logs });
      expect(await sql.get('SELECT * FROM traces')).toMatchObject(
        summarizeTrace(records.spans, records.logs),
      );
    });
    const sessions = readSessions(records);
    expect((await listIds(scratch.store, { limit: 500 })).sort()).toEqual(
      sessions.map((it) => it.sessionId).sort(),
    );
    for (const session of sessions)
      expect(asJson(await scratch.store.session(session.sessionId))).toEqual(asJson(session));
    return sessions;
  }

  const countOf = async (table: string) => {
    let count: number | undefined;
    await scratch.inspect(async (sql) => void (count = await sql.value(`SELECT count(*) FROM ${table}`)));
    return count;
  };

  it.each(fuzzSeeds(4))(
    'is stored as its whole reading, and leaves nothing when deleted (seed %i)',
    async (seed) => {
      const random = seededRandom(seed);
      const waiting = nearlyInOrder(randomTrace(random, 260), [1, 20][seed % 2]!, random);
      const arrived = [];
      while (waiting.length > 0) {
        const records = waiting.splice(0, 1 + random(30));
        await scratch.store.write(toBatch(records));
        arrived.push(...records);
      }
      const sessions = await expectWholeReading(toBatch(arrived));
      expect(await countOf('trace_segments')).toBeGreaterThan(0);
      if (sessions.length !== 1) return;
      await scratch.store.deleteSession(sessions[0]!.sessionId);
      for (const table of ['traces', 'trace_segments', 'segment_keys', 'texts'])
        expect(await countOf(table)).toBe(0);
    },
  );

  it('moves with all its attributes when a late trace gives it another inferred session', async () => {
    const { span } = traceOf('trace', {});
    const history = [user('Hi'), assistant('Hello'), user('More')];
    const calls = Array.from({ length: 200 }, (_, n) =>
      span(`agent/${n}`, [100 + n, 101 + n], { ...chat(history, assistant('Yes')), n }),
    );
    for (let at = 0; at < 199; at += 50)
      await scratch.store.write(batchOf(calls.slice(at, Math.min(199, at + 50))));
    const first = traceOf('first', {}).span('chat', [0, 1], chat([user('Hi')], assistant('Hello')));
    await scratch.store.write(batchOf(first, calls[199]!));

    const [session] = readSessions(batchOf(first, calls));
    expect(asJson(await scratch.store.session(`inferred-${first.trace_id}`))).toEqual(asJson(session));
    for (const attr of ['n=0', 'n=199'])
      expect(await listIds(scratch.store, { attr: [attr] })).toEqual([session!.sessionId]);
  });

  it('is read again under new session keys, and goes on from there', async () => {
    const agent = codingAgent('trace', { turnLength: 5, resultLength: 20_000, history: 4 });
    const spans = Array.from({ length: 60 }, (_, step) => agent(step)).flat();
    for (const span of spans) span.attributes.tenant = 'acme';
    await scratch.store.write(batchOf(spans.slice(0, -10)));
    await scratch.reopen({ sessionKeys: ['tenant'] });
    await scratch.store.write(batchOf(spans.slice(-10), agent.root(60)));

    const [session] = readSessions(batchOf(spans, agent.root(60)), { sessionKeys: ['tenant'] }).filter(
      ({ sessionId }) => sessionId === 'acme',
    );
    expect(asJson(await scratch.store.session('acme'))).toEqual(asJson(session));
    await scratch.reopen({});
  });
});
