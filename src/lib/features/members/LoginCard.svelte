<script lang="ts">
  import type { Snippet } from 'svelte';

  let { title, description, children }: { title: string; description?: string; children: Snippet } = $props();
</script>

<svelte:head><title>{title} · Lockstep</title></svelte:head>

<div class="card stack">
  <div>
    <h1>{title}</h1>
    {#if description}<p class="muted">{description}</p>{/if}
  </div>
  {@render children()}
</div>

<style>
  .card {
    --gap: var(--space-4);
    width: min(400px, 100% - 24px);
    margin: 8dvh auto var(--space-6);
    padding: var(--space-6);
    overflow-wrap: anywhere;
  }
  p {
    margin-top: var(--space-1);
  }
</style>
