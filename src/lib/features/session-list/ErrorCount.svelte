<script lang="ts">
  import type { SessionRow } from '$lib/protocol/telemetry.js';
  import Badge from '$lib/ui/Badge.svelte';
  import { formatCount, plural } from '$lib/ui/format.js';

  /** Set `named` where no column heading says what is counted. */
  let { row, named = false }: { row: SessionRow; named?: boolean } = $props();

  const count = $derived(row.error_count);
  const likely = $derived(row.likely_error_count ?? 0);
  const text = $derived.by(() => {
    if (likely < count) return named ? plural(count, 'error') : formatCount(count);
    return named ? plural(count, 'likely failure') : `${formatCount(count)} likely`;
  });
</script>

<Badge
  tone={likely < count ? 'danger' : 'warning'}
  title={likely > 0
    ? `${plural(likely, 'tool result reads', 'tool results read')} as an error, although nothing marked the call as failed.`
    : undefined}
>
  {text}
</Badge>
