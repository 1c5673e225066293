import { passagesOf, termsOf, type Term } from '../../../../../src/lib/domain/search-text.js';
import type { SessionQuery, SessionRow } from '../../../../../src/lib/protocol/telemetry.js';
import { snippetOf } from '../../../../telemetry/search/snippets.js';
import type { SessionScope } from '../../../telemetry-store.js';
import type { Sql } from '../../sql.js';
import { orderByScore, scoresOfRows } from '../scores/joins.js';
import { TEXT } from '../search/engine.js';
import { engineOf } from '../search/engines.js';
import { loadTurns, openSession, withLargeValues } from '../stored-session.js';
import { toCondition } from './filter.js';
import { pageOfSessions, type Order } from './paging.js';
import { loadRows } from './rows.js';

const SORTS: Record<SessionQuery['sort'], Omit<Order, 'direction'>> = {
  start: { key: 's.start_ms' },
  duration: { key: 's.duration_ms', isOptional: true },
  turns: { key: 's.turn_count' },
  tools: { key: 's.tool_call_count' },
  errors: { key: 's.error_count' },
  tokens: { key: 's.total_tokens', isOptional: true },
  cost: { key: 's.estimated_cost', isOptional: true },
};

type Snippet = SessionRow['snippet'];

/** For each session, the first turn that matches: with every term if there is one, otherwise with the first. */
async function matchingTurns(sql: Sql, sessions: number[], terms: Term[]): Promise<Map<number, number>> {
  const turns = new Map<number, number>();
  for (const some of terms.length > 1 ? [terms, terms.slice(0, 1)] : [terms]) {
    const wanted = sessions.filter((id) => !turns.has(id));
    if (wanted.length === 0) break;
    const hits = await engineOf(sql).among(sql, { kind: TEXT, terms: some }, wanted, 'lowest');
    for (const { session, owner } of hits) turns.set(session, owner);
  }
  return turns;
}

/** For a session whose documents an older release wrote, which do not say in which turn they are. */
async function firstSnippet(sql: Sql, id: number, terms: Term[]): Promise<Snippet> {
  for await (const turn of (await openSession(sql, id))!.turns(() => null)) {
    const snippet = snippetOf(passagesOf(await withLargeValues(sql, turn)), terms);
    if (snippet) return snippet;
  }
  return undefined;
}

async function snippetsOf(sql: Sql, sessions: number[], terms: Term[]): Promise<Map<number, Snippet>> {
  const matches = Array.from(await matchingTurns(sql, sessions, terms), ([session, turn]) => ({
    session,
    turn,
  }));
  const snippets = new Map<number, Snippet>();
  for (const { session, turn } of matches)
    if (turn < 0) snippets.set(session, await firstSnippet(sql, session, terms));
  const wanted = matches.filter(({ turn }) => turn >= 0);
  for (const [at, turn] of (await loadTurns(sql, wanted)).entries()) {
    snippets.set(wanted[at]!.session, (turn && snippetOf(passagesOf(turn), terms)) ?? undefined);
  }
  return snippets;
}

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
