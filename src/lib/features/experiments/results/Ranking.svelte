<script lang="ts">
  import { formatInterval } from '$lib/domain/experiment-wording.js';
  import { formatCost, formatDuration, formatShare } from '$lib/domain/format.js';
  import type { VariantName } from '$lib/protocol/arm-names.js';
  import type { ArmStanding, Experiment } from '$lib/protocol/experiment.js';

  import ColumnLabel from '$lib/run/ColumnLabel.svelte';
  import Badge from '$lib/ui/Badge.svelte';
  import { verdictBadge } from '../badges.js';
  import Panel from './Panel.svelte';
  import TradeOffChart from './TradeOffChart.svelte';

  interface Props {
    experiment: Experiment;
    shownArm: VariantName;
    onchoose: (arm: VariantName) => void;
  }

  let { experiment, shownArm, onchoose }: Props = $props();

  const { config, results } = $derived(experiment);
  const hasRates = $derived([results.control, ...results.variants].some(({ passRate }) => passRate !== null));
  // Without checks there is no pass rate, and the judge's mean score takes its place.
  const arms = $derived([
    { ...results.control, arm: 'control' as const, quality: hasRates ? results.control.passRate : 0 },
    ...results.variants.map((it) => ({
      ...it,
      quality: hasRates ? it.passRate : (it.comparison?.differences.score?.mean ?? null),
    })),
  ]);
  const points = (score: number) => String(Math.round(score * 100));
  const quality = $derived(
    hasRates
      ? { label: 'Pass rate', format: formatShare, range: [0, 1] as const }
      : { label: 'Score', format: points, range: [-1, 1] as const },
  );
  const MEASURES = [
    { key: 'cost', label: 'Cost', format: formatCost },
    { key: 'durationMs', label: 'Time', format: formatDuration },
  ] as const;
</script>

{#snippet passRate({ passRate, decidedRuns }: ArmStanding)}
  {#if hasRates}
    <td class="num" title="Of {decidedRuns} runs">
      {#if passRate !== null}
        <span class="meter wide-only" aria-hidden="true">
          <span style:width="{passRate * 100}%"></span>
        </span><strong>{formatShare(passRate)}</strong>
      {/if}
    </td>
  {/if}
{/snippet}

{#snippet measures(standing: ArmStanding)}
  {#each MEASURES as { key, format } (key)}<td class="num wide-only">{format(standing[key])}</td>{/each}
{/snippet}

<Panel
  title="Ranking"
  hint={hasRates
    ? 'By the share of runs that passed all their checks. Cost and time are means for a run.'
    : 'By mean score, since nothing was checked. Cost and time are means for a run.'}
>
  <table class="table hover">
    <thead>
      <tr>
        <th>Arm</th>
        {#if hasRates}<th class="num">Pass rate</th>{/if}
        <th>Verdict</th>
        <th class="num wide-only">Won–tied–lost</th>
        <th
          class="num wide-only"
          title="From −100 if it lost every session outright, to +100 if it won them all"
        >
          Score’s interval
        </th>
        {#each MEASURES as { key, label } (key)}<th class="num wide-only">{label}</th>{/each}
      </tr>
    </thead>
    <tbody>
      {#each results.variants as variant (variant.arm)}
        {const { arm, label, wins, ties, losses, comparison } = $derived(variant)}
        {const badge = $derived(verdictBadge(variant))}
        <tr data-tone={arm} class={{ shown: arm === shownArm }}>
          <th scope="row">
            <button type="button" aria-pressed={arm === shownArm} onclick={() => onchoose(arm)}>
              <ColumnLabel column={arm} {config} /><span class="truncate" dir="auto" title={label}>
                {label}
              </span>
            </button>
          </th>
          {@render passRate(variant)}
          <td><Badge tone={badge.tone}>{badge.label}</Badge></td>
          <td class="num wide-only">{wins}–{ties}–{losses}</td>
          <td class="num muted wide-only">
            {comparison?.differences.score ? formatInterval(comparison.differences.score, points) : ''}
          </td>
          {@render measures(variant)}
        </tr>
      {/each}
      <tr data-tone="control" class="control">
        <th scope="row"><ColumnLabel column="control" /></th>
        {@render passRate(results.control)}
        <td></td>
        <td class="wide-only" colspan="2"></td>
        {@render measures(results.control)}
      </tr>
    </tbody>
  </table>
  <div class="charts">
    {#each MEASURES as { key, label, format } (key)}
      <TradeOffChart
        x={{ label, format }}
        y={quality}
        points={arms.map((it) => ({ arm: it.arm, x: it[key], y: it.quality }))}
      />
    {/each}
  </div>
  {#snippet footer()}
    The intervals are widened for {results.variants.length} variants, so the chance that any of them is called better
    or worse by luck is about 5% at most. A verdict is against the control: the ranking does not show that one variant
    beats another.
  {/snippet}
</Panel>

<style>
  tbody th {
    width: 36%;
    max-width: 0;
    padding-block: var(--space-1);
  }

  button {
    display: flex;
    align-items: center;
    gap: 0 var(--space-2);
    width: 100%;
    min-height: 24px;
  }

  .shown {
    box-shadow: inset 3px 0 var(--tone);
  }

  .table tbody .control {
    border-top: 2px solid var(--border-strong);
  }

  .meter {
    display: inline-block;
    width: 90px;
    border-radius: 3px;
    background: var(--surface-3);
    vertical-align: middle;

    span {
      display: block;
      height: 6px;
      border-radius: inherit;
      background: var(--tone);
    }
  }

  strong {
    display: inline-block;
    min-width: 3.4em;
  }

  .charts {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(min(340px, 100%), 1fr));
    gap: var(--space-3) var(--space-5);
    padding: var(--space-3);
    border-top: 1px solid var(--border);
  }

  @media (max-width: 720px) {
    tbody th {
      width: 50%;
    }

    button {
      flex-wrap: wrap;
    }
  }
</style>
