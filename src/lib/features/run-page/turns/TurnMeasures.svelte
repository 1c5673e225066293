<script lang="ts">
  import Clock from '@lucide/svelte/icons/clock';
  import Hash from '@lucide/svelte/icons/hash';
  import Wrench from '@lucide/svelte/icons/wrench';
  import Zap from '@lucide/svelte/icons/zap';
  import type { Measures } from '$lib/protocol/conversation.js';
  import { formatCount } from '$lib/ui/format.js';
  import type { Icon } from '$lib/ui/types.js';
  import type { Column } from '$lib/run/anchors.js';
  import Delta from '$lib/run/Delta.svelte';
  import {
    differenceOf,
    formatMeasure,
    MAIN_MEASURE_KINDS,
    MEASURE_KINDS,
    type MeasureKind,
  } from '$lib/domain/measure-kinds.js';
  import { getOpenRun } from '$lib/run/open-run.svelte.js';
  import { measuresAt } from '$lib/domain/run-totals.js';

  const ICONS: Partial<Record<MeasureKind['key'], Icon>> = {
    durationMs: Clock,
    timeToFirstTokenMs: Zap,
    totalTokens: Hash,
    toolCallCount: Wrench,
  };

  let { turn, column }: { turn: number; column: Column } = $props();
  const openRun = getOpenRun();
  const measures = $derived(measuresAt(openRun.run, column, turn));
  const control = $derived(
    column !== 'original' && column !== 'control' ? measuresAt(openRun.run, 'control', turn) : null,
  );

  function explain(kind: MeasureKind, of: Measures): string {
    const summary = `${kind.label}: ${formatMeasure(kind, of)}`;
    if (kind.key !== 'totalTokens' || of.totalTokens === null) return summary;
    const cached = of.cachedInputTokens ? `, of which ${formatCount(of.cachedInputTokens)} cached` : '';
    return `${summary} (input ${formatCount(of.inputTokens)}${cached}; output ${formatCount(of.outputTokens)})`;
  }
</script>

{#if measures}
  <dl class="muted">
    {#each openRun.showsGrid ? MAIN_MEASURE_KINDS : MEASURE_KINDS as kind (kind.key)}
      {const Glyph = $derived(ICONS[kind.key])}
      {const difference = $derived(differenceOf(kind, control, measures))}
      <div title={explain(kind, measures)}>
        <dt>
          {#if Glyph}<Glyph />{/if}<span class="sr-only">{kind.label}</span>
        </dt>
        <dd class="num">
          {#if measures[kind.key] === null}
            <span aria-hidden="true">{Glyph ? '?' : '$?'}</span><span class="sr-only">unknown</span>
          {:else}
            {formatMeasure(kind, measures)}
          {/if}
        </dd>
        {#if difference?.amount}<dd class="delta">
            <Delta {kind} {difference} as={kind.key === 'estimatedCost' ? 'share' : 'amount'} />
          </dd>{/if}
      </div>
    {/each}
  </dl>
{/if}

<style>
  dl {
    display: flex;
    flex-wrap: wrap;
    align-items: flex-start;
    gap: 0 7px;
    padding-top: 4px;
    font-size: var(--text-xs);
  }
  div {
    display: grid;
    grid-template-columns: auto auto;
    align-items: center;
    justify-content: start;
    column-gap: 3px;
  }
  dt {
    display: flex;
  }
  .delta {
    grid-column: 1 / -1;
    text-align: right;
  }
</style>
