import type { z } from 'zod';
import { plural } from '../../src/lib/domain/format.js';

type Issue = z.core.$ZodRawIssue;

const TYPES: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  tuple: 'a list',
  object: 'an object',
  record: 'an object',
};

const FORMATS: Record<string, string> = {
  url: 'a URL, such as https://example.com',
  email: 'an email address',
  datetime: 'a date and time, such as 2026-01-31T09:00:00Z',
  date: 'a date, such as 2026-01-31',
};

const oneOf = (values: readonly unknown[]) =>
  new Intl.ListFormat('en-GB', { type: 'disjunction' }).format(values.map(String));

function bound(origin: string, side: 'least' | 'most', limit: number | bigint, inclusive = true): string {
  const count = Number(limit);
  if (origin === 'string' || origin === 'array') {
    if (side === 'least' && count === 1) return 'Must not be empty';
    return `Must have at ${side} ${plural(count, origin === 'string' ? 'character' : 'item')}`;
  }
  const relation = inclusive ? `at ${side}` : side === 'least' ? 'more than' : 'less than';
  return `Must be ${relation} ${count.toLocaleString('en-US', { maximumFractionDigits: 20 })}`;
}

/** Says what a value must be, in words that a form can show. A schema's own message is used in preference. */
export function plainMessage(issue: Issue): string {
  switch (issue.code) {
    case 'invalid_type':
      return issue.input === undefined ? 'Is missing' : `Must be ${TYPES[issue.expected] ?? issue.expected}`;
    case 'too_small':
      return bound(issue.origin, 'least', issue.minimum, issue.inclusive);
    case 'too_big':
      return bound(issue.origin, 'most', issue.maximum, issue.inclusive);
    case 'invalid_value':
      return `Must be ${oneOf(issue.values)}`;
    case 'invalid_format':
      return issue.format in FORMATS ? `Must be ${FORMATS[issue.format]}` : 'Is not in the right form';
    case 'not_multiple_of':
      return `Must be a multiple of ${issue.divisor}`;
    case 'unrecognized_keys':
      return `Has no field called ${oneOf(issue.keys.map((key) => `"${key}"`))}`;
    case 'invalid_key':
      return `Cannot be used as a name (${issue.issues[0]?.message.toLowerCase()})`;
    case 'invalid_union':
      if (Array.isArray(issue.options)) return `Must be ${oneOf(issue.options)}`;
      return issue.input === undefined ? 'Is missing' : 'Is not in any of the forms that are accepted';
    default:
      return 'Is not valid';
  }
}
