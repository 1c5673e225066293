<script lang="ts">
  import { ARM_NAMES } from '$lib/protocol/arm-names.js';
  import type { ArmName } from '$lib/protocol/run.js';

  const HEIGHT = 230;
  const PAD = { top: 16, right: 26, bottom: 26, left: 46 };
  const RADIUS = 9;
  const STEPS = [0, 0.25, 0.5, 0.75, 1];

  interface Axis {
    label: string;
    format: (value: number) => string;
  }

  interface Props {
    x: Axis;
    y: Axis & { range: readonly [number, number] };
    points: { arm: ArmName; x: number | null; y: number | null }[];
  }

  /** Plots how well each arm did against what it spent. The best arms are at the top left. */
  let { x, y, points }: Props = $props();

  let width = $state(0);

  const known = $derived(points.flatMap(({ arm, x, y }) => (x === null || y === null ? [] : { arm, x, y })));
  // The axis ends at a number whose quarters are round.
  const most = $derived.by(() => {
    const largest = Math.max(0, ...known.map((point) => point.x)) || 1;
    const power = 10 ** Math.floor(Math.log10(largest));
    return [1.2, 1.6, 2, 4, 6, 8, 10].map((step) => step * power).find((end) => end >= largest) ?? largest;
  });
  const left = (share: number) => PAD.left + share * (width - PAD.left - PAD.right);
  const top = (share: number) => HEIGHT - PAD.bottom - share * (HEIGHT - PAD.top - PAD.bottom);
  const shortName = (arm: ArmName) => (arm === 'control' ? 'C' : ARM_NAMES.indexOf(arm));
  const title = $derived(`${y.label} against ${x.label.toLowerCase()}`);

  // Arms often land on the same spot. A marker that would cover another moves aside, and a line leads to its true place.
  const markers = $derived.by(() => {
    const placed: ((typeof known)[number] & { trueX: number; cx: number; cy: number })[] = [];
    for (const point of known) {
      const [trueX, cy] = [left(point.x / most), top((point.y - y.range[0]) / (y.range[1] - y.range[0]))];
      const isFree = (cx: number) =>
        cx >= PAD.left &&
        cx <= width - RADIUS &&
        placed.every((other) => Math.hypot(other.cx - cx, other.cy - cy) >= 2 * RADIUS);
      const tried = Array.from(
        { length: 8 * known.length },
        (_, step) => trueX + Math.ceil(step / 2) * RADIUS * (step % 2 ? -1 : 1),
      );
      placed.push({ ...point, trueX, cy, cx: tried.find(isFree) ?? trueX });
    }
    return placed;
  });
  const isCrowded = $derived(markers.some(({ cx, trueX }) => cx !== trueX));
</script>

<figure aria-label={title} bind:clientWidth={width}>
  <figcaption class="eyebrow">{title}</figcaption>
  {#if known.length === 0}
    <p class="muted">No arm has a known {y.label.toLowerCase()} and {x.label.toLowerCase()}.</p>
  {:else}
    <svg height={HEIGHT} width="100%" role="img" aria-label="The table above has these figures">
      {#each STEPS as share (share)}
        <line class="rule" x1={PAD.left} x2={left(1)} y1={top(share)} y2={top(share)} />
        <text x={PAD.left - RADIUS - 3} y={top(share)} text-anchor="end">
          {y.format(y.range[0] + share * (y.range[1] - y.range[0]))}
        </text>
        {#if width > 420 || share % 0.5 === 0}<text x={left(share)} y={HEIGHT - 7} text-anchor="middle">
            {x.format(share * most)}
          </text>{/if}
      {/each}
      {#each markers as { arm, trueX, cx, cy } (arm)}
        <path
          data-tone={arm}
          d="M{cx} {cy - RADIUS}L{trueX} {cy - RADIUS - 5}"
          visibility={cx === trueX ? 'hidden' : null}
        />
      {/each}
      {#each markers as marker (marker.arm)}
        <g data-tone={marker.arm}>
          <title>
            {marker.arm === 'control' ? 'Control' : `Variant ${shortName(marker.arm)}`}: {y.format(marker.y)}, {x.format(
              marker.x,
            )}
          </title>
          <circle cx={marker.cx} cy={marker.cy} r={RADIUS} />
          <text x={marker.cx} y={marker.cy} text-anchor="middle">{shortName(marker.arm)}</text>
        </g>
      {/each}
    </svg>
    <p class="small muted">
      C is the control, and the top left is best.
      {#if isCrowded}A marker that was moved aside points to its true place.{/if}
      {#if known.length < points.length}{points.length - known.length} not known, and left out.{/if}
    </p>
  {/if}
</figure>

<style>
  figure {
    min-width: 0;
  }

  svg {
    display: block;
    overflow: visible;
  }

  .rule {
    stroke: var(--border);
  }

  text {
    fill: var(--text-3);
    font-size: 11px;
    dominant-baseline: central;
  }

  path {
    stroke: var(--tone);
  }

  circle {
    fill: var(--tone);
  }

  g text {
    fill: var(--on-solid);
    font-weight: 600;
  }
</style>
