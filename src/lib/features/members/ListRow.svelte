<script lang="ts">
  import type { Snippet } from 'svelte';

  /** One entry of a list in a card: a title over a line of facts, and its controls. */
  let { title, facts, children }: { title: Snippet; facts: Snippet; children?: Snippet } = $props();
</script>

<li class="row wrap">
  <div class="text">
    <div class="row">{@render title()}</div>
    <p class="small muted">{@render facts()}</p>
  </div>
  {#if children}<div class="row">{@render children()}</div>{/if}
</li>

<style>
  li {
    padding: var(--space-3) var(--space-4);
  }
  li:not(:first-child) {
    border-top: 1px solid var(--border);
  }
  .text {
    flex: 1 1 160px;
    min-width: 0;
    overflow-wrap: anywhere;
  }
</style>
