<script lang="ts">
  import type { Snippet } from 'svelte';
  import type { Icon } from './types.js';

  interface Props {
    title: string;
    description?: string;
    icon?: Icon;
    /** What to do next: usually buttons. */
    children?: Snippet;
  }

  let { title, description, icon: Glyph, children }: Props = $props();
</script>

<div class="empty">
  {#if Glyph}<span class="glyph card"><Glyph /></span>{/if}
  <h2>{title}</h2>
  {#if description}<p class="muted">{description}</p>{/if}
  {#if children}<div class="row wrap">{@render children()}</div>{/if}
</div>

<style>
  .empty {
    display: flex;
    flex-direction: column;
    align-items: center;
    gap: 6px;
    padding: 48px var(--space-4);
    text-align: center;
  }
  .glyph {
    display: grid;
    margin-bottom: var(--space-2);
    padding: 11px;
    color: var(--text-2);
    font-size: 18px;
  }
  p {
    max-width: 52ch;
    overflow-wrap: anywhere;
    text-wrap: balance;
  }
  .row {
    justify-content: center;
    margin-top: var(--space-3);
  }
</style>
