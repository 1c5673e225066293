import type { IncomingHttpHeaders } from 'node:http';
import { isJsonObject } from '../../../src/lib/domain/json.js';
import type { Json } from '../../../src/lib/protocol/json.js';

const CREDENTIAL = /authorization|key|token|secret|signature|^sig$|^code$/i;
/** Idempotency keys change with each call, and are no secret. */
const NOT_CREDENTIAL = /idempotency|websocket-key/i;
/** Shorter values are stand-ins such as "none", and would match ordinary words. */
const MIN_KEY_LENGTH = 12;
const MAX_KEYS = 100;
const MASK = '[key]';

/** The keys that have passed, held in memory only, so that they can be taken out of whatever is stored. */
export class SeenKeys {
  readonly #keys = new Set<string>();

  note(headers: IncomingHttpHeaders, path: string): void {
    const query = path.includes('?') ? new URLSearchParams(path.slice(path.indexOf('?'))) : [];
    for (const [name, value] of [...Object.entries(headers), ...query]) {
      if (typeof value !== 'string' || !CREDENTIAL.test(name) || NOT_CREDENTIAL.test(name)) continue;
      const key = value.replace(/^(?:Bearer|Basic) +/i, '');
      if (key.length < MIN_KEY_LENGTH) continue;
      for (const form of [key, encodeURIComponent(key)]) {
        // Adding it again makes it the newest.
        this.#keys.delete(form);
        this.#keys.add(form);
      }
    }
    for (const key of this.#keys) if (this.#keys.size > MAX_KEYS) this.#keys.delete(key);
  }

  removeFrom(text: string): string {
    let rest = text;
    for (const key of this.#keys) rest = rest.replaceAll(key, MASK);
    return rest;
  }

  removeFromJson<Value extends Json>(value: Value): Value {
    if (typeof value === 'string') return this.removeFrom(value) as Value;
    if (Array.isArray(value)) return value.map((item) => this.removeFromJson(item)) as Value;
    if (!isJsonObject(value)) return value;
    const entries = Object.entries(value).map(([name, item]) => [name, this.removeFromJson(item)]);
    return Object.fromEntries(entries) as Value;
  }
}
