import { describe, expect, test } from 'vitest';
import { fingerprint } from '../../../server/telemetry/fingerprint.js';
import { joinFragment, type Fragment, type FragmentHead } from '../../../server/telemetry/fragment.js';
import { readTrace } from '../../../server/telemetry/index.js';
import { withValues } from '../../../server/telemetry/large-values.js';
import { readingOfLog, readingOfSpan, type Reading } from '../../../server/telemetry/trace/reading.js';
import { readAhead } from '../../../server/telemetry/trace/segments/compact.js';
import { decodeSegment, encodeSegment } from '../../../server/telemetry/trace/segments/encoding.js';
import type { ReadSegment } from '../../../server/telemetry/trace/segments/read-segments.js';
import { updateTrace, type StoredTrace } from '../../../server/telemetry/trace/segments/update.js';
import { rowOf, summarizeTrace, type Summary } from '../../../server/telemetry/trace/summary.js';
import { parseJson, stringifyJson } from '../../../src/lib/domain/json.js';
import type { LogRecord, Span } from '../../../src/lib/protocol/records.js';
import { fuzzSeeds, seededRandom } from '../../support/fuzz.js';
import { AGENT, assistant, chat, execution, toolRequest, traceOf, user } from '../../support/genai-spans.js';
import { codingAgent, databaseSpans } from '../../support/long-traces.js';
import { randomTrace, RECORDINGS } from '../../support/random-traces.js';

type TelemetryRecord = Span | LogRecord;
const isSpan = (record: TelemetryRecord) => 'parent_span_id' in record;
const keyOf = ({ spanId, order }: Reading) => spanId ?? order!;

/** A trace that is stored in segments, and keeps nothing but their JSON between arrivals. */
class SegmentedTrace implements StoredTrace {
  readonly spans: Span[] = [];
  readonly logs: LogRecord[] = [];
  /** How many records the last arrival read, and how many of them it needed the values of. */
  cost = { read: 0, reread: 0 };
  readonly #segments: (Pick<ReadSegment, 'steps' | 'keys' | 'records'> & { json: string })[] = [];
  readonly #texts = new Map<string, string>();
  readonly #heads = new Map<string | null, FragmentHead>();
  #summary!: Summary;

  constructor(readonly segmentLength: number) {}

  get segmentCount() {
    return this.#segments.length;
  }

  get hasLink() {
    return this.#heads.has(null);
  }

