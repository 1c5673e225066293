<script lang="ts">
  import type { Snippet } from 'svelte';

  let { title, children }: { title: string; children: Snippet } = $props();
</script>

<section class="stack" aria-label={title}>
  <h2>{title}</h2>
  {@render children()}
</section>

<style>
  section {
    padding: var(--space-4) 20px;
    border-bottom: 1px solid var(--border);
  }
  section:last-child {
    border-bottom: 0;
  }
  h2 {
    font-size: var(--text-md);
  }
</style>
