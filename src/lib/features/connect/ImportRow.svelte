<script lang="ts">
  import { describeImported, describeLeftOut } from '$lib/domain/import-wording.js';
  import type { ImportProgress } from '$lib/protocol/ingest.js';
  import ShowMore from '$lib/ui/ShowMore.svelte';
  import { plural } from '$lib/ui/format.js';
  import Note from '$lib/ui/Note.svelte';
  import Progress from '$lib/ui/Progress.svelte';
  import type { FileImport } from './imports.svelte.js';

  let { item, progress }: { item: FileImport; progress?: ImportProgress } = $props();

  const { file, result, error, started, finished } = $derived(item);

  function describe(): string {
    if (error) return 'Failed';
    if (!result) return !started ? 'Waiting' : progress?.spans ? plural(progress.spans, 'span') : 'Reading';
    return `Imported ${describeImported(result)}`;
  }
</script>

<div class="stack file">
  <div class="row wrap">
    <strong class="grow truncate" title={file.name}>{file.name}</strong>
    <span class="muted num" role={finished ? 'status' : undefined}>{describe()}</span>
  </div>
  {#if started && !finished}
    <Progress label="Importing {file.name}" value={progress?.bytesRead || null} max={file.size} />
  {:else if error}
    <Note tone="danger" role="alert"><span class="plain-text">{error}</span></Note>
  {:else if result}
    <p class="small muted">
      Read as {result.formats.join(', ')}.
      {#if result.leftOut.length + result.warnings.length === 0}Nothing was left out.{/if}
    </p>
    {#if result.warnings.length > 0}
      <Note tone="warning" title="Check these">{@render list(result.warnings)}</Note>
    {/if}
    {#if result.leftOut.length > 0}
      <Note title="Left out">{@render list(result.leftOut.map(describeLeftOut))}</Note>
    {/if}
  {/if}
</div>

{#snippet list(lines: string[])}
  <ShowMore height={140}>
    <ul>
      {#each lines as line, index (index)}<li class="plain-text">{line}</li>{/each}
    </ul>
  </ShowMore>
{/snippet}

<style>
  .file {
    --gap: var(--space-2);
  }
  ul {
    margin: 0;
    padding-left: var(--space-4);
  }
</style>
