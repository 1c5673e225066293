<script lang="ts">
  import { untrack } from 'svelte';
  import type { AgentInput, AgentView } from '$lib/protocol/settings-view.js';
  import Field from '$lib/ui/Field.svelte';
  import Note from '$lib/ui/Note.svelte';
  import { fieldsThatApply, initialTexts, readFields } from './agent-fields.js';
  import AgentTest from './AgentTest.svelte';
  import Columns from './Columns.svelte';
  import EntryDialog from './EntryDialog.svelte';
  import { listOf, optional } from './fields.js';
  import { getSettings } from './settings.svelte.js';

  let { agent, onclose }: { agent?: AgentView; onclose: () => void } = $props();
  const settings = getSettings();
  const saved = untrack(() => agent?.input);
  const { agentForms } = settings.view;
  const form = $state({
    id: untrack(() => agent?.id ?? ''),
    kind: saved?.kind ?? agentForms[0]!.kind,
    name: saved?.name ?? '',
    url: saved?.url ?? '',
    models: saved?.models?.join(', ') ?? '',
  });

  const kindForm = $derived(agentForms.find(({ kind }) => kind === form.kind)!);

  // Each kind has its own values, so that switching to another kind and back loses nothing.
  const valuesByKind = $state(
    Object.fromEntries(agentForms.map((one) => [one.kind, initialTexts(one, saved)])),
  );
  const values = $derived(valuesByKind[form.kind]!);

  function input(): AgentInput {
    return {
      kind: form.kind,
      name: optional(form.name),
      url: form.url.trim(),
      models: listOf(form.models),
      stallSeconds: saved?.stallSeconds,
      ...readFields(kindForm, values),
    };
  }
</script>

<EntryDialog
  title={agent ? `Edit ${agent.name}` : 'Add an agent'}
  collection="agents"
  width={620}
  id={form.id}
  taken={agent ? [] : settings.view.agents.filter(({ source }) => source !== 'assumed').map(({ id }) => id)}
  removable={agent?.source === 'file'}
  {input}
  {onclose}
>
  <Columns>
    <Field label="Id">
      <input bind:value={form.id} required disabled={Boolean(agent)} placeholder="support" />
    </Field>
    <Field label="Name (optional)"><input bind:value={form.name} /></Field>
  </Columns>
  <Field label="Kind">
    <select bind:value={form.kind}>
      {#each agentForms as { kind, title } (kind)}<option value={kind}>{title}</option>{/each}
    </select>
  </Field>
  <Field label="URL">
    <input type="url" bind:value={form.url} required placeholder={kindForm.exampleUrl} />
  </Field>
  <Field label="Models to suggest (optional)" hint="Separated by commas.">
    <input bind:value={form.models} />
  </Field>
  {#each fieldsThatApply(kindForm, values) as { name, label, hint, placeholder, options, format } (`${form.kind} ${name}`)}
    <Field {label} {hint}>
      {#if options}
        <select bind:value={values[name]}>
          {#each options as option (option.value)}<option value={option.value}>{option.label}</option>{/each}
        </select>
      {:else if format}
        <textarea class="mono" rows="3" spellcheck="false" bind:value={values[name]} {placeholder}></textarea>
      {:else}
        <input bind:value={values[name]} {placeholder} />
      {/if}
    </Field>
  {/each}
  {#if kindForm.note}<Note>{kindForm.note}</Note>{/if}
  {#if kindForm.showsExchange}<AgentTest agentId={form.id.trim() || 'agent'} {input} />{/if}
</EntryDialog>
