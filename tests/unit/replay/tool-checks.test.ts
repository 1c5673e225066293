import { expect, test } from 'vitest';
import { withTracedCalls } from '../../../server/replay/tool-checks.js';
import { CALL_REJECTED, newToolFailures } from '../../../src/lib/domain/tool-failures.js';

const call = (fields: object = {}): any => ({
  ...{ id: 'a', name: 'lookup', input: { id: 1 }, output: 'a tent', error: null, spanId: null },
  ...{ status: 'completed', source: 'live', ...fields },
});
const failed = (fields: object, original = [[call()]]) =>
  newToolFailures([call(fields)], original, 0).length === 1;

test.each([
  { error: 'Timeout' },
  { output: { error: 'No such customer' } },
  { output: '{"success": false}' },
  { output: { status: 'error', message: 'Who?' } },
  { output: { result: 'Error: user not found' } },
  { output: { detail: 'Not Found' } },
  { output: "KeyError: 'customer'" },
  { output: 'An error occurred while running the tool.' },
  { output: 'Order A-1 not found' },
])('%j is a failure, unless the original failed too', (fields) => {
  expect(failed(fields)).toBe(true);
  expect(failed(fields, [[call(fields)]])).toBe(false);
});

test.each([
  { output: { error: null, items: [] } },
  { output: 'Errors are refunded in full.' },
  { output: `${'A long page. '.repeat(20)} not found` },
  { error: CALL_REJECTED },
  { error: 'No result is available.', source: 'missed' },
])('%j is no failure of the tool', (fields) => expect(failed(fields)).toBe(false));

test('a failure is compared with the same turn, or else with the whole session', () => {
  const broken = call({ error: 'Down' });
  expect(failed({ error: 'Down' }, [[call()], [broken]])).toBe(true);
  expect(failed({ error: 'Down' }, [[], [broken]])).toBe(false);
});

test('telemetry completes the streamed calls, and joining it again adds nothing', () => {
  const streamed = [call({ output: null }), call({ id: 'b', name: 'refund' })];
  const traced = [
    call({ id: 'b', name: 'refund', error: 'Declined' }),
    call({ id: null }),
    call({ id: 'c', name: 'mail' }),
    call({ id: 'd', name: 'mail', input: { id: 2 } }),
  ];
  const joined = withTracedCalls(streamed, traced);
  expect(joined).toMatchObject([
    { id: 'a', output: 'a tent' },
    { id: 'b', status: 'failed', error: 'Declined' },
    { name: 'mail', input: { id: 1 } },
    { name: 'mail', input: { id: 2 } },
  ]);
  expect(withTracedCalls(joined, traced)).toEqual(joined);
});
