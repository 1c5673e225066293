import { readingsOf, textOfJson, type Term } from '../../../../../src/lib/domain/search-text.js';
import { snippetOf, type Snippet } from '../../../../telemetry/search/snippets.js';
import { piecesOf, type SearchPiece } from '../../../../telemetry/session/search-pieces.js';
import { valueOf } from '../../../../telemetry/session/stand-ins.js';
import type { Sql } from '../../sql.js';
import { TEXT, type Hit } from '../search/engine.js';
import { engineOf } from '../search/engines.js';
import { loadTurns, openSession } from '../stored-session.js';
import { loadTextsByHash } from '../texts.js';

/** For each session, the first piece that matches: with every term if there is one, otherwise with the first. */
async function firstHits(sql: Sql, sessions: number[], terms: Term[]): Promise<Hit[]> {
  const hits = new Map<number, Hit>();
  for (const some of terms.length > 1 ? [terms, terms.slice(0, 1)] : [terms]) {
    const wanted = sessions.filter((id) => !hits.has(id));
    if (wanted.length === 0) break;
    for (const hit of await engineOf(sql).among(sql, { kind: TEXT, terms: some }, wanted, 'first'))
      hits.set(hit.session, hit);
  }
  return [...hits.values()];
}

async function snippetIn(sql: Sql, piece: SearchPiece | undefined, terms: Term[]): Promise<Snippet | null> {
  if (!piece || 'passages' in piece) return snippetOf(piece?.passages ?? [], terms);
  const body = (await loadTextsByHash(sql, [piece.large.hash])).get(piece.large.hash)!;
  return snippetOf(readingsOf(textOfJson(valueOf(piece.large, body, false))), terms);
}

/** For a session whose documents an older release wrote, which do not say in which turn they are. */
async function firstSnippet(sql: Sql, session: number, terms: Term[]): Promise<Snippet | null> {
  for await (const turn of (await openSession(sql, session))!.turns(() => null)) {
    for (const piece of piecesOf(turn)) {
      const snippet = await snippetIn(sql, piece, terms);
      if (snippet) return snippet;
    }
  }
  return null;
}

/** Reads one turn of each session, and of its large values only one that matches. */
export async function snippetsOf(
  sql: Sql,
  sessions: number[],
  terms: Term[],
): Promise<Map<number, Snippet | null>> {
  const hits = await firstHits(sql, sessions, terms);
  const snippets = new Map<number, Snippet | null>();
  for (const { session, owner } of hits)
    if (owner < 0) snippets.set(session, await firstSnippet(sql, session, terms));
  const wanted = hits.filter(({ owner }) => owner >= 0).map((hit) => ({ ...hit, position: hit.owner }));
  for await (const [{ session, piece }, turn] of loadTurns(sql, wanted)) {
    snippets.set(session, await snippetIn(sql, piecesOf(turn)[piece], terms));
  }
  return snippets;
}
