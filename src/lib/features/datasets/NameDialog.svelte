<script lang="ts">
  import { untrack } from 'svelte';
  import { StoredForm } from '$lib/client/stored-form.svelte.js';
  import { Submission } from '$lib/features/members/submission.svelte.js';
  import { MAX_DATASET_NAME, MAX_NOTE_LENGTH } from '$lib/protocol/dataset-limits.js';
  import type { Dataset } from '$lib/protocol/datasets.js';
  import Button from '$lib/ui/Button.svelte';
  import Dialog from '$lib/ui/Dialog.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import Field from '$lib/ui/Field.svelte';

  interface Props {
    title: string;
    action: string;
    dataset?: Dataset;
    onsubmit: (fields: { name: string; note: string }) => Promise<unknown>;
    onclose: () => void;
  }

  let { title, action, dataset, onsubmit, onclose }: Props = $props();
  const { id = 'new', name = '', note = '' } = untrack(() => dataset) ?? {};
  const form = new StoredForm(`dataset:${id}`, { name, note });
  const submission = new Submission();
  const submit = submission.of(async () => {
    await onsubmit(form.value);
    form.discard();
    onclose();
  });
</script>

<Dialog open {title} {onclose}>
  <form class="stack" onsubmit={submit}>
    <Field label="Name">
      <input required dir="auto" maxlength={MAX_DATASET_NAME} bind:value={form.value.name} />
    </Field>
    <Field label="Note">
      <textarea rows="3" dir="auto" maxlength={MAX_NOTE_LENGTH} bind:value={form.value.note}></textarea>
    </Field>
    <ErrorNote error={submission.error} />
    <Button type="submit" variant="primary" busy={submission.busy}>{action}</Button>
  </form>
</Dialog>
