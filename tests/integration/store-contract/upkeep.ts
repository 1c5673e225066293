import { describe, expect, test } from 'vitest';
import type { Batch } from '../../../src/lib/protocol/records.js';
import type { TelemetryChange } from '../../../server/store/telemetry-store.js';
import {
  batchOf,
  conversation,
  EPOCH_MS,
  hexId,
  logOf,
  nanos,
  sharedTrace,
  spanOf,
} from '../../support/telemetry-records.js';
import { allRecords, list, listIds, type Harness } from './harness.js';

const DAY = 86_400_000;

export function upkeepContract(h: Harness) {
  describe('deletion', () => {
    test('takes one session and leaves the messages that another shares with it', async () => {
      const common = 'A message long enough to be stored once for both of the sessions.';
      const kept = conversation('kept', [common]);
      await h.store.write(batchOf(kept, conversation('gone', [common, 'zanzibar'])));
      await h.store.saveSet({ name: 'both', sessionIds: ['gone', 'kept'] });
      const changes: TelemetryChange[] = [];
      const stop = h.store.changes.subscribe((change) => changes.push(change));
      expect([await h.store.deleteSession('gone'), await h.store.deleteSession('gone')]).toEqual([
        true,
        false,
      ]);
      stop();

      expect(changes).toMatchObject([{ sessionIds: ['gone'], deleted: ['gone'] }]);
      expect(await h.store.session('gone')).toBeNull();
      expect(await h.store.trace(hexId('gone#0', 16), null)).toBeNull();
      expect((await allRecords(h.store)).spans).toEqual(expect.arrayContaining(kept));
      expect(await h.store.status()).toMatchObject({ sessions: 1, spans: 2 });
      expect(await h.store.sets()).toMatchObject([{ sessionIds: ['kept'] }]);
      await h.store.write(batchOf(conversation('next', ['one', 'two'])));
      expect(await listIds(h.store, { q: 'zanzibar' })).toEqual([]);
    });

    test('leaves the other session of a shared trace whole', async () => {
      await h.store.write(sharedTrace());
      const before = await h.store.session('mine');
      await h.store.deleteSession('theirs');
      expect(await h.store.session('mine')).toEqual(before);
      expect(
        JSON.stringify([await allRecords(h.store), await h.store.trace(hexId('shared', 16), null)]),
      ).not.toContain('their');
    });

    test('an inferred session can be deleted, and sent again', async () => {
      const batch = batchOf(conversation('a', ['one', 'two'], { sessionKey: null }));
      const { sessionIds } = await h.store.write(batch);
      await h.store.deleteSession(sessionIds[0]);
      expect(await h.store.status()).toMatchObject({ sessions: 0, spans: 0 });
      expect((await h.store.write(batch)).sessionIds).toEqual(sessionIds);
    });

    test('a reset empties the store and says so', async () => {
      await h.store.write(sharedTrace());
      expect((await h.store.facets({})).total).toBe(2);
      const changed = new Promise((resolve) => h.store.changes.subscribe(resolve));
      await h.store.reset();
      expect(await changed).toEqual({ sessionIds: null, traceIds: [], deleted: 'all' });
      expect(await allRecords(h.store)).toEqual({ spans: [], logs: [] });
      expect((await h.store.facets({})).total).toBe(0);
    });
  });

  describe('retention', () => {
    test('by age takes what ended too long ago, in a session or not', async () => {
      const records = (name: string, ms: number) => ({
        spans: [
          ...conversation(name, ['hi'], { startMs: ms }),
          spanOf(`${name} noise`, 's', { start_time_unix_nano: nanos(ms), end_time_unix_nano: nanos(ms) }),
        ],
        logs: [logOf({ time_unix_nano: nanos(ms), body: name })],
      });
      const [old, recent] = [Date.now() - 7 * DAY - 60_000, Date.now() - 7 * DAY + 600_000];
      await h.store.write(records('old', old));
      await h.store.write(records('recent', recent));
      await h.store.write(
        batchOf(
          conversation('long', ['a'], { startMs: old }),
          conversation('long', ['a', 'b'], { startMs: recent }),
        ),
      );
      h.configure({ retention: { maxAgeDays: 7 } });

      await expect.poll(() => h.store.status()).toMatchObject({ sessions: 2, spans: 7, logs: 1 });
      expect(await listIds(h.store)).toEqual(['recent', 'long']);
    });

    const filler = (n: number) =>
      Array.from({ length: 600 }, (_, word) => hexId(`${n} ${word}`, 16)).join(' ');
    async function sendWithinLimit(batches: Batch[]) {
      h.configure({ retention: { maxSizeMb: 2 } });
      for (const batch of batches) await h.store.write(batch);
      await expect.poll(async () => (await h.store.status()).bytes).toBeLessThanOrEqual(2 * 1024 * 1024);
    }

    test('by size takes what arrived first, whatever the clocks say, and no more than it must', async () => {
      // Each sender's clock is further behind than the last one's.
      const sessions = Array.from({ length: 60 }, (_, n) =>
        conversation(`s${n}`, [filler(n)], { startMs: EPOCH_MS - n * DAY }),
      );
      await h.store.write({ spans: [], logs: [logOf({ time_unix_nano: nanos(EPOCH_MS + DAY) })] });
      await sendWithinLimit([0, 10, 20, 30, 40, 50].map((at) => batchOf(...sessions.slice(at, at + 10))));

      const ids = (await listIds(h.store)).reverse();
      expect(ids.length).toBeGreaterThan(15);
      expect(ids).toEqual(ids.map((_, n) => `s${59 - n}`));
      const gone = 60 - ids.length;
      expect(await h.store.status()).toMatchObject({
        logs: 0,
        removed: { sessions: gone, spans: 2 * gone, logs: 1, trimmedSessions: 0 },
      });
    });

    test.each(['a trace a turn', 'one trace'])('by size trims an endless session of %s', async (shape) => {
      const turns = Array.from({ length: 70 }, (_, n) =>
        conversation(`turn${n}`, [`question${n}x ${filler(n)}`], {
          startMs: EPOCH_MS + n * 5000,
          attributes: { 'gen_ai.conversation.id': 'endless' },
        }).map((span) => (shape === 'one trace' ? { ...span, trace_id: hexId('one', 16) } : span)),
      );
      turns.splice(65, 0, conversation('recent', ['hi']));
      await sendWithinLimit(turns.map((spans) => batchOf(spans)));

      const { removed, spans } = await h.store.status();
      const session = await h.store.session('endless');
      expect(spans).toBeGreaterThan(20);
      expect(removed).toMatchObject({ sessions: 0, spans: 142 - spans, trimmedSessions: 1 });
      expect(session?.trimmed?.records).toBe(142 - spans);
      expect(session?.turns.at(-1)?.userInput).toContain('question69x');
      expect(await listIds(h.store, { q: 'question0x' })).toEqual([]);
      expect((await h.store.session('recent'))?.trimmed).toBeUndefined();

      await h.store.deleteSession('endless');
      expect(await h.store.status()).toMatchObject({ sessions: 1, removed: { trimmedSessions: 0 } });
    });
  });

  describe('redaction', () => {
    const secretive = () =>
      conversation('a', [
        {
          user: 'my key is sk-abc123',
          tool: { name: 'login', input: { password: 'hunter2' }, result: 'ok' },
        },
      ]);

    test('happens before anything is stored or derived', async () => {
      h.configure({ redact: { keys: ['password'], patterns: ['sk-\\w+'] } });
      await h.store.write({ spans: secretive(), logs: [logOf({ body: { note: 'sk-abc123' } })] });

      const session = await h.store.session('a');
      expect(JSON.stringify([session, await allRecords(h.store)])).not.toMatch(/hunter2|abc123/);
      expect(session?.turns).toMatchObject([
        { userInput: 'my key is [REDACTED]', toolCalls: [{ input: { password: '[REDACTED]' } }] },
      ]);
      expect(await listIds(h.store, { q: 'hunter2' })).toEqual([]);
    });

    test('with a pattern that is not valid, asks senders to retry until it is mended', async () => {
      h.configure({ redact: { patterns: ['sk-(\\w+'] } });
      await expect(h.store.write(batchOf(secretive()))).rejects.toMatchObject({
        kind: 'unavailable',
        message: expect.stringContaining('redact.patterns[0]'),
      });
      h.configure({ redact: { patterns: ['sk-(\\w+)'] } });
      expect((await h.store.write(batchOf(secretive()))).sessionIds).toEqual(['a']);
    });
  });

  describe('deriving again', () => {
    test('new prices reach old sessions', async () => {
      await h.store.write(batchOf(conversation('a', ['hi'], { model: 'local' })));
      expect((await h.store.overview({})).all.totals.cost).toBeNull();
      h.configure({ prices: { local: { input: 10_000, output: 100_000 } } });

      await expect.poll(async () => (await list(h.store))[0].estimated_cost).toBeCloseTo(2);
      expect((await h.store.metrics('a'))?.estimatedCost).toBeCloseTo(2);
      expect((await h.store.overview({})).all.totals.cost).toBeCloseTo(2);
    });

    test('a new session key regroups old records, across a restart and beside new writes', async () => {
      const names = Array.from({ length: 400 }, (_, n) => `ticket-${n}`);
      await h.store.write(
        batchOf(...names.map((name) => conversation(name, [`about ${name}`], { sessionKey: 'desk.ticket' }))),
      );
      await h.store.write({
        spans: [],
        logs: [logOf({ body: 'opened', attributes: { 'desk.ticket': 'ticket-7' } })],
      });
      const [inferred] = await listIds(h.store, { attr: ['desk.ticket=ticket-7'] });
      expect(inferred).not.toBe('ticket-7');
      await h.store.saveSet({ name: 'picked', sessionIds: [inferred] });

      const settings = { sessionKeys: ['desk.ticket'] };
      h.configure(settings);
      await h.store.write(batchOf(conversation('new', ['hi'])));
      await h.reopen(settings);
      await expect.poll(async () => (await h.store.status()).rederiving).toBeNull();

      expect((await listIds(h.store)).sort()).toEqual(['new', ...names].sort());
      expect(await h.store.sets()).toMatchObject([{ sessionIds: ['ticket-7'] }]);
      expect(await listIds(h.store, { q: 'ticket-399' })).toEqual(['ticket-399']);
      expect((await allRecords(h.store, ['ticket-7'])).logs).toMatchObject([{ body: 'opened' }]);
    });
  });
}
