<script lang="ts">
  import { updateQuery } from '$lib/client/update-query.js';
  import Button from '$lib/ui/Button.svelte';
  import EmptyState from '$lib/ui/EmptyState.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import { formatCount } from '$lib/ui/format.js';
  import { useShortcuts } from '$lib/ui/shortcuts.svelte.js';
  import Spinner from '$lib/ui/Spinner.svelte';
  import ChevronLeft from '@lucide/svelte/icons/chevron-left';
  import ChevronRight from '@lucide/svelte/icons/chevron-right';
  import Search from '@lucide/svelte/icons/search';
  import { NO_FILTER, PAGE_SIZE, pageOf } from './filter.js';
  import SelectionBar from './SelectionBar.svelte';
  import type { SessionList } from './session-list.svelte.js';
  import SessionTable from './SessionTable.svelte';
  import SetBanner from './SetBanner.svelte';

  let { list }: { list: SessionList } = $props();
  let top: HTMLElement;

  const rows = $derived(list.rows.value);
  const total = $derived(list.facets.value?.total ?? 0);
  const page = $derived(pageOf(list.params));
  const hasNext = $derived(page * PAGE_SIZE < total);
  const set = $derived(list.sets.value?.find(({ id }) => id === list.params.get('set')));

  function goToPage(next: number) {
    updateQuery({ page: next > 1 ? next : null });
    if (top.getBoundingClientRect().top < 0) top.scrollIntoView();
  }

  useShortcuts('Sessions', [
    { keys: ']', label: 'Next page', run: () => hasNext && goToPage(page + 1) },
    { keys: '[', label: 'Previous page', run: () => page > 1 && goToPage(page - 1) },
  ]);
</script>

<div class="stack" bind:this={top}>
  {#if set}<SetBanner {set} />{/if}
  <ErrorNote error={list.rows.error} onretry={() => list.rows.refresh()} />
  {#if rows?.length}
    <SessionTable {list} {rows} />
    {#if total > PAGE_SIZE}
      <nav class="row" aria-label="Pages">
        <span class="grow muted num">
          {formatCount((page - 1) * PAGE_SIZE + 1)}–{formatCount(Math.min(total, page * PAGE_SIZE))} of {formatCount(
            total,
          )}
        </span>
        <Button
          icon={ChevronLeft}
          label="Previous page"
          disabled={page === 1}
          onclick={() => goToPage(page - 1)}
        />
        <Button
          icon={ChevronRight}
          label="Next page"
          disabled={!hasNext}
          onclick={() => goToPage(page + 1)}
        />
      </nav>
    {/if}
  {:else if rows && page > 1}
    <EmptyState title="The list ends before this page">
      <Button onclick={() => goToPage(1)}>Go to the first page</Button>
    </EmptyState>
  {:else if rows}
    <div class="card">
      <EmptyState icon={Search} title="No session matches" description="Try fewer words or a longer period.">
        <Button onclick={() => list.change(NO_FILTER)}>Clear the filters</Button>
      </EmptyState>
    </div>
  {:else if list.rows.loading}
    <Spinner label="Loading sessions" />
  {/if}
  {#if list.selected.size > 0}<SelectionBar {list} />{/if}
</div>
