<script lang="ts">
  import { page } from '$app/state';
  import TracePage from '$lib/features/trace/TracePage.svelte';

  const traceId = $derived(page.params.traceId ?? '');
  const runId = $derived(page.url.searchParams.get('run'));
</script>

<div class="fill">
  {#key runId}
    {#if runId}
      {#await import('$lib/features/presence/TracePresence.svelte') then { default: TracePresence }}
        <TracePresence {runId} {traceId} span={page.url.searchParams.get('span')} />
      {/await}
    {/if}
  {/key}
  {#key traceId}<TracePage {traceId} {runId} />{/key}
</div>
