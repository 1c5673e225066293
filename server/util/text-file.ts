import { readFile } from 'node:fs/promises';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { parseJson } from '../../src/lib/domain/json.js';
import { codeOf, AppError, messageOf } from './errors.js';
import { log } from './log.js';

/** What text in another encoding turns into when it is read as UTF-8. */
const UNDECODED = /[\uFFFD\0]/;

/** Reads a file as UTF-8, or as UTF-16 if its byte-order mark says so. Returns undefined if there is no such file. */
export async function readTextFile(path: string): Promise<string | undefined> {
  try {
    // Despite its name, this is the standard "decode" algorithm of the WHATWG Encoding specification.
    const text = legacyHookDecode(await readFile(path));
    if (UNDECODED.test(text)) log.warn(`${path} has characters that could not be read. Save it as UTF-8.`);
    return text;
  } catch (cause) {
    if (codeOf(cause) === 'ENOENT') return undefined;
    throw new AppError('invalid', `Cannot read ${path}: ${messageOf(cause)}`, { cause });
  }
}

/** Reads a JSON file. Returns undefined if there is no such file, and `{}` if it is empty. */
export async function readJsonFile(path: string): Promise<unknown> {
  const text = await readTextFile(path);
  return text === undefined ? undefined : parseJsonFile(text.trim() ? text : '{}', path);
}

export function parseJsonFile(text: string, path: string): unknown {
  try {
    return parseJson(text);
  } catch (error) {
    // The parser's own message may quote the file, and with it a secret.
    const position = /at position (\d+)/.exec(messageOf(error))?.[1];
    const where = position ? ` on line ${text.slice(0, Number(position)).split('\n').length}` : '';
    throw new AppError(
      'invalid',
      `${path} cannot be read as JSON: there is a mistake${where}. Check its quotes, commas and brackets.`,
    );
  }
}
