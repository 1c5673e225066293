import { expect, test } from 'vitest';
import { recordedConversation } from '../../../server/experiments/checks/conversation.js';
import { runCheck } from '../../../server/experiments/checks/run-check.js';
import { validateChecks } from '../../../server/experiments/checks/validate.js';
import { blankTurn } from '../../../server/replay/attempts.js';
import { check } from '../../../src/lib/protocol/checks.js';

const call = (name: string, input: unknown, outputOffset = 0) => ({
  name,
  input,
  outputOffset,
  status: 'completed',
});
const turn = (output: string, ...toolCalls: any[]): any =>
  blankTurn({ userInput: 'Hello', status: 'completed', output, toolCalls });
const outcomeOf = (given: object, turns: any[]) =>
  runCheck(check.parse(given), recordedConversation(turns), () =>
    Promise.reject(new Error('Nothing is graded.')),
  );

const REFUND = { order: 9007199254740993n, items: [{ sku: 'a', count: 2 }], to: { card: 'visa' } };
const SHOP = [
  turn('Found it.', call('lookup', { order: 7 }), call('lookup', { order: 8 })),
  turn('One moment.{"refunded":true}', call('policy', {}), call('refund', REFUND, 'One moment.'.length)),
];
const refund = (more: object) => ({ type: 'tool_called', tool: 'refund', ...more });
const requires = (key: string) => ({ type: 'object', required: [key] });

test.each([
  [refund({ arguments: { items: [{ sku: 'a' }], to: {} } }), true, null],
  [refund({ arguments: REFUND, exact: true }), true, null],
  [
    refund({ arguments: { order: 9007199254740992n } }),
    false,
    'order is 9007199254740993, not 9007199254740992',
  ],
  [refund({ arguments: { items: [{ count: '2' }] } }), false, 'items[0].count is 2, not "2"'],
  [refund({ arguments: { items: [] } }), false, 'items is ['],
  [refund({ arguments: { toString: 1 } }), false, 'toString is missing'],
  [refund({ arguments: { to: { card: 'visa' } }, exact: true }), false, 'order is not expected'],
  [refund({ turn: 1 }), false, 'It called lookup, lookup.'],
  [refund({ turn: 'last' }), true, null],
  [refund({ turn: 3 }), null, 'There is no turn 3'],
  [{ type: 'tool_called', tool: 'lookup', times: 2 }, true, null],
  [{ type: 'tool_called', tool: 'lookup', times: 1 }, false, '2 such calls'],
  [{ type: 'tool_not_called', tool: 'lookup', arguments: { order: 9 } }, true, null],
  [{ type: 'tool_not_called', tool: 'lookup', arguments: { order: 8 } }, false, 'with {"order":8}'],
  [{ type: 'tool_order', tools: ['lookup', 'refund'] }, true, null],
  [{ type: 'tool_order', tools: ['refund', 'policy'] }, false, 'lookup, lookup, policy, refund'],
  [{ type: 'tool_order', tools: ['lookup', 'refund'], exact: true }, false, 'It called'],
  [{ type: 'tool_order', tools: ['policy', 'refund'], exact: true, turn: 2 }, true, null],
  [{ type: 'contains', text: 'FOUND', turn: 1 }, true, null],
  [{ type: 'contains', text: 'found', turn: 'last' }, false, 'It ended with'],
  [{ type: 'not_contains', text: 'moment' }, false, 'in turn 2'],
  [{ type: 'json_schema', schema: requires('refunded') }, true, null],
  [{ type: 'json_schema', schema: requires('amount') }, false, "must have required property 'amount'"],
  [{ type: 'json_schema', schema: {}, turn: 1 }, false, 'not JSON'],
  [
    { type: 'json_schema', schema: { properties: { order: { maximum: 7 } } }, tool: 'lookup' },
    false,
    'order must be <= 7',
  ],
  [{ type: 'json_schema', schema: requires('order'), tool: 'refund' }, true, null],
  [{ type: 'json_schema', schema: {}, tool: 'cancel' }, false, 'never called cancel'],
])('%o gives %s', async (given, passed, detail) => {
  expect(await outcomeOf(given, SHOP)).toEqual({ passed, detail: detail && expect.stringContaining(detail) });
});

test('what was not recorded makes a check unknown, unless the rest decides it', async () => {
  const turns = [turn('Done.', call('refund', null), call('lookup', '{"order": 1')), turn(''), turn('Bye.')];
  const verdicts = (...checks: object[]) =>
    Promise.all(checks.map(async (it) => (await outcomeOf(it, turns)).passed));
  const unknown = await verdicts(
    refund({ arguments: { order: 1 }, turn: 1 }),
    { type: 'tool_not_called', tool: 'lookup', arguments: { order: 1 }, turn: 1 },
    { type: 'json_schema', schema: {}, tool: 'refund', turn: 1 },
    refund({ times: 1 }),
    { type: 'tool_not_called', tool: 'cancel' },
    { type: 'tool_order', tools: ['refund', 'cancel'] },
    { type: 'no_tool_error' },
    { type: 'contains', text: 'sorry' },
    { type: 'not_contains', text: 'sorry' },
    { type: 'rubric', rubric: 'Is polite' },
  );
  expect(new Set(unknown)).toEqual(new Set([null]));
  expect(
    await verdicts(refund({}), { type: 'not_contains', text: 'bye' }, { type: 'no_tool_error', turn: 1 }),
  ).toEqual([true, false, true]);
});

test('an unanswered goodbye is not the last answer', async () => {
  expect(
    await outcomeOf({ type: 'contains', text: 'done', turn: 'last' }, [turn('Done.'), turn('')]),
  ).toMatchObject({ passed: true });
});

test('a schema that is not valid is refused by the check’s name, and no reference is followed', async () => {
  for (const schema of [{ type: 'text' }, { $ref: 'other.json' }])
    await expect(validateChecks([{ type: 'json_schema', name: 'Receipt', schema }])).rejects.toThrow(
      '"Receipt" has no valid JSON schema',
    );
});
