<script lang="ts">
  import type { Snippet } from 'svelte';

  /** A card of `ListRow`s. */
  let { label, children }: { label: string; children: Snippet } = $props();
</script>

<ul class="card" aria-label={label}>{@render children()}</ul>

<style>
  ul {
    margin: 0;
    padding: 0;
  }
</style>
