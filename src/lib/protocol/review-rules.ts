// Kept apart from the schemas, so that pages can use these values without loading zod.

export const MAX_NAME_LENGTH = 60;
export const MAX_COMMENT_LENGTH = 10_000;
export const MAX_QUOTE_LENGTH = 2000;
export const MAX_LABELS = 8;
export const MAX_LABEL_LENGTH = 40;
export const MAX_MENTIONS = 200;
export const MAX_REASON_LENGTH = 2000;

export const REACTIONS = ['👍', '👎', '👀', '🎉', '❤️', '🤔'] as const;

export const SUGGESTED_LABELS = [
  'wrong tool',
  'made it up',
  'ignored instructions',
  'incomplete',
  'too long',
  'good answer',
];

const WORD_CHARACTER = /[\p{L}\p{N}_]/u;

/** Splits `text` at each `@Name`. Names may contain spaces, so the longest match wins. */
export function splitMentions<Person extends { name: string }>(
  text: string,
  people: Person[],
): { text: string; person?: Person }[] {
  const longestFirst = [...people].sort((a, b) => b.name.length - a.name.length);
  const pieces = [];
  let copied = 0;
  for (let at = text.indexOf('@'); at !== -1; at = text.indexOf('@', Math.max(at + 1, copied))) {
    if (WORD_CHARACTER.test(text.charAt(at - 1))) continue;
    const person = longestFirst.find(({ name }) => {
      const end = at + 1 + name.length;
      const spelled = text.slice(at + 1, end).toLowerCase() === name.toLowerCase();
      return spelled && !WORD_CHARACTER.test(text.charAt(end));
    });
    if (!person) continue;
    const end = at + 1 + person.name.length;
    pieces.push({ text: text.slice(copied, at) }, { text: text.slice(at, end), person });
    copied = end;
  }
  return [...pieces, { text: text.slice(copied) }].filter((piece) => piece.text !== '');
}

/** With several variants, a voter rates each answer from 1 to this. */
export const MAX_RATING = 5;
