import { expect, test } from 'vitest';
import { z } from 'zod';
import { blankIdIn } from '../../server/http/blank-ids.js';
import { validate, type InvalidInput } from '../../server/util/validate.js';
import { describeIssues } from '../../src/lib/domain/field-wording.js';

function refusal(schema: z.ZodType, value: unknown): InvalidInput {
  try {
    validate(schema, value, 'Body');
  } catch (error) {
    return error as InvalidInput;
  }
  throw new Error('The value was accepted');
}

const kinds = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('a') }),
  z.object({ kind: z.literal('b') }),
]);

test.each<[string, z.ZodType, unknown, string]>([
  ['name', z.string().trim().min(1), '  ', 'Name must not be empty.'],
  ['name', z.string(), undefined, 'Name is missing.'],
  ['name', z.string().max(2000), 'x'.repeat(2001), 'Name must have at most 2,000 characters.'],
  ['sessionIds', z.array(z.string()).max(1), ['a', 'b'], 'Sessions must have at most 1 item.'],
  ['costCap', z.number().positive(), 0, 'Cost cap must be more than 0.'],
  ['seed', z.number().int(), 1.5, 'Seed must be a whole number.'],
  ['minCost', z.coerce.number(), 'cheap', 'The filter minCost must be a number.'],
  ['errors', z.stringbool({ truthy: ['true'], falsy: ['false'] }), 'maybe', 'Errors must be true or false.'],
  ['baseUrl', z.url(), 'nowhere', 'Base URL must be a URL, such as https://example.com.'],
  ['role', z.enum(['admin', 'member', 'reader']), 'king', 'Role must be admin, member or reader.'],
  ['anchor', z.string().regex(/^\d$/), 'x', 'Anchor is not in the right form.'],
  ['email', z.string().regex(/@/, 'Must be an email address'), 'x', 'Email must be an email address.'],
  ['agent', z.strictObject({}), { colour: 1 }, 'Agent has no field called "colour".'],
  ['checks', z.array(kinds), [{ kind: 'a' }, { kind: 'c' }], 'Kind (check 2) must be a or b.'],
  ['value', z.union([z.number(), z.boolean()]), 'x', 'Value is not in any of the forms that are accepted.'],
  [
    'prices',
    z.record(z.string(), z.object({ input: z.number() })),
    { 'gpt-4o': {} },
    'Input (prices, gpt-4o) is missing.',
  ],
])('a wrong %s is refused in plain words (%#)', (key, schema, value, sentence) => {
  const { issues, message } = refusal(z.object({ [key]: schema }), { [key]: value });
  expect(describeIssues(issues)).toBe(sentence);
  expect(message).toMatch(new RegExp(`^Body: ${key}`));
});

test('a blank id is told apart from an address that is no route', () => {
  const routes: any = [
    { method: 'get', path: '/api/comparison-run/:runId/comments' },
    { method: 'get', path: '/api/session-metrics/:sessionId' },
  ];
  expect(blankIdIn(routes, 'GET', '/api/comparison-run//comments')).toBe('run id');
  expect(blankIdIn(routes, 'GET', '/api/session-metrics/')).toBe('session id');
  expect(blankIdIn(routes, 'POST', '/api/session-metrics/')).toBeNull();
  expect(blankIdIn(routes, 'GET', '/api/comparison-run//nothing')).toBeNull();
});
