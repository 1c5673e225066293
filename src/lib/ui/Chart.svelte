<script lang="ts">
  import { onMount, untrack } from 'svelte';
  import type uPlot from 'uplot';
  import { formatCount, formatDateTime } from './format.js';
  import type { ChartSeries, PlotShape } from './plot.js';
  import { theme } from './theme.svelte.js';
  import { toastError } from './toast.svelte.js';

  interface Props {
    label: string;
    /** Evenly spaced values: integers, or epoch milliseconds if `time` is set. */
    x: number[];
    series: ChartSeries[];
    kind?: PlotShape['kind'];
    time?: boolean;
    height?: number;
    legend?: boolean;
    format?: (value: number) => string;
    /** Formats an x value for the tooltip. */
    formatX?: (x: number) => string;
    /** Labels a tick of the x axis, in place of its number. */
    formatTick?: (x: number) => string;
    /** Lets the reader drag over a range of x. */
    onselect?: (from: number, to: number) => void;
  }

  let {
    label,
    x,
    series,
    kind = 'lines',
    time = false,
    height = 180,
    legend = true,
    format = formatCount,
    formatX,
    formatTick,
    onselect,
  }: Props = $props();

  let library = $state.raw<typeof import('./plot.js')>();
  let plot = $state.raw<uPlot>();
  let host: HTMLElement;
  let width = $state(0);
  let hovered = $state<number | null>(null);

  // A string compares by value, so new data for the same series does not rebuild the plot.
  const colors = $derived(series.map(({ color }) => color).join());
  const integers = $derived(
    series.every(({ values }) => values.every((value) => Number.isInteger(value ?? 0))),
  );
  const labelOfX = $derived(formatX ?? (time ? formatDateTime : String));

  onMount(() => void import('./plot.js').then((loaded) => (library = loaded), toastError));

  $effect(() => {
    void theme.dark;
    if (!library || !colors) return;
    const { createPlot } = library;
    const shape = { kind, time, height, integers, colors: colors.split(',') };
    const created = untrack(() =>
      createPlot(host, {
        ...shape,
        format: (value) => format(value),
        formatTick: formatTick && ((at) => formatTick(at)),
        onhover: (index) => (hovered = index),
        onselect: onselect && ((from, to) => onselect(from, to)),
      }),
    );
    plot = created;
    return () => {
      created.destroy();
      plot = undefined;
    };
  });

  $effect(() => plot?.setData(library!.plotData(kind, x, series)));
  $effect(() => plot?.setSize({ width, height }));
</script>

{#snippet key({ color, label }: ChartSeries)}
  <i style:background="var(--{color})"></i><span class="grow truncate">{label}</span>
{/snippet}

<figure aria-label={label}>
  <div
    class={['plot', { selectable: onselect }]}
    bind:this={host}
    bind:clientWidth={width}
    style:height="{height}px"
  ></div>
  {#if hovered !== null && hovered < x.length}
    <div class={['tip small', { left: hovered >= x.length / 2 }]}>
      <div class="muted">{labelOfX(x[hovered]!)}</div>
      {#each series as one, index (index)}
        <div class="row">
          {@render key(one)}
          <span class="num">
            {one.values[hovered] == null
              ? '–'
              : (one.lowerBounds?.[hovered] ? '≥ ' : '') + format(one.values[hovered]!)}
          </span>
        </div>
      {/each}
    </div>
  {/if}
  {#if legend}
    <figcaption class="row wrap small muted">
      {#each series as one, index (index)}<span class="row">{@render key(one)}</span>{/each}
    </figcaption>
  {/if}
</figure>

<style>
  figure {
    position: relative;
    min-width: 0;
  }
  .plot {
    contain: inline-size;
  }
  .selectable :global(.u-over) {
    cursor: crosshair;
  }
  .plot :global(.u-select) {
    background: color-mix(in srgb, var(--accent) 18%, transparent);
  }
  figure .plot :global(.u-cursor-x) {
    border-right: 1px solid var(--border-strong);
  }
  .tip {
    position: absolute;
    top: 0;
    right: 0;
    z-index: 1;
    max-width: 60%;
    padding: 6px 10px;
    border: 1px solid var(--border);
    border-radius: 8px;
    background: var(--overlay);
    box-shadow: var(--shadow);
    pointer-events: none;
  }
  .tip.left {
    right: auto;
    left: 62px;
  }
  figcaption {
    gap: 2px var(--space-4);
  }
  i {
    flex: none;
    width: 8px;
    height: 8px;
    border-radius: 2px;
  }
</style>
