<script lang="ts">
  import { getPresence } from '$lib/features/presence/presence.svelte.js';
  import TypingIndicator from '$lib/features/presence/TypingIndicator.svelte';
  import { DECISION } from '$lib/protocol/documents.js';
  import NoteEditor from './NoteEditor.svelte';
  import { getNotes } from './notes.svelte.js';
  import SaveStatus from './SaveStatus.svelte';

  const notes = getNotes();
  const presence = getPresence();
</script>

<section class="stack" aria-label="Decision">
  {#if !notes.writable && !notes.texts.get(DECISION)}
    <p class="muted">No decision has been written yet. It will appear here as reviewers type.</p>
  {/if}
  <NoteEditor
    name={DECISION}
    label="Decision"
    hint="Ship the variant, keep control, or try something else? Say why."
    ontyped={() => presence.typed({ kind: 'decision', turn: null })}
    open
  />
  <div class="row wrap">
    <span class="row grow"><TypingIndicator matches={({ kind }) => kind === 'decision'} /></span>
    <SaveStatus />
  </div>
</section>

<style>
  section {
    --gap: var(--space-2);
    --note-height: 220px;
  }
</style>
