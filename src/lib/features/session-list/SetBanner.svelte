<script lang="ts">
  import { links } from '$lib/client/links.js';
  import type { SessionSet } from '$lib/protocol/telemetry.js';
  import Button from '$lib/ui/Button.svelte';
  import { plural } from '$lib/ui/format.js';
  import Note from '$lib/ui/Note.svelte';
  import Library from '@lucide/svelte/icons/library';

  let { set }: { set: SessionSet } = $props();
</script>

<Note icon={Library}>
  The dataset <strong>{set.name}</strong> copies {plural(set.sessionIds.length, 'session')} that this server has.
  {#snippet actions()}
    <Button size="sm" href={links.dataset(set.id)}>Open the dataset</Button>
    <Button needs="replay" size="sm" href={links.newExperiment({ dataset: set.id })}>
      Run an experiment on it
    </Button>
  {/snippet}
</Note>
