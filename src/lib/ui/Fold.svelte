<script lang="ts">
  import ChevronRight from '@lucide/svelte/icons/chevron-right';
  import type { Snippet } from 'svelte';
  import { sharePart } from './shared-parts.svelte.js';
  import type { Icon } from './types.js';

  interface Props {
    title: string;
    /** A hint at the content, shown while folded. */
    preview?: string;
    icon?: Icon;
    open?: boolean;
    /** A name that is unique on the page. With one, followers see this fold as the presenter has it. */
    shareAs?: string;
    children: Snippet;
  }

  let { title, preview, icon: Glyph, open = $bindable(), shareAs, children }: Props = $props();

  sharePart(
    () => shareAs && `fold:${shareAs}`,
    () => open ?? false,
    (shown) => (open = shown === true),
  );
</script>

<div class="fold">
  <button type="button" class="row" aria-expanded={open ?? false} onclick={() => (open = !open)}>
    <span class={['chevron', { open }]}><ChevronRight /></span>
    {#if Glyph}<Glyph />{/if}
    <span class="title truncate">{title}</span>
    {#if preview && !open}<span class="grow truncate muted">{preview.slice(0, 200)}</span>{/if}
  </button>
  {#if open}<div class="content">{@render children()}</div>{/if}
</div>

<style>
  .fold {
    min-width: 0;
  }
  button {
    gap: 6px;
    width: 100%;
    min-height: 26px;
    border-radius: var(--radius-sm);
    color: var(--text-2);
    font-size: var(--text-md);
  }
  button:hover {
    color: var(--text);
  }
  .title {
    flex-shrink: 0;
    max-width: calc(100% - 48px);
    font-weight: 500;
  }
  .chevron {
    display: flex;
    color: var(--text-3);
  }
  .chevron.open {
    rotate: 90deg;
  }
  .content {
    margin-left: 7px;
    padding: var(--space-1) 0 var(--space-1) 13px;
    border-left: 1px solid var(--border-strong);
  }
</style>
