<script lang="ts">
  import type { Overview } from '$lib/protocol/telemetry.js';
  import Button from '$lib/ui/Button.svelte';
  import { plural } from '$lib/ui/format.js';
  import Note from '$lib/ui/Note.svelte';

  const MAX_NAMED = 3;

  interface Props {
    overview: Overview;
    onperiod: (period: { from?: number; to?: number }) => void;
  }

  let { overview, onperiod }: Props = $props();

  const { all, bucketMs, bucketStarts, models, uncharted } = $derived(overview);
  const from = $derived(bucketStarts[0] ?? 0);
  const unpriced = $derived(
    models.filter(({ totals }) => totals.partialCost).map(({ model }) => model ?? 'unnamed models'),
  );
  const reasons = $derived(
    [
      all.totals.partial && 'some calls sent no token counts',
      all.totals.partialCost &&
        `no price is known for ${unpriced.slice(0, MAX_NAMED).join(', ') || 'some models'}${unpriced.length > MAX_NAMED ? ' and others' : ''}`,
    ].filter(Boolean),
  );
</script>

{#if uncharted}
  <Note tone="warning">
    {plural(uncharted.earlier + uncharted.later, 'session')} started far from the rest, perhaps by a wrong clock.
    The totals include {uncharted.earlier + uncharted.later === 1 ? 'it' : 'them'}, and the charts do not.
    {#snippet actions()}
      {#if uncharted.earlier > 0}
        <Button size="sm" onclick={() => onperiod({ to: from })}>Show the earlier</Button>
      {/if}
      {#if uncharted.later > 0}
        <Button size="sm" onclick={() => onperiod({ from: from + bucketMs * bucketStarts.length })}>
          Show the later
        </Button>
      {/if}
    {/snippet}
  </Note>
{/if}
{#if reasons.length > 0}
  <p class="small muted">Figures are unknown, or lower bounds (≥), where {reasons.join(', and where ')}.</p>
{/if}
