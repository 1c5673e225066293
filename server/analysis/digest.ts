import { createHash } from 'node:crypto';
import { stringifyJson } from '../../src/lib/protocol/json.js';

export const digestOf = (value: unknown): string =>
  createHash('sha256').update(stringifyJson(value)).digest('base64url');
