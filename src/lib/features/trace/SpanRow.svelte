<script lang="ts">
  import Badge from '$lib/ui/Badge.svelte';
  import { formatDuration } from '$lib/ui/format.js';
  import ChevronDown from '@lucide/svelte/icons/chevron-down';
  import { isFailed, labelOf, type Row } from './span-tree.js';
  import { SPAN_ROLES } from './span-roles.js';
  import type { TraceView } from './trace-view.svelte.js';

  const DETACHED = {
    orphan: { label: 'no parent', title: 'Its parent span has not arrived.' },
    cycle: { label: 'cycle', title: 'Its parent links form a loop, which is cut here.' },
  };

  let { row, view }: { row: Row; view: TraceView } = $props();

  const { span, startMs, durationMs, isTimed, hasWrongClock, detached } = $derived(row.node);
  const label = $derived(labelOf(span));
  const role = $derived(SPAN_ROLES[span.role]);
  const collapsed = $derived(view.collapsed.has(span.span_id));
  const percent = (ms: number) =>
    Math.max(0, Math.min(100, (100 * (ms - view.window.startMs)) / (view.window.durationMs || 1)));

  function click({ target }: MouseEvent) {
    if ((target as Element).closest('.twist')) view.toggle(span.span_id);
    else view.select(span.span_id);
  }
</script>

<!-- svelte-ignore a11y_click_events_have_key_events, a11y_interactive_supports_focus (the tree holds the focus and takes the keys) -->
<div
  id="span-{span.span_id}"
  class="span"
  role="treeitem"
  aria-level={row.depth + 1}
  aria-selected={span.span_id === view.selectedId}
  aria-expanded={row.hasChildren ? !collapsed : undefined}
  style:--color={isFailed(span) ? 'var(--danger)' : role.color}
  style:--depth={row.depth}
  onclick={click}
>
  <span class="name">
    <span class="indent"></span>
    {#if row.hasChildren}<span class="twist"><ChevronDown /></span>{:else}<span class="leaf"></span>{/if}
    <span class="glyph"><role.icon /></span>
    <span class="truncate" title={[label, span.name].filter(Boolean).join(' · ')}>
      {#if label}{label} <span class="muted">{span.name}</span>{:else}{span.name || 'unnamed'}{/if}
    </span>
    {#if hasWrongClock}
      <Badge tone="warning" title="It started months away from the other spans, so it is drawn at the start.">
        wrong clock
      </Badge>
    {/if}
    {#if isFailed(span)}<Badge tone="danger">error</Badge>{/if}
    {#if detached}<Badge tone="warning" title={DETACHED[detached].title}>
        {DETACHED[detached].label}
      </Badge>{/if}
  </span>
  <span class="small muted num duration">{formatDuration(isTimed ? durationMs : null)}</span>
  <span class="track">
    {#if view.isTimed}
      <span
        class="bar"
        style:left="{percent(startMs)}%"
        style:width="{isTimed ? percent(startMs + durationMs) - percent(startMs) : 0}%"
      ></span>
    {/if}
  </span>
</div>

<style>
  .span {
    display: grid;
    grid-template-columns: var(--columns);
    height: 28px;
    padding-inline: var(--space-2) var(--space-4);
    cursor: pointer;
    /* The virtual list turns them off until just after a scroll, which would lose a quick click. */
    pointer-events: auto;
  }
  .span:hover {
    background: var(--surface-2);
  }
  .span[aria-selected='true'] {
    background: var(--accent-soft);
    box-shadow: inset 2px 0 var(--accent);
  }
  .name {
    display: flex;
    align-items: center;
    gap: 6px;
    overflow: hidden;
  }
  .indent {
    flex: none;
    align-self: stretch;
    width: min(var(--depth) * 16px, 50%);
    margin-right: -6px;
    background: repeating-linear-gradient(
      to right,
      transparent 0 9px,
      var(--border) 0 10px,
      transparent 0 16px
    );
  }
  .twist,
  .leaf {
    display: grid;
    flex: none;
    place-content: center;
    align-self: stretch;
    width: 20px;
    margin-right: -4px;
    color: var(--text-3);
  }
  [aria-expanded='false'] .twist {
    rotate: -90deg;
  }
  .glyph {
    display: flex;
    color: var(--color);
  }
  .duration {
    align-self: center;
    padding-right: var(--space-3);
    text-align: right;
  }
  .track {
    position: relative;
    border-right: 1px solid var(--border);
    background: linear-gradient(to right, var(--border) 1px, transparent 0) 0 0 / 25% 100%;
  }
  .bar {
    position: absolute;
    top: 9px;
    min-width: 2px;
    height: 10px;
    border-radius: 3px;
    background: var(--color);
  }
</style>
