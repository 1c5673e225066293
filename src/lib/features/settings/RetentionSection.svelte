<script lang="ts">
  import { api } from '$lib/client/api.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import Field from '$lib/ui/Field.svelte';
  import { formatCount, formatDateTime } from '$lib/ui/format.js';
  import Note from '$lib/ui/Note.svelte';
  import Columns from './Columns.svelte';
  import Section from './Section.svelte';
  import SectionForm from './SectionForm.svelte';
  import { getSettings } from './settings.svelte.js';

  const settings = getSettings();
  const savedDays = $derived(settings.view.retention?.maxAgeDays ?? null);
  const savedSize = $derived(settings.view.retention?.maxSizeMb ?? null);
  let days = $derived(savedDays);
  let size = $derived(savedSize);

  const status = new Resource((signal) => api.get('/api/telemetry-status', {}, signal));
  status.refreshOn('sessions', () => savedDays !== null || savedSize !== null);
  const removed = $derived(status.value?.removed);

  const stricter = $derived(
    (days ?? Infinity) < (savedDays ?? Infinity) || (size ?? Infinity) < (savedSize ?? Infinity),
  );
</script>

<Section
  title="Retention"
  description="The oldest telemetry is deleted once it passes either limit. Runs and reviews stay."
>
  <SectionForm
    changed={days !== savedDays || size !== savedSize}
    destructive={stricter}
    patch={() => ({ retention: { maxAgeDays: days ?? undefined, maxSizeMb: size ?? undefined } })}
  >
    <Columns>
      <Field label="Keep for (days)">
        <input type="number" min="0" step="any" bind:value={days} placeholder="For ever" />
      </Field>
      <Field label="Keep at most (MB)">
        <input type="number" min="0" step="any" bind:value={size} placeholder="No limit" />
      </Field>
    </Columns>
    {#if removed}
      <p class="muted small">
        Retention last deleted telemetry on {formatDateTime(removed.lastAt)}. Deleted so far: sessions
        {formatCount(removed.sessions)}, spans {formatCount(removed.spans)}, logs {formatCount(removed.logs)}.
        Sessions that have lost their start: {formatCount(removed.trimmedSessions)}.
      </p>
    {/if}
    {#if stricter}<Note tone="warning">Saving deletes the telemetry beyond these limits, for good.</Note>{/if}
  </SectionForm>
</Section>
