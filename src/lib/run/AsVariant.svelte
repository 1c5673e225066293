<script lang="ts">
  import type { Snippet } from 'svelte';
  import type { VariantName } from '$lib/protocol/arm-names.js';

  /** Gives one variant's colour to whatever its children show as "the variant". */
  let { arm, children }: { arm: VariantName; children: Snippet } = $props();

  const token = (suffix: string) => (arm === 'variant' ? null : `var(--${arm}${suffix})`);
</script>

<div style:--variant={token('')} style:--variant-soft={token('-soft')}>{@render children()}</div>

<style>
  div {
    display: contents;
  }
</style>
