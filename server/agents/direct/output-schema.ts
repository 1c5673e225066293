import { tryParseJson } from '../../../src/lib/domain/json.js';
import type { ResponseFormat } from '../../../src/lib/protocol/request.js';
import { messageOf } from '../../util/errors.js';
import { compileSchema } from '../../util/json-schema.js';

export type SchemaCheck = { broken: string } | { unchecked: string } | null;

/**
 * Checks an answer against its response format. Returns null if it conforms, or else the violation or why it could
 * not be checked.
 */
export async function checkOutput(text: string, { schema }: ResponseFormat): Promise<SchemaCheck> {
  if (tryParseJson(text) === undefined) return { broken: 'it is not JSON' };
  if (!schema) return null;
  try {
    const broken = (await compileSchema(schema))(JSON.parse(text), 'the answer');
    return broken === null ? null : { broken };
  } catch (error) {
    return { unchecked: messageOf(error) };
  }
}
