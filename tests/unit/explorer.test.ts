import { describe, expect, test } from 'vitest';
import { turnBlocks } from '../../src/lib/features/conversation/blocks.js';
import { draggedPeriod, stackedByGroup } from '../../src/lib/features/overview/series.js';
import { termsOf } from '../../src/lib/domain/search-text.js';
import { matches } from '../../src/lib/features/session-detail/find.js';
import { apiFilter, pageOf, sortOf } from '../../src/lib/features/session-list/filter.js';
import { renderBlocks } from '../../src/lib/domain/markdown.js';
import {
  formatCost,
  formatDuration,
  formatRelative,
  formatTokens,
  previewJson,
} from '../../src/lib/ui/format.js';

describe('a turn as blocks', () => {
  const call = (id, name = 'look') => ({ type: 'tool_call', id, name, input: { id } });
  const result = (id, output) => ({ type: 'tool_result', id, name: null, output, isError: false });
  const blocksOf = (parts, more = {}): any[] =>
    turnBlocks({ agentMessages: [{ role: 'assistant', parts }], subAgents: [], toolCalls: [], ...more });

  test('joins results to calls by id, whatever their order', () => {
    const blocks = blocksOf([call('a'), call('b'), result('b', 'B'), result('a', 'A')]);
    expect(blocks.map(({ id, output }) => id + output)).toEqual(['aA', 'bB']);
  });

  test('joins them in order when there are no ids, and keeps a result with no call', () => {
    const blocks = blocksOf([call(null), call(null), result(null, 1), result(null, 2), result(null, 3)]);
    expect(blocks.map(({ output }) => output)).toEqual([1, 2, 3]);
  });

  test('takes a failure from the span, and puts unmentioned work before the answer', () => {
    const blocks = blocksOf([call('a'), { type: 'text', text: 'Sorry.' }], {
      toolCalls: [
        { id: 'a', name: 'look', error: 'timeout' },
        { id: 'z', name: 'audit', error: null },
        { id: 's', name: 'look', error: null },
      ],
      subAgents: [{ name: 'helper', spanId: null, messages: [{ role: 'assistant', parts: [call('s')] }] }],
    });
    expect(blocks).toMatchObject([
      { id: 'a', failed: true },
      { name: 'audit', failed: false },
      { name: 'helper', blocks: [{ id: 's' }] },
      { text: 'Sorry.' },
    ]);
  });
});

describe('the address of the session list', () => {
  test('turns a period into a time, and keeps repeated attributes', () => {
    const filter = apiFilter(new URLSearchParams('within=1h&attr=a%3D1&attr=b%3D2&page=3'), 10_000_000);
    expect(filter).toMatchObject({ from: 6_400_000, within: null, attr: ['a=1', 'b=2'] });
    expect(filter).not.toHaveProperty('page');
  });

  test('falls back from an order or a page that means nothing', () => {
    const params = new URLSearchParams('sort=constructor&order=up&page=-2');
    expect([sortOf(params), pageOf(params)]).toEqual([{ sort: 'start', order: 'desc' }, 1]);
  });
});

test.each([
  ['$4.50 (a', 'cost $4.50', true],
  ['4.50', '4x50', false],
  ['"RED coat"', 'a red, coat', true],
  ['“red coat”', 'coat, red', false],
  ['"red coat"', 'red coats', true],
  ['"coat"', 'red coats', false],
  ['"red coa', 'red coats', true],
  ['zurich', 'to Zürich', true],
  ['café', 'two CAFES', true],
  ['café', '{"name":"caf\\u00e9"}', true],
  ['fund', 'a refund', false],
  [' "" ', 'anything', false],
])('finding %s in %s is %s', (query, text, found) => expect(matches(termsOf(query), text)).toBe(found));

describe('the overview', () => {
  const series = (calls: number) => ({ totals: { calls }, buckets: [{ calls }] });
  const overview: any = {
    bucketMs: 100,
    bucketStarts: [1000, 1100, 1200],
    all: series(36),
    models: [1, 2, 3, 4, 5, 6, 7, 8].map((calls) => ({ model: `m${calls}`, ...series(calls) })),
  };

  test('stacks the six busiest models and the rest, up to the total', () => {
    const stack = stackedByGroup(overview, { of: ({ calls }) => calls });
    expect(stack.map(({ label, values }) => `${label}=${values}`).join(' ')).toBe(
      'm8=8 m7=7 m6=6 m5=5 m4=4 m3=3 other=3',
    );
  });

  test('widens a drag to the whole bars that it touched', () => {
    expect(draggedPeriod(overview, 1060, 1140)).toEqual({ from: 1100, to: 1200 });
    expect(draggedPeriod(overview, 940, 1260)).toEqual({ from: 1000, to: 1300 });
  });
});

describe('formats', () => {
  test.each([
    [null, 'unknown'],
    [0, '0 ms'],
    [0.25, '250 µs'],
    [999.4, '999 ms'],
    [999.6, '1 s'],
    [59_990, '1m 0s'],
    [3_599_900, '1h 0m'],
  ])('a duration of %s ms is %s', (ms, text) => expect(formatDuration(ms)).toBe(text));

  test('unknown is not 0, a small cost is not $0.00, and partial is a lower bound', () => {
    expect([null, 0, 0.0000421, 1234.5].map((cost) => formatCost(cost))).toEqual([
      'unknown',
      '$0.00',
      '$0.0000421',
      '$1,234.50',
    ]);
    expect([formatTokens(null, true), formatTokens(99_999, true), formatTokens(100_000)]).toEqual([
      'unknown',
      '≥ 99,999',
      '100K',
    ]);
  });

  test('relative times run both ways', () => {
    expect([-7_300_000, 5000, 172_800_000].map((time) => formatRelative(time, 0))).toEqual([
      '2h ago',
      'just now',
      'in 2d',
    ]);
  });

  test('a preview keeps large integers and stays short', () => {
    expect(previewJson({ id: 9007199254740993n, tags: ['a'] })).toBe('{id: 9007199254740993, tags: ["a"]}');
    expect(previewJson(Array(10_000).fill('x'.repeat(1000))).length).toBeLessThan(140);
  });
});

describe('Markdown', () => {
  test('makes no element from markup, no image, and no link but to the web or mail', () => {
    const html = renderBlocks(
      '<b>x</b> ![a](https://example.com/a.png) [b](javascript:void(0)) [c](/api/me)',
    ).join('');
    expect(html.match(/<\w[^>]*>/g)).toEqual([
      '<p>',
      '<a href="https://example.com/a.png" target="_blank" rel="noopener noreferrer nofollow">',
    ]);
  });

  test('leaves earlier blocks as they were while a text grows', () => {
    const start = '# Title\n\n- one\n- two\n\n```\ncode\n```\n\nSo';
    const [before, after] = [renderBlocks(start), renderBlocks(`${start} far`)];
    expect(after).toEqual([...before.slice(0, 3), '<p>So far</p>']);
  });
});
