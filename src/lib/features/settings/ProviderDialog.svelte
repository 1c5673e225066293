<script lang="ts" module>
  import type { ProviderInput, ProviderView } from '$lib/protocol/settings-view.js';

  export const KIND_NAMES: Record<ProviderInput['kind'], string> = {
    'openai-compatible': 'OpenAI-compatible',
    openai: 'OpenAI',
    anthropic: 'Anthropic',
    google: 'Google',
  };
</script>

<script lang="ts">
  import { untrack } from 'svelte';
  import Field from '$lib/ui/Field.svelte';
  import Columns from './Columns.svelte';
  import EntryDialog from './EntryDialog.svelte';
  import { listOf, optional } from './fields.js';
  import { getSettings } from './settings.svelte.js';

  let { provider, onclose }: { provider?: ProviderView; onclose: () => void } = $props();
  const settings = getSettings();
  const saved = untrack(() => provider?.input);
  const form = $state({
    id: untrack(() => provider?.id ?? ''),
    kind: saved?.kind ?? 'openai-compatible',
    baseUrl: saved?.baseUrl ?? '',
    apiKeyEnv: saved?.apiKeyEnv ?? '',
    models: saved?.models?.join(', ') ?? '',
  });
  const compatible = $derived(form.kind === 'openai-compatible');

  const input = (): ProviderInput => ({
    kind: form.kind,
    baseUrl: optional(form.baseUrl),
    apiKeyEnv: optional(form.apiKeyEnv),
    models: listOf(form.models),
    stallSeconds: saved?.stallSeconds,
  });
</script>

<EntryDialog
  title={provider ? `Edit ${provider.id}` : 'Add a provider'}
  collection="providers"
  id={form.id}
  taken={provider ? [] : settings.view.providers.map(({ id }) => id)}
  removable={provider?.source === 'file'}
  {input}
  {onclose}
>
  <Columns>
    <Field label="Id">
      <input bind:value={form.id} required disabled={Boolean(provider)} placeholder="local" />
    </Field>
    <Field label="Kind">
      <select bind:value={form.kind}>
        {#each Object.entries(KIND_NAMES) as [value, label] (value)}<option {value}>{label}</option>{/each}
      </select>
    </Field>
  </Columns>
  <Field label={compatible ? 'Base URL' : 'Base URL (optional)'}>
    <input
      type="url"
      bind:value={form.baseUrl}
      required={compatible}
      placeholder={compatible ? 'http://127.0.0.1:11434/v1' : "The vendor's own"}
    />
  </Field>
  <Field
    label="Key variable (optional)"
    hint="The name of an environment variable, never the key. For an address set here, the name must start with LOCKSTEP_KEY_."
  >
    <input
      bind:value={form.apiKeyEnv}
      autocomplete="off"
      placeholder={compatible ? 'LOCKSTEP_KEY_LOCAL' : "The vendor's usual one"}
    />
  </Field>
  <Field
    label="Models"
    hint="Separated by commas. Any other model can be named as {form.id.trim() || 'id'}/name."
  >
    <input bind:value={form.models} />
  </Field>
</EntryDialog>
