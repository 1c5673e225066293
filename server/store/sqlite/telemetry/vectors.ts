import { createRequire } from 'node:module';
import { messageOf } from '../../../util/errors.js';
import { log } from '../../../util/log.js';
import type { SearchEngine } from '../../sql/telemetry/search/engine.js';
import type { Database } from '../database.js';

let isLoaded = false;
/** Why sqlite-vec could not be loaded, until that has been reported. */
let failure: string | undefined;

/**
 * Loads sqlite-vec into this thread's connection. It has no build for some systems, and vectors are in a plain table,
 * so the file opens without it.
 */
export function loadVectorExtension(db: Database): void {
  try {
    const { getLoadablePath } = createRequire(import.meta.url)('sqlite-vec') as typeof import('sqlite-vec');
    db.loadExtension(getLoadablePath());
    isLoaded = true;
  } catch (error) {
    failure = messageOf(error);
  }
}

export const saveVector: SearchEngine['saveVector'] = async (sql, session, { model, values }) => {
  const bytes = Buffer.from(Float32Array.from(values).buffer);
  await sql.run('INSERT OR REPLACE INTO session_vectors VALUES (?, ?, ?)', session, model, bytes);
};

export const distances: SearchEngine['distances'] = async (sql, session, model, limit) => {
  const own = await sql.value<Buffer>(
    'SELECT vector FROM session_vectors WHERE session = ? AND model = ?',
    session,
    model,
  );
  if (own && failure) {
    log.warn(`sqlite-vec cannot be loaded, so similar sessions are found by text alone: ${failure}`);
    failure = undefined;
  }
  if (!own || !isLoaded) return [];
  return sql.all(
    `SELECT session, vec_distance_cosine(vector, ?) AS distance FROM session_vectors
     WHERE model = ? AND length(vector) = ? AND session <> ? ORDER BY session DESC LIMIT ?`,
    own,
    model,
    own.length,
    session,
    limit,
  );
};
