<script lang="ts">
  import { untrack } from 'svelte';
  import { goto } from '$app/navigation';
  import { page } from '$app/state';
  import { api, apiUrl } from '$lib/client/api.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import { StoredForm } from '$lib/client/stored-form.svelte.js';
  import { links } from '$lib/client/links.js';
  import CheckEditor from '$lib/features/checks/CheckEditor.svelte';
  import ConfigForm from '$lib/features/config-form/ConfigForm.svelte';
  import FormSection from '$lib/features/config-form/FormSection.svelte';
  import {
    FEWEST_SESSIONS_FOR_A_VERDICT,
    MAX_CONCURRENCY,
    MAX_REPEATS,
  } from '$lib/protocol/experiment-limits.js';
  import type { ReplayScope } from '$lib/protocol/preview.js';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import Field from '$lib/ui/Field.svelte';
  import { plural } from '$lib/ui/format.js';
  import Note from '$lib/ui/Note.svelte';
  import SessionFields from './SessionFields.svelte';
  import type { InitialValues } from './initial-values.js';

  let { start }: { start: InitialValues } = $props();
  const { datasets, config, ...initial } = untrack(() => start);
  const key = `experiment${page.url.search}`;
  const fields = new StoredForm(key, { ...initial, name: '' });
  const storedDraft = new StoredForm(`${key}:config`, config);
  const draft = $state(fields.value);

  const loaded = new Resource(async (signal) => {
    const id = draft.datasetId;
    return { id, cases: id ? await api.get(apiUrl('/api/datasets/:id/cases', { id }), {}, signal) : [] };
  }).refreshOn('datasets', ({ id }) => id === draft.datasetId);
  const cases = $derived(loaded.value?.id === draft.datasetId ? loaded.value.cases : []);
  const playable = $derived(cases.filter(({ turnCount }) => turnCount > 0));
  const unchecked = $derived(playable.filter(({ checks }) => checks.length === 0).length);
  // The config's fields pass the scope to the routes that read recordings, which then take the ids to be of cases.
  const scope: ReplayScope & { datasetId?: string } = $derived({ datasetId: draft.datasetId || undefined });
  const ids = $derived(draft.datasetId ? playable.map(({ id }) => id) : draft.sessionIds);
  const noun = $derived(draft.datasetId ? 'case' : 'session');

  async function create(configId: string) {
    const { sessionIds, datasetId, ...options } = draft;
    const { id } = await api.post('/api/experiments', {
      ...options,
      ...(datasetId ? { datasetId } : { sessionIds }),
      configId,
    });
    fields.discard();
    await goto(links.experiment(id));
  }
</script>

<div class="sessions">
  <FormSection title="Sessions" hint="{plural(ids.length, noun)} to replay.">
    {#if datasets.length > 0}
      <Field label="Dataset">
        <select bind:value={draft.datasetId}>
          <option value="">None: the sessions chosen here</option>
          {#each datasets as { id, name } (id)}<option value={id}>{name}</option>{/each}
        </select>
      </Field>
    {/if}
    {#if !draft.datasetId}
      <SessionFields bind:sessionIds={draft.sessionIds} />
    {:else if loaded.error}
      <ErrorNote error={loaded.error} onretry={() => loaded.refresh()} />
    {:else if !loaded.loading && cases.length === 0}
      <Note>This dataset has no cases yet.</Note>
    {:else if playable.length < cases.length}
      <Note tone="warning">
        {plural(cases.length - playable.length, 'case has', 'cases have')} no copy to play.
      </Note>
    {/if}
    {#if ids.length > 0 && ids.length < FEWEST_SESSIONS_FOR_A_VERDICT}
      <Note>
        With fewer than {FEWEST_SESSIONS_FOR_A_VERDICT}
        {noun}s, even a clean sweep could be chance.
      </Note>
    {/if}
  </FormSection>
</div>

{#if ids.length > 0}
  <ConfigForm
    {storedDraft}
    sessionIds={ids}
    {scope}
    repeats={draft.repeats ?? 1}
    action="Start the experiment"
    onsubmit={create}
  >
    {#snippet children(agents)}
      <FormSection
        title="Checks"
        hint="What a good conversation does. The arm that passes more wins the run."
      >
        {#if unchecked < playable.length}
          <p>Each case is judged by its own checks, and by any that you add here.</p>
          {#if unchecked > 0 && draft.checks.length === 0}
            <Note tone="warning">
              {plural(unchecked, 'case has', 'cases have')} none, and would give no result.
            </Note>
          {/if}
        {/if}
        <CheckEditor
          empty={unchecked < playable.length
            ? undefined
            : 'With no check, the analysis model judges each run, if one is set.'}
          bind:checks={draft.checks}
          tools={agents.control.tools.map(({ name }) => name)}
        />
      </FormSection>
      <FormSection title="Runs" hint="Repeats show how much the control differs from itself.">
        <div class="numbers">
          <Field label="Repeats of each session">
            <input required type="number" min="1" max={MAX_REPEATS} bind:value={draft.repeats} />
          </Field>
          <Field label="Runs at a time">
            <input required type="number" min="1" max={MAX_CONCURRENCY} bind:value={draft.concurrency} />
          </Field>
          <Field label="Cost cap for the whole experiment ($)">
            <input type="number" min="0" step="any" placeholder="None" bind:value={draft.costCap} />
          </Field>
        </div>
        <Field label="Name">
          <input maxlength="200" dir="auto" placeholder="The hypothesis" bind:value={draft.name} />
        </Field>
      </FormSection>
    {/snippet}
  </ConfigForm>
{/if}

<style>
  .sessions {
    container: config / inline-size;
  }
  .numbers {
    display: grid;
    grid-template-columns: repeat(auto-fill, minmax(min(220px, 100%), 1fr));
    gap: var(--space-3);
  }
</style>
