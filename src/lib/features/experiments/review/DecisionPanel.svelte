<script lang="ts">
  import { untrack } from 'svelte';
  import { draftsOn } from '$lib/client/drafts.svelte.js';
  import { links } from '$lib/client/links.js';
  import { getMe } from '$lib/client/me.svelte.js';
  import NoteEditor from '$lib/features/notes/NoteEditor.svelte';
  import SaveStatus from '$lib/features/notes/SaveStatus.svelte';
  import { DECISION } from '$lib/protocol/documents.js';
  import { provideNotes } from '$lib/features/notes/notes.svelte.js';
  import UnsentDrafts from '$lib/ui/UnsentDrafts.svelte';
  import { getOpenReview } from './open-review.svelte.js';

  let { room }: { room: string } = $props();
  const review = getOpenReview();

  provideNotes({
    key: `experiment:${review.id}`,
    room: untrack(() => room),
    page: links.experiment(review.id),
    personId: getMe().actor?.id ?? '',
    canWrite: () => review.can('review'),
    fetchAccess: () => review.fetch(),
  });
</script>

<div class="card pad stack">
  <h2>Decision</h2>
  <section class="stack" aria-label="Decision">
    <NoteEditor
      name={DECISION}
      label="Decision"
      hint="Ship the variant, keep control, or try something else? Say why."
      open
    />
    <SaveStatus />
  </section>
  {#if !review.can('review')}
    <UnsentDrafts drafts={draftsOn(links.experiment(review.id))} reason="You can no longer write here." />
  {/if}
</div>

<style>
  div :global(section) {
    --note-height: 72px;
  }
</style>
