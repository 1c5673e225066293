<script lang="ts">
  import type { Snippet } from 'svelte';

  interface Props {
    /** Spread the argument on a button. */
    trigger: Snippet<[{ popovertarget: string; 'aria-expanded': boolean }]>;
    /** The argument closes the popover. */
    children: Snippet<[() => void]>;
    align?: 'start' | 'end';
    padding?: number;
  }

  const MARGIN = 6;

  let { trigger, children, align = 'start', padding = 12 }: Props = $props();
  const id = $props.id();
  let open = $state(false);
  let panel: HTMLElement;

  function place() {
    const anchor = document.querySelector(`[popovertarget="${id}"]`)?.getBoundingClientRect();
    if (!anchor) return;
    const { offsetWidth: width, offsetHeight: height } = panel;
    const left = align === 'start' ? anchor.left : anchor.right - width;
    const fitsBelow = anchor.bottom + height + 2 * MARGIN <= innerHeight;
    const top = fitsBelow ? anchor.bottom + MARGIN : anchor.top - height - MARGIN;
    panel.style.left = `${Math.max(MARGIN, Math.min(left, innerWidth - width - MARGIN))}px`;
    panel.style.top = `${Math.max(MARGIN, top)}px`;
  }

  $effect(() => {
    if (!open) return;
    const observer = new ResizeObserver(place);
    observer.observe(panel);
    observer.observe(document.body);
    return () => observer.disconnect();
  });
</script>

{@render trigger({ popovertarget: id, 'aria-expanded': open })}
<div
  {id}
  popover="auto"
  bind:this={panel}
  style:padding="{padding}px"
  onbeforetoggle={(event) => (open = event.newState === 'open')}
>
  {#if open}{@render children(() => panel.hidePopover())}{/if}
</div>

<style>
  div {
    inset: auto;
    width: max-content;
    min-width: 180px;
    max-width: calc(100vw - 12px);
    max-height: calc(100dvh - 12px);
    margin: 0;
    border: 1px solid var(--border);
    border-radius: var(--radius-lg);
    background: var(--overlay);
    box-shadow: var(--shadow);
    color: var(--text);
    font: var(--text-md) / 1.5 var(--font);
  }
</style>
