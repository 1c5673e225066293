import { hash } from 'node:crypto';
import type { Sql } from '../sql.js';
import { fromExactText, type ExactText } from './exact-text.js';

/** A long text with the key under which it is stored once. */
export interface HashedText {
  hash: string;
  body: string;
}

/** 96 bits of SHA-256. */
export const digest = (content: ExactText): string => hash('sha256', content, 'base64url').slice(0, 16);

/** The `*` keeps the UTF-16 of an ill-formed text from colliding with a text whose UTF-8 is the same bytes. */
export const hashText = (body: string): HashedText => ({
  hash: body.isWellFormed() ? digest(body) : `*${digest(Buffer.from(body, 'utf16le'))}`,
  body,
});

export async function loadTexts(sql: Sql, ids: Iterable<number>): Promise<Map<number, string>> {
  const wanted = [...new Set(ids)];
  if (wanted.length === 0) return new Map();
  const query = 'SELECT id, body FROM texts WHERE id IN ?';
  const rows = await sql.all<{ id: number; body: ExactText }>(query, wanted);
  return new Map(rows.map(({ id, body }) => [id, fromExactText(sql.dialect, body)]));
}

export async function loadTextsByHash(sql: Sql, hashes: Iterable<string>): Promise<Map<string, string>> {
  const wanted = [...new Set(hashes)];
  if (wanted.length === 0) return new Map();
  const query = 'SELECT hash, body FROM texts WHERE hash IN ?';
  const rows = await sql.all<{ hash: string; body: ExactText }>(query, wanted);
  return new Map(rows.map((row) => [row.hash, fromExactText(sql.dialect, row.body)]));
}

/** The size of each text in bytes, which neither database has to load the text for. */
export async function textSizes(sql: Sql, ids: Iterable<number>): Promise<Map<number, number>> {
  const wanted = [...new Set(ids)];
  if (wanted.length === 0) return new Map();
  const query = 'SELECT id, octet_length(body) AS size FROM texts WHERE id IN ?';
  const rows = await sql.all<{ id: number; size: number }>(query, wanted);
  return new Map(rows.map(({ id, size }) => [id, size]));
}

/** A change to the number of uses of one text. `text` is known whenever the number rises. */
export interface TextChange {
  id: number;
  uses: number;
  text?: HashedText;
  isNew: boolean;
}

/** How one database finds and writes shared texts. */
export interface TextRows {
  /** The ids of those that are stored, by hash. */
  find(tx: Sql, hashes: string[]): Promise<Map<string, number>>;
  /** Deletes each text that has no use left. */
  save(tx: Sql, changes: TextChange[]): Promise<void>;
  /** Drops whatever is held in memory, after a rollback or a reset. */
  forget?(): void;
}

/** Counts the uses of shared texts during a transaction, so that `flush` writes each row once. */
export class TextWriter {
  readonly #byHash = new Map<string, TextChange>();
  readonly #byId = new Map<number, TextChange>();
  readonly #sql: Sql;
  readonly #rows: TextRows;
  readonly #newIds: (count: number) => Promise<number[]>;

  constructor(sql: Sql, rows: TextRows, newIds: (count: number) => Promise<number[]>) {
    this.#sql = sql;
    this.#rows = rows;
    this.#newIds = newIds;
  }

  /** Returns the id of each text, and counts a use of it. */
  async use(texts: (string | HashedText)[]): Promise<number[]> {
    const seen = new Map<string, HashedText>();
    const hashed = texts.map((text) =>
      typeof text === 'string' ? (seen.get(text) ?? seen.set(text, hashText(text)).get(text)!) : text,
    );
    await this.find(hashed);
    return hashed.map((text) => this.useFound(text));
  }

  /** Gives each text its id, for `useFound`. A new text is stored only if it is then used. */
  async find(texts: Iterable<HashedText>): Promise<void> {
    const unknown = new Map<string, HashedText>();
    for (const text of texts) if (!this.#byHash.has(text.hash)) unknown.set(text.hash, text);
    if (unknown.size === 0) return;
    const stored = await this.#rows.find(this.#sql, [...unknown.keys()]);
    const fresh = await this.#newIds(unknown.size - stored.size);
    let next = 0;
    for (const [hash, text] of unknown) {
      const change = this.#changeOf(stored.get(hash) ?? fresh[next++]!);
      change.text = text;
      change.isNew = !stored.has(hash);
      this.#byHash.set(hash, change);
    }
  }

  useFound({ hash }: HashedText): number {
    const change = this.#byHash.get(hash)!;
    change.uses += 1;
    return change.id;
  }

  /** Counts one more use of each of these stored texts. The caller must hold a use already. */
  retain(ids: Iterable<number>): void {
    for (const id of ids) this.#changeOf(id).uses += 1;
  }

  /** The ids of the texts that are stored or were found in this transaction. */
  async idsByHash(hashes: Iterable<string>): Promise<Map<string, number>> {
    const wanted = [...new Set(hashes)];
    const unknown = wanted.filter((hash) => !this.#byHash.has(hash));
    const ids = unknown.length > 0 ? await this.#rows.find(this.#sql, unknown) : new Map<string, number>();
    for (const hash of wanted) {
      const found = this.#byHash.get(hash);
      if (found) ids.set(hash, found.id);
    }
    return ids;
  }

  async loadByHash(hashes: Iterable<string>): Promise<Map<string, string>> {
    const ids = await this.idsByHash(hashes);
    const bodies = await this.load(ids.values());
    return new Map([...ids].flatMap(([hash, id]) => (bodies.has(id) ? [[hash, bodies.get(id)!]] : [])));
  }

  /** Takes one use from each text. A text is deleted with its last use. */
  release(ids: Iterable<number>): void {
    for (const id of ids) this.#changeOf(id).uses -= 1;
  }

  /** Reads texts, including those that this transaction has yet to write. */
  async load(ids: Iterable<number>): Promise<Map<number, string>> {
    const wanted = [...ids];
    const bodyOf = (id: number) => this.#byId.get(id)?.text?.body;
    const texts = await loadTexts(
      this.#sql,
      wanted.filter((id) => bodyOf(id) === undefined),
    );
    for (const id of wanted) {
      const body = bodyOf(id);
      if (body !== undefined) texts.set(id, body);
    }
    return texts;
  }

  async flush(): Promise<void> {
    const changes = [...this.#byId.values()].filter(({ uses }) => uses !== 0);
    if (changes.length > 0) await this.#rows.save(this.#sql, changes);
  }

  #changeOf(id: number): TextChange {
    let change = this.#byId.get(id);
    if (!change) this.#byId.set(id, (change = { id, uses: 0, text: undefined, isNew: false }));
    return change;
  }
}
