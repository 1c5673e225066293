<script lang="ts">
  import { api, apiUrl } from '$lib/client/api.js';
  import { links } from '$lib/client/links.js';
  import { getMe } from '$lib/client/me.svelte.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import type { TraceRow } from '$lib/protocol/telemetry.js';
  import Button from '$lib/ui/Button.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import { formatDuration } from '$lib/ui/format.js';
  import Spinner from '$lib/ui/Spinner.svelte';
  import Repeat from '@lucide/svelte/icons/repeat';
  import X from '@lucide/svelte/icons/x';
  import ZoomIn from '@lucide/svelte/icons/zoom-in';
  import { LongValues } from '../conversation/long-values.svelte.js';
  import { isAboutTrace } from './load-trace.js';
  import { SPAN_ROLES } from './span-roles.js';
  import { labelOf } from './span-tree.js';
  import SpanDetails from './SpanDetails.svelte';
  import type { TraceView } from './trace-view.svelte.js';

  let { trace, spanId, view }: { trace: TraceRow; spanId: string; view: TraceView } = $props();

  const me = getMe();
  const traceId = $derived(trace.trace_id);
  const longValues = $derived.by(() => {
    const [url, span] = [apiUrl('/api/traces/:traceId/value', { traceId }), spanId];
    return new LongValues((path) => api.get(url, { spanId: span, path }));
  });
  const detail = new Resource(async (signal) =>
    longValues.attach(
      await api.get(apiUrl('/api/traces/:traceId/spans/:spanId/preview', { traceId, spanId }), {}, signal),
    ),
  ).refreshOn('sessions', (notice) => isAboutTrace(notice, traceId, trace.session_ids));
  const node = $derived(view.selected);
</script>

<div class="heading">
  <div class="grow">
    <h2 class="plain-text">{node?.span.name ?? spanId}</h2>
    {#if node}
      <p class="small muted">
        {SPAN_ROLES[node.span.role].label}
        {labelOf(node.span)} · {node.isTimed ? formatDuration(node.durationMs) : 'duration unknown'}
        {#if node.isTimed && !node.hasWrongClock}· starts at {formatDuration(node.startMs)}{/if}
        {#if node.span.service_name}· {node.span.service_name}{/if}
      </p>
    {/if}
  </div>
  <Button
    variant="ghost"
    size="sm"
    icon={ZoomIn}
    label="Zoom to this span"
    onclick={() => view.zoomTo(spanId)}
  />
  <Button variant="ghost" size="sm" icon={X} label="Close the span" onclick={() => view.select(null)} />
</div>
{#if me.may('replay') && node?.span.role === 'model' && node.span.session_id}
  <div>
    <Button size="sm" icon={Repeat} href={links.compare(node.span.session_id, { spanId })}>
      Replay this call
    </Button>
  </div>
{/if}
{#if detail.error}
  <ErrorNote error={detail.error} onretry={() => detail.refresh()} />
{:else if detail.value}
  <SpanDetails detail={detail.value} />
{:else}
  <Spinner label="Loading the span" />
{/if}

<style>
  .heading {
    display: flex;
    gap: var(--space-1);
  }
</style>
