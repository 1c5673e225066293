<script lang="ts">
  import { api } from '$lib/client/api.js';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';

  let { id, value = $bindable() }: { id: string; value: string } = $props();
  const loading = api.get('/api/scorers');
</script>

{#await loading then scorers}
  {const ids = $derived(scorers.map((scorer) => scorer.id))}
  <select {id} required bind:value>
    <option value="" disabled>{ids.length > 0 ? 'Choose a scorer' : 'Add "scorers" to settings.json'}</option>
    {#if value && !ids.includes(value)}<option {value}>{value} (not in settings.json)</option>{/if}
    {#each ids as scorer (scorer)}<option value={scorer}>{scorer}</option>{/each}
  </select>
{:catch error}
  <ErrorNote {error} />
{/await}

<style>
  select {
    flex: 1 1 140px;
    min-width: 0;
  }
</style>
