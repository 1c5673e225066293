import { describe, expect, test } from 'vitest';
import { MAX_SERIES } from '../../../server/telemetry/aggregates/overview.js';
import { AGENT, assistant, chat, traceOf, user } from '../../support/genai-spans.js';
import { batchOf, conversation, EPOCH_MS, hexId } from '../../support/telemetry-records.js';
import { list, listIds, type Harness } from './harness.js';

const MINUTE_MS = 60_000;
const YEAR_MS = 365 * 24 * 60 * MINUTE_MS;

export function figureContract(harness: Harness) {
  describe('phrases', () => {
    test('match words in order, within one message, whatever the accents and quotes', async () => {
      const { store } = harness;
      await store.write(
        batchOf(
          conversation('phrase', ['Please CHANGE my flight, to Zürich']),
          conversation('words', ['My flight: change it']),
          conversation('longer', ['change my flights']),
          conversation('across', [{ user: 'a change', answer: 'My flight is full' }]),
        ),
      );
      expect(await listIds(store, { q: 'change my flight' })).toHaveLength(4);
      for (const q of ['"change my flight"', '“change my flight”', '"change my fli']) {
        expect((await listIds(store, { q })).sort()).toEqual(['longer', 'phrase']);
      }
      for (const q of ['zur "flight to zurich"', '"change my" "flight"']) {
        expect(await listIds(store, { q })).toEqual(['phrase']);
      }
      const [row] = await list(store, { q: '"change my flight" please' });
      expect(row!.snippet).toContainEqual({ text: 'CHANGE my flight', match: true });
      expect((await store.facets({ q: '"change my flight"' })).total).toBe(2);
    });
  });

  test('a result that reads as an error is a likely failure, and prose about errors is not', async () => {
    const { store } = harness;
    const withResult = (name: string, result: string, failed = false) =>
      conversation(name, [{ user: 'Book it', tool: { name: 'book', result, failed } }]);
    await store.write(
      batchOf(
        withResult('text', 'Error: not enough seats'),
        withResult('json', '{"success":false,"reason":"sold out"}'),
        withResult('marked', 'Error: timeout', true),
        withResult('prose', 'Error handling is covered in chapter 3.'),
        withResult('data', '{"status":"failed","error":null}'),
      ),
    );
    const rows = await list(store, { errors: true });
    expect(rows.map((row) => [row.session_id, row.error_count, row.likely_error_count]).sort()).toEqual([
      ['json', 1, 1],
      ['marked', 1, 0],
      ['text', 1, 1],
    ]);
    expect((await store.overview({})).all.totals.errors).toBe(3);
  });

  test('environments and releases filter the list, and group the overview', async () => {
    const { store } = harness;
    const onResource = (name: string, resource_attributes: Record<string, string>) =>
      conversation(name, ['Hello']).map((span) => ({ ...span, resource_attributes }));
    const langfuse = { 'langfuse.environment': 'staging', 'langfuse.release': 'v2' };
    await store.write(
      batchOf(
        onResource('current', { 'deployment.environment.name': 'production', 'service.version': 'v1' }),
        onResource('older', { 'deployment.environment': 'production', 'service.version': 'v2' }),
        conversation('spans', ['Hello', 'Again'], { attributes: langfuse }).map((span) => ({
          ...span,
          resource_attributes: { 'service.version': 'from the SDK' },
        })),
        conversation('none', ['Hello']),
      ),
    );
    expect((await listIds(store, { release: 'v2' })).sort()).toEqual(['older', 'spans']);
    expect(await list(store, { environment: 'production', release: 'v2' })).toMatchObject([
      { session_id: 'older', environment: 'production', release: 'v2' },
    ]);
    expect(await store.facets({ environment: 'staging' })).toMatchObject({
      environments: [
        { value: 'production', count: 2 },
        { value: 'staging', count: 1 },
      ],
      releases: [{ value: 'v2', count: 1 }],
    });
    expect((await store.overview({})).groups).toBeUndefined();
    for (const [groupBy, expected] of [
      ['environment', { production: [2, 2], staging: [1, 2], null: [1, 1] }],
      ['release', { v1: [1, 1], v2: [2, 3], null: [1, 1] }],
    ] as const) {
      const { groups } = await store.overview({ groupBy });
      const counts = groups!.map(({ value, totals }) => [value, [totals.sessions, totals.calls]]);
      expect(Object.fromEntries(counts)).toEqual(expected);
    }
  });

  describe("the overview's figures", () => {
    const inMinutes = (count: number) =>
      Array.from({ length: count }, (_, at) =>
        conversation(`minute-${at}`, ['Hello'], { startMs: EPOCH_MS + at * MINUTE_MS }),
      );

    test.each([
      ['never set', 0, { earlier: 1, later: 0 }],
      ['a year behind', EPOCH_MS - YEAR_MS, { earlier: 1, later: 0 }],
      ['a century ahead', EPOCH_MS + 100 * YEAR_MS, { earlier: 0, later: 1 }],
    ])('keep their minutes when a clock is %s', async (_name, startMs, uncharted) => {
      const { store } = harness;
      await store.write(batchOf(...inMinutes(30), conversation('wrong', ['Hello'], { startMs })));
      const overview = await store.overview({});
      expect(overview).toMatchObject({ bucketMs: MINUTE_MS, uncharted, all: { totals: { sessions: 31 } } });
      expect(overview.models[0]!.totals.calls).toBe(31);
      expect(overview.all.buckets.reduce((sum, { sessions }) => sum + sessions, 0)).toBe(30);

      const alone = await store.overview(uncharted.earlier ? { to: EPOCH_MS } : { from: EPOCH_MS + YEAR_MS });
      expect(alone.all.buckets).toMatchObject([{ sessions: 1 }]);
      expect((await store.overview({ from: 0, to: Number.MAX_SAFE_INTEGER })).uncharted).toBeUndefined();
    });

    test('chart an old import beside recent sessions', async () => {
      const { store } = harness;
      const old = Array.from({ length: 10 }, (_, at) =>
        conversation(`old-${at}`, ['Hello'], { startMs: EPOCH_MS - YEAR_MS + at }),
      );
      await store.write(batchOf(...inMinutes(30), ...old));
      expect((await store.overview({})).uncharted).toBeUndefined();
    });

    test('take no start or duration from a span whose start is missing, or that has no length', async () => {
      const { store } = harness;
      const { span } = traceOf('clock');
      await store.write(
        batchOf(
          span('agent', [0, 900], AGENT),
          span('agent/chat', [0, 400], chat([user('Hi')], assistant('Hello')), { start_time_unix_nano: '1' }),
          conversation('instant', ['Hello'], { latencyMs: 0 }),
        ),
      );
      const overview = await store.overview({});
      expect(overview.uncharted).toBeUndefined();
      expect(overview.all.totals).toMatchObject({ calls: 2, latencyP50: null, latencyP99: null });
      expect((await list(store)).map((row) => row.duration_ms)).toEqual([null, null]);

      const later = traceOf('later').span('chat', [5000, 5300], chat([user('Again')], assistant('Hello')));
      await store.write(batchOf(later));
      expect(await list(store, { q: 'Again' })).toMatchObject([{ duration_ms: 300, partial_duration: true }]);
    });

    test('stay small with 2,000 model names, and still add up', async () => {
      const { store } = harness;
      const sessions = Array.from({ length: 2000 }, (_, at) =>
        traceOf(`m${at}`, { 'session.id': `s${at % 48}`, 'gen_ai.request.model': `tuned-${at}` }).span(
          'chat',
          [at * MINUTE_MS, at * MINUTE_MS + 5],
          { 'gen_ai.operation.name': 'chat' },
        ),
      );
      await store.write(batchOf(sessions));
      const overview = await store.overview({});
      expect(overview.models).toHaveLength(MAX_SERIES);
      expect(overview.otherModels).toMatchObject({ count: 1950, totals: { calls: 1950 } });
      expect(overview.all.totals.calls).toBe(2000);
      expect(JSON.stringify(overview).length).toBeLessThan(600_000);
    });

    test('are lower bounds if an answer has no recorded call', async () => {
      const { store } = harness;
      const exchange = {
        ...chat([user('Hi')], assistant('Hello'), {}),
        ...AGENT,
        'gen_ai.request.model': '',
      };
      await store.write(
        batchOf(conversation('priced', ['Hello']), traceOf('agent').span('agent', [0, 9], exchange)),
      );
      const { all, models } = await store.overview({});
      expect(all.totals).toMatchObject({ sessions: 2, inputTokens: 100, partial: true });
      expect(models[0]).toMatchObject({ model: 'gpt-4o', totals: { partial: false } });
    });
  });

  test("a trace says which spans' times were made up, and a tool call names its trace", async () => {
    const { store } = harness;
    const turn = { user: 'Look', tool: { name: 'look', result: 'Found' } };
    const traceId = hexId('imported#0', 16);
    await store.write(
      batchOf(
        conversation('imported', [turn], { attributes: { 'lockstep.untimed': true } }),
        conversation('live', [turn]),
      ),
    );
    const outline = await store.outline(traceId, null);
    expect(outline!.trace.untimed).toBe(true);
    expect(outline!.spans.map(({ label, untimed }) => [label, untimed])).toEqual(
      [null, 'gpt-4o', 'look', 'gpt-4o'].map((label) => [label, true]),
    );
    expect(JSON.stringify(await store.outline(hexId('live#0', 16), null))).not.toContain('untimed');
    expect((await store.session('imported'))!.turns[0]!.toolCalls).toMatchObject([{ traceId }]);
  });
}
