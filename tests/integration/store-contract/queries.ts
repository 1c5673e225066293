import { beforeEach, describe, expect, test } from 'vitest';
import { batchOf, conversation, EPOCH_MS } from '../../support/telemetry-records.js';
import { list, listIds, type Harness } from './harness.js';

const HOUR = 3_600_000;

export function queryContract(h: Harness) {
  describe('search', () => {
    const lookup = (result: string) => [
      { user: 'look it up', tool: { name: 'lookup_order', input: { ref: 'ZFA04Y' }, result } },
    ];
    const texts = {
      english: ['I want refunds for the Café order', 'NOT this OR that, near Chicago'],
      chinese: ['我想退款，订单号是12345'],
      japanese: ['東京へのフライトをキャンセルしたい'],
      korean: ['환불을 원합니다'],
      russian: ['Где мой ЗАКАЗ? 👍'],
      hindi: ['मेरा ऑर्डर कहाँ है'],
      escaped: lookup('status: {"city":"\\u5317\\u4eac\\nline"} in C:\\temp'),
    };

    test('finds words in any script, and takes nothing for syntax', async () => {
      await h.store.write(
        batchOf(...Object.entries(texts).map(([name, turns]) => conversation(name, turns))),
      );
      const cases = {
        english: [
          'refund',
          'REFUNDS',
          'cafe',
          'chicago café',
          'NOT this',
          'OR that',
          '"refunds',
          'refund*',
          '(near) ^chicago',
          'I want',
          'refund\0',
        ],
        chinese: ['退', '退款', '订单号是123', '12345'],
        japanese: ['東京', 'キャンセル', 'ｷｬﾝｾﾙ', 'したい'],
        korean: ['환불'],
        russian: ['заказ', '👍'],
        hindi: ['ऑर्डर'],
        escaped: ['北京', 'line', 'zfa04', 'lookup_order', 'C:\\temp'],
      };
      for (const [name, queries] of Object.entries(cases)) {
        for (const q of queries) {
          const rows = await list(h.store, { q });
          expect(
            rows.map((row) => row.session_id),
            q,
          ).toEqual([name]);
          expect(
            rows[0].snippet?.some((piece) => piece.match),
            q,
          ).toBe(true);
        }
      }
      for (const q of [
        '款退',
        'refund OR 東京',
        'words:refund',
        '*',
        '"',
        '%',
        "'; DROP TABLE texts; --",
        '\ud800',
        'customers',
      ]) {
        expect(await listIds(h.store, { q }), q).toEqual([]);
      }
    });

    test('a snippet marks what matched in the text as it was written', async () => {
      await h.store.write(
        batchOf(
          conversation('a', ['hello', `${'so '.repeat(50)}the Café <b>owes</b> refunds${' ok'.repeat(99)}`]),
        ),
      );
      const [{ snippet = [] }] = await list(h.store, { q: 'refund cafe' });
      expect(snippet.filter(({ match }) => match).map(({ text }) => text)).toEqual(['Café', 'refunds']);
      expect(snippet.map(({ text }) => text).join('')).toMatch(/^…so .*the Café <b>owes<\/b> refunds ok.*…$/);
    });

    test('finds a session by its id, or by that of one of its traces', async () => {
      const batch = batchOf(conversation('ticket-7', ['hi']), conversation('b', ['about ticket-7']));
      await h.store.write(batch);
      expect((await listIds(h.store, { q: ' ticket-7 ' })).toSorted()).toEqual(['b', 'ticket-7']);
      expect(await listIds(h.store, { q: batch.spans[0].trace_id.toUpperCase() })).toEqual(['ticket-7']);
      expect(await listIds(h.store, { q: 'ticket-7', attr: ['tier=gold'] })).toEqual([]);
    });

    test('words in thousands of turns page, sort and count as rare ones do', async () => {
      const all = Array.from({ length: 600 }, (_, n) => n);
      const said = (n: number) => `${n % 6 ? 'parcels' : 'lost'} ${n % 7 ? `code${n}` : 'parcel'}`;
      const startMs = (n: number) => EPOCH_MS + ((n * 7) % 600) * 60_000;
      await h.store.write(
        batchOf(...all.map((n) => conversation(`s${n}`, Array(5).fill(said(n)), { startMs: startMs(n) }))),
      );
      for (const q of ['parcels', 'parcel', 'code', 'parcels code', 'lost code', 'parcels-cod']) {
        const expected = all
          .filter((n) => q.split(' ').every((word) => said(n).includes(word.replace('-', ' '))))
          .sort((a, b) => startMs(b) - startMs(a))
          .map((n) => `s${n}`);
        expect(await listIds(h.store, { q, limit: 30, offset: 60 }), q).toEqual(expected.slice(60, 90));
        expect(await listIds(h.store, { q, order: 'asc', limit: 1 }), q).toEqual(expected.slice(-1));
        expect((await h.store.facets({ q })).total, q).toBe(expected.length);
        expect((await h.store.overview({ q })).all.totals.sessions, q).toBe(expected.length);
      }
    });

    test('up to eight words may be in different turns; more must be in one', async () => {
      await h.store.write(batchOf(conversation('a', ['w1 w2 w3 w4 w5 w6 w7 w8 w9', 'far'])));
      expect(await listIds(h.store, { q: 'w1 w2 w3 w4 w5 w6 w7 far' })).toEqual(['a']);
      expect(await listIds(h.store, { q: 'w1 w2 w3 w4 w5 w6 w7 w8 far' })).toEqual([]);
      expect(await listIds(h.store, { q: 'w1 w2 w3 w4 w5 w6 w7 w8 w9' })).toEqual(['a']);
    });

    test('a phrase is found wherever it is in a long text, and only whole', async () => {
      // 1.6 MB of different words, with one word between them 200,000 times.
      const result = Array.from({ length: 200_000 }, (_, n) => `w${n} a`).join(' ');
      const [long, longer] = ['ж'.repeat(900), `${'語x'.repeat(5)} ${'y'.repeat(50_000)} after`];
      await h.store.write(
        batchOf(
          conversation('deep', [{ user: 'read the manual', tool: { name: 'read', result } }]),
          conversation('words', [`${long} ${longer}`]),
        ),
      );
      const around = (n: number, count: number) =>
        Array.from({ length: count }, (_, at) => `w${n + at} a`).join(' ');
      const found = {
        deep: [
          '"a w199999 a"',
          `manual ${around(150_000, 12)}`,
          // The text is first cut near the last of these.
          ...[20_000, 23_400].map((n) => `"${around(n, 100)}"`),
        ],
        words: [`"${long}"`, long.slice(0, 400), long.slice(0, 401), 'y'.repeat(1000), 'after'],
      };
      for (const [id, queries] of Object.entries(found)) {
        for (const q of queries) expect(await listIds(h.store, { q }), q).toEqual([id]);
      }
      for (const q of [
        '"w199998 a w199997"',
        '"a a"',
        `"${long.slice(0, 400)}"`,
        `"${long.slice(0, 100)}"`,
        `${long}ж`,
      ]) {
        expect(await listIds(h.store, { q }), q).toEqual([]);
      }
      const [{ snippet }] = await list(h.store, { q: '"w150000 a w150001"' });
      expect(snippet).toContainEqual({ text: 'w150000 a w150001', match: true });
    });
  });

  describe('filters', () => {
    beforeEach(async () => {
      const failing = { user: 'refund me', tool: { name: 'refund', result: 'declined', failed: true } };
      await h.store.write(
        batchOf(
          conversation('a', ['hi'], {
            attributes: { 'user.id': 'ann', tier: 'a=b', retries: 2, tags: ['x', 'y'] },
          }),
          conversation('b', [failing, 'why'], {
            startMs: EPOCH_MS + HOUR,
            latencyMs: 1000,
            attributes: { beta: true },
          }),
          conversation('c', ['hi', 'hi', 'hi', 'hi'], {
            startMs: EPOCH_MS + 30 * HOUR,
            model: 'unpriced',
            service: 'desk',
          }),
        ),
      );
    });

    test('each filter narrows the list, the facets and the overview alike', async () => {
      const set = await h.store.saveSet({ name: 'two', sessionIds: ['a', 'c'] });
      const cases: [object, string[]][] = [
        [{}, ['c', 'b', 'a']],
        [{ from: EPOCH_MS + HOUR }, ['c', 'b']],
        [{ to: EPOCH_MS + HOUR }, ['a']],
        [{ from: EPOCH_MS + 1, to: EPOCH_MS + 30 * HOUR + 1 }, ['c', 'b']],
        [{ service: 'desk' }, ['c']],
        [{ user: 'ann' }, ['a']],
        [{ model: 'gpt-4o' }, ['b', 'a']],
        [{ tool: 'refund' }, ['b']],
        [{ errors: true }, ['b']],
        [{ errors: false }, ['c', 'a']],
        [{ minCost: 0.0005 }, ['b']],
        [{ maxCost: 0.0005 }, ['a']],
        [{ attr: ['tier=a=b', 'retries=2', 'tags=y'] }, ['a']],
        [{ attr: ['beta=true'] }, ['b']],
        [{ attr: ['service.name=desk'] }, ['c']],
        [{ attr: ['beta=true', 'retries=2'] }, []],
        [{ set: set.id }, ['c', 'a']],
        [{ q: 'hi', model: 'gpt-4o' }, ['a']],
      ];
      for (const [filter, expected] of cases) {
        const label = JSON.stringify(filter);
        expect(await listIds(h.store, filter), label).toEqual(expected);
        expect((await h.store.facets(filter)).total, label).toBe(expected.length);
        expect((await h.store.overview(filter)).all.totals.sessions, label).toBe(expected.length);
      }
      await expect(list(h.store, { attr: ['tier'] })).rejects.toMatchObject({ kind: 'invalid' });
    });

    test('an attribute can be found up to the longest filter', async () => {
      const value = 'v'.repeat(998);
      await h.store.write(batchOf(conversation('d', ['hi'], { attributes: { k: value, kk: value } })));
      expect(await listIds(h.store, { attr: [`k=${value}`] })).toEqual(['d']);
      expect(await listIds(h.store, { attr: [`kk=${value}`] })).toEqual([]);
    });

    test('a long label can be filtered by', async () => {
      const user = Array.from({ length: 1000 }, (_, n) => String.fromCodePoint(0x4e00 + n * 7)).join('');
      await h.store.write(batchOf(conversation('d', ['hi'], { attributes: { 'user.id': user } })));
      const { users } = await h.store.facets({ q: 'hi', from: EPOCH_MS, to: EPOCH_MS + 1 });
      expect(await listIds(h.store, { user: users[1].value })).toEqual(['d']);
    });

    test('sorting puts what is unknown last', async () => {
      expect(await listIds(h.store, { sort: 'cost' })).toEqual(['b', 'a', 'c']);
      expect(await listIds(h.store, { sort: 'cost', order: 'asc' })).toEqual(['a', 'b', 'c']);
      expect(await listIds(h.store, { sort: 'duration' })).toEqual(['b', 'c', 'a']);
      expect(await listIds(h.store, { sort: 'turns', limit: 1, offset: 1 })).toEqual(['b']);

      await h.store.write(batchOf(conversation('d', ['hi'], { model: 'unpriced' })));
      const pages = [1, 2, 3, 4].map((offset) => listIds(h.store, { sort: 'cost', limit: 2, offset }));
      expect(await Promise.all(pages)).toEqual([['a', 'd'], ['d', 'c'], ['c'], []]);
    });

    test('a facet ignores its own filter', async () => {
      expect(await h.store.facets({ service: 'desk' })).toEqual({
        total: 1,
        environments: [],
        releases: [],
        services: [
          { value: 'shop', count: 2 },
          { value: 'desk', count: 1 },
        ],
        users: [],
        models: [{ value: 'unpriced', count: 1 }],
        tools: [],
      });
    });

    test('the overview sums by bucket and model, and follows later changes', async () => {
      const { bucketMs, bucketStarts, all, models } = await h.store.overview({});
      expect([bucketMs, bucketStarts[0], bucketStarts.length]).toEqual([HOUR, EPOCH_MS, 31]);
      expect(all.totals).toMatchObject({
        sessions: 3,
        calls: 8,
        errors: 1,
        partial: false,
        partialCost: true,
        inputTokens: 800,
        outputTokens: 80,
        latencyP50: 200,
        latencyP95: 1000,
      });
      expect(all.buckets.slice(0, 3)).toMatchObject([
        { calls: 1, errors: 0, partialCost: false },
        { calls: 3, errors: 1 },
        { calls: 0, cost: null, latencyP50: null },
      ]);
      const costs = Object.fromEntries(models.map(({ model, totals }) => [model, totals.cost]));
      expect(costs).toEqual({ 'gpt-4o': expect.closeTo(0.0014, 6), unpriced: null });

      await h.store.write(batchOf(conversation('d', ['hi'])));
      await h.store.deleteSession('b');
      expect((await h.store.overview({})).all.buckets.slice(0, 3)).toMatchObject([
        { calls: 2 },
        { calls: 0 },
        { calls: 0 },
      ]);
    });

    test('sets keep their order, and are replaced by name', async () => {
      const { id } = await h.store.saveSet({ name: 'picked', sessionIds: ['a'] });
      expect((await h.store.facets({ set: id })).total).toBe(1);
      await h.store.saveSet({ name: 'picked', sessionIds: ['c', 'b', 'c'] });
      await expect(h.store.saveSet({ name: 'picked', sessionIds: ['nope'] })).rejects.toMatchObject({
        kind: 'not_found',
      });

      expect(await h.store.sets()).toEqual([{ id, name: 'picked', sessionIds: ['c', 'b'] }]);
      expect((await h.store.facets({ set: id })).total).toBe(2);
      expect([await h.store.deleteSet(id), await h.store.deleteSet(id)]).toEqual([true, false]);
    });
  });

  test('filters that most sessions pass give the same answers as rare ones', async () => {
    const sessions = Array.from({ length: 1100 }, (_, n) =>
      conversation(`s${n}`, [n % 50 ? 'common' : 'rare'], {
        startMs: EPOCH_MS + n * 60_000,
        service: n % 50 ? 'big' : 'small',
        attributes: { 'user.id': `u${n % 201}` },
      }),
    );
    await h.store.write(batchOf(...sessions));
    for (const filter of [{ q: 'common' }, { service: 'big' }, { attr: ['service.name=big'] }]) {
      expect(await listIds(h.store, { ...filter, limit: 2, order: 'asc' })).toEqual(['s1', 's2']);
      expect(await listIds(h.store, { ...filter, limit: 2, offset: 48 })).toEqual(['s1051', 's1049']);
      expect(await listIds(h.store, { ...filter, limit: 5000, sort: 'cost' })).toHaveLength(1078);
      expect((await h.store.overview(filter)).all.totals.sessions).toBe(1078);
    }
    expect(await listIds(h.store, { q: 'rare', limit: 2, offset: 20 })).toEqual(['s50', 's0']);
    expect((await h.store.facets({})).users).toHaveLength(200);
  });
}
