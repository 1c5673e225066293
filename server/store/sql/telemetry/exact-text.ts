import type { Dialect } from '../sql.js';

/**
 * Both databases would replace a lone surrogate. So text that has one is stored as its UTF-16 bytes: in SQLite as a
 * BLOB, and in PostgreSQL, whose columns have one type, as base64 after a mark.
 */
export type ExactText = string | Uint8Array;

const MARK = '\uffff';

export function toExactText(dialect: Dialect, text: string): ExactText {
  if (dialect === 'sqlite') return text.isWellFormed() ? text : Buffer.from(text, 'utf16le');
  if (text.isWellFormed() && !text.startsWith(MARK)) return text;
  return MARK + Buffer.from(text, 'utf16le').toString('base64');
}

export function fromExactText(dialect: Dialect, stored: ExactText): string {
  if (typeof stored !== 'string') return Buffer.from(stored).toString('utf16le');
  const isEncoded = dialect === 'postgres' && stored.startsWith(MARK);
  return isEncoded ? Buffer.from(stored.slice(1), 'base64').toString('utf16le') : stored;
}
