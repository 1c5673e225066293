<script lang="ts">
  import Download from '@lucide/svelte/icons/download';
  import Flask from '@lucide/svelte/icons/flask-conical';
  import Library from '@lucide/svelte/icons/library';
  import { goto } from '$app/navigation';
  import { api, apiUrl } from '$lib/client/api.js';
  import { links } from '$lib/client/links.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import ConfirmDialog from '$lib/features/members/ConfirmDialog.svelte';
  import Button from '$lib/ui/Button.svelte';
  import EmptyState from '$lib/ui/EmptyState.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import { plural } from '$lib/ui/format.js';
  import Menu from '$lib/ui/Menu.svelte';
  import Note from '$lib/ui/Note.svelte';
  import PageHeader from '$lib/ui/PageHeader.svelte';
  import RelativeTime from '$lib/ui/RelativeTime.svelte';
  import Spinner from '$lib/ui/Spinner.svelte';
  import CaseTable from './CaseTable.svelte';
  import ImportCases from './ImportCases.svelte';
  import NameDialog from './NameDialog.svelte';
  import PassRateHistory from './PassRateHistory.svelte';

  let { id }: { id: string } = $props();
  const url = $derived(apiUrl('/api/datasets/:id', { id }));
  const loaded = new Resource((signal) =>
    Promise.all([api.get(url, {}, signal), api.get(apiUrl('/api/datasets/:id/cases', { id }), {}, signal)]),
  ).refreshOn('datasets', (notice) => notice.id === id);

  let dialog = $state<'rename' | 'import' | null>(null);
  let deleting = $state(false);
  const onclose = () => (dialog = null);
  const remove = () => api.delete(url).then(() => goto(links.datasets(), { replaceState: true }));
</script>

<div class="page">
  {#if loaded.error?.status === 404}
    <EmptyState icon={Library} title="There is no such dataset" description="It may have been deleted.">
      <Button href={links.datasets()}>All datasets</Button>
    </EmptyState>
  {:else if loaded.value}
    {const [dataset, cases] = $derived(loaded.value)}
    {const isPlayable = $derived(dataset.caseCount > dataset.withoutCopy)}
    <PageHeader
      title={dataset.name}
      description={dataset.note || undefined}
      back={{ href: links.datasets(), label: 'Datasets' }}
    >
      {#snippet meta()}
        <span>{plural(dataset.caseCount, 'case')}</span>
        <span>Version {dataset.version}</span>
        <span>Changed <RelativeTime time={dataset.updatedAt} /></span>
      {/snippet}
      <Button
        icon={Download}
        disabled={!isPlayable}
        href={apiUrl('/api/datasets/:id/export', { id })}
        download=""
      >
        Export
      </Button>
      <Button
        needs="replay"
        variant="primary"
        icon={Flask}
        disabled={!isPlayable}
        href={links.newExperiment({ dataset: id })}
      >
        Run an experiment
      </Button>
      <Menu
        label="More actions"
        items={[
          { label: 'Import cases…', needs: 'curate', onselect: () => (dialog = 'import') },
          { label: 'Change the name or note…', needs: 'curate', onselect: () => (dialog = 'rename') },
          { label: 'See its sessions', href: links.sessions({ set: id }) },
          {
            label: 'Delete this dataset…',
            needs: 'curate',
            tone: 'danger',
            onselect: () => (deleting = true),
          },
        ]}
      />
    </PageHeader>
    <ErrorNote error={loaded.error} onretry={() => loaded.refresh()} />
    {#if dataset.withoutCopy > 0}
      <Note
        tone="warning"
        title="{plural(dataset.withoutCopy, 'case has', 'cases have')} no copy of its conversation"
      >
        A saved set held only ids. Sessions that still exist are being copied, and the others will be if they
        are sent again. Until then, experiments and exports leave those cases out.
      </Note>
    {/if}
    <PassRateHistory {id} />
    {#if cases.length > 0}
      <CaseTable {dataset} {cases} />
    {:else}
      <EmptyState
        icon={Library}
        title="No cases yet"
        description="Choose “Add to dataset” on a session or a run, import a file, or write a case here."
      >
        <Button href={links.sessions()}>See the sessions</Button>
        <Button needs="curate" onclick={() => (dialog = 'import')}>Import cases</Button>
        <Button needs="curate" href={links.case(id)}>Write a case</Button>
      </EmptyState>
    {/if}

    {#if dialog === 'rename'}
      <NameDialog
        title="Name and note"
        action="Save"
        {dataset}
        onsubmit={(fields) => api.patch(url, fields)}
        {onclose}
      />
    {:else if dialog === 'import'}
      <ImportCases into={dataset.name} existing={[dataset.name]} {onclose} />
    {/if}
    <ConfirmDialog bind:open={deleting} title="Delete this dataset?" action="Delete" onconfirm={remove}>
      <p>
        Its {plural(dataset.caseCount, 'case is', 'cases are')} deleted for good, with their checks and their copies
        of the conversations. Sessions and experiments stay.
      </p>
    </ConfirmDialog>
  {:else if loaded.error}
    <ErrorNote error={loaded.error} onretry={() => loaded.refresh()} />
  {:else}
    <Spinner label="Loading the dataset" />
  {/if}
</div>
