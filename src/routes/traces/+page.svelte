<script lang="ts">
  import { links } from '$lib/client/links.js';
  import TraceList from '$lib/features/trace/TraceList.svelte';
  import PageHeader from '$lib/ui/PageHeader.svelte';
</script>

<div class="page">
  <PageHeader
    title="Traces"
    description="Every trace received, including those that hold no conversation."
    back={{ href: links.sessions(), label: 'Sessions' }}
  />
  <TraceList />
</div>
