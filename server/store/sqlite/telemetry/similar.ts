import type { SimilarSessions } from '../../../../src/lib/protocol/analysis.js';
import type { SessionRow } from '../../../../src/lib/protocol/telemetry.js';
import type { SimilarQuery } from '../../telemetry-store.js';
import type { Connection } from './connection.js';
import { FragmentReader } from './fragment-rows.js';
import { findSession } from './session-rows.js';
import { TextSimilarity } from './similar-text.js';
import { vectorScores } from './similar-vectors.js';
import { decodeTerms, termsOfSession, type Terms } from '../../../telemetry/search/terms.js';
import { TextReader } from './shared-texts.js';

/** How many extra candidates are scored exactly, beyond the requested page. */
const EXTRA_CANDIDATES = 200;
/** Embeddings match the topic, while words match the specific case. At full weight, real embeddings ranked worse. */
const VECTOR_WEIGHT = 0.3;

function termsOf(sql: Connection, id: number): Terms {
  const stored = sql.value<Buffer>('SELECT terms FROM session_terms WHERE session = ?', id);
  // A replay session has no stored terms, so compute them.
  if (!stored) return termsOfSession({ turns: new FragmentReader(sql, new TextReader(sql)).turnsIn(id) });
  return decodeTerms(stored);
}

export function findSimilar(
  sql: Connection,
  sessionId: string,
  { limit, offset, embeddingModel }: SimilarQuery,
): SimilarSessions | null {
  const id = findSession(sql, sessionId);
  if (id === undefined) return null;
  const count = offset + limit + EXTRA_CANDIDATES;
  const text = new TextSimilarity(sql, termsOf(sql, id));
  const vectors = embeddingModel ? vectorScores(sql, id, embeddingModel) : new Map<number, number>();
  const nearest = [...vectors].sort(([, a], [, b]) => b - a).slice(0, count);

  const candidates = new Set([...text.candidates(count), ...nearest.map(([other]) => other)]);
  candidates.delete(id);
  const ranked = [...candidates]
    // A vector only ever adds to the score, so a session that has no vector loses nothing by it.
    .map((other) => ({
      other,
      score: 1 - (1 - text.score(other)) * (1 - VECTOR_WEIGHT * (vectors.get(other) ?? 0)),
    }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score || b.other - a.other);

  return {
    similar: ranked.slice(offset, offset + limit).map(({ other, score }) => ({
      ...(JSON.parse(sql.value<string>('SELECT summary FROM sessions WHERE id = ?', other)!) as SessionRow),
      score: Math.min(1, Number(score.toPrecision(4))),
    })),
    usedVectors: vectors.size > 0,
  };
}
