<script lang="ts">
  import { api, apiUrl } from '$lib/client/api.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import FailureGroup from './FailureGroup.svelte';

  let { id }: { id: string } = $props();
  const groups = new Resource((signal) =>
    api.get(apiUrl('/api/analysis-jobs/:id/groups', { id }), {}, signal),
  );
</script>

<ErrorNote error={groups.error} onretry={() => groups.refresh()} />
{#if groups.value}
  <h2>Kinds of failure</h2>
  {#each groups.value as group (group.label)}
    <FailureGroup {group} />
  {:else}
    <p class="muted">
      None was found. Without an analysis model, only faults such as failed tools and loops can be.
    </p>
  {/each}
  <h2>All sessions</h2>
{/if}
