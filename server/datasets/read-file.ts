import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { z } from 'zod';
import { isJsonObject } from '../../src/lib/domain/json.js';
import { MAX_CASES } from '../../src/lib/protocol/dataset-limits.js';
import { caseInput } from '../../src/lib/protocol/datasets.js';
import { check, type Check } from '../../src/lib/protocol/checks.js';
import { MAX_CHECKS } from '../../src/lib/protocol/experiment-limits.js';
import type { Json, JsonObject } from '../../src/lib/protocol/json.js';
import { splitItems } from '../ingest/importers/split.js';
import { readText } from '../ingest/importers/text.js';
import { Warnings } from '../ingest/importers/warnings.js';
import { MIB } from '../ingest/limits.js';
import type { CaseWrite } from '../store/dataset-store.js';
import { toText } from '../telemetry/content/values.js';
import { AppError, messageOf } from '../util/errors.js';
import { validate } from '../util/validate.js';
import { LOST_REQUESTS, newCase } from './cases.js';
import type { DatasetDeps } from './deps.js';

export const MAX_FILE_CHARACTERS = 256 * MIB;
export const MAX_LINE_CHARACTERS = 32 * MIB;

const line = caseInput
  .omit({ runId: true })
  .extend({ checks: z.array(z.unknown()).max(MAX_CHECKS).optional() });

export interface FileCases {
  cases: CaseWrite[];
  refused: string[];
  warnings: string[];
}

export const sentence = (text: string): string => text.replace(/\.?$/, '.');

/** Like `validate`, with an error that is part of a sentence. */
function parse<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  try {
    return validate(schema, value, '');
  } catch (error) {
    throw new AppError('invalid', messageOf(error).replace(/^: /, ''));
  }
}

async function* withinLimit(pieces: AsyncIterable<string>): AsyncGenerator<string> {
  let length = 0;
  for await (const piece of pieces) {
    if ((length += piece.length) > MAX_FILE_CHARACTERS)
      throw new AppError(
        'too_large',
        `The file is over the limit of ${MAX_FILE_CHARACTERS / MIB} MiB. Split it.`,
      );
    yield piece;
  }
}

/** Data frames write a missing field as null, and people write ids and attributes as numbers. */
function loosened(fields: JsonObject): JsonObject {
  const asText = (value: Json) => (typeof value === 'object' ? value : toText(value));
  const known = (object: JsonObject) => Object.entries(object).filter(([, value]) => value !== null);
  const entries = known(fields).map(([key, value]): [string, Json] => {
    if (key === 'parameters' && isJsonObject(value)) return [key, Object.fromEntries(known(value))];
    if (key === 'attributes' && isJsonObject(value))
      return [key, Object.fromEntries(known(value).map(([name, item]) => [name, toText(item)]))];
    return [key, ['id', 'sessionId', 'userId'].includes(key) ? asText(value) : value];
  });
  return Object.fromEntries(entries);
}

async function readChecks(
  deps: DatasetDeps,
  given: unknown[],
  refuse: (why: string) => void,
): Promise<Check[]> {
  const checks: Check[] = [];
  for (const [index, value] of given.entries()) {
    const type = isJsonObject(value) && typeof value.type === 'string' ? ` (${value.type.slice(0, 50)})` : '';
    try {
      const parsed = parse(check, value);
      await deps.validateChecks([parsed]);
      checks.push(parsed);
    } catch (error) {
      if (!(error instanceof AppError)) throw error;
      refuse(`check ${index + 1}${type} was left out: ${error.message}`);
    }
  }
  return checks;
}

/** Reads a dataset's file. A bad line, case or check is refused by name, and does not affect the others. */
export async function readCases(deps: DatasetDeps, file: AsyncIterable<Buffer>): Promise<FileCases> {
  const [refused, warnings] = [new Warnings(), new Warnings()];
  const cases = new Map<string, CaseWrite>();
  const items = splitItems(withinLimit(readText(file, warnings)), refused, MAX_LINE_CHARACTERS);
  for await (const { value, place } of items) {
    await yieldToOthers();
    const fields = isJsonObject(value) ? loosened(value) : null;
    const id = fields?.id ?? fields?.sessionId;
    const name = typeof id === 'string' ? `${place}, case "${id.slice(0, 200)}"` : place;
    try {
      if (!fields) throw new AppError('invalid', 'it is not an object with "messages"');
      const { checks: given = [], ...rest } = parse(line, fields);
      const checks = await readChecks(deps, given, (why) => refused.add(sentence(`${name}: ${why}`)));
      const { write, lostRequests } = await newCase(deps, { ...rest, checks });
      if (cases.has(write.id)) throw new AppError('invalid', 'an earlier case has the same id');
      if (lostRequests) warnings.add(`${name}: ${LOST_REQUESTS}.`);
      cases.set(write.id, write);
    } catch (error) {
      if (!(error instanceof AppError)) throw error;
      refused.add(sentence(`${name} was left out: ${error.message}`));
    }
    if (cases.size > MAX_CASES) throw tooManyCases();
  }
  return { cases: [...cases.values()], refused: refused.list(), warnings: warnings.list() };
}

export const tooManyCases = (): AppError =>
  new AppError('too_large', `A dataset holds at most ${MAX_CASES.toLocaleString('en')} cases.`);
