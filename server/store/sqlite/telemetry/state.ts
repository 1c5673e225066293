import type { TelemetryStatus } from '../../../../src/lib/protocol/telemetry.js';
import type { Connection } from './connection.js';

/** The progress of re-deriving old records. Each stage goes through its table's ids up to `last`. */
export interface Rederivation {
  stages: {
    name: 'logs' | 'traces' | 'sessions';
    after: number;
    last: number;
    /** How often the next step has begun without finishing. */
    attempts?: number;
    /** How many more rows go one to a step, after a step failed. */
    singly?: number;
  }[];
}

interface State {
  counts: { spans: number; logs: number };
  /** The number of the last record to arrive. */
  arrivals: number;
  removed: Omit<NonNullable<TelemetryStatus['removed']>, 'trimmedSessions'>;
  /** Hashes of the code version and settings that the derived tables reflect, once any `rederivation` has finished. */
  derivedWith: { reading: string; prices: string };
  rederivation: Rederivation;
  /**
   * Set while deleted words may remain in the search indexes. `owed` is waiting for the rate limit, `due` starts at
   * the next step, and `merging` is in progress.
   */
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
