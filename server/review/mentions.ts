import type { Actor } from '../../src/lib/protocol/access.js';
import { splitMentions } from '../../src/lib/protocol/review-rules.js';

interface Candidates {
  /** Everyone who can be mentioned now. */
  people: Actor[];
  /** Those whom the comment mentioned before this edit, under the names that they had then. */
  earlier: Actor[];
  chosenIds: string[];
}

/**
 * The people whom a comment's `@names` mean. Of several with one name, that is those whom the writer chose, or else
 * those whom it meant before, or else all of them: it is never a guess at one.
 */
export function resolveMentions(body: string, { people, earlier, chosenIds }: Candidates): Actor[] {
  const everyone = [...earlier, ...people];
  const chosen = everyone.filter(({ id }) => chosenIds.includes(id));
  const names = splitMentions(body, everyone).flatMap(({ person }) => person?.name.toLowerCase() ?? []);
  const meant = [...new Set(names)].flatMap((name) => {
    const groups = [chosen, earlier, people].map((group) =>
      group.filter((person) => person.name.toLowerCase() === name),
    );
    return groups.find((group) => group.length > 0) ?? [];
  });
  return [...new Map(meant.map((person) => [person.id, person])).values()];
}