  async load(from: number, to: number) {
    const valueOf = (hash: string) => parseJson(this.#texts.get(hash)!);
    const segments = this.#segments.slice(from, to).map(({ json }) => decodeSegment(json, valueOf));
    this.cost.read += segments.flatMap(({ records }) => records).length;
    return segments;
  }

  async firstWith(keys: Set<string>) {
    const first = this.#segments
      .slice(0, -1)
      .findIndex((segment) => [...keys].some((key) => segment.keys.has(key)));
    return first === -1 ? undefined : first;
  }

  async *reread(records: Reading[]): AsyncGenerator<[Reading, Reading]> {
    this.cost.reread += records.length;
    for (const record of records) {
      const span = this.spans.find(({ span_id }) => span_id === record.spanId);
      yield [
        record,
        span ? readingOfSpan(span, {}) : readingOfLog(this.logs[record.order!]!, record.order!, {}),
      ];
    }
  }

  async add(records: TelemetryRecord[]) {
    const keep = (text: string) => (this.#texts.set(fingerprint(text), text), fingerprint(text));
    const readings = records.map((record) =>
      isSpan(record)
        ? (this.spans.push(record), readingOfSpan(record, {}))
        : readingOfLog(record, this.logs.push(record) - 1, {}),
    );
    this.cost = { read: 0, reread: 0 };
    const limits = { records: this.segmentLength, size: Infinity };
    const added = structuredClone(readAhead('trace', readings, keep));
    const { from, segments, heads, summary } = await updateTrace(this, added, { traceId: 'trace', limits });
    this.#segments.length = from;
    for (const segment of segments)
      this.#segments.push({ ...segment, json: encodeSegment(segment, keep).json });
    if (from === 0) this.#heads.clear();
    for (const [sessionId, head] of heads) this.#heads.set(sessionId, head);
    this.#summary = summary;
  }

  expectToEqualWholeReading(context: string) {
    const places = new Map(
      this.#segments.flatMap(({ records }) => records).map((it) => [keyOf(it.record), it]),
    );
    const fragments = Array.from(this.#heads, ([sessionId, head]) => {
      const parts = this.#segments.flatMap(({ steps }) => steps.get(sessionId) ?? []);
      return withValues(joinFragment(head, parts), (hash) => this.#texts.get(hash)!);
    });
    const whole = readTrace('trace', this);
    const actual = {
      row: rowOf(this.#summary),
      spans: this.spans
        .map(({ span_id }) => places.get(span_id)!)
        .map(({ role, sessionId }) => ({ role, sessionId })),
      logs: this.logs.map((_, order) => ({ sessionId: places.get(order)!.sessionId })),
      fragments: comparable(fragments),
    };
    const expected = {
      row: summarizeTrace(this.spans, this.logs),
      ...whole,
      fragments: comparable(whole.fragments),
    };
    if (stringifyJson(actual) !== stringifyJson(expected)) expect(actual, context).toEqual(expected);
  }
}

const comparable = (fragments: Fragment[]) =>
  fragments
    .map(({ setups, calls, ...rest }) => ({
      ...rest,
      calls: calls.map((call) => ({ ...call, setup: setups[call.setup] })),
    }))
    .sort((a, b) => String(a.sessionId).localeCompare(String(b.sessionId)));

const compareTimes =
  (time: (record: TelemetryRecord) => string) => (a: TelemetryRecord, b: TelemetryRecord) =>
    Number(BigInt(time(a)) - BigInt(time(b)));
const byStart = compareTimes((record) =>
  isSpan(record) ? record.start_time_unix_nano : record.time_unix_nano,
);
const byEnd = compareTimes((record) => (isSpan(record) ? record.end_time_unix_nano : record.time_unix_nano));

/** Parents first, parents last, nearly in order, or in no order. */
function reordered(records: TelemetryRecord[], order: number, random: (below: number) => number) {
  if (order < 2) return records.toSorted(order === 0 ? byStart : byEnd);
  const spread = order === 2 ? 6 : 1000;
  return records
    .toSorted(byStart)
    .map((record, at) => ({ record, place: at + random(spread) }))
    .sort((a, b) => a.place - b.place)
    .map(({ record }) => record);
}

async function expectEveryArrivalToAgree(records: TelemetryRecord[], seed: number, largestBatch: number) {
  const random = seededRandom(seed);
  const trace = new SegmentedTrace(1 + random(5));
  const waiting = reordered(records, seed % 4, random);
  while (waiting.length > 0) {
    await trace.add(waiting.splice(0, 1 + random(largestBatch)));
    trace.expectToEqualWholeReading(`seed ${seed}, with ${waiting.length} records to come`);
  }
}

describe('a trace that is read in segments equals the whole reading after every arrival', () => {
  test.each(RECORDINGS)('with all of $name in one trace', async ({ records: { spans, logs } }) => {
    const records = [...spans, ...logs];
    for (const seed of fuzzSeeds(4))
      await expectEveryArrivalToAgree(records, seed, Math.max(2, records.length >> 2));
  });

  test('with records of every kind, in any shape', async () => {
    for (const seed of fuzzSeeds(200))
      await expectEveryArrivalToAgree(randomTrace(seededRandom(seed)), seed, 4);
  });
});

describe('an arrival reads only the end of a long trace, and none of its values', () => {
  const { span, log } = traceOf('a');
  const unnamed = traceOf('a', {});
  const coding = () => codingAgent('a', { turnLength: 7, resultLength: 20 });
  const ask = (step: number) => chat([user(`Question ${step}`)], assistant(`Answer ${step}`));
  const during = (step: number, from: number, to: number) => [step * 100 + from, step * 100 + to];

  test.each<[string, () => (step: number) => TelemetryRecord[]]>([
    ['a coding agent whose root has yet to come', coding],
    [
      'a coding agent whose root came first',
      (agent = coding()) =>
        (step) => [...(step === 0 ? [agent.root(1000)] : []), ...agent(step)],
    ],
    [
      'a coding agent without a session id',
      (agent = coding()) =>
        (step) =>
          agent(step).map((it) => ({ ...it, attributes: { ...it.attributes, 'session.id': '' } })),
    ],
    ['database queries', () => databaseSpans('a')],
    ['database queries in no order of time', () => (step) => databaseSpans('a')((step * 37) % 101)],
    [
      'unrelated calls without a session id',
      () => (step) => [unnamed.span(`job/${step}`, during(step, 0, 50), ask(step))],
    ],
    [
      'a session for each call',
      () => (step) => [span(`job/${step}`, during(step, 0, 50), { ...ask(step), 'session.id': `${step}` })],
    ],
    [
      'turns with sub-agents, whose parents come last',
      () => (step) => [
        span(`job/${step}/chat`, during(step, 1, 10), chat([user('Hi')], toolRequest(['1', 'ask']))),
        span(`job/${step}/tool/agent/chat`, during(step, 22, 30), ask(step)),
        span(`job/${step}/tool/agent`, during(step, 21, 31), AGENT),
        span(`job/${step}/tool`, during(step, 20, 32), execution('ask', '1', 'Done')),
        span(`job/${step}`, during(step, 0, 90), AGENT),
      ],
    ],
    [
      'calls whose content comes in logs',
      () => (step) => [
        log(`job/${step}`, step * 100, {
          event_name: 'gen_ai.user.message',
          body: { content: `Question ${step}` },
        }),
        log(`job/${step}`, step * 100 + 50, {
          event_name: 'gen_ai.choice',
          body: { message: { content: 'Yes' } },
        }),
        span(`job/${step}`, during(step, 0, 50), { 'gen_ai.operation.name': 'chat' }),
      ],
    ],
  ])('for %s', async (_name, create) => {
    const [trace, source] = [new SegmentedTrace(4), create()];
    const costs = [];
    for (let step = 0; step < 100; step++) {
      for (const record of source(step)) {
        await trace.add([record]);
        if (step >= 20) costs.push(trace.cost);
      }
    }
    expect(Math.max(...costs.map(({ read }) => read))).toBeLessThanOrEqual(20);
    expect(costs.filter(({ reread }) => reread > 0)).toEqual([]);
    trace.expectToEqualWholeReading('at the end');
  });
});
