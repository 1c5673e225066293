<script lang="ts">
  import { page } from '$app/state';
  import VisitPresence from '$lib/features/presence/VisitPresence.svelte';
  import TracePage from '$lib/features/trace/TracePage.svelte';

  const traceId = $derived(page.params.traceId ?? '');
  const runId = $derived(page.url.searchParams.get('run'));
</script>

<div class="fill">
  <VisitPresence trace={{ traceId, spanId: page.url.searchParams.get('span') }} />
  {#key traceId}<TracePage {traceId} {runId} />{/key}
</div>
