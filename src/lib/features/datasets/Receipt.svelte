<script lang="ts">
  import type { DatasetReceipt } from '$lib/protocol/datasets.js';
  import { plural } from '$lib/ui/format.js';
  import Note from '$lib/ui/Note.svelte';

  let { receipt }: { receipt: DatasetReceipt } = $props();
  const lists = $derived([
    { title: 'Refused', tone: 'danger', lines: receipt.refused },
    { title: 'Worth knowing', tone: 'warning', lines: receipt.warnings },
  ] as const);
</script>

<p role="status">
  {plural(receipt.caseCount, 'case is', 'cases are')} in <strong><bdi>{receipt.name}</bdi></strong>, which is
  now at version {receipt.version}.
</p>
{#each lists.filter(({ lines }) => lines.length > 0) as { title, tone, lines } (title)}
  <Note {tone} {title}>
    <ul>
      {#each lines as line, index (index)}<li>{line}</li>{/each}
    </ul>
  </Note>
{/each}

<style>
  ul {
    margin: 0;
    padding-left: var(--space-4);
    overflow-wrap: anywhere;
  }
</style>
