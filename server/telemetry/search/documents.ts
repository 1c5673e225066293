/** PostgreSQL indexes at most 1 MB of a document, and a character can take three bytes. */
const MAX_LENGTH = 200_000;
/** No query is longer than this, even if each of its characters stands for several. */
export const MAX_PHRASE_LENGTH = 20_000;

/** The end of the word at this position. In indexable text, all that is not ASCII belongs to a word. */
function endOfWord(words: string, at: number): number {
  const separator = /[^a-zA-Z0-9\x80-\uffff]/g;
  separator.lastIndex = at;
  return separator.exec(words)?.index ?? words.length;
}

/** Cuts long indexable text into documents. They overlap, so that every phrase is whole in one of them. */
export function splitDocument(words: string): string[] {
  const documents: string[] = [];
  for (let from = 0; from < words.length;) {
    const to = endOfWord(words, from + MAX_LENGTH);
    documents.push(words.slice(from, to));
    from = to === words.length ? to : endOfWord(words, from + MAX_LENGTH - MAX_PHRASE_LENGTH);
  }
  return documents;
}
