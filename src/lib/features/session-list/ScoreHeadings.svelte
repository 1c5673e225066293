<script lang="ts">
  import ArrowDown from '@lucide/svelte/icons/arrow-down';
  import ArrowUp from '@lucide/svelte/icons/arrow-up';
  import { sortOf } from './filter.js';
  import type { SessionList } from './session-list.svelte.js';

  let { list, names }: { list: SessionList; names: string[] } = $props();

  const sorted = $derived(list.params.get('sortScore'));
  const { order } = $derived(sortOf(list.params));

  /** Labels have no order, so only a column of numbers or booleans sorts. */
  const hasNumbers = (name: string) =>
    list.rows.value?.some((row) => row.scores?.some((it) => it.name === name && it.mean !== null));

  function sortBy(name: string) {
    list.change({ sort: null, sortScore: name, order: name === sorted && order === 'asc' ? null : 'asc' });
  }
</script>

{#each names as name (name)}
  <th title={name} aria-sort={name === sorted ? `${order}ending` : undefined}>
    {#if name === sorted || hasNumbers(name)}
      <button type="button" onclick={() => sortBy(name)}>
        {#if name === sorted}{#if order === 'asc'}<ArrowUp />{:else}<ArrowDown />{/if}{/if}
        <bdi class="truncate">{name}</bdi>
      </button>
    {:else}
      <bdi class="truncate">{name}</bdi>
    {/if}
  </th>
{/each}

<style>
  th {
    width: 104px;
  }
  bdi {
    display: block;
  }
  button {
    display: flex;
    align-items: center;
    gap: 3px;
    max-width: 100%;
  }
  button:hover,
  [aria-sort] button {
    color: var(--text);
  }
  @container (max-width: 1100px) {
    th {
      display: none;
    }
  }
</style>
