import { passagesOf, termsOf, type Term } from '../../../../src/lib/domain/search-text.js';
import type { SessionQuery, SessionRow } from '../../../../src/lib/protocol/telemetry.js';
import type { SessionScope } from '../../telemetry-store.js';
import { meanScoreOf } from '../scores/joins.js';
import { scoresOfRows } from '../scores/summaries.js';
import type { Connection } from './connection.js';
import { pageOfSessions, toCondition } from './filter.js';
import { FragmentReader } from './fragment-rows.js';
import { toMatchExpression } from './search-matches.js';
import { TextReader } from './shared-texts.js';
import { snippetOf } from '../../../telemetry/search/snippets.js';

const SORT_COLUMNS: Record<SessionQuery['sort'], string> = {
  start: 'start_ms',
  duration: 'duration_ms',
  turns: 'turn_count',
  tools: 'tool_call_count',
  errors: 'error_count',
  tokens: 'total_tokens',
  cost: 'estimated_cost',
};

/** For each session, a trace whose turns match: with every term if there is one, otherwise with the first. */
function matchingTraces(sql: Connection, sessions: number[], terms: Term[]): Map<number, number> {
  const traces = new Map<number, number>();
  const expressions = terms.map((term) => toMatchExpression(sql, term));
  for (const expression of new Set([expressions.join(' AND '), expressions[0]])) {
    const wanted = sessions.filter((id) => !traces.has(id));
    if (wanted.length === 0) break;
    const rows = sql.all<{ session: number; trace: number }>(
      `SELECT rowid >> 32 AS session, min(rowid & 0xffffffff) AS trace FROM text_index
       WHERE text_index MATCH ? AND rowid >= ? << 32 AND rowid < ? << 32
         AND rowid >> 32 IN (SELECT value FROM json_each(?)) GROUP BY 1`,
      expression,
      Math.min(...wanted),
      Math.max(...wanted) + 1,
      JSON.stringify(wanted),
    );
    for (const { session, trace } of rows) traces.set(session, trace);
  }
  return traces;
}

export function listSessions(sql: Connection, query: SessionQuery & SessionScope): SessionRow[] {
  const direction = query.order === 'asc' ? 'ASC' : 'DESC';
  const key = query.sortScore ? meanScoreOf(sql, query.sortScore) : `s.${SORT_COLUMNS[query.sort]}`;
  const order = `${key} ${direction} NULLS LAST, s.id ${direction}`;
  const ids = pageOfSessions(sql, toCondition(sql, query), order, query);
  const scores = scoresOfRows(sql, ids);
  const rowOf = (id: number): SessionRow => ({
    ...(JSON.parse(sql.value<string>('SELECT summary FROM sessions WHERE id = ?', id)!) as SessionRow),
    ...scores.get(id),
  });
  const terms = termsOf(query.q ?? '');
  if (terms.length === 0 || ids.length === 0) return ids.map(rowOf);

  const traces = matchingTraces(sql, ids, terms);
  const fragments = new FragmentReader(sql, new TextReader(sql));
  return ids.map((id) => {
    const snippetIn = (trace?: number) => snippetOf(fragments.turnsIn(id, trace).flatMap(passagesOf), terms);
    // A turn can run over several traces, and then the match may be in a later one.
    const snippet = snippetIn(traces.get(id)) ?? snippetIn();
    return { ...rowOf(id), snippet: snippet ?? [] };
  });
}
