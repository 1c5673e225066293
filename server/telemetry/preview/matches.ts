import {
  matchesIn,
  passagesOf,
  readingsOf,
  textOfJson,
  type Term,
} from '../../../src/lib/domain/search-text.js';
import { withValuesAt } from '../../../src/lib/domain/value-paths.js';
import type { Turn } from '../../../src/lib/protocol/conversation.js';
import type { Json } from '../../../src/lib/protocol/json.js';
import type { SessionMatches } from '../../../src/lib/protocol/previews.js';
import { planShortening, type LongValue } from './long-values.js';

/** Splitting a text into words takes many times its size, so a long one is searched in windows. */
const WINDOW = 64_000;
/** Windows overlap by more than a query's length. */
const OVERLAP = 2000;
const CONTEXT = 80;
const MAX_EXCERPTS = 2000;

/** The text around the first match. */
function excerptOf(text: string, terms: Term[]): string | undefined {
  for (let from = 0; from < text.length; from += WINDOW) {
    const start = Math.max(0, from - OVERLAP);
    const window = text.slice(start, from + WINDOW + OVERLAP);
    // A word that the window's edge has cut is judged by the neighbouring window.
    const match = matchesIn(window, terms).find(
      (it) => start + it.start >= from && start + it.start < from + WINDOW,
    );
    // The copy lets go of the long text.
    if (match)
      return Buffer.from(window.slice(Math.max(0, match.start - CONTEXT), match.end + CONTEXT)).toString();
  }
  return undefined;
}

function firstExcerpt(texts: string[], terms: Term[]): string | undefined {
  for (const text of texts) {
    const excerpt = excerptOf(text, terms);
    if (excerpt !== undefined) return excerpt;
  }
  return undefined;
}

/** Finds the turns that hold any of the terms, read as the search of the session list reads them. */
export async function findMatches(
  turns: AsyncIterable<Turn>,
  terms: Term[],
  load: (value: LongValue) => Promise<Json>,
): Promise<SessionMatches> {
  const found: SessionMatches = { turns: [], excerpts: [] };
  let index = 0;
  for await (const turn of turns) {
    const apart = planShortening(turn).values.filter(({ path }) => path.at(-1) !== 'url');
    const rest = withValuesAt(
      turn,
      apart.map(({ path }) => [path, '']),
    );
    let isMatch = firstExcerpt(passagesOf(rest), terms) !== undefined;
    // A tool's result is in a turn twice: in a message, and in its call.
    const byHash = new Map<string | undefined, string | undefined>();
    for (const value of apart) {
      const hash = value.large?.hash;
      if (hash === undefined || !byHash.has(hash)) {
        const whole = await load(value);
        byHash.set(hash, firstExcerpt(readingsOf(value.isText ? String(whole) : textOfJson(whole)), terms));
      }
      const text = byHash.get(hash);
      if (text === undefined) continue;
      isMatch = true;
      if (found.excerpts.length < MAX_EXCERPTS) found.excerpts.push({ turn: index, path: value.path, text });
    }
    if (isMatch) found.turns.push(index);
    index++;
  }
  return found;
}
