<script lang="ts">
  import type { Snippet } from 'svelte';
  import type { Icon, Tone } from './types.js';

  interface Props {
    tone?: Tone;
    icon?: Icon;
    dot?: boolean;
    title?: string;
    children: Snippet;
  }

  let { tone = 'neutral', icon: Glyph, dot, title, children }: Props = $props();
</script>

<span class={['badge', { dot }]} data-tone={tone} {title}>
  {#if Glyph}<Glyph />{/if}
  {@render children()}
</span>

<style>
  .badge {
    display: inline-flex;
    flex: none;
    align-items: center;
    gap: 4px;
    padding: 1px 6px;
    border-radius: 5px;
    background: var(--tone-soft);
    color: var(--tone);
    font: 500 var(--text-xs) / 1.55 var(--font);
    white-space: nowrap;
  }
  .dot::before {
    content: '';
    width: 6px;
    height: 6px;
    border-radius: 50%;
    background: currentColor;
  }
</style>
