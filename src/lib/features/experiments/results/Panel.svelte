<script lang="ts">
  import type { Snippet } from 'svelte';

  interface Props {
    title: string;
    hint: string;
    children: Snippet;
    action?: Snippet;
    footer?: Snippet;
  }

  let { title, hint, children, action, footer }: Props = $props();
</script>

<section class="card" aria-label={title}>
  <header class="row">
    <div class="grow">
      <h2>{title}</h2>
      <p class="small muted">{hint}</p>
    </div>
    {@render action?.()}
  </header>
  <!-- svelte-ignore a11y_no_noninteractive_tabindex (a table that scrolls sideways needs the keyboard) -->
  <div class="body" tabindex="0" role="group" aria-label="{title}: figures">{@render children()}</div>
  {#if footer}<footer class="small">{@render footer()}</footer>{/if}
</section>

<style>
  section {
    display: flex;
    flex-direction: column;
  }
  header {
    padding: var(--space-3) var(--space-3) var(--space-1);
  }
  .body {
    position: relative;
    flex: 1;
    overflow-x: auto;
  }
  footer {
    padding: var(--space-2) var(--space-3);
    border-top: 1px solid var(--border);
    color: var(--text-2);
  }
</style>
