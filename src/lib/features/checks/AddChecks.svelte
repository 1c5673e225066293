<script lang="ts">
  import { untrack } from 'svelte';
  import { api, apiUrl, messageOf } from '$lib/client/api.js';
  import { StoredForm } from '$lib/client/stored-form.svelte.js';
  import type { Check } from '$lib/protocol/checks.js';
  import type { Experiment } from '$lib/protocol/experiment.js';
  import Button from '$lib/ui/Button.svelte';
  import Dialog from '$lib/ui/Dialog.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import Note from '$lib/ui/Note.svelte';
  import CheckEditor from './CheckEditor.svelte';

  let { experiment }: { experiment: Experiment } = $props();
  const formId = $props.id();
  const draft = new StoredForm(`checks:${untrack(() => experiment.id)}`, { checks: [] as Check[] });
  let open = $state(false);
  let busy = $state(false);
  let error = $state<string | null>(null);

  async function submit(event: SubmitEvent) {
    event.preventDefault();
    if (busy) return;
    [busy, error] = [true, null];
    try {
      await api.post(apiUrl('/api/experiments/:id/checks', { id: experiment.id }), {
        checks: draft.value.checks,
      });
      draft.value.checks = [];
      open = false;
    } catch (failure) {
      error = messageOf(failure);
    }
    busy = false;
  }
</script>

<Button needs="replay" size="sm" onclick={() => (open = true)}>Add checks…</Button>

<Dialog
  bind:open
  width={780}
  title="Add checks"
  description="They are scored on the answers already given, and on the originals. Nothing is replayed."
>
  <form id={formId} class="stack" onsubmit={submit}>
    {#if experiment.results.decidedBy === 'judge'}
      <Note>The checks will decide each run in place of the judge.</Note>
    {/if}
    <CheckEditor bind:checks={draft.value.checks} />
    <ErrorNote {error} />
  </form>
  {#snippet footer()}
    <Button onclick={() => (open = false)}>Close</Button>
    <Button type="submit" form={formId} variant="primary" {busy} disabled={draft.value.checks.length === 0}>
      Score the runs
    </Button>
  {/snippet}
</Dialog>
