import { matchesIn, type Match, type Term } from '../../../src/lib/domain/search-text.js';
import type { SessionRow } from '../../../src/lib/protocol/telemetry.js';
import { splitDocument } from './documents.js';

const SNIPPET_LEAD = 50;
const SNIPPET_LENGTH = 200;

/** Moves a cut back so that it does not split a surrogate pair. */
const safeCut = (text: string, at: number): number => (/[\udc00-\udfff]/.test(text[at] ?? '') ? at - 1 : at);

export const clip = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, safeCut(text, length))}…` : text;

export type Snippet = NonNullable<SessionRow['snippet']>;

function excerpt(text: string, matches: Match[]): Snippet {
  const first = matches[0]?.start ?? 0;
  let at = safeCut(text, Math.max(0, first - SNIPPET_LEAD));
  if (at > 0) at += text.slice(at, first).search(/\s/) + 1;
  const limit = at + SNIPPET_LENGTH;
  const pieces: Snippet = [];
  let lead = at > 0 ? '…' : '';
  for (const { start, end } of matches) {
    if (start < at || start >= limit) continue;
    pieces.push({ text: lead + text.slice(at, start), match: false });
    pieces.push({ text: clip(text.slice(start, end), SNIPPET_LENGTH), match: true });
    [at, lead] = [end, ''];
  }
  pieces.push({ text: clip(text.slice(at), Math.max(0, limit - at)), match: false });
  return pieces.filter((piece) => piece.text);
}

/** An excerpt of the first passage that holds the most terms, or null if none holds any. */
export function snippetOf(passages: string[], terms: Term[]): Snippet | null {
  let best: { text: string; matches: Match[]; count: number } | undefined;
  // Finding matches takes memory for every word, so a long passage is taken in parts.
  for (const text of passages.flatMap(splitDocument)) {
    const matches = matchesIn(text, terms);
    const count = new Set(matches.map((match) => match.term)).size;
    if (count > (best?.count ?? 0)) best = { text, matches, count };
    if (count === terms.length) break;
  }
  return best ? excerpt(best.text, best.matches) : null;
}
