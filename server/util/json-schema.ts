import { LRUCache } from 'lru-cache';
import { RE2JS } from 're2js';
import { stringifyJson } from '../../src/lib/domain/json.js';
import type { JsonObject } from '../../src/lib/protocol/json.js';

/** Says how a value breaks the schema, calling it `name`. Null if it conforms. */
export type SchemaValidator = (value: unknown, name: string) => string | null;

/** A schema is untrusted, so its patterns run on an engine that cannot backtrack. */
const regExp = Object.assign((pattern: string) => RE2JS.compile(RE2JS.translateRegExp(pattern)), {
  code: 'RE2JS',
});

const compiled = new LRUCache<string, SchemaValidator>({
  max: 200,
  maxSize: 2_000_000,
  sizeCalculation: (_, text) => text.length,
});

/** Rejects if the schema is not valid. Formats are not checked, and no reference is fetched. */
export async function compileSchema(schema: JsonObject): Promise<SchemaValidator> {
  const text = stringifyJson(schema);
  const known = compiled.get(text);
  if (known) return known;
  // Ajv knows no bigint, so the schema goes through plain JSON.
  const { $schema, ...rules } = JSON.parse(text) as JsonObject;
  const isOlder = typeof $schema === 'string' && $schema.includes('draft-0');
  const Ajv = isOlder ? (await import('ajv')).Ajv : (await import('ajv/dist/2020.js')).Ajv2020;
  const ajv = new Ajv({ strict: false, validateFormats: false, logger: false, code: { regExp } });
  const validate = ajv.compile({ ...rules, $async: false });
  const validator: SchemaValidator = (value, name) =>
    validate(value) ? null : ajv.errorsText(validate.errors, { dataVar: name });
  compiled.set(text, validator);
  return validator;
}
