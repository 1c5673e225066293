import { diffLines, diffWordsWithSpace } from 'diff';

// Comparing two long, unrelated texts takes quadratic time, and must not freeze the page.
const TIME_LIMIT_MS = 250;

export interface Piece {
  text: string;
  changed: boolean;
}

/** Joins changes that only a space separates, so that a changed phrase reads as one. */
function joinPhrases(pieces: Piece[]): Piece[] {
  const joined: Piece[] = [];
  pieces.forEach(({ text, changed }, index) => {
    const last = joined.at(-1);
    const bridges = /^ +$/.test(text) && Boolean(last?.changed && pieces[index + 1]?.changed);
    if (last?.changed === (changed || bridges)) last.text += text;
    else joined.push({ text, changed });
  });
  return joined;
}

/** Each text whole, in pieces, with the words that the other lacks marked as changed. */
export function diffWords(before: string, after: string): { before: Piece[]; after: Piece[] } {
  const changes = diffWordsWithSpace(before, after, { timeout: TIME_LIMIT_MS });
  if (!changes) return { before: [{ text: before, changed: true }], after: [{ text: after, changed: true }] };
  const without = (other: 'added' | 'removed') =>
    joinPhrases(
      changes
        .filter((change) => !change[other])
        .map((change) => ({ text: change.value, changed: change.added || change.removed })),
    );
  return { before: without('added'), after: without('removed') };
}

export type Hunk =
  { kind: 'same' | 'folded'; text: string; lines: number } | { kind: 'removed' | 'added'; pieces: Piece[] };

function unchanged(text: string, context: number, isFirst: boolean, isLast: boolean): Hunk[] {
  const lines = text.split(/(?<=\n)/);
  const hunk = (kind: 'same' | 'folded', part: string[]): Hunk[] =>
    part.length ? [{ kind, text: part.join(''), lines: part.length }] : [];
  const from = isFirst ? 0 : context;
  const to = lines.length - (isLast ? 0 : context);
  if (to - from <= 1) return hunk('same', lines);
  return [
    ...hunk('same', lines.slice(0, from)),
    ...hunk('folded', lines.slice(from, to)),
    ...hunk('same', lines.slice(to)),
  ];
}

function replaced(before: string, after: string): Hunk[] {
  const words = diffWords(before, after);
  const hunks: Hunk[] = [];
  if (before) hunks.push({ kind: 'removed', pieces: words.before });
  if (after) hunks.push({ kind: 'added', pieces: words.after });
  return hunks;
}

/** A unified diff by lines, with changed words marked and unchanged lines folded, but for `context` around each change. */
export function diffHunks(before: string, after: string, context: number): Hunk[] {
  // Without the line ends, text added after the last line would mark that line as changed too.
  const ended = (text: string) => text && `${text}\n`;
  const changes = diffLines(ended(before), ended(after), { timeout: TIME_LIMIT_MS });
  if (!changes) return replaced(before, after);
  return changes.flatMap((change, index) => {
    const [previous, next] = [changes[index - 1], changes[index + 1]];
    if (change.removed) return replaced(change.value, next?.added ? next.value : '');
    if (change.added) return previous?.removed ? [] : replaced('', change.value);
    return unchanged(change.value, context, !previous, !next);
  });
}

/** The pieces between two offsets of the text that they spell. */
export function slicePieces(pieces: Piece[], start: number, end: number): Piece[] {
  const slice: Piece[] = [];
  let offset = 0;
  for (const { text, changed } of pieces) {
    const part = text.slice(Math.max(0, start - offset), Math.max(0, end - offset));
    if (part) slice.push({ text: part, changed });
    offset += text.length;
  }
  return slice;
}
