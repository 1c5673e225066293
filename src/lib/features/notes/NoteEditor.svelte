<script lang="ts">
  import { MAX_NOTE_LENGTH } from '$lib/protocol/documents.js';
  import { formatCount } from '$lib/ui/format.js';
  import { toast } from '$lib/ui/toast.svelte.js';
  import { untrack } from 'svelte';
  import { on } from 'svelte/events';
  import type { Editor } from './editor.js';
  import type { NotesDocument } from './notes-document.js';
  import { getNotes } from './notes.svelte.js';
  import { bindTextArea } from './plain-editor.js';

  interface Props {
    name: string;
    label: string;
    hint: string;
    /** Loads the editor at once. Otherwise the note is plain text until it is pressed. */
    open?: boolean;
    autofocus?: boolean;
    ontyped?: () => void;
  }

  let { name, label, hint, open = false, autofocus = false, ontyped }: Props = $props();

  const notes = getNotes();
  let parent: HTMLElement;
  let standIn = $state<HTMLTextAreaElement | null>();
  let editor = $state.raw<Editor>();
  let pressed = $state(false);
  let composing = $state(false);
  let editorModule = $state.raw<typeof import('./editor.js')>();

  function typed() {
    notes.edited(name, label);
    ontyped?.();
  }

  function bindStandIn(area: HTMLTextAreaElement) {
    if (notes.shared) return bindTextArea(area, notes.shared.doc.getText(name), typed);
    // The document takes over what is typed before it has loaded.
    area.value = untrack(() => notes.texts.get(name)) ?? '';
    return on(area, 'input', () => {
      notes.texts.set(name, area.value);
      typed();
    });
  }

  function focusStandIn(area: HTMLTextAreaElement) {
    if (untrack(() => autofocus || pressed)) area.focus();
  }

  function takeOver({ createEditor }: NonNullable<typeof editorModule>, { doc, awareness }: NotesDocument) {
    editor = createEditor({
      parent,
      text: doc.getText(name),
      awareness,
      label,
      hint,
      onTyped: typed,
      onTooLong: () => toast(`A note holds at most ${formatCount(MAX_NOTE_LENGTH)} characters.`, 'danger'),
    });
    if (standIn && standIn === document.activeElement)
      editor.focus(standIn.selectionStart, standIn.selectionEnd);
  }

  $effect(() => {
    // If it cannot be fetched, as when offline, the plain text area stays.
    if (open || pressed)
      import('./editor.js').then(
        (module) => (editorModule = module),
        () => {},
      );
  });

  $effect(() => {
    const [module, shared] = [editorModule, notes.shared];
    // Moving the focus would cut short a word that an input method is composing.
    if (module && shared && !editor && !composing) untrack(() => takeOver(module, shared));
  });

  $effect(() => editor?.setWritable(notes.writable));
  $effect(() => () => editor?.destroy());
</script>

<div class={['note', { writable: notes.writable }]}>
  <div bind:this={parent}></div>
  {#if !editor && notes.writable && (open || pressed)}
    <textarea
      class="text"
      dir="auto"
      aria-label={label}
      placeholder={hint}
      maxlength={MAX_NOTE_LENGTH}
      bind:this={standIn}
      onfocus={() => (pressed = true)}
      oncompositionstart={() => (composing = true)}
      oncompositionend={() => (composing = false)}
      {@attach bindStandIn}
      {@attach focusStandIn}></textarea>
  {:else if !editor && notes.writable}
    <button type="button" class="text plain-text" title="Edit: {label}" onclick={() => (pressed = true)}>
      {#if notes.texts.get(name)}{notes.texts.get(name)}{:else}<span class="muted">{hint}</span>{/if}
    </button>
  {:else if !editor}
    <p class="text plain-text">{notes.texts.get(name)}</p>
  {/if}
</div>

<style>
  .note {
    --note-padding: 8px 10px;
    min-width: 0;
    border: 1px solid var(--border);
    border-radius: var(--radius);
    background: var(--surface-2);
  }
  .writable {
    background: var(--surface);

    &:hover {
      border-color: var(--border-strong);
    }
    &:focus-within {
      border-color: var(--accent);
      outline: 3px solid color-mix(in srgb, var(--accent) 20%, transparent);
    }
  }
  .text {
    display: flex;
    align-items: start;
    width: 100%;
    min-height: var(--note-height);
    padding: var(--note-padding);
    outline: none;
    cursor: text;
  }
  textarea.text {
    max-height: none;
    border: 0;
    background: none;
    box-shadow: none;
    font: inherit;
    field-sizing: content;
    resize: none;
  }
</style>
