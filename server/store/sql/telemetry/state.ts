import type { TelemetryStatus } from '../../../../src/lib/protocol/telemetry.js';
import type { Sql } from '../sql.js';

/** The progress of re-deriving old records. Each stage goes through its table's ids up to `last`. */
export interface Rederivation {
  /** Set if the records were derived by another release. */
  isUpgrade?: boolean;
  stages: {
    name: 'logs' | 'traces' | 'sessions';
    /** The id before the table's first. */
    from?: number;
    after: number;
    last: number;
    /** How often the next step has begun without finishing. */
    attempts?: number;
    /** How many more rows go one to a step, after a step failed. */
    singly?: number;
  }[];
}

export type RederivationStage = Rederivation['stages'][number];

interface State {
  /** In SQLite, the number of the last record to arrive. */
  arrivals: number;
  /** In SQLite, every short text up to this id is in `text_keys`. */
  textsKeyed: number;
  removed: Omit<NonNullable<TelemetryStatus['removed']>, 'trimmedSessions'>;
  /** The code version, and hashes of the settings, that the derived tables reflect once any `rederivation` has finished. */
  derivedWith: { version?: number; reading: string; prices: string };
  rederivation: Rederivation;
  /** Set when words have left SQLite's search indexes. Erasing them is `due` at the next step, or `owed` within the hour. */
  scrub: 'owed' | 'due';
  /** When the hashes of removed sessions' terms are to be erased from SQLite's file. */
  termsScrubAt: number;
}

export async function readState<Name extends keyof State>(sql: Sql, name: Name): Promise<State[Name] | null> {
  const text = await sql.value<string>('SELECT value FROM state WHERE name = ?', name);
  return text === undefined ? null : (JSON.parse(text) as State[Name]);
}

export async function writeState<Name extends keyof State>(
  sql: Sql,
  name: Name,
  value: State[Name] | null,
): Promise<void> {
  const upsert = 'INSERT INTO state VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = excluded.value';
  if (value === null) await sql.run('DELETE FROM state WHERE name = ?', name);
  else await sql.run(upsert, name, JSON.stringify(value));
}

export function progressOf({ stages }: Rederivation): { done: number; total: number } {
  const sum = (field: 'after' | 'last') =>
    stages.reduce((total, stage) => total + stage[field] - (stage.from ?? 0), 0);
  return { done: sum('after'), total: sum('last') };
}
