<script lang="ts">
  import Field from '$lib/ui/Field.svelte';
  import { listOf } from './fields.js';
  import Section from './Section.svelte';
  import SectionForm from './SectionForm.svelte';
  import { getSettings } from './settings.svelte.js';

  const settings = getSettings();
  const saved = $derived(settings.view.sessionKeys?.join(', ') ?? '');
  let keys = $derived(saved);
</script>

<Section
  title="Sessions"
  description="How traces are gathered into conversations. A change also regroups what is already stored."
>
  <SectionForm
    changed={(listOf(keys)?.join(', ') ?? '') !== saved}
    patch={() => ({ sessionKeys: listOf(keys) ?? [] })}
  >
    <Field
      label="Session attributes"
      hint="Separated by commas. Tried before the built-in ones, such as gen_ai.conversation.id and session.id."
    >
      <input class="mono" bind:value={keys} placeholder="app.ticket_id" />
    </Field>
  </SectionForm>
</Section>
