<script lang="ts">
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import Note from '$lib/ui/Note.svelte';
  import PageHeader from '$lib/ui/PageHeader.svelte';
  import Spinner from '$lib/ui/Spinner.svelte';
  import AgentsSection from './AgentsSection.svelte';
  import AnalysisSection from './AnalysisSection.svelte';
  import PricesSection from './PricesSection.svelte';
  import ProvidersSection from './ProvidersSection.svelte';
  import RedactionSection from './RedactionSection.svelte';
  import RetentionSection from './RetentionSection.svelte';
  import SessionKeysSection from './SessionKeysSection.svelte';
  import { setSettings, SettingsEditor } from './settings.svelte.js';

  const { resource } = setSettings(new SettingsEditor());
</script>

<div class="page narrow">
  <PageHeader
    title="Settings"
    description={resource.value?.shared
      ? 'Kept in the database, for every node. Edits to a node’s settings.json apply to all of them too.'
      : 'Kept in settings.json in the data folder. Edits to that file show here as you save them.'}
  />
  <ErrorNote error={resource.error} onretry={() => resource.refresh()} />
  {#if resource.value}
    {#if resource.value.problem}
      <Note tone="danger" role="alert" title="The settings file is not in use">
        <p class="plain-text">{resource.value.problem}</p>
        <p>
          The {resource.value.shared ? 'shared' : 'earlier'} settings, redaction included, stay in use.{#if resource.value.locked}
            Nothing can be saved here until the file is corrected.{/if}
        </p>
      </Note>
    {/if}
    <div class="stack" style:--gap="var(--space-6)">
      <AgentsSection />
      <ProvidersSection />
      <AnalysisSection />
      <PricesSection />
      <SessionKeysSection />
      <RedactionSection />
      <RetentionSection />
    </div>
  {:else if !resource.error}
    <Spinner label="Loading the settings" />
  {/if}
</div>
