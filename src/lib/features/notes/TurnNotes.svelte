<script lang="ts">
  import { getOpenRun } from '$lib/run/open-run.svelte.js';
  import { getPresence } from '$lib/features/presence/presence.svelte.js';
  import { turnNote } from '$lib/protocol/documents.js';
  import Button from '$lib/ui/Button.svelte';
  import NotebookPen from '@lucide/svelte/icons/notebook-pen';
  import NoteEditor from './NoteEditor.svelte';
  import { getNotes } from './notes.svelte.js';
  import SaveStatus from './SaveStatus.svelte';

  let { turn }: { turn: number } = $props();

  const openRun = getOpenRun();
  const notes = getNotes();
  const presence = getPresence();
  const label = $derived(`Notes on turn ${openRun.numberOf(turn)}`);
  const hasText = $derived(Boolean(notes.texts.get(turnNote(turn))));
  const othersWrite = $derived(presence.typists((at) => at.kind === 'note' && at.turn === turn).length > 0);

  let added = $state(false);
  /** Once the note has had focus it stays visible, so that deleting its last character does not close it. */
  let touched = $state(false);
</script>

{#if hasText || added || touched}
  <section class="stack" aria-label={label} onfocusin={() => (touched = true)}>
    <div class="row wrap">
      <span class="eyebrow row grow"><NotebookPen />Notes</span>
      {#if added || touched}<SaveStatus />{/if}
    </div>
    <NoteEditor
      name={turnNote(turn)}
      {label}
      hint="What did you notice in this turn? Everyone here sees it as you type."
      ontyped={() => presence.typed({ kind: 'note', turn })}
      open={added || othersWrite}
      autofocus={added}
    />
  </section>
{:else if notes.writable}
  <Button variant="ghost" size="sm" icon={NotebookPen} onclick={() => (added = true)}>Add a note</Button>
{/if}

<style>
  section {
    --gap: var(--space-1);
    --note-height: 0px;
    flex: 1 1 100%;
  }
  .eyebrow {
    gap: var(--space-1);
  }
</style>
