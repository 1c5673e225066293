<script lang="ts">
  import { differenceOf, formatMeasure, MAIN_MEASURE_KINDS } from '$lib/domain/measure-kinds.js';
  import type { Totals } from '$lib/domain/run-totals.js';
  import Delta from '$lib/run/Delta.svelte';
  import { getOpenRun } from '$lib/run/open-run.svelte.js';

  let { columns }: Pick<Totals, 'columns'> = $props();

  const openRun = getOpenRun();
</script>

<table class="small" aria-label="Totals">
  <thead>
    <tr>
      <td></td>
      {#each MAIN_MEASURE_KINDS as { key, label } (key)}<th scope="col" class="muted">{label}</th>{/each}
    </tr>
  </thead>
  <tbody>
    {#each openRun.columns as column (column)}
      {const measures = $derived(columns[column])}
      {const control = $derived(column === 'original' || column === 'control' ? null : columns.control)}
      <tr>
        <th scope="row" data-tone={column}>{openRun.titleOf(column)}</th>
        {#if measures}
          {#each MAIN_MEASURE_KINDS as kind (kind.key)}
            {const difference = $derived(differenceOf(kind, control, measures))}
            <td class="num">
              {formatMeasure(kind, measures)}
              {#if difference}<span class="delta"><Delta {kind} {difference} as="share" /></span>{/if}
            </td>
          {/each}
        {:else}
          <td class="muted" colspan={MAIN_MEASURE_KINDS.length}>
            {column === 'original' ? 'Not recorded' : 'Stopped early'}
          </td>
        {/if}
      </tr>
    {/each}
  </tbody>
</table>

<style>
  table {
    width: 100%;
    border-collapse: collapse;
  }

  th,
  td {
    padding: 3px 0 3px var(--space-2);
    font-weight: 400;
    text-align: right;
    vertical-align: top;
  }

  th[scope='row'] {
    padding-left: 0;
    color: var(--tone);
    font-weight: 600;
    text-align: left;
    white-space: nowrap;
  }

  tbody tr {
    border-top: 1px solid var(--border);
  }

  .delta {
    display: block;
    font-size: var(--text-xs);
    line-height: 1.2;
  }
</style>
