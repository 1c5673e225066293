<script lang="ts">
  import { untrack } from 'svelte';
  import { goto } from '$app/navigation';
  import { page } from '$app/state';
  import { api } from '$lib/client/api.js';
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
  import Field from '$lib/ui/Field.svelte';
  import { plural } from '$lib/ui/format.js';
  import Note from '$lib/ui/Note.svelte';
  import SessionFields from './SessionFields.svelte';
  import type { InitialValues } from './initial-values.js';

  let { start }: { start: InitialValues } = $props();
  const { sets, config, ...initial } = untrack(() => start);
  const key = `experiment${page.url.search}`;
  const fields = new StoredForm(key, { ...initial, name: '' });
  const storedDraft = new StoredForm(`${key}:config`, config);
  const draft = $state(fields.value);

  async function create(configId: string) {
    const { id } = await api.post('/api/experiments', {
      ...$state.snapshot(draft),
      configId,
    });
    fields.discard();
    await goto(links.experiment(id));
  }
</script>

<div class="sessions">
  <FormSection title="Sessions" hint="{plural(draft.sessionIds.length, 'session')} to replay.">
    <SessionFields bind:sessionIds={draft.sessionIds} {sets} />
    {#if draft.sessionIds.length > 0 && draft.sessionIds.length < FEWEST_SESSIONS_FOR_A_VERDICT}
      <Note>
        With fewer than {FEWEST_SESSIONS_FOR_A_VERDICT} sessions, even a clean sweep could be chance.
      </Note>
    {/if}
  </FormSection>
</div>

{#if draft.sessionIds.length > 0}
  <ConfigForm
    {storedDraft}
    sessionIds={draft.sessionIds}
    repeats={draft.repeats ?? 1}
    action="Start the experiment"
    onsubmit={create}
  >
    {#snippet children(agents)}
      <FormSection
        title="Checks"
        hint="What a good conversation does. The arm that passes more wins the run."
      >
        <CheckEditor
          empty="With no check, the analysis model judges each run, if one is set."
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
