import type { Check, CheckOutcome } from '../../../src/lib/protocol/checks.js';
import type { JsonObject } from '../../../src/lib/protocol/json.js';
import type { Redactor } from '../../redaction/redactor.js';
import { outcome } from './conversation.js';

/** The check with what it looks for as that would be stored, or null if redaction leaves it alone. */
function asStored(check: Check, redactor: Redactor): Check | null {
  if ('text' in check) {
    const text = redactor.text(check.text);
    return text === check.text ? null : { ...check, text };
  }
  if (!('arguments' in check) || !check.arguments) return null;
  const redacted = redactor.json(check.arguments) as JsonObject;
  return redacted === check.arguments ? null : { ...check, arguments: redacted };
}

/** Checks read redacted text. So a check that an answer never gives a secret would pass even where it did. */
export async function allowingForRedaction(
  check: Check,
  redactor: Redactor | null,
  run: (check: Check) => Promise<CheckOutcome>,
): Promise<CheckOutcome> {
  const result = await run(check);
  // What was stored before the rule was made can still be found.
  const wasNotFound = result.passed === (check.type === 'not_contains' || check.type === 'tool_not_called');
  const stored = redactor && wasNotFound && asStored(check, redactor);
  if (!stored || (await run(stored)).passed === result.passed) return result;
  return outcome(null, 'Redaction has replaced a value that may be the one that this check looks for.');
}
