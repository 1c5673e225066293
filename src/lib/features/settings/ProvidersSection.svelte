<script lang="ts">
  import type { ProviderView } from '$lib/protocol/settings-view.js';
  import Badge from '$lib/ui/Badge.svelte';
  import { plural } from '$lib/ui/format.js';
  import Entry from './Entry.svelte';
  import EmptySection from './EmptySection.svelte';
  import ProviderDialog, { KIND_NAMES } from './ProviderDialog.svelte';
  import Section from './Section.svelte';
  import { getSettings } from './settings.svelte.js';

  const settings = getSettings();
  let editing = $state.raw<{ provider?: ProviderView } | null>(null);
</script>

<Section
  title="Providers"
  description="Models for direct replay and analysis. Keys stay in the server's environment."
  add={{ label: 'Add provider', onclick: () => (editing = {}) }}
>
  <!-- An edit clears the result of a test. A list of models that arrives later does not. -->
  {#each settings.view.providers as provider (JSON.stringify({ ...provider, models: null }))}
    <Entry
      name={provider.id}
      test={{ what: 'provider', name: provider.id }}
      onedit={() => (editing = { provider })}
    >
      {#snippet badges()}
        <Badge>{KIND_NAMES[provider.input.kind]}</Badge>
        {#if provider.keyVariable}
          <Badge dot tone={provider.keyIsSet ? 'success' : 'warning'}>
            {provider.keyVariable} is {provider.keyIsSet ? 'set' : 'not set'}
          </Badge>
        {/if}
      {/snippet}
      <span class="mono">{provider.baseUrl || 'No address'}</span> · {plural(provider.models.length, 'model')}
    </Entry>
  {:else}
    <EmptySection>
      Start Lockstep with <code>OPENAI_API_KEY</code>, <code>ANTHROPIC_API_KEY</code> or
      <code>GEMINI_API_KEY</code> set and that provider appears by itself. Or add Azure, Bedrock, Vertex, or an
      OpenAI-compatible server such as Ollama.
    </EmptySection>
  {/each}
</Section>

{#if editing}<ProviderDialog provider={editing.provider} onclose={() => (editing = null)} />{/if}
