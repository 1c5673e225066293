<script lang="ts">
  import Field from '$lib/ui/Field.svelte';
  import Columns from './Columns.svelte';
  import { listOf } from './fields.js';
  import RedactionPreview from './RedactionPreview.svelte';
  import Section from './Section.svelte';
  import SectionForm from './SectionForm.svelte';
  import { getSettings } from './settings.svelte.js';

  const settings = getSettings();
  const savedKeys = $derived(settings.view.redact?.keys?.join('\n') ?? '');
  const savedPatterns = $derived(settings.view.redact?.patterns?.join('\n') ?? '');
  let keys = $derived(savedKeys);
  let patterns = $derived(savedPatterns);

  // Spaces count in a pattern, so its lines are not trimmed.
  const redact = $derived({
    keys: listOf(keys, /[\n,;]/) ?? [],
    patterns: patterns.split('\n').filter((line) => line.trim()),
  });
</script>

<Section title="Redaction" description="Replaced before it is stored. What is already stored stays as it is.">
  <SectionForm
    changed={redact.keys.join('\n') !== savedKeys || redact.patterns.join('\n') !== savedPatterns}
    patch={() => ({ redact })}
  >
    <Columns>
      <Field label="Keys" hint="One a line, or with commas. Attributes and JSON keys; * stands for anything.">
        <textarea class="mono" rows="3" spellcheck="false" bind:value={keys} placeholder="authorization"
        ></textarea>
      </Field>
      <Field label="Patterns" hint="One regular expression a line, in RE2 syntax.">
        <textarea class="mono" rows="3" spellcheck="false" bind:value={patterns} placeholder="sk-[A-Za-z0-9]+"
        ></textarea>
      </Field>
    </Columns>
    <RedactionPreview {redact} />
  </SectionForm>
</Section>
