<script lang="ts">
  import CircleAlert from '@lucide/svelte/icons/circle-exclamation-point';
  import Info from '@lucide/svelte/icons/info';
  import type { Snippet } from 'svelte';
  import type { Icon, Tone } from './types.js';

  interface Props {
    tone?: Tone;
    icon?: Icon;
    title?: string;
    role?: 'alert' | 'status';
    children: Snippet;
    actions?: Snippet;
  }

  let { tone = 'neutral', icon, title, role, children, actions }: Props = $props();
  const Glyph = $derived(icon ?? (tone === 'danger' || tone === 'warning' ? CircleAlert : Info));
</script>

<div class="note" data-tone={tone} {role}>
  <span class="glyph"><Glyph /></span>
  <div class="text">
    {#if title}<strong>{title}</strong>{/if}
    {@render children()}
  </div>
  {#if actions}<div class="row wrap">{@render actions()}</div>{/if}
</div>

<style>
  .note {
    display: flex;
    flex-wrap: wrap;
    align-items: flex-start;
    gap: var(--space-2);
    padding: var(--space-2) var(--space-3);
    border: 1px solid color-mix(in srgb, var(--tone) 20%, transparent);
    border-radius: 8px;
    background: var(--tone-soft);
  }
  .glyph {
    display: flex;
    align-items: center;
    height: 24px;
    color: var(--tone);
  }
  .text {
    flex: 1 1 160px;
    min-width: 0;
    padding-block: 2px;
    overflow-wrap: anywhere;
  }
  strong {
    display: block;
  }
</style>
