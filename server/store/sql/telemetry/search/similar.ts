import type { SimilarSessions } from '../../../../../src/lib/protocol/analysis.js';
import {
  best,
  combinedScore,
  SAMPLE_SIZE,
  TextSimilarity,
  vectorScores,
} from '../../../../telemetry/search/similarity.js';
import {
  decodeTerms,
  SIMILARITY_TURNS,
  termsOfSession,
  type Terms,
} from '../../../../telemetry/search/terms.js';
import type { SimilarQuery } from '../../../telemetry-store.js';
import type { Sql } from '../../sql.js';
import { loadRows } from '../list/rows.js';
import { openSession, type StoredSession } from '../stored-session.js';
import { engineOf } from './engines.js';

/** How many extra candidates are scored exactly, beyond the requested page. */
const EXTRA_CANDIDATES = 200;
/** Only this many of the newest embedded sessions are compared, which bounds the time. */
const MAX_VECTORS = 10_000;

async function storedTerms(sql: Sql, sessions: number[]): Promise<Map<number, Terms>> {
  const query = 'SELECT session, terms FROM session_terms WHERE session IN ?';
  const rows = await sql.all<{ session: number; terms: Uint8Array }>(query, sessions);
  return new Map(rows.map(({ session, terms }) => [session, decodeTerms(terms)]));
}

/** A replay has no stored terms. */
async function computeTerms(session: StoredSession): Promise<Terms> {
  const turns = [];
  for await (const turn of session.turns(() => null, 0, Math.min(session.turnCount, SIMILARITY_TURNS)))
    turns.push(turn);
  return termsOfSession({ turns });
}

export async function findSimilar(
  sql: Sql,
  sessionId: string,
  { limit, offset, embeddingModel }: SimilarQuery,
): Promise<SimilarSessions | null> {
  const session = await openSession(sql, sessionId);
  if (!session) return null;
  const { id } = session;
  const engine = engineOf(sql);
  const count = offset + limit + EXTRA_CANDIDATES;

  const sample = await sql.column<Uint8Array>(
    'SELECT terms FROM session_terms ORDER BY sample_rank LIMIT ?',
    SAMPLE_SIZE,
  );
  const own = (await storedTerms(sql, [id])).get(id) ?? (await computeTerms(session));
  const text = new TextSimilarity(own, sample.map(decodeTerms));
  const vectors = vectorScores(
    embeddingModel ? await engine.distances(sql, id, embeddingModel, MAX_VECTORS) : [],
  );

  const candidates = new Set(await text.candidates(count, (keys, most) => engine.holders(sql, keys, most)));
  for (const [other] of best(vectors, count)) candidates.add(other);
  candidates.delete(id);
  const terms = await storedTerms(sql, [...candidates]);
  const scores = Array.from(candidates, (other): [number, number] => [
    other,
    combinedScore(text.score(terms.get(other) ?? new Uint32Array()), vectors.get(other) ?? 0),
  ]).filter(([, score]) => score > 0);

  const page = best(scores, offset + limit).slice(offset);
  const rows = await loadRows(
    sql,
    page.map(([other]) => other),
  );
  return {
    similar: page.map(([other, score]) => ({
      ...rows.get(other)!,
      score: Math.min(1, Number(score.toPrecision(4))),
    })),
    usedVectors: vectors.size > 0,
  };
}
