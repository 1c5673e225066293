<script lang="ts">
  import { untrack } from 'svelte';
  import type { AgentInput, AgentView } from '$lib/protocol/settings-view.js';
  import Field from '$lib/ui/Field.svelte';
  import Note from '$lib/ui/Note.svelte';
  import Columns from './Columns.svelte';
  import EntryDialog from './EntryDialog.svelte';
  import { listOf, optional } from './fields.js';
  import { getSettings } from './settings.svelte.js';

  let { agent, onclose }: { agent?: AgentView; onclose: () => void } = $props();
  const settings = getSettings();
  const saved = untrack(() => agent?.input);
  const form = $state({
    id: untrack(() => agent?.id ?? ''),
    kind: saved?.kind ?? 'town',
    name: saved?.name ?? '',
    url: saved?.url ?? '',
    models: saved?.models?.join(', ') ?? '',
    overridesField: (saved?.kind === 'town' && saved.overridesField) || '',
    permissions: (saved?.kind === 'acp' && saved.permissions) || 'ask',
  });

  function input(): AgentInput {
    const shared = {
      name: optional(form.name),
      url: form.url.trim(),
      models: listOf(form.models),
      stallSeconds: saved?.stallSeconds,
    };
    return form.kind === 'town'
      ? { kind: 'town', ...shared, overridesField: optional(form.overridesField) }
      : { kind: 'acp', ...shared, permissions: form.permissions };
  }
</script>

<EntryDialog
  title={agent ? `Edit ${agent.name}` : 'Add an agent'}
  collection="agents"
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
  <Field label="Protocol">
    <select bind:value={form.kind}>
      <option value="town">Town (HTTP)</option>
      <option value="acp">Agent Client Protocol (HTTP or WebSocket)</option>
    </select>
  </Field>
  <Field label="URL">
    <input
      type="url"
      bind:value={form.url}
      required
      placeholder={form.kind === 'town' ? 'http://localhost:3100' : 'ws://localhost:7331/acp'}
    />
  </Field>
  <Field label="Models to suggest (optional)" hint="Separated by commas.">
    <input bind:value={form.models} />
  </Field>
  {#if form.kind === 'town'}
    <Field
      label="Overrides field (optional)"
      hint="The key under _meta of session/new where the agent reads its overrides."
    >
      <input bind:value={form.overridesField} placeholder="configOverrides" />
    </Field>
  {:else}
    <Field label="Permission requests">
      <select bind:value={form.permissions}>
        <option value="ask">Ask a driver</option>
        <option value="allow">Allow them all</option>
        <option value="reject">Reject them all</option>
      </select>
    </Field>
    <Note>An agent that Lockstep starts from a command can be added only in settings.json.</Note>
  {/if}
</EntryDialog>
