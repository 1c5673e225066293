<script lang="ts">
  import { links } from '$lib/client/links.js';
  import { getNavigationHistory } from '$lib/client/navigation-history.svelte.js';
  import type { SessionQuery, SessionRow } from '$lib/protocol/telemetry.js';
  import { useShortcuts } from '$lib/ui/shortcuts.svelte.js';
  import ArrowDown from '@lucide/svelte/icons/arrow-down';
  import ArrowUp from '@lucide/svelte/icons/arrow-up';
  import { onMount } from 'svelte';
  import { scoreColumns } from '../scores/columns.js';
  import ScoreHeadings from './ScoreHeadings.svelte';
  import ScoreColumnPicker from '../scores/ScoreColumnPicker.svelte';
  import { sortOf, SORTS } from './filter.js';
  import type { SessionList } from './session-list.svelte.js';
  import SessionTableRow from './SessionTableRow.svelte';

  const COLUMNS = [
    ['turns', 72],
    ['tools', 72],
    ['errors', 88],
    ['duration', 96],
    ['tokens', 92],
    ['cost', 108],
    ['start', 108],
  ] as const;

  let { list, rows }: { list: SessionList; rows: SessionRow[] } = $props();
  let body: HTMLTableSectionElement;
  let lastTicked: string | undefined;

  const ids = $derived(rows.map((row) => row.session_id));
  const tickedHere = $derived(ids.filter((id) => list.selected.has(id)).length);
  const { sort, order } = $derived(sortOf(list.params));
  const scores = $derived(scoreColumns(rows, list.params));
  const sorted = $derived(list.params.get('sortScore') ? null : sort);

  function sortBy(key: SessionQuery['sort']) {
    list.change({
      sort: key === 'start' ? null : key,
      sortScore: null,
      order: key === sorted && order === 'desc' ? 'asc' : null,
    });
  }

  function tick(id: string, selected: boolean, range = false) {
    const here = ids.indexOf(id);
    const there = range && lastTicked && ids.includes(lastTicked) ? ids.indexOf(lastTicked) : here;
    list.select(ids.slice(Math.min(here, there), Math.max(here, there) + 1), selected);
    lastTicked = id;
  }

  // The current row is the one with DOM focus, so Enter, Tab and screen readers need no extra handling.
  const focusedIndex = () => [...body.rows].findIndex((row) => row.contains(document.activeElement));

  function move(by: number) {
    body.rows[Math.max(0, focusedIndex() + by)]?.querySelector('a')?.focus();
  }

  function tickFocused() {
    const id = ids[focusedIndex()];
    if (id !== undefined) tick(id, !list.selected.has(id));
  }

  // When the user comes back from a session, focus that session's row.
  const { previous } = getNavigationHistory();
  onMount(() => {
    if (previous?.pathname !== '/session' || document.activeElement !== document.body) return;
    body.rows[ids.indexOf(previous.searchParams.get('id') ?? '')]?.querySelector('a')?.focus();
  });

  useShortcuts('Sessions', [
    { keys: 'j', label: 'Next session (Enter opens it)', run: () => move(1) },
    { keys: 'k', label: 'Previous session', run: () => move(-1) },
    { keys: 'x', label: 'Select the session', run: tickFocused },
    { keys: 'a', label: 'Select this page', run: () => list.select(ids, tickedHere < ids.length) },
    { keys: 'Escape', label: 'Clear the selection', run: () => list.selected.clear() },
  ]);
</script>

<div class="card">
  <table class="table" aria-label="Sessions" aria-busy={list.rows.loading}>
    <thead>
      <tr>
        <th class="tick">
          <input
            type="checkbox"
            aria-label="Select this page"
            checked={tickedHere === ids.length}
            indeterminate={tickedHere > 0 && tickedHere < ids.length}
            onchange={(event) => list.select(ids, event.currentTarget.checked)}
          />
        </th>
        <th>
          <span class="row">
            <span class="grow">Session</span>
            {#if rows.some((row) => row.scores) || list.params.has('column')}<ScoreColumnPicker
                columns={scores}
              />{/if}
            <select
              aria-label="Sort by"
              value={sort}
              onchange={(event) => sortBy(event.currentTarget.value as typeof sort)}
            >
              {#each Object.entries(SORTS) as [key, label] (key)}<option value={key}>
                  By {label.toLowerCase()}
                </option>{/each}
            </select>
          </span>
        </th>
        <ScoreHeadings {list} names={scores} />
        {#each COLUMNS as [key, width] (key)}
          <th
            class={['num', { figure: key !== 'start' }]}
            style:--width="{width}px"
            aria-sort={key === sorted ? `${order}ending` : undefined}
          >
            <button type="button" onclick={() => sortBy(key)}>
              {#if key === sorted}{#if order === 'asc'}<ArrowUp />{:else}<ArrowDown />{/if}{/if}
              {SORTS[key]}
            </button>
          </th>
        {/each}
      </tr>
    </thead>
    <tbody bind:this={body}>
      {#each rows as row (row.session_id)}
        <SessionTableRow
          {row}
          {scores}
          href={links.session(row.session_id, undefined, row.snippet?.length ? list.params.get('q') : null)}
          selected={list.selected.has(row.session_id)}
          onselect={(selected, range) => tick(row.session_id, selected, range)}
        />
      {/each}
    </tbody>
  </table>
</div>

<style>
  .card {
    container-type: inline-size;
    overflow: clip;
  }
  table {
    table-layout: fixed;
  }
  thead :global(th) {
    position: sticky;
    top: 0;
    z-index: 2;
    background: var(--surface);
    box-shadow: 0 1px var(--border);
  }
  .table .tick {
    width: 34px;
    padding: 0 0 0 14px;
  }
  th.num {
    width: var(--width);
  }
  input {
    display: block;
  }
  button {
    display: inline-flex;
    align-items: center;
    gap: 3px;
    vertical-align: top;
  }
  button:hover,
  [aria-sort] button {
    color: var(--text);
  }
  select {
    display: none;
  }
  @container (max-width: 860px) {
    select {
      display: block;
    }
    th.num {
      width: 88px;
    }

    .figure {
      display: none;
    }
  }
</style>
