import { hash } from 'node:crypto';
import { fromExactText, toExactText, type Connection, type ExactText } from './connection.js';

/** 96 bits of SHA-256. */
export const digest = (content: ExactText): string => hash('sha256', content, 'base64url').slice(0, 16);

/** A cheap hash of the text's length and a few of its characters. */
function sampleOf(text: string): number {
  let sample = text.length;
  for (let at = text.length - 1, step = (text.length >> 3) + 1; at >= 0; at -= step) {
    sample = (sample * 31 + text.charCodeAt(at)) & 0xffffff;
  }
  return sample;
}

/** Reads shared texts, each once. Ids are reused after a deletion, so it must not outlive its transaction. */
export class TextReader {
  protected readonly bodies = new Map<number, string>();
  /** The length of every text that was asked for, counted again each time. */
  lengthRead = 0;

  constructor(protected readonly sql: Connection) {}

  read(id: number): string {
    let text = this.bodies.get(id);
    if (text === undefined) {
      const stored = this.sql.value<ExactText>('SELECT body FROM texts WHERE id = ?', id);
      if (stored === undefined) throw new Error(`Shared text ${id} is missing`);
      this.bodies.set(id, (text = fromExactText(stored)));
    }
    this.lengthRead += text.length;
    return text;
  }
}

/** Counts the uses of shared texts during a transaction, so that `flush` writes each row once. */
export class TextWriter extends TextReader {
  readonly #ids = new Map<string, number>();
  /** Most texts were used a moment ago, and comparing with a likely one costs far less than hashing. */
  readonly #recentTexts = new Map<number, { text: string; id: number }>();
  readonly #added = new Map<number, { hash: string; body: ExactText }>();
  readonly #uses = new Map<number, number>();
  #lastId: number | undefined;

  /** Returns the id of `text`, and counts a reference to it. The text is deleted when every reference is released. */
  use(text: string): number {
    const sample = sampleOf(text);
    let known = this.#recentTexts.get(sample);
    if (known?.text !== text) this.#recentTexts.set(sample, (known = { text, id: this.#findOrAdd(text) }));
    this.#count(known.id, 1);
    return known.id;
  }

  release(id: number): void {
    this.#count(id, -1);
  }

  flush(): void {
    for (const [id, uses] of this.#uses) {
      if (uses === 0) continue;
      const added = this.#added.get(id);
      if (added) this.sql.run('INSERT INTO texts VALUES (?, ?, ?, ?)', id, added.hash, uses, added.body);
      else if (uses > 0 || !this.sql.run('DELETE FROM texts WHERE id = ? AND uses = ?', id, -uses).changes) {
        this.sql.run('UPDATE texts SET uses = uses + ? WHERE id = ?', uses, id);
      }
    }
  }

  #count(id: number, change: number): void {
    this.#uses.set(id, (this.#uses.get(id) ?? 0) + change);
  }

  #findOrAdd(text: string): number {
    const body = toExactText(text);
    // The `*` prefix keeps UTF-16 bytes from colliding with a text whose UTF-8 is the same bytes.
    const key = typeof body === 'string' ? digest(body) : `*${digest(body)}`;
    let id = this.#ids.get(key) ?? this.sql.value<number>('SELECT id FROM texts WHERE hash = ?', key);
    if (id === undefined) {
      this.#lastId ??= this.sql.value<number | null>('SELECT max(id) FROM texts') ?? 0;
      id = ++this.#lastId;
      this.#added.set(id, { hash: key, body });
    }
    this.#ids.set(key, id);
    this.bodies.set(id, text);
    return id;
  }
}
