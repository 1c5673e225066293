<script lang="ts">
  import ChevronRight from '@lucide/svelte/icons/chevron-right';
  import Wrench from '@lucide/svelte/icons/wrench';
  import type { Snippet } from 'svelte';
  import type { HTMLAttributes } from 'svelte/elements';
  import type { Json } from '../protocol/json.js';
  import Badge from './Badge.svelte';
  import { formatDuration, previewJson } from './format.js';
  import JsonTree from './JsonTree.svelte';
  import Spinner from './Spinner.svelte';

  interface Props extends HTMLAttributes<HTMLDivElement> {
    name: string;
    /** The card omits `input` or `output` when it is undefined. */
    input?: Json;
    output?: Json;
    error?: string | null;
    status?: 'running' | 'completed' | 'failed';
    durationMs?: number | null;
    open?: boolean;
    /** Badges and buttons at the end of the heading. */
    labels?: Snippet;
    /** Shown with the input, the error and the output. */
    note?: Snippet<['input' | 'error' | 'output']>;
    /** More content, shown while open. */
    children?: Snippet;
  }

  let {
    name,
    input,
    output,
    error,
    status,
    durationMs,
    open = $bindable(),
    labels,
    note,
    children,
    ...rest
  }: Props = $props();
  const failed = $derived(status === 'failed' || Boolean(error));
</script>

{#snippet section(label: string, field: 'input' | 'output', value: Json)}
  <div class="section">
    <span class="eyebrow">{label}</span>
    {@render note?.(field)}
    <JsonTree {value} label={field} />
  </div>
{/snippet}

<div class={['tool', { failed }]} {...rest}>
  <div class="heading">
    <button type="button" class="row grow" aria-expanded={open ?? false} onclick={() => (open = !open)}>
      <span class="glyph">
        {#if status === 'running'}<Spinner />{:else}<Wrench />{/if}
      </span>
      <span class="name mono truncate">{name}</span>
      <span class="grow truncate mono muted">{input == null ? '' : previewJson(input)}</span>
      {#if failed}<Badge tone="danger">failed</Badge>{/if}
      {#if status === 'running'}<span class="sr-only">running</span>{/if}
      {#if durationMs != null}<span class="small muted num">{formatDuration(durationMs)}</span>{/if}
      <span class={['glyph chevron', { open }]}><ChevronRight /></span>
    </button>
    {#if labels}<div class="labels row">{@render labels()}</div>{/if}
  </div>
  {#if open}
    {#if input !== undefined}{@render section('Input', 'input', input)}{/if}
    {#if error && error !== output}<div class="section">
        <p class="error mono plain-text">{error}</p>
        {@render note?.('error')}
      </div>{/if}
    {#if output !== undefined && status !== 'running' && !(failed && output === null)}{@render section(
        'Output',
        'output',
        output,
      )}{/if}
    {#if children}<div class="section">{@render children()}</div>{/if}
  {/if}
</div>

<style>
  .tool {
    min-width: 0;
    border: 1px solid var(--border);
    border-radius: 8px;
    background: var(--surface);
  }
  .failed {
    border-color: color-mix(in srgb, var(--danger) 40%, transparent);
  }
  .heading {
    display: flex;
    border-radius: 7px;
  }
  .heading:hover {
    background: var(--surface-2);
  }
  button {
    min-height: 30px;
    padding: 0 var(--space-2) 0 10px;
    border-radius: inherit;
  }
  .labels {
    flex: none;
    gap: var(--space-1);
    padding-right: var(--space-1);
  }
  .glyph {
    display: flex;
    color: var(--text-3);
    font-size: var(--text-sm);
  }
  .chevron.open {
    rotate: 90deg;
  }
  .name {
    font-weight: 600;
  }
  .section {
    padding: 6px var(--space-1) var(--space-2) 10px;
    border-top: 1px solid var(--border);
  }
  .error {
    color: var(--danger);
  }
</style>
