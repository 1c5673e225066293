<script lang="ts">
  import { untrack } from 'svelte';
  import { api } from '$lib/client/api.js';
  import { links } from '$lib/client/links.js';
  import { Submission } from '$lib/features/members/submission.svelte.js';
  import { MAX_DATASET_NAME } from '$lib/protocol/dataset-limits.js';
  import type { DatasetReceipt } from '$lib/protocol/datasets.js';
  import Button from '$lib/ui/Button.svelte';
  import Dialog from '$lib/ui/Dialog.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import Field from '$lib/ui/Field.svelte';
  import Receipt from './Receipt.svelte';

  const EXAMPLE =
    '{"id":"late","messages":[{"role":"user","content":"Where is my order?"}],"checks":[{"type":"tool_called","tool":"lookup_order"}]}';

  interface Props {
    /** The name of the dataset to import into. Without it, the dialog asks. */
    into?: string;
    existing: string[];
    onclose: () => void;
  }

  let { into, existing, onclose }: Props = $props();
  let name = $state(untrack(() => into) ?? '');
  let files = $state<FileList | null>(null);
  let replaces = $state(false);
  let receipt = $state.raw<DatasetReceipt>();

  const submission = new Submission();
  const submit = submission.of(async () => {
    const query = { name, mode: replaces ? 'replace' : 'add' } as const;
    receipt = await api.postWithQuery('/api/datasets/import', query, files![0]);
  });

  function nameAfterFile(event: Event & { currentTarget: HTMLInputElement }) {
    name ||= event.currentTarget.files?.[0]?.name.replace(/\.(jsonl?|ndjson)(\.gz)?$/i, '') ?? '';
  }
</script>

<Dialog open title="Import cases" description="A file of JSON lines, one case a line." width={560} {onclose}>
  {#if receipt}
    <Receipt {receipt} />
    {#if into}
      <Button variant="primary" onclick={onclose}>Done</Button>
    {:else}
      <Button variant="primary" href={links.dataset(receipt.id)}>Open the dataset</Button>
    {/if}
  {:else}
    <form class="stack" onsubmit={submit}>
      <Field label="File"><input required type="file" bind:files onchange={nameAfterFile} /></Field>
      <p class="small muted plain-text">An export, or cases that you wrote: <code>{EXAMPLE}</code></p>
      {#if !into}
        <Field label="Dataset">
          <input required dir="auto" maxlength={MAX_DATASET_NAME} bind:value={name} />
        </Field>
      {/if}
      {#if existing.includes(name.trim())}
        <p>A case in the file replaces the one with the same id in <bdi>{name}</bdi>.</p>
        <label class="row">
          <input type="checkbox" bind:checked={replaces} /> Delete the cases that the file lacks
        </label>
      {/if}
      <ErrorNote error={submission.error} />
      <Button type="submit" variant="primary" busy={submission.busy}>Import</Button>
    </form>
  {/if}
</Dialog>
