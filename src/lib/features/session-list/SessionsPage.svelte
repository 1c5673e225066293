<script lang="ts">
  import { links } from '$lib/client/links.js';
  import DemoSuggestion from '$lib/features/config-form/DemoSuggestion.svelte';
  import ImportButton from '$lib/features/connect/ImportButton.svelte';
  import FilterBar from './FilterBar.svelte';
  import NoSessions from './NoSessions.svelte';
  import RederivingNote from './RederivingNote.svelte';
  import { filterOf, isFiltered } from './filter.js';
  import { SessionList } from './session-list.svelte.js';
  import SessionResults from './SessionResults.svelte';
  import Button from '$lib/ui/Button.svelte';
  import { formatCount } from '$lib/ui/format.js';
  import PageHeader from '$lib/ui/PageHeader.svelte';
  import ChartLine from '@lucide/svelte/icons/chart-line';
  import ListChecks from '@lucide/svelte/icons/list-checks';
  import ListTree from '@lucide/svelte/icons/list-tree';
  import ScanSearch from '@lucide/svelte/icons/scan-search';

  const list = new SessionList();
  const total = $derived(list.facets.value?.total);
</script>

<div class="page">
  <PageHeader title="Sessions">
    {#if !list.isBlank}
      {#if total !== undefined}
        <span class="muted num wide-only" role="status">
          {formatCount(total)}
          {isFiltered(list.params) ? 'matching' : 'recorded'}
        </span>
      {/if}
      <Button icon={ChartLine} href={links.overview(filterOf(list.params))}>Charts</Button>
    {/if}
    <Button icon={ListTree} href={links.traces()}>Traces</Button>
    {#if !list.isBlank}
      <Button icon={ListChecks} href={links.queues()}>Queues</Button>
      <Button icon={ScanSearch} href={links.analyses()}>Analyses</Button>
      <span class="wide-only"><ImportButton /></span>
    {/if}
  </PageHeader>
  <DemoSuggestion />
  <RederivingNote />
  {#if list.isBlank}
    <NoSessions />
  {:else}
    <FilterBar {list} />
    <SessionResults {list} />
  {/if}
</div>
