<script lang="ts">
  import type { Snippet } from 'svelte';
  import Button from '$lib/ui/Button.svelte';
  import Dialog from '$lib/ui/Dialog.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import { getSettings, Submission, type Collection, type EntryInput } from './settings.svelte.js';

  interface Props {
    title: string;
    width?: number;
    collection: Collection;
    id: string;
    /** Ids that saving must not overwrite. */
    taken: string[];
    removable: boolean;
    input: () => EntryInput;
    onclose: () => void;
    children: Snippet;
  }

  let { title, width, collection, id, taken, removable, input, onclose, children }: Props = $props();
  const settings = getSettings();
  const submission = new Submission();
  const formId = $props.id();

  async function finish(change: () => Promise<void>) {
    if (await submission.run(change)) onclose();
  }

  function save(event: SubmitEvent) {
    event.preventDefault();
    const name = id.trim();
    if (taken.includes(name))
      submission.error = `"${name}" is there already. Edit it, or choose another name.`;
    else void finish(() => settings.put(collection, name, input()));
  }
</script>

<Dialog open {title} {width} {onclose}>
  <form id={formId} class="stack" style:--gap="var(--space-3)" onsubmit={save}>
    {@render children()}
    <ErrorNote error={submission.error} />
  </form>
  {#snippet footer()}
    {#if removable}
      <Button variant="ghost" tone="danger" onclick={() => finish(() => settings.remove(collection, id))}>
        Remove
      </Button>
      <span class="grow"></span>
    {/if}
    <Button onclick={onclose}>Cancel</Button>
    <Button variant="primary" type="submit" form={formId} busy={submission.busy}>Save</Button>
  {/snippet}
</Dialog>
