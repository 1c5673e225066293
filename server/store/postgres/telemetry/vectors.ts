import type { SearchEngine } from '../../sql/telemetry/search/engine.js';

const MAX_PGVECTOR_DIMENSIONS = 16_000;

const WITH_PGVECTOR = "nullif(other.vector::vector <=> (SELECT own::vector FROM wanted), 'NaN')";
/** The same distance, only slower. */
const IN_PLAIN_SQL = `(SELECT 1 - sum(a * b) / nullif(sqrt(sum(a * a) * sum(b * b)), 0)
  FROM (SELECT unnest(other.vector)::float8 AS a, unnest((SELECT own FROM wanted))::float8 AS b) pairs)`;

export const saveVector: SearchEngine['saveVector'] = (sql, session, { model, values }) =>
  sql.insert(
    'session_vectors (session, model, vector)',
    [[session, model, values.map(Math.fround)]],
    '(session) DO UPDATE SET model = excluded.model, vector = excluded.vector',
  );

export const distances: SearchEngine['distances'] = async (sql, session, model, limit) => {
  const own = await sql.get<{ size: number; hasPgvector: number }>(
    `SELECT cardinality(vector) AS size, to_regtype('vector') IS NOT NULL AS "hasPgvector"
     FROM session_vectors WHERE session = ? AND model = ?`,
    session,
    model,
  );
  if (!own) return [];
  const distance = own.hasPgvector && own.size <= MAX_PGVECTOR_DIMENSIONS ? WITH_PGVECTOR : IN_PLAIN_SQL;
  return sql.all(
    `WITH wanted AS (SELECT vector[:] AS own FROM session_vectors WHERE session = ?)
     SELECT session, ${distance} AS distance FROM (
       SELECT session, vector FROM session_vectors WHERE model = ? AND cardinality(vector) = ? AND session <> ?
       ORDER BY session DESC LIMIT ?) other`,
    session,
    model,
    own.size,
    session,
    limit,
  );
};
