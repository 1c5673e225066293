import type { Connection } from './connection.js';

/** How far the reading again of old records has come. Each stage walks its table's ids up to `last`. */
export interface Rederivation {
  stages: { name: 'logs' | 'traces' | 'sessions'; after: number; last: number }[];
}

interface State {
  counts: { spans: number; logs: number };
  /** Digests of the code and settings that the derived tables follow, once any `rederivation` is over. */
  derivedWith: { reading: string; prices: string };
  rederivation: Rederivation;
  /** Deleted words may still lie in the files of the search indexes. */
  scrub: 'owed' | 'due' | 'merging';
}

export function readState<Name extends keyof State>(sql: Connection, name: Name): State[Name] | null {
  const text = sql.value<string>('SELECT value FROM state WHERE name = ?', name);
  return text === undefined ? null : (JSON.parse(text) as State[Name]);
}

export function writeState<Name extends keyof State>(
  sql: Connection,
  name: Name,
  value: State[Name] | null,
): void {
  if (value === null) sql.run('DELETE FROM state WHERE name = ?', name);
  else sql.run('INSERT OR REPLACE INTO state VALUES (?, ?)', name, JSON.stringify(value));
}
