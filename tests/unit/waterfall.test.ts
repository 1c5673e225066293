import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  ancestorsOf,
  collapseRows,
  filterRows,
  flatten,
  frameworkSpansIn,
} from '../../src/lib/features/trace/span-tree.js';

const EPOCH = 1_700_000_000_000_000_001n;

const span = (id: string, parent: string | null, startNanos = 0, more = {}): any => ({
  span_id: id,
  parent_span_id: parent,
  name: id,
  start_time_unix_nano: String(EPOCH + BigInt(startNanos)),
  end_time_unix_nano: String(EPOCH + BigInt(startNanos) + 1000n),
  status_code: 0,
  role: 'tool',
  ...more,
});

const drawn = (items) => items.map((item) => '-'.repeat(item.depth) + (item.node ?? item).span.span_id);

test('a span with a wrong clock does not stretch the trace, and one without an end has no duration', () => {
  const at = (id: string, start: number, end: number): any => ({
    span_id: id,
    parent_span_id: null,
    start_time_unix_nano: `${start}000000`,
    end_time_unix_nano: `${end}000000`,
  });
  const now = Date.UTC(2026, 0, 1);
  const nodes = flatten([at('unset', 5, 25), at('first', now, now + 100), at('open', now + 50, 1)]);
  expect(nodes).toMatchObject([
    { startMs: 0, durationMs: 20, hasWrongClock: true },
    { startMs: 0, durationMs: 100, hasWrongClock: false, isTimed: true },
    { startMs: 50, isTimed: false },
  ]);
});

describe('flatten', () => {
  test('orders depth first, and siblings by start to the nanosecond', () => {
    const nodes = flatten([
      span('b', 'root', 2),
      span('a1', 'a', 9),
      span('a', 'root', 1),
      span('root', null),
    ]);
    expect(drawn(nodes)).toEqual(['root', '-a', '--a1', '-b']);
    expect(nodes[0]).toMatchObject({ startMs: 0, durationMs: 0.001, detached: null });
  });

  test('shows a span whose parent is missing, with its children', () => {
    const nodes = flatten([span('root', null), span('lost', 'absent', 1), span('child', 'lost', 2)]);
    expect(drawn(nodes)).toEqual(['root', 'lost', '-child']);
    expect(nodes.map((node) => node.detached)).toEqual([null, 'orphan', null]);
  });

  test('cuts a cycle at one of its own spans, not at one that hangs from it', () => {
    const nodes = flatten([
      span('hanger', 'a'),
      span('a', 'b', 1),
      span('b', 'a', 2),
      span('self', 'self', 3),
    ]);
    expect(drawn(nodes)).toEqual(['a', '-hanger', '-b', 'self']);
    expect(nodes.map((node) => node.detached)).toEqual(['cycle', null, null, 'cycle']);
  });

  test('gives a span that never ended no length', () => {
    expect(flatten([span('a', null, 0, { end_time_unix_nano: '0' })])[0].durationMs).toBe(0);
  });

  test('takes a chain 50,000 deep', () => {
    const chain = Array.from({ length: 50_000 }, (_, at) => span(`s${at}`, at ? `s${at - 1}` : null, at));
    expect(filterRows(flatten(chain), () => true).at(-1).depth).toBe(49_999);
  });

  test('with any parent links, lists each span once and under its parent', () => {
    const links = fc.array(fc.tuple(fc.option(fc.nat(24)), fc.nat(5)), { maxLength: 20 });
    fc.assert(
      fc.property(links, (all) => {
        const spans = all.map(([parent, start], at) =>
          span(`s${at}`, parent === null ? null : `s${parent}`, start),
        );
        const rows = filterRows(flatten(spans), () => true);
        expect(rows.map(({ node }) => node.span.span_id).sort()).toEqual(
          spans.map((one) => one.span_id).sort(),
        );
        for (const { node, parentId } of rows)
          expect(parentId).toBe(node.detached ? null : node.span.parent_span_id);
      }),
      { seed: 1, numRuns: 300 },
    );
  });
});

describe('rows', () => {
  const other = { role: 'other' };
  const nodes = flatten([
    span('root', null, 0, other),
    span('wrapper', 'root', 1, other),
    span('tool', 'wrapper', 2),
    span('query', 'tool', 3, { ...other, status_code: 2 }),
    span('after', 'root', 4),
  ]);
  const noise = frameworkSpansIn(nodes);
  const rows = filterRows(nodes, (node) => !noise.has(node));

  test('hide noise but not the root or a failure, and lift its children', () => {
    expect(drawn(rows)).toEqual(['root', '-tool', '--query', '-after']);
    expect(ancestorsOf(rows, 'query')).toEqual(['tool', 'root']);
  });

  test('hide nothing in a trace that has only such spans', () => {
    expect(frameworkSpansIn(flatten([span('a', null, 0, other), span('b', 'a', 1, other)])).size).toBe(0);
  });

  test('collapse only what is beneath a row', () => {
    expect(drawn(collapseRows(rows, new Set(['tool'])))).toEqual(['root', '-tool', '-after']);
    expect(drawn(collapseRows(rows, new Set(['root', 'tool'])))).toEqual(['root']);
  });
});
