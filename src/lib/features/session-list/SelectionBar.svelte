<script lang="ts">
  import { goto } from '$app/navigation';
  import { api } from '$lib/client/api.js';
  import { links } from '$lib/client/links.js';
  import Button from '$lib/ui/Button.svelte';
  import { formatCount } from '$lib/ui/format.js';
  import { toastError } from '$lib/ui/toast.svelte.js';
  import OnDemand from '$lib/ui/OnDemand.svelte';
  import Columns from '@lucide/svelte/icons/columns-2';
  import Flask from '@lucide/svelte/icons/flask-conical';
  import Library from '@lucide/svelte/icons/library';
  import ScanSearch from '@lucide/svelte/icons/scan-search';
  import X from '@lucide/svelte/icons/x';
  import BulkLabel from '../scores/BulkLabel.svelte';
  import { MAX_SELECTED, type SessionList } from './session-list.svelte.js';

  // Servers and proxies reject longer URLs, so a larger selection is saved as a dataset and linked by its id.
  const MAX_URL_LENGTH = 4000;

  let { list }: { list: SessionList } = $props();
  let adding = $state<'dataset' | 'experiment' | null>(null);

  const ids = $derived([...list.selected]);
  const total = $derived(list.facets.value?.total ?? 0);

  function experiment() {
    const link = links.newExperiment({ session: ids });
    if (link.length <= MAX_URL_LENGTH) void goto(link);
    else adding = 'experiment';
  }

  async function analyse() {
    const body = { sessionIds: ids, background: true };
    await goto(links.analysis((await api.post('/api/analyze-all-sessions', body)).jobId));
  }

  function closeDialog(added: boolean) {
    adding = null;
    if (added) list.selected.clear();
  }
</script>

<div class="bar row wrap" role="group" aria-label="Selection">
  <strong class="num">{formatCount(ids.length)} selected</strong>
  {#if ids.length < Math.min(total, MAX_SELECTED)}
    <Button variant="ghost" onclick={() => list.selectAllMatching().catch(toastError)}>
      Select {total > MAX_SELECTED ? `the first ${formatCount(MAX_SELECTED)}` : `all ${formatCount(total)}`}
    </Button>
  {/if}
  <Button
    icon={Columns}
    disabled={ids.length !== 2}
    title="Takes exactly two sessions"
    href={links.sideBySide(ids[0] ?? '', ids[1] ?? '')}
  >
    Side by side
  </Button>
  <BulkLabel sessionIds={ids} />
  <Button needs="curate" icon={Library} onclick={() => (adding = 'dataset')}>Add to dataset</Button>
  <Button needs="analyze" icon={ScanSearch} onclick={() => analyse().catch(toastError)}>Analyse</Button>
  <Button needs="replay" icon={Flask} variant="primary" onclick={experiment}>Start an experiment</Button>
  <Button icon={X} variant="ghost" label="Clear the selection" onclick={() => list.selected.clear()} />
</div>

{#if adding}
  <OnDemand module={import('$lib/features/datasets/AddToDataset.svelte')}>
    {#snippet children(AddToDataset)}
      <AddToDataset sessionIds={ids} thenExperiment={adding === 'experiment'} onclose={closeDialog} />
    {/snippet}
  </OnDemand>
{/if}

<style>
  .bar {
    position: sticky;
    bottom: var(--space-4);
    z-index: 3;
    align-self: center;
    justify-content: center;
    padding: var(--space-2) var(--space-2) var(--space-2) var(--space-4);
    border: 1px solid var(--border-strong);
    border-radius: 12px;
    background: var(--overlay);
    box-shadow: var(--shadow);
  }
</style>
