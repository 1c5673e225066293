<script lang="ts">
  import Flask from '@lucide/svelte/icons/flask-conical';
  import { api } from '$lib/client/api.js';
  import { links } from '$lib/client/links.js';
  import { PagedList } from '$lib/client/paged-list.svelte.js';
  import ExperimentTable from '$lib/features/experiments/ExperimentTable.svelte';
  import Button from '$lib/ui/Button.svelte';
  import EmptyState from '$lib/ui/EmptyState.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import PageHeader from '$lib/ui/PageHeader.svelte';
  import Pager from '$lib/ui/Pager.svelte';
  import Spinner from '$lib/ui/Spinner.svelte';

  const list = new PagedList(
    (paging, signal) => api.get('/api/experiments', { ...paging }, signal),
    'experiments',
  );
</script>

<div class="page">
  <PageHeader title="Experiments" description="Each experiment tries one change on many sessions.">
    <Button needs="replay" variant="primary" href={links.newExperiment()}>New experiment</Button>
  </PageHeader>
  <ErrorNote error={list.loaded.error} onretry={() => list.loaded.refresh()} />
  {#if list.isEmpty}
    <EmptyState
      icon={Flask}
      title="No experiments yet"
      description="Open a session in which the agent did badly and take its similar sessions along, or select some in the list."
    >
      <Button href={links.sessions()}>See the sessions</Button>
    </EmptyState>
  {:else if list.rows}
    <ExperimentTable experiments={list.rows} />
    <Pager newer={list.newer} older={list.older} />
  {:else if !list.loaded.error}
    <Spinner label="Loading the experiments" />
  {/if}
</div>
