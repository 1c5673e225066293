import { firstExcerpt, matchesIn, readingsOf, type Term } from '../../domain/search-text.js';

const HIGHLIGHT = 'found';

export const matches = (terms: Term[], text: string): boolean =>
  firstExcerpt(readingsOf(text), terms) !== undefined;

/** Markup can split a phrase over several text nodes, so they are searched as one text. */
function rangesIn(root: HTMLElement, terms: Term[]): StaticRange[] {
  const pieces: { node: Node; start: number }[] = [];
  let text = '';
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    pieces.push({ node, start: text.length });
    text += `${node.textContent} `;
  }
  const pieceAt = (offset: number, from: number) => {
    while ((pieces[from + 1]?.start ?? Infinity) <= offset) from++;
    return from;
  };
  let at = 0;
  return matchesIn(text, terms).map(({ start, end }) => {
    at = pieceAt(start, at);
    const [first, last] = [pieces[at]!, pieces[pieceAt(end - 1, at)]!];
    return new StaticRange({
      startContainer: first.node,
      startOffset: start - first.start,
      endContainer: last.node,
      endOffset: end - last.start,
    });
  });
}

/** Highlights matches inside `root` as it changes, without modifying the DOM. Returns a function that stops. */
export function highlightMatches(root: HTMLElement, terms: Term[]): () => void {
  function paint() {
    const highlight = new Highlight();
    for (const range of rangesIn(root, terms)) highlight.add(range);
    CSS.highlights.set(HIGHLIGHT, highlight);
  }

  const observer = new MutationObserver(paint);
  observer.observe(root, { childList: true, characterData: true, subtree: true });
  paint();
  return () => {
    observer.disconnect();
    CSS.highlights.delete(HIGHLIGHT);
  };
}
