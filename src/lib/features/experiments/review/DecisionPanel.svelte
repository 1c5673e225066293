<script lang="ts">
  import { untrack } from 'svelte';
  import { draftsOn } from '$lib/client/drafts.svelte.js';
  import { links } from '$lib/client/links.js';
  import { getMe } from '$lib/client/me.svelte.js';
  import DecisionEditor from '$lib/features/notes/DecisionEditor.svelte';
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
  <DecisionEditor />
  {#if !review.can('review')}
    <UnsentDrafts drafts={draftsOn(links.experiment(review.id))} reason="You can no longer write here." />
  {/if}
</div>

<style>
  div :global(section) {
    --note-height: 72px;
  }
</style>
