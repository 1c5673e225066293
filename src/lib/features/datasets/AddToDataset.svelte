<script lang="ts">
  import { untrack } from 'svelte';
  import { goto } from '$app/navigation';
  import { api } from '$lib/client/api.js';
  import { links } from '$lib/client/links.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import { StoredForm } from '$lib/client/stored-form.svelte.js';
  import CheckEditor from '$lib/features/checks/CheckEditor.svelte';
  import { Submission } from '$lib/features/members/submission.svelte.js';
  import type { Check } from '$lib/protocol/checks.js';
  import { MAX_DATASET_NAME } from '$lib/protocol/dataset-limits.js';
  import type { DatasetReceipt } from '$lib/protocol/datasets.js';
  import Button from '$lib/ui/Button.svelte';
  import Dialog from '$lib/ui/Dialog.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import Field from '$lib/ui/Field.svelte';
  import { plural } from '$lib/ui/format.js';
  import Progress from '$lib/ui/Progress.svelte';
  import { saveCases } from './save-cases.js';
  import { ProposedChecks, type RunSource } from './proposed-checks.svelte.js';
  import ProposalFields from './ProposalFields.svelte';
  import Receipt from './Receipt.svelte';

  interface Props {
    sessionIds: string[];
    /** The run from which one session is added. */
    run?: RunSource;
    /** For a selection that is too large for a link, and so needs a dataset to start an experiment. */
    thenExperiment?: boolean;
    onclose: (added: boolean) => void;
  }

  let { onclose, thenExperiment, ...given }: Props = $props();
  const { sessionIds, run } = untrack(() => ({ ...given }));
  const source = (sessionId: string) => (run ? { runId: run.id } : { sessionId });
  const key = `add-case:${run?.id ?? (sessionIds.length === 1 ? sessionIds[0] : '')}`;
  const form = new StoredForm(key, { name: '', checks: [] as Check[], required: false, proposes: true });
  const proposed = sessionIds.length === 1 ? new ProposedChecks(key, source(sessionIds[0]!)) : null;

  const datasets = new Resource((signal) => api.get('/api/datasets', {}, signal));
  let chosen = $state<string>();
  // The latest is the one that someone who adds sessions one by one wants again.
  const datasetId = $derived(chosen ?? (proposed && !form.value.name ? datasets.value?.[0]?.id : '') ?? '');
  let done = $state(0);
  let receipt = $state.raw<DatasetReceipt>();

  const submission = new Submission();
  const submit = submission.of(async () => {
    const { name, required, proposes } = form.value;
    const checks = [...((await proposed?.chosen()) ?? []), ...form.value.checks];
    const cases = sessionIds.map((sessionId) => ({
      ...source(sessionId),
      checks,
      required,
      note: proposed?.note,
    }));
    const saved = await saveCases(datasetId ? { id: datasetId } : { name }, cases, {
      proposeChecks: !proposed && proposes,
      onprogress: (count, id) => ([done, chosen] = [count, id]),
    }).finally(() => datasets.refresh());
    form.discard();
    proposed?.discard();
    if (thenExperiment) await goto(links.newExperiment({ dataset: saved.id }));
    else receipt = saved;
  });
  const close = () => onclose(receipt !== undefined);
</script>

<Dialog
  open
  title="Add to dataset"
  description={proposed
    ? 'The case keeps its own copy of the conversation.'
    : `Each of the ${plural(sessionIds.length, 'session')} becomes a case, with its own copy of the conversation.`}
  width={680}
  onclose={close}
>
  {#if receipt}
    <Receipt {receipt} />
    <div class="row wrap">
      <Button variant="primary" href={links.dataset(receipt.id)}>Open the dataset</Button>
      <Button onclick={close}>Done</Button>
    </div>
  {:else}
    <form class="stack" onsubmit={submit}>
      <div class="pair">
        {#if datasets.value?.length}
          <Field label="Dataset">
            <select bind:value={() => datasetId, (id) => (chosen = id)}>
              <option value="">A new dataset</option>
              {#each datasets.value as { id, name } (id)}<option value={id}>{name}</option>{/each}
            </select>
          </Field>
        {/if}
        {#if !datasetId}
          <Field label="Name">
            <input
              required
              dir="auto"
              maxlength={MAX_DATASET_NAME}
              placeholder="Refund regressions"
              bind:value={form.value.name}
            />
          </Field>
        {/if}
      </div>
      {#if proposed}
        <ProposalFields {proposed} {run} />
      {:else}
        <label class="row">
          <input type="checkbox" bind:checked={form.value.proposes} />
          Take each case’s checks from its corrected answer or, unless it is scored as bad, its recording
        </label>
      {/if}
      <h3>{proposed ? 'Other checks' : 'Checks for every case'}</h3>
      <CheckEditor
        bind:checks={form.value.checks}
        tools={proposed?.value?.tools}
        turns={proposed?.value?.turns.length}
      />
      <label class="row">
        <input type="checkbox" bind:checked={form.value.required} />
        Required: a gate fails if {proposed ? 'this case' : 'one of these cases'} does
      </label>
      {#if submission.busy && !proposed}<Progress
          label="Sessions copied"
          value={done}
          max={sessionIds.length}
        />{/if}
      <ErrorNote error={submission.error ?? datasets.error} />
      <Button type="submit" variant="primary" busy={submission.busy}>
        Add {plural(sessionIds.length, 'case')}
      </Button>
    </form>
  {/if}
</Dialog>

<style>
  .pair {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(min(220px, 100%), 1fr));
    gap: var(--space-3);
  }
</style>
