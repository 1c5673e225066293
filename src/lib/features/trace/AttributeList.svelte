<script lang="ts">
  import { tryParseJson } from '$lib/domain/json.js';
  import type { Json } from '$lib/protocol/json.js';
  import type { Attributes } from '$lib/protocol/records.js';
  import Button from '$lib/ui/Button.svelte';
  import { formatCount } from '$lib/ui/format.js';
  import JsonTree from '$lib/ui/JsonTree.svelte';
  import { unloaded } from '../conversation/long-value-marks.js';
  import ShortenedNote from '../conversation/ShortenedNote.svelte';

  const PAGE_SIZE = 100;
  const byKey = new Intl.Collator('en', { numeric: true });

  let { attributes }: { attributes: Attributes } = $props();
  let shown = $state(PAGE_SIZE);

  const entries = $derived(Object.entries(attributes).sort(([a], [b]) => byKey.compare(a, b)));

  /** Instrumentation often stores JSON in strings. Parse it, so that it is shown as a tree. */
  const unpacked = (value: Json) =>
    typeof value === 'string' && /^\s*[[{]/.test(value) ? (tryParseJson(value) ?? value) : value;
</script>

<dl>
  {#each entries.slice(0, shown) as [key, value] (key)}
    <div>
      <dt class="mono muted plain-text">{key}</dt>
      <dd>
        <ShortenedNote value={unloaded(attributes, key)} what="this value" />
        <JsonTree value={unpacked(value)} depth={1} label={key} />
      </dd>
    </div>
  {/each}
</dl>
{#if entries.length > shown}
  <Button size="sm" onclick={() => (shown += PAGE_SIZE)}>
    Show more ({formatCount(entries.length - shown)} left)
  </Button>
{/if}

<style>
  div {
    padding-block: 6px 2px;
  }
  div + div {
    border-top: 1px solid var(--border);
  }
</style>
