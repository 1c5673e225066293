import { isDeepStrictEqual } from 'node:util';
import type { Json } from '../../../../src/lib/protocol/json.js';
import type { Preview, ValuePath } from '../../../../src/lib/protocol/previews.js';
import {
  longValuesIn,
  planShortening,
  shorten,
  START_LENGTH,
  type LongValue,
} from '../../../telemetry/preview/long-values.js';
import { valueOf, type StandIn } from '../../../telemetry/session/stand-ins.js';
import type { Sql } from '../sql.js';
import { fromExactText, type ExactText } from './exact-text.js';
import { spend } from './read-budget.js';

/** SQLite reads a whole text to give its start, but that is this many times quicker than loading it. */
const SKIMMING_SPEED = 10;

async function loadBody(sql: Sql, { hash, length }: StandIn): Promise<string> {
  spend(sql, length);
  return fromExactText(
    sql.dialect,
    (await sql.value<ExactText>('SELECT body FROM texts WHERE hash = ?', hash))!,
  );
}

export const loadLarge = async (sql: Sql, large: StandIn, isText: boolean): Promise<Json> =>
  valueOf(large, await loadBody(sql, large), isText);

export const loadLong = async (sql: Sql, { value, large, isText }: LongValue): Promise<Json> =>
  large ? loadLarge(sql, large, isText) : value;

/** The start of each of these values, by its hash. */
export async function loadStarts(sql: Sql, values: StandIn[]): Promise<Map<string, string>> {
  const wanted = new Map(values.map((large) => [large.hash, large]));
  const starts = new Map<string, string>();
  if (wanted.size === 0) return starts;
  for (const { length } of wanted.values()) spend(sql, length / SKIMMING_SPEED);
  // An escape at the cut may read wrongly, so a little more is taken than is shown.
  const query = `SELECT hash, substr(body, 1, ${START_LENGTH + 8}) AS start FROM texts WHERE hash IN ?`;
  for (const { hash, start } of await sql.all<{ hash: string; start: ExactText }>(query, [
    ...wanted.keys(),
  ])) {
    starts.set(hash, fromExactText(sql.dialect, start));
  }
  return starts;
}

/** Shortens the long values of a turn, a session's head or a span. */
export async function previewOf<Root extends object>(
  sql: Sql,
  root: Root,
  size?: number,
): Promise<Preview<Root>> {
  const plan = planShortening(root, size);
  return shorten(
    root,
    plan,
    await loadStarts(
      sql,
      plan.values.flatMap(({ large }) => large ?? []),
    ),
  );
}

/** The whole of a value that a preview of `root` may have shortened. Null if there is none at `path`. */
export async function valueAt(
  sql: Sql,
  root: object | null | undefined,
  path: ValuePath,
): Promise<{ value: Json } | null> {
  const long = root && longValuesIn(root).find((value) => isDeepStrictEqual(value.path, path));
  return long ? { value: await loadLong(sql, long) } : null;
}
