import { standardKeymap } from '@codemirror/commands';
import { Compartment, EditorState } from '@codemirror/state';
import { EditorView, keymap, placeholder } from '@codemirror/view';
import { yCollab, ySyncAnnotation, yUndoManagerKeymap } from 'y-codemirror.next';
import type { Awareness } from 'y-protocols/awareness';
import { UndoManager, type Text } from 'yjs';
import { MAX_NOTE_LENGTH } from '$lib/protocol/documents.js';

export interface EditorOptions {
  parent: HTMLElement;
  text: Text;
  awareness: Awareness;
  label: string;
  hint: string;
  onTyped(): void;
  onTooLong(): void;
}

export interface Editor {
  setWritable(writable: boolean): void;
  focus(from: number, to: number): void;
  destroy(): void;
}

const theme = EditorView.theme({
  '&.cm-focused': { outline: 'none' },
  '.cm-scroller': { overflow: 'visible', fontFamily: 'inherit', lineHeight: 'inherit' },
  '.cm-content': {
    minHeight: 'var(--note-height)',
    padding: 'var(--note-padding)',
    caretColor: 'var(--text)',
  },
  '.cm-line, .cm-yLineSelection': { margin: '0', padding: '0' },
  '.cm-placeholder': { color: 'var(--text-3)' },
  '.cm-ySelectionCaretDot': { display: 'none' },
  '.cm-ySelectionInfo': {
    top: '-1.25em',
    padding: '0 4px',
    borderRadius: '3px 3px 3px 0',
    font: '600 10px / 1.4 var(--font)',
    opacity: '1',
    pointerEvents: 'none',
  },
});

/** Undo history belongs to the text, so that it survives closing and reopening the editor. */
const histories = new WeakMap<Text, UndoManager>();

function historyOf(text: Text): UndoManager {
  // The editor adds itself as the only tracked origin, so undo never reverts someone else's edits.
  const history = histories.get(text) ?? new UndoManager(text, { trackedOrigins: new Set() });
  histories.set(text, history);
  return history;
}

export function createEditor(options: EditorOptions): Editor {
  const { parent, text, awareness, label, hint } = options;
  const lock = new Compartment();
  const hideCursor = () => awareness.setLocalStateField('cursor', null);

  const lengthLimit = EditorState.changeFilter.of((change) => {
    const grows = change.newDoc.length > Math.max(MAX_NOTE_LENGTH, change.startState.doc.length);
    if (!grows || change.annotation(ySyncAnnotation)) return true;
    options.onTooLong();
    return false;
  });

  const view = new EditorView({
    parent,
    doc: text.toString(),
    extensions: [
      // Otherwise "\r\n" from another client would count as one character here and two in the shared text.
      EditorState.lineSeparator.of('\n'),
      EditorView.clipboardInputFilter.of((pasted) => pasted.replace(/\r\n?/g, '\n')),
      keymap.of([...yUndoManagerKeymap, ...standardKeymap]),
      keymap.of([{ key: 'Escape', run: ({ contentDOM }) => (contentDOM.blur(), true) }]),
      yCollab(text, awareness, { undoManager: historyOf(text) }),
      lengthLimit,
      lock.of([]),
      theme,
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ 'aria-label': label, spellcheck: 'true' }),
      EditorView.domEventObservers({ blur: hideCursor }),
      EditorView.updateListener.of(({ transactions }) => {
        if (transactions.some((change) => change.docChanged && !change.annotation(ySyncAnnotation)))
          options.onTyped();
      }),
    ],
  });

  return {
    setWritable(writable) {
      const locked = [EditorState.readOnly.of(true), EditorView.editable.of(false)];
      view.dispatch({ effects: lock.reconfigure(writable ? placeholder(hint) : locked) });
    },
    focus(from, to) {
      view.dispatch({ selection: { anchor: from, head: to } });
      view.focus();
    },
    destroy() {
      if (view.hasFocus) hideCursor();
      view.destroy();
    },
  };
}
