<script lang="ts">
  import GitFork from '@lucide/svelte/icons/git-fork';
  import Split from '@lucide/svelte/icons/split';
  import { links } from '$lib/client/links.js';
  import { describeScope, formatShareDelta, turnNumber } from '$lib/domain/format.js';
  import type { RunSummary } from '$lib/protocol/run.js';
  import Badge from '$lib/ui/Badge.svelte';
  import ModelName from '$lib/ui/ModelName.svelte';
  import RelativeTime from '$lib/ui/RelativeTime.svelte';
  import Delta from '$lib/run/Delta.svelte';
  import { DIMENSION_LABELS } from '$lib/features/config-form/labels.js';
  import { differenceOf, MAIN_MEASURE_KINDS, type MeasureKind } from '$lib/domain/measure-kinds.js';
  import RunStatusBadge from '$lib/run/RunStatusBadge.svelte';

  const MAX_TITLE_LENGTH = 300;

  let { runs }: { runs: RunSummary[] } = $props();

  const playedAlone = (run: RunSummary) =>
    run.status === 'completed' &&
    [run.variantModel, run.variantSessionId, run.variantMetrics, run.variantResponse].every(
      (it) => it === null,
    );

  function rangeOf(kind: MeasureKind, { variants = [], controlMetrics }: RunSummary): string {
    const shares = variants.flatMap(
      ({ metrics }) => differenceOf(kind, controlMetrics, metrics)?.share ?? [],
    );
    if (shares.length === 0) return 'unknown';
    return [...new Set([Math.min(...shares), Math.max(...shares)].map(formatShareDelta))].join(' to ');
  }
</script>

{#snippet change(run: RunSummary)}
  <div class="row wrap">
    {#if describeScope(run)}<Badge>{describeScope(run)}</Badge>{/if}
    {#if playedAlone(run)}<Badge tone="control">Control alone</Badge>{/if}
    {#if run.changesCode}<Badge tone="variant">Code</Badge>{/if}
    {#if run.variants}<Badge tone="variant">{run.variants.length} variants</Badge>{/if}
    {#each run.variants ? [] : run.dimensions as dimension (dimension)}<Badge tone="variant">
        {DIMENSION_LABELS[dimension]}
      </Badge>{/each}
    {#if run.firstDriftTurn !== null}
      <Badge tone="warning" icon={Split} title="This turn and the later ones may not be a fair comparison">
        Drift from turn {turnNumber(run, run.firstDriftTurn)}
      </Badge>
    {/if}
  </div>
  <div class="row small muted">
    <ModelName model={run.controlModel} />
    {#if !run.variants && run.variantModel && run.variantModel !== run.controlModel}→ <ModelName
        model={run.variantModel}
      />{/if}
  </div>
{/snippet}

<div class="card">
  <table class="table hover">
    <thead>
      <tr>
        <th>Run</th>
        <th class="change wide-only">Change</th>
        <th class="status">Status</th>
        {#each MAIN_MEASURE_KINDS as { key, label } (key)}
          <th class="measure num" title="Variant against control">{label}</th>
        {/each}
        <th class="created num wide-only">Created</th>
      </tr>
    </thead>
    <tbody>
      {#each runs as run (run.id)}
        <tr>
          <th scope="row">
            <a class="row" href={links.run(run.id)}>
              {#if run.parent}<GitFork aria-label="Fork" />{/if}
              <span class="truncate" dir="auto">{run.firstUserMessage.slice(0, MAX_TITLE_LENGTH)}</span>
            </a>
            {#if run.hypothesis}<p class="truncate small muted" dir="auto">{run.hypothesis}</p>{/if}
          </th>
          <td class="wide-only">
            {#if run.kind === 'comparison'}{@render change(run)}{/if}
          </td>
          <td>
            <div class="row">
              <RunStatusBadge {run} />
              {#if run.kind === 'comparison'}
                <span class="small muted num">{run.queue.stagedIndex}/{run.turnCount}</span>
              {/if}
            </div>
          </td>
          {#each MAIN_MEASURE_KINDS as kind (kind.key)}
            {const difference = $derived(differenceOf(kind, run.controlMetrics, run.variantMetrics))}
            <td class="measure num">
              {#if run.status === 'completed' && run.variants}
                <span class="small muted" title="The lowest and highest of the variants">
                  {rangeOf(kind, run)}
                </span>
              {:else if run.status === 'completed' && run.kind === 'comparison' && !playedAlone(run)}
                {#if difference}<Delta {kind} {difference} as="share" />{:else}<span class="muted small">
                    unknown
                  </span>{/if}
              {/if}
            </td>
          {/each}
          <td class="num muted wide-only">
            <RelativeTime time={run.createdAt} />{#if run.createdBy}<p class="truncate small">
                by <bdi>{run.createdBy.name}</bdi>
              </p>{/if}
          </td>
        </tr>
      {/each}
    </tbody>
  </table>
</div>

<style>
  .card {
    overflow: hidden;
  }
  table {
    table-layout: fixed;
  }
  tbody tr {
    position: relative;
  }
  a::after {
    content: '';
    position: absolute;
    inset: 0;
  }
  p {
    font-weight: 400;
  }
  .change {
    width: 27%;
  }
  .status {
    width: 150px;
  }
  .measure {
    width: 82px;
  }
  .measure .small {
    white-space: normal;
  }

  .created {
    width: 110px;
  }
  @media (max-width: 1000px) {
    .measure {
      display: none;
    }
  }
</style>
