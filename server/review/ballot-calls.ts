import { isJsonObject } from '../../src/lib/domain/json.js';
import type { Json } from '../../src/lib/protocol/json.js';
import type { BallotCall } from '../../src/lib/protocol/review.js';
import type { ArmToolCall, RunDetail } from '../../src/lib/protocol/run.js';

const HIDDEN = '[id]';
/** A shorter id, such as "1", identifies nothing and would match ordinary arguments. */
const MIN_ID_LENGTH = 6;
const WORD = /[\w-]+/g;

/** Returns a function that gives a turn's tool calls without what could tell a voter which arm made them. */
export function callAnonymizer(run: Pick<RunDetail, 'arms'>): (calls: ArmToolCall[]) => BallotCall[] {
  const arms = Object.values(run.arms);
  const isLong = (id: string | null): id is string => id !== null && id.length >= MIN_ID_LENGTH;
  const sessionIds = arms.map(({ sessionId }) => sessionId).filter(isLong);
  const turns = arms.flatMap(({ turns }) => turns);
  const ids = new Set(
    turns.flatMap(({ traceId, toolCalls }) => [traceId, ...toolCalls.map(({ id }) => id)]).filter(isLong),
  );

  function hideIds(text: string): string {
    if (ids.has(text)) return HIDDEN;
    return sessionIds
      .reduce((rest, id) => rest.replaceAll(id, HIDDEN), text)
      .replace(WORD, (word) => (ids.has(word) ? HIDDEN : word));
  }

  // Keys are sorted, because each model has its own habit of ordering them.
  function anonymize(value: Json): Json {
    if (typeof value === 'string') return hideIds(value);
    if (Array.isArray(value)) return value.map(anonymize);
    if (!isJsonObject(value)) return value;
    const keys = Object.keys(value).sort();
    return Object.fromEntries(keys.map((key) => [hideIds(key), anonymize(value[key]!)]));
  }

  return (calls) =>
    calls.map(({ name, input, outputOffset }) => ({ name, input: anonymize(input), outputOffset }));
}
