import { expect, test } from 'vitest';
import { proposeChecks } from '../../server/datasets/propose-checks.js';

const answer = (output: string, result?: string) => ({
  output,
  toolCalls: result ? [{ name: 'find_order', input: {}, output: result, error: null }] : [],
});

test('the facts to look for come from the last answer that took any from a tool', () => {
  const answers = [
    answer('It is order A-17.', 'a-17'),
    answer('Order B-42 left at 09:30.', 'b-42 shipped'),
    answer('Call 555-0100 for more.'),
  ];
  const proposed = proposeChecks({ answers, tools: [], isTrusted: true, hasJudge: false });
  expect(proposed.map(({ check }) => check).filter(({ type }) => type === 'contains')).toEqual([
    { type: 'contains', text: 'B-42' },
  ]);
});
