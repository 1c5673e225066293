<script lang="ts">
  import Library from '@lucide/svelte/icons/library';
  import { api, apiUrl } from '$lib/client/api.js';
  import { links } from '$lib/client/links.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import Button from '$lib/ui/Button.svelte';
  import EmptyState from '$lib/ui/EmptyState.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import PageHeader from '$lib/ui/PageHeader.svelte';
  import Spinner from '$lib/ui/Spinner.svelte';
  import CaseForm from './CaseForm.svelte';

  /** Without a `caseId`, the page writes a new case. */
  let { datasetId: id, caseId }: { datasetId: string; caseId: string | null } = $props();
  const loaded = new Resource((signal) =>
    Promise.all([
      api.get(apiUrl('/api/datasets/:id', { id }), {}, signal),
      caseId === null ? null : api.get(apiUrl('/api/datasets/:id/case', { id }), { caseId }, signal),
    ]),
  );
</script>

<div class="page narrow">
  {#if loaded.error?.status === 404}
    <EmptyState
      icon={Library}
      title="There is no such case"
      description="It may have been deleted, or given another id."
    >
      <Button href={links.dataset(id)}>Open the dataset</Button>
    </EmptyState>
  {:else if loaded.error}
    <ErrorNote error={loaded.error} onretry={() => loaded.refresh()} />
  {:else if loaded.value}
    {const [dataset, stored] = $derived(loaded.value)}
    <PageHeader
      title={stored ? (stored.firstMessage ?? stored.id) : 'New case'}
      back={{ href: links.dataset(id), label: dataset.name }}
    >
      {#snippet meta()}
        {#if stored?.hasSession}
          <span>Copied from <a href={links.session(stored.sessionId!)}>its session</a></span>
        {:else if stored?.sessionId}
          <span>Its session is not on this server</span>
        {/if}
      {/snippet}
    </PageHeader>
    {#key loaded.value}<CaseForm datasetId={id} {stored} onreload={() => loaded.refresh()} />{/key}
  {:else}
    <Spinner label="Loading the case" />
  {/if}
</div>

<style>
  .page {
    padding-bottom: 0;
  }
  a {
    text-decoration: underline;
  }
</style>
