<script lang="ts">
  import { plural, UNKNOWN } from '$lib/ui/format.js';

  import Delta from '$lib/run/Delta.svelte';
  import { differenceOf, formatMeasure, MEASURE_KINDS } from '$lib/domain/measure-kinds.js';
  import { getOpenRun } from '$lib/run/open-run.svelte.js';
  import { totalsOf } from '$lib/domain/run-totals.js';
  import { describeArms } from '$lib/domain/run-wording.js';
  import TotalsByArm from './TotalsByArm.svelte';

  const openRun = getOpenRun();
  const { turns, columns } = $derived(totalsOf(openRun.run));
  const variant = $derived(openRun.shownVariant);
  const scope = $derived(
    plural(turns.length, 'turn') +
      (openRun.arms.length ? ` that ${describeArms(openRun.run)} completed` : ''),
  );
</script>

<section class="stack">
  <h2>Totals</h2>
  {#if turns.length === 0}
    <p class="muted">
      Time, tokens and cost appear here once a turn is completed by {describeArms(openRun.run)}.
    </p>
  {:else if openRun.showsGrid}
    <TotalsByArm {columns} />
    <p class="small muted">Over {scope}. Changes are against the control.</p>
  {:else}
    <table class="small" aria-label="Totals">
      <thead>
        <tr>
          <td></td>
          {#each openRun.columns as column (column)}
            <th scope="col" data-tone={column}>{openRun.titleOf(column)}</th>
          {/each}
        </tr>
      </thead>
      <tbody>
        {#each MEASURE_KINDS as kind (kind.key)}
          {const difference = $derived(differenceOf(kind, columns.control, variant && columns[variant]))}
          <tr>
            <th scope="row">{kind.label}</th>
            {#each openRun.columns as column (column)}
              {const measures = $derived(columns[column])}
              <td class={['num', { muted: measures?.[kind.key] == null }]}>
                {measures ? formatMeasure(kind, measures) : UNKNOWN}
                {#if column === variant && difference}
                  <span class="delta">
                    <Delta {kind} {difference} as={kind.key === 'toolCallCount' ? 'amount' : 'share'} />
                  </span>
                {/if}
              </td>
            {/each}
          </tr>
        {/each}
      </tbody>
    </table>
    <p class="small muted">Over {scope}. First token is a mean.</p>
  {/if}
</section>

<style>
  section {
    gap: var(--space-2);
  }
  table {
    width: 100%;
    border-collapse: collapse;
  }
  th,
  td {
    padding: 5px 0 5px var(--space-2);
    text-align: right;
    vertical-align: top;
  }
  th[scope='col'] {
    color: var(--tone);
  }
  th[scope='row'] {
    padding-left: 0;
    color: var(--text-2);
    font-weight: 400;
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
