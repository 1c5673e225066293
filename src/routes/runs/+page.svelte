<script lang="ts">
  import Columns from '@lucide/svelte/icons/columns-3';
  import { page } from '$app/state';
  import { api, withQuery } from '$lib/client/api.js';
  import { links } from '$lib/client/links.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import DemoSuggestion from '$lib/features/comparison/DemoSuggestion.svelte';
  import RunTable from '$lib/features/comparison/RunTable.svelte';
  import type { RunSummary } from '$lib/protocol/run.js';
  import Button from '$lib/ui/Button.svelte';
  import EmptyState from '$lib/ui/EmptyState.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import PageHeader from '$lib/ui/PageHeader.svelte';
  import Spinner from '$lib/ui/Spinner.svelte';

  const PAGE_SIZE = 50;

  const offset = $derived(Math.max(0, parseInt(page.url.searchParams.get('offset') ?? '') || 0));
  // One more than is shown tells whether there are older ones.
  const runs = new Resource((signal) =>
    api.get<RunSummary[]>('/api/comparison-runs', { limit: PAGE_SIZE + 1, offset }, signal),
  ).refreshOn('runs');
  const from = (start: number) => withQuery(links.runs(), { offset: start > 0 ? start : null });
</script>

<div class="page">
  <PageHeader title="Runs" description="Each run replays one session against a control and a variant." />
  <ErrorNote error={runs.error} onretry={() => runs.refresh()} />
  {#if runs.value?.length || (runs.value && offset)}
    <RunTable runs={runs.value.slice(0, PAGE_SIZE)} />
    <nav class="row" aria-label="Pages">
      {#if offset}<Button href={from(offset - PAGE_SIZE)}>Newer</Button>{/if}
      {#if runs.value.length > PAGE_SIZE}<Button href={from(offset + PAGE_SIZE)}>Older</Button>{/if}
    </nav>
  {:else if runs.value}
    <DemoSuggestion />
    <EmptyState
      icon={Columns}
      title="No runs yet"
      description="Open a session in which the agent did badly, and choose “Compare this session”."
    >
      <Button href={links.sessions()}>See the sessions</Button>
    </EmptyState>
  {:else if !runs.error}
    <Spinner label="Loading the runs" />
  {/if}
</div>
