<script lang="ts">
  import ResourceFallback from '../shell/ResourceFallback.svelte';
  import { liveOutline } from './load-trace.js';
  import TraceExplorer from './TraceExplorer.svelte';

  let { traceId, runId }: { traceId: string; runId: string | null } = $props();
  const outline = liveOutline(() => traceId);
</script>

{#if outline.value && outline.error?.status !== 404 && outline.error?.status !== 403}
  <TraceExplorer outline={outline.value} {runId} />
{:else}
  <ResourceFallback what="trace" resource={outline} />
{/if}
