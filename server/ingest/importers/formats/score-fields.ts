import { isJsonObject } from '../../../../src/lib/domain/json.js';
import type { Json, JsonObject } from '../../../../src/lib/protocol/json.js';
import { quote } from '../../otlp/decode/collector.js';
import { textOf } from '../../otlp/decode/json-values.js';
import type { FoundScore } from '../findings.js';
import type { Reading } from '../reading.js';
import { derivedId, keyOf, looseField, objectIn, objectsIn, structured } from './fields.js';

export type ScoreValue = Pick<FoundScore, 'name' | 'value' | 'label' | 'comment'>;
type Target = Pick<FoundScore, 'sessionId' | 'traceId' | 'spanId'>;

const NUMERIC_FIELDS = ['reward', 'score', 'rating'];
const FIELDS = [...NUMERIC_FIELDS, 'feedback'];

/** A table's cell as a number or a boolean, if it is one. "1,234" could be either of two numbers, so it stays text. */
export function typedValue(value: Json): Json {
  if (typeof value !== 'string') return value;
  const text = value.normalize('NFKC').trim().replace('−', '-');
  if (/^(true|false)$/i.test(text)) return text.toLowerCase() === 'true';
  const number = /^-?(0,\d+|\d+,(\d\d?|\d{4,}))$/.test(text) ? text.replace(',', '.') : text;
  return /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(number) ? Number(number) : text;
}

/** Reads a map of names to values, or a list of `{ name, value }`. */
export function namedScores(field: Json | undefined): ScoreValue[] {
  const listed = objectsIn(field).map((score) => ({
    name: textOf(score.name ?? score.key),
    value: score.value ?? score.score ?? null,
    comment: textOf(score.comment) || undefined,
  }));
  const mapped = Object.entries(objectIn(field)).map(([name, value]) => ({ name, value }));
  return [...listed, ...mapped].filter(({ value }) => value !== null);
}

/** The scores among the fields of a conversation or a row. */
export function scoreFields(record: JsonObject, reading: Reading): ScoreValue[] {
  const scores = namedScores(looseField(record, ['scores']));
  for (const name of FIELDS) {
    const given = structured(record[keyOf(record, [name]) ?? name]);
    if (given == null || given === '') continue;
    const value = typedValue(
      isJsonObject(given) ? (given.value ?? given.score ?? given.rating ?? given) : given,
    );
    const comment = (isJsonObject(given) && textOf(given.comment)) || undefined;
    if (typeof value !== 'object' && (typeof value !== 'string' || !NUMERIC_FIELDS.includes(name))) {
      scores.push({ name, value, comment });
      continue;
    }
    reading.findings.leaveOut(`Values of "${name}" that are not scores`);
    const shown = typeof value === 'string' ? ` ${quote(value)}` : '';
    reading.warnOnce(`The ${name}${shown} is not a number, so it did not become a score.`, `score ${name}`);
  }
  return scores;
}

/** `identity` tells this score from others of its name in any import. By default that is its target. */
export function addScore(
  reading: Reading,
  score: ScoreValue,
  target: Target,
  identity: unknown = target,
): void {
  reading.findings.scores.push({ ...score, ...target, key: derivedId(16, identity, score.name) });
}
