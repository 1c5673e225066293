import type { Json } from '../../../../src/lib/protocol/json.js';
import { parseIfJson } from '../../../telemetry/content/values.js';

const WORDS: Record<string, string> = { True: 'true', False: 'false', None: 'null', nan: 'null' };
const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t' };
const TOKEN = /\\(?:x[\da-f]{2}|u[\da-f]{4}|U00(?:0[\da-f]|10)[\da-f]{4}|.)|['"]|True|False|None|nan/gs;

const unescape = (escape: string): string =>
  escape.length > 2
    ? String.fromCodePoint(parseInt(escape.slice(2), 16))
    : (ESCAPES[escape.slice(1)] ?? escape.slice(1));

/** Parses a list or dict as Python prints it, which is how pandas writes one to CSV. Other text is returned as it is. */
export function parsePythonLiteral(text: string): Json {
  let opening: string | undefined;
  const json = text.replace(TOKEN, (token) => {
    if (opening === undefined) {
      if (token !== "'" && token !== '"') return WORDS[token] ?? token;
      opening = token;
      return '"';
    }
    if (token !== opening)
      return JSON.stringify(token.startsWith('\\') ? unescape(token) : token).slice(1, -1);
    opening = undefined;
    return '"';
  });
  const parsed = parseIfJson(json);
  return typeof parsed === 'string' ? text : parsed;
}
