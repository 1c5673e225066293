<script lang="ts">
  import { api, apiUrl } from '$lib/client/api.js';
  import { links } from '$lib/client/links.js';
  import type { SessionSet } from '$lib/protocol/telemetry.js';
  import Button from '$lib/ui/Button.svelte';
  import Dialog from '$lib/ui/Dialog.svelte';
  import { plural } from '$lib/ui/format.js';
  import Note from '$lib/ui/Note.svelte';
  import { toastError } from '$lib/ui/toast.svelte.js';
  import Bookmark from '@lucide/svelte/icons/bookmark';
  import type { SessionList } from './session-list.svelte.js';

  let { list, set }: { list: SessionList; set: SessionSet } = $props();
  let deleting = $state(false);

  async function remove() {
    await api.delete(apiUrl('/api/session-sets/:setId', { setId: set.id }));
    list.change({ set: null }, 'replace');
    await list.sets.refresh();
  }
</script>

<Note icon={Bookmark}>
  The set <strong>{set.name}</strong> holds {plural(set.sessionIds.length, 'session')}.
  {#snippet actions()}
    <Button needs="replay" size="sm" href={links.newExperiment({ set: set.id })}>
      Run an experiment on it
    </Button>
    <Button needs="curate" size="sm" variant="ghost" onclick={() => (deleting = true)}>Delete set</Button>
  {/snippet}
</Note>

<Dialog bind:open={deleting} title="Delete this set?" width={400}>
  <p>Its sessions stay.</p>
  {#snippet footer()}
    <Button onclick={() => (deleting = false)}>Cancel</Button>
    <Button tone="danger" onclick={() => remove().catch(toastError)}>Delete</Button>
  {/snippet}
</Dialog>
