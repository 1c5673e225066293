import { simpleDiffStringWithCursor } from 'lib0/diff';
import type { Text, YTextEvent } from 'yjs';

/** Where a position in a text lies after a change to it. */
function moved(position: number, delta: YTextEvent['delta']): number {
  let at = 0;
  for (const { retain = 0, insert, delete: removed = 0 } of delta) {
    if (at >= position) break;
    const added = typeof insert === 'string' ? insert.length : 0;
    position += added - Math.min(removed, position - at);
    at += retain + added;
  }
  return position;
}

/**
 * Edits a shared text in a plain text area. It stands in while the real editor loads, and for good if that cannot be
 * fetched, so that no keystroke depends on the network. Returns a function that unbinds it.
 */
export function bindTextArea(area: HTMLTextAreaElement, text: Text, onTyped: () => void): () => void {
  function write() {
    const { index, remove, insert } = simpleDiffStringWithCursor(
      text.toString(),
      area.value,
      area.selectionEnd,
    );
    text.doc?.transact(() => {
      text.delete(index, remove);
      text.insert(index, insert);
    }, area);
    onTyped();
  }

  function read({ transaction, delta }: YTextEvent) {
    if (transaction.origin === area) return;
    const { selectionStart, selectionEnd } = area;
    area.value = text.toString();
    area.setSelectionRange(moved(selectionStart, delta), moved(selectionEnd, delta));
  }

  area.value = text.toString();
  area.addEventListener('input', write);
  text.observe(read);
  return () => {
    area.removeEventListener('input', write);
    text.unobserve(read);
  };
}
