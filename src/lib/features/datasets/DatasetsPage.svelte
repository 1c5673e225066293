<script lang="ts">
  import Library from '@lucide/svelte/icons/library';
  import Upload from '@lucide/svelte/icons/upload';
  import { goto } from '$app/navigation';
  import { api } from '$lib/client/api.js';
  import { links } from '$lib/client/links.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import Badge from '$lib/ui/Badge.svelte';
  import Button from '$lib/ui/Button.svelte';
  import EmptyState from '$lib/ui/EmptyState.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import { formatCount } from '$lib/ui/format.js';
  import PageHeader from '$lib/ui/PageHeader.svelte';
  import RelativeTime from '$lib/ui/RelativeTime.svelte';
  import Spinner from '$lib/ui/Spinner.svelte';
  import ImportCases from './ImportCases.svelte';
  import NameDialog from './NameDialog.svelte';

  const datasets = new Resource((signal) => api.get('/api/datasets', {}, signal)).refreshOn('datasets');
  let dialog = $state<'new' | 'import' | null>(null);
  const onclose = () => (dialog = null);

  async function create(fields: { name: string; note: string }) {
    await goto(links.dataset((await api.post('/api/datasets', fields)).id));
  }
</script>

<div class="page">
  <PageHeader title="Datasets" description="Conversations worth keeping, each with what is expected of it.">
    <Button needs="curate" icon={Upload} onclick={() => (dialog = 'import')}>Import a file</Button>
    <Button needs="curate" variant="primary" onclick={() => (dialog = 'new')}>New dataset</Button>
  </PageHeader>
  <ErrorNote error={datasets.error} onretry={() => datasets.refresh()} />
  {#if datasets.value?.length === 0}
    <EmptyState
      icon={Library}
      title="No datasets yet"
      description="Open a session in which the agent did badly, or select some in the list, and choose “Add to dataset”."
    >
      <Button href={links.sessions()}>See the sessions</Button>
    </EmptyState>
  {:else if datasets.value}
    <div class="card">
      <table class="table hover">
        <thead>
          <tr>
            <th>Dataset</th>
            <th class="figure num">Cases</th>
            <th class="figure num wide-only">Version</th>
            <th class="figure num wide-only">Changed</th>
          </tr>
        </thead>
        <tbody>
          {#each datasets.value as { id, name, caseCount, withoutCopy, version, updatedAt } (id)}
            <tr>
              <th scope="row">
                <span class="row">
                  <a class="truncate" href={links.dataset(id)} dir="auto">{name}</a>
                  {#if withoutCopy > 0}<Badge tone="warning">
                      {formatCount(withoutCopy)} without a copy
                    </Badge>{/if}
                </span>
              </th>
              <td class="num">{formatCount(caseCount)}</td>
              <td class="num wide-only">{version}</td>
              <td class="num muted wide-only"><RelativeTime time={updatedAt} /></td>
            </tr>
          {/each}
        </tbody>
      </table>
    </div>
  {:else if !datasets.error}
    <Spinner label="Loading the datasets" />
  {/if}
</div>

{#if dialog === 'new'}
  <NameDialog title="New dataset" action="Create" onsubmit={create} {onclose} />
{:else if dialog === 'import'}
  <ImportCases existing={datasets.value?.map(({ name }) => name) ?? []} {onclose} />
{/if}

<style>
  table {
    table-layout: fixed;
  }
  .figure {
    width: min(130px, 22vw);
  }
</style>
