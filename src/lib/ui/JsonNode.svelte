<script lang="ts">
  import ChevronRight from '@lucide/svelte/icons/chevron-right';
  import type { Json } from '../protocol/json.js';
  import { formatCount, plural, previewJson } from './format.js';
  import JsonNode from './JsonNode.svelte';

  interface Props {
    value: Json;
    depth: number;
    name?: string;
    root?: boolean;
  }

  const PAGE_SIZE = 100;
  const CHARACTERS_SHOWN = 600;
  const MAX_ENTRIES_UNFOLDED = 20;

  let { value, depth, name, root }: Props = $props();
  let toggled = $state<boolean>();
  let shown = $state(PAGE_SIZE);
  let showsAll = $state(false);

  const entries = $derived(typeof value === 'object' && value !== null ? Object.entries(value) : []);
  const open = $derived(toggled ?? (depth > 0 && entries.length <= MAX_ENTRIES_UNFOLDED));
  const text = $derived(typeof value === 'string' ? value : previewJson(value, Infinity));
  const quote = $derived(typeof value === 'string' && !(root && value) ? '"' : '');
</script>

{#snippet members()}
  {#each entries.slice(0, shown) as [key, member] (key)}
    <JsonNode name={key} value={member} depth={depth - 1} />
  {/each}
  {#if entries.length > shown}
    <button type="button" class="more" onclick={() => (shown += PAGE_SIZE)}>
      Show more ({formatCount(entries.length - shown)} left)
    </button>
  {/if}
{/snippet}

{#snippet leaf()}
  <span class={root && !quote ? null : typeof value}>
    {quote}{showsAll ? text : text.slice(0, CHARACTERS_SHOWN)}{quote}
  </span>
{/snippet}

{#if entries.length === 0}
  <div class={['plain-text', { leaf: !root }]}>
    <!-- White space is kept here, so a value that has no key must have none before it. -->
    {#if root}{@render leaf()}{:else}<span class="key">{name}:</span> {@render leaf()}{/if}
    {#if !showsAll && text.length > CHARACTERS_SHOWN}
      <button type="button" class="more" onclick={() => (showsAll = true)}>
        Show {plural(text.length - CHARACTERS_SHOWN, 'more character')}
      </button>
    {/if}
  </div>
{:else if root}
  {@render members()}
{:else}
  <button type="button" class="branch" aria-expanded={open} onclick={() => (toggled = !open)}>
    <ChevronRight />
    <span class="key truncate">{name}:</span>
    <span class="grow truncate muted">
      {#if Array.isArray(value)}({entries.length}){/if}
      {#if !open}{previewJson(value)}{/if}
    </span>
  </button>
  {#if open}<div class="members">{@render members()}</div>{/if}
{/if}

<style>
  .leaf {
    padding-left: 16px;
  }
  .branch {
    display: flex;
    align-items: center;
    width: 100%;
    border-radius: var(--radius-sm);
  }
  .branch :global(svg) {
    margin-right: 3px;
    color: var(--text-3);
  }
  .branch[aria-expanded='true'] :global(svg) {
    rotate: 90deg;
  }
  .branch .key {
    margin-right: 1ch;
  }
  .members {
    margin-left: 6px;
    padding-left: 6px;
    border-left: 1px solid var(--border);
  }
  .key {
    color: var(--text-2);
  }
  .string {
    color: var(--success);
  }
  .number,
  .bigint,
  .boolean {
    color: var(--accent);
  }
  .object {
    color: var(--text-3);
  }
  .more {
    color: var(--accent);
    font-family: var(--font);
    font-weight: 500;
  }
</style>
