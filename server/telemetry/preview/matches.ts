import {
  firstExcerpt,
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

const MAX_EXCERPTS = 2000;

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
        const excerpt = firstExcerpt(readingsOf(value.isText ? String(whole) : textOfJson(whole)), terms);
        // The copy lets go of the long text.
        byHash.set(hash, excerpt && Buffer.from(excerpt).toString());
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
