<!-- Mounted once, for the owner. Imports files that are dropped anywhere or chosen through an `ImportButton`. -->
<script lang="ts">
  import OnDemand from '$lib/ui/OnDemand.svelte';
  import Upload from '@lucide/svelte/icons/upload';
  import { FILE_INPUT_ID, ImportQueue } from './imports.svelte.js';

  const queue = new ImportQueue();
  let open = $state(false);
  /** The element that files are being dragged over. */
  let hovered = $state.raw<EventTarget | null>(null);
  // Ignore drags that start inside the page, because a dragged image also counts as a file.
  let isInternalDrag = false;

  const carriesFiles = (event: DragEvent) => !isInternalDrag && event.dataTransfer?.types.includes('Files');

  async function load(files: FileList | null | undefined) {
    if (!files?.length) return;
    open = true;
    await queue.add([...files]);
    // Reopen the dialog if it was closed, so that the user sees failures and warnings.
    if (!queue.busy) open = true;
  }

  function hover(event: DragEvent) {
    if (!carriesFiles(event)) return;
    event.preventDefault();
    hovered = event.target;
  }

  function drop(event: DragEvent) {
    hovered = null;
    if (!carriesFiles(event)) return;
    event.preventDefault();
    void load(event.dataTransfer?.files);
  }

  function choose({ currentTarget: input }: { currentTarget: HTMLInputElement }) {
    void load(input.files);
    input.value = '';
  }
</script>

<svelte:window
  ondragstart={() => (isInternalDrag = true)}
  ondragend={() => (isInternalDrag = false)}
  ondragenter={hover}
  ondragover={hover}
  ondragleave={({ target }) => target === hovered && (hovered = null)}
  ondrop={drop}
  onbeforeunload={(event) => queue.busy && event.preventDefault()}
/>

<input id={FILE_INPUT_ID} type="file" multiple hidden onchange={choose} />

{#if hovered}
  <div class="veil">
    <Upload />
    <strong>Drop to import</strong>
    <span class="muted">Traces or conversations, as JSON, JSON lines or CSV</span>
  </div>
{/if}

{#if open}
  <OnDemand module={import('./ImportDialog.svelte')}>
    {#snippet children(ImportDialog)}
      <ImportDialog {queue} onclose={() => (open = false)} />
    {/snippet}
  </OnDemand>
{/if}

<style>
  .veil {
    position: fixed;
    inset: var(--space-3);
    z-index: 100;
    display: grid;
    place-content: center;
    justify-items: center;
    gap: var(--space-2);
    border: 2px dashed var(--accent);
    border-radius: var(--radius-lg);
    background: color-mix(in srgb, var(--bg) 92%, transparent);
    font-size: var(--text-lg);
    pointer-events: none;
  }
  .veil :global(svg) {
    color: var(--accent);
    font-size: var(--text-2xl);
  }
</style>
