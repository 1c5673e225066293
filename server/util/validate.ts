import { z } from 'zod';
import type { InputIssue } from '../../src/lib/protocol/common.js';
import { AppError } from './errors.js';
import { plainMessage } from './plain-messages.js';

const MAX_ISSUES_SHOWN = 5;

/** Outside data that was refused. The message names each wrong key: `settings.json: agents[0].url: Must be a URL`. */
export class InvalidInput extends AppError {
  constructor(
    what: string,
    readonly issues: InputIssue[],
  ) {
    const named = issues.map(({ path, message }) =>
      path.length ? `${z.core.toDotPath(path)}: ${message}` : message,
    );
    super('invalid', `${what}: ${named.join('; ')}`);
  }
}

export function validate<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  what: string,
): z.output<Schema> {
  const result = schema.safeParse(value, { error: plainMessage });
  if (result.success) return result.data;
  const issues = result.error.issues.slice(0, MAX_ISSUES_SHOWN).map(({ path, message }) => ({
    path: path.map((key) => (typeof key === 'number' ? key : String(key))),
    message,
  }));
  throw new InvalidInput(what, issues);
}
