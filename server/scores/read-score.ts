import { isJsonObject } from '../../src/lib/domain/json.js';
import { FREE_LABEL } from '../../src/lib/protocol/score-rules.js';
import { scoreInput, type ScoreInput, type ScoreValue } from '../../src/lib/protocol/scores.js';
import type { Redactor } from '../redaction/redactor.js';
import type { NewScore, ScoreOrigin } from '../store/score-store.js';
import { fingerprint } from '../telemetry/fingerprint.js';
import { plainMessage } from '../util/plain-messages.js';

const NAME_SHOWN = 80;

export interface Refusal {
  name: string | null;
  reason: string;
}

function refusalOf(item: unknown, problem: string, redactor: Redactor | null): Refusal {
  const given = isJsonObject(item) && typeof item.name === 'string' ? item.name.trim() : '';
  const name = (redactor?.text(given) ?? given).slice(0, NAME_SHOWN) || null;
  const subject = name === null ? 'A score without a name' : `The score ${JSON.stringify(name)}`;
  return { name, reason: `${subject} was refused: ${problem}.` };
}

/** The id is derived from what makes two scores the same, so that sending one again adds nothing. */
function idOf(input: ScoreInput, { source, author }: ScoreOrigin): string {
  const { sessionId, traceId, spanId, responseId, name, value, label, comment, key } = input;
  const target = [sessionId, traceId, spanId, responseId, name];
  const content = source === 'person' ? [name === FREE_LABEL && value] : [value, label, comment];
  return fingerprint(source, author?.id ?? '', JSON.stringify(key ?? [...target, ...content]));
}

function redact(input: ScoreInput, redactor: Redactor): ScoreInput {
  // Under a key, a value is treated as it is in telemetry: rules for that key apply, and an id gets the same hash.
  const under = <Value extends ScoreValue>(key: string, value: Value) =>
    Object.values(redactor.json({ [key]: value }) as Record<string, Value>)[0]!;
  const clean = (text?: string | null) => text && String(redactor.json(text));
  const { sessionId, name, label, comment } = input;
  return {
    ...input,
    sessionId: sessionId && under('session.id', sessionId),
    name: redactor.text(name),
    value: under(name, input.value),
    label: clean(label),
    comment: clean(comment),
  };
}

/** Validates and redacts one score from outside. */
export function readScore(item: unknown, origin: ScoreOrigin, redactor: Redactor | null): NewScore | Refusal {
  const parsed = scoreInput.safeParse(item, { error: (issue) => plainMessage(issue).toLowerCase() });
  if (!parsed.success) {
    const problems = parsed.error.issues.map(({ path: [field], message }) =>
      field === undefined ? `it ${message}` : `its ${String(field)} ${message}`,
    );
    return refusalOf(item, problems.join(', and '), redactor);
  }
  const input = redactor ? redact(parsed.data, redactor) : parsed.data;
  return {
    id: idOf(input, origin),
    sessionId: input.sessionId ?? null,
    traceId: input.traceId ?? null,
    spanId: input.spanId ?? null,
    responseId: input.traceId ? null : (input.responseId ?? null),
    name: input.name,
    value: input.value,
    label: input.label ?? null,
    comment: input.comment ?? (origin.source === 'person' ? null : ''),
    source: origin.source,
    authorId: origin.author?.id ?? null,
    createdAt: new Date().toISOString(),
  };
}
