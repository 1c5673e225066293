import { termsOf } from '../../../../../src/lib/domain/search-text.js';
import type { SessionQuery, SessionRow } from '../../../../../src/lib/protocol/telemetry.js';
import type { SessionScope } from '../../../telemetry-store.js';
import type { Sql } from '../../sql.js';
import { orderByScore, scoresOfRows } from '../scores/joins.js';
import { toCondition } from './filter.js';
import { pageOfSessions, type Order } from './paging.js';
import { loadRows } from './rows.js';
import { snippetsOf } from './snippets.js';

const SORTS: Record<SessionQuery['sort'], Omit<Order, 'direction'>> = {
  start: { key: 's.start_ms' },
  duration: { key: 's.duration_ms', isOptional: true },
  turns: { key: 's.turn_count' },
  tools: { key: 's.tool_call_count' },
  errors: { key: 's.error_count' },
  tokens: { key: 's.total_tokens', isOptional: true },
  cost: { key: 's.estimated_cost', isOptional: true },
};

export async function listSessions(
  sql: Sql,
  query: SessionQuery & SessionScope,
  hasScores: boolean,
): Promise<SessionRow[]> {
  const sort = query.sortScore
    ? hasScores
      ? orderByScore(query.sortScore)
      : { key: 's.id' }
    : SORTS[query.sort];
  const order: Order = { ...sort, direction: query.order === 'asc' ? 'ASC' : 'DESC' };
  const page = await pageOfSessions(sql, await toCondition(sql, query, hasScores), order, query);
  if (page.length === 0) return [];

  const ids = page.map(({ id }) => id);
  const rows = await loadRows(sql, ids);
  const scores = hasScores ? await scoresOfRows(sql, ids) : undefined;
  const terms = termsOf(query.q ?? '');
  const snippets = terms.length > 0 ? await snippetsOf(sql, ids, terms) : undefined;
  return ids.map((id) => ({
    ...rows.get(id)!,
    ...(scores?.has(id) && { scores: scores.get(id) }),
    ...(snippets && { snippet: snippets.get(id) ?? [] }),
  }));
}
