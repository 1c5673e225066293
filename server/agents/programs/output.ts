import { stripVTControlCharacters } from 'node:util';
import type { Program } from '../process/index.js';

const KEPT_CHARS = 32_000;
const SHOWN_CHARS = 2000;
const SHOWN_LINES = 20;
const HIDDEN = '[hidden]';

const SECRET_NAME = /KEY|TOKEN|SECRET|PASSW|CREDENTIAL|AUTH|DSN|HEADERS/i;
/** Shorter values, such as "true", would match too much ordinary text. */
const MIN_SECRET_LENGTH = 6;
/** Secrets that no variable told us of: a password in a URL, a bearer token, and the vendors' keys. */
const SECRET_SHAPES =
  /(?<=:\/\/[^\s:/@]{0,200}:)[^\s@/]+(?=@)|(?<=Bearer )[\w.~+/=-]{12,}|\b(?:sk-|AIza)[\w-]{16,}/g;

/** The values of the variables whose names suggest a secret. */
export const secretsIn = (variables: Record<string, string | undefined>): string[] =>
  Object.entries(variables).flatMap(([name, value]) => (value && SECRET_NAME.test(name) ? value : []));

/** The values of flags such as `--api-key VALUE` and `--token=VALUE`. */
export const secretArguments = (args: string[]): string[] =>
  args.flatMap((arg, index) => {
    const [, flag = '', value = args[index + 1]] = /^(-[\w-]+)(?:=(.*))?$/s.exec(arg) ?? [];
    return value && SECRET_NAME.test(flag) ? value : [];
  });

/** The end of what a program wrote to either stream. It is stored with a failed turn, so it holds no secrets. */
export class LastOutput {
  #text = '';
  readonly #secrets: string[];
  readonly #hideMore: (text: string) => string;

  constructor({ stdout, stderr }: Program, secrets: string[], hideMore = (text: string) => text) {
    this.#hideMore = hideMore;
    this.#secrets = secrets
      .filter(({ length }) => length >= MIN_SECRET_LENGTH)
      .sort((a, b) => b.length - a.length);
    for (const stream of [stdout, stderr]) {
      stream.setEncoding('utf8').on('data', (text: string) => {
        this.#text = (this.#text + text).slice(-KEPT_CHARS);
      });
    }
  }

  /** Forgets the output so far, which may tell of another run's conversation. */
  clear(): void {
    this.#text = '';
  }

  read(): string {
    // Secrets are hidden before the text is cut, so that a cut cannot leave half of one.
    const plain = this.#hideMore(stripVTControlCharacters(this.#text));
    return this.#secrets
      .reduce((text, secret) => text.replaceAll(secret, HIDDEN), plain)
      .replace(SECRET_SHAPES, HIDDEN)
      .trim()
      .split(/[\r\n]+/)
      .slice(-SHOWN_LINES)
      .join('\n')
      .slice(-SHOWN_CHARS)
      .toWellFormed();
  }

  /** `sentence`, followed by the output if there is any. */
  after(sentence: string): string {
    const output = this.read();
    return output ? `${sentence} Its last output:\n${output}` : sentence;
  }
}
