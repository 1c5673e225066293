<script lang="ts">
  import type { Snippet } from 'svelte';
  import { describeTally } from '$lib/domain/vote-wording.js';
  import { VARIANT_NAMES, type VariantName } from '$lib/protocol/arm-names.js';
  import type { Tally } from '$lib/protocol/review.js';
  import AsVariant from '$lib/run/AsVariant.svelte';
  import TallyBar from './TallyBar.svelte';

  interface Props {
    variants: { arm: VariantName; label: string | null; tally: Tally }[];
    chosen: VariantName | null;
    onchoose: (arm: VariantName) => void;
    /** Shown at the end of a variant's row. */
    children?: Snippet<[VariantName]>;
  }

  let { variants, chosen, onchoose, children }: Props = $props();

  const lead = ({ tally }: Props['variants'][number]) => tally.variant - tally.control;
</script>

<ol aria-label="Votes on each variant against the control">
  {#each variants.toSorted((a, b) => lead(b) - lead(a)) as { arm, label, tally } (arm)}
    <li>
      <button type="button" data-tone={arm} aria-pressed={arm === chosen} onclick={() => onchoose(arm)}>
        <span class="name row">
          <strong>Variant {VARIANT_NAMES.indexOf(arm) + 1}</strong>
          <span class="truncate muted" dir="auto">{label}</span>
        </span>
        <span class="bar"><AsVariant {arm}><TallyBar {tally} /></AsVariant></span>
        <span class="count small muted">{describeTally(tally)}</span>
        {@render children?.(arm)}
      </button>
    </li>
  {/each}
</ol>

<style>
  ol {
    margin: 0;
    padding: 0;
    list-style: none;
  }

  button {
    display: flex;
    flex-wrap: wrap;
    align-items: center;
    gap: 2px var(--space-3);
    width: 100%;
    padding: 6px var(--space-2);
    border-radius: var(--radius);

    &:hover,
    &[aria-pressed='true'] {
      background: var(--tone-soft);
    }
  }

  strong {
    flex: none;
    color: var(--tone);
  }

  .name {
    flex: 2 1 220px;
  }

  .bar {
    flex: 1 1 80px;
  }

  .count {
    flex: 0 0 13em;
  }
</style>
