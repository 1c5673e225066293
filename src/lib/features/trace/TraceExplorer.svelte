<script lang="ts">
  import { page } from '$app/state';
  import { links } from '$lib/client/links.js';
  import { updateQuery } from '$lib/client/update-query.js';
  import type { TraceOutline } from '$lib/protocol/telemetry.js';
  import Button from '$lib/ui/Button.svelte';
  import CopyButton from '$lib/ui/CopyButton.svelte';
  import { formatCount, formatDuration, nanosToMs, plural } from '$lib/ui/format.js';
  import PageHeader from '$lib/ui/PageHeader.svelte';
  import RelativeTime from '$lib/ui/RelativeTime.svelte';
  import SearchBox from '$lib/ui/SearchBox.svelte';
  import Switch from '$lib/ui/Switch.svelte';
  import CircleAlert from '@lucide/svelte/icons/circle-exclamation-point';
  import ZoomOut from '@lucide/svelte/icons/zoom-out';
  import SpanPanel from './SpanPanel.svelte';
  import { TraceView } from './trace-view.svelte.js';
  import Waterfall from './Waterfall.svelte';
  import WholeTracePanel from './WholeTracePanel.svelte';

  /** `runId` is the run that the user came from. */
  let { outline, runId }: { outline: TraceOutline; runId: string | null } = $props();

  const view = new TraceView(() => outline);
  const trace = $derived(outline.trace);
  const back = $derived.by(() => {
    if (runId) return { href: links.run(runId), label: 'Back to the room' };
    const params = page.url.searchParams;
    const origin = trace.session_ids.find((id) => id === params.get('session'));
    const sessionId = view.selected?.span.session_id ?? origin ?? trace.session_ids[0];
    if (!sessionId) return undefined;
    const turn = sessionId === origin ? /^\d+$/.exec(params.get('turn') ?? '') : null;
    const href = turn
      ? links.session(sessionId, Number(turn[0]))
      : links.sessionAtTrace(sessionId, trace.trace_id);
    return { href, label: 'Session' };
  });
</script>

<div class="head">
  <PageHeader title={trace.name || 'Trace'} {back}>
    {#snippet meta()}
      {#if trace.service_name}<span>{trace.service_name}</span>{/if}
      <span>{plural(view.nodes.length, 'span')}</span>
      <span>{view.isTimed ? formatDuration(view.totalMs) : 'duration unknown'}</span>
      <RelativeTime time={nanosToMs(trace.start_time_unix_nano)} />
      <span class="row wide-only">
        <span class="mono">{trace.trace_id}</span><CopyButton
          text={trace.trace_id}
          label="Copy the trace id"
        />
      </span>
    {/snippet}
  </PageHeader>
</div>
<div class="body">
  <div class="spans grow">
    <div class="tools row wrap">
      <SearchBox
        label="Filter spans by name"
        value={view.query}
        onsearch={(find) => updateQuery({ find }, 'replace')}
        onnext={(backwards) => view.step(backwards ? -1 : 1)}
      />
      {#if view.zoomed}<Button size="sm" icon={ZoomOut} onclick={() => view.zoomTo(null)}>
          Zoom out
        </Button>{/if}
      <span class="spacer wide-only"></span>
      {#if view.failures.length > 0}
        <Button size="sm" tone="danger" icon={CircleAlert} onclick={() => view.nextFailure()}>
          Next error ({formatCount(view.failures.length)})
        </Button>
      {/if}
      {#if view.frameworkSpans.size > 0}
        <Switch
          label="Show {plural(view.frameworkSpans.size, 'framework span')}"
          checked={view.showsAll}
          onchange={(all) => updateQuery({ all: all || null }, 'replace')}
        />
      {/if}
    </div>
    <Waterfall {view} />
  </div>
  <aside aria-label="Details">
    <div class="stack">
      {#if view.selectedId}<SpanPanel {trace} spanId={view.selectedId} {view} />{:else}<WholeTracePanel
          {trace}
        />{/if}
    </div>
  </aside>
</div>

<style>
  .head {
    padding: var(--space-3) var(--gutter);
    border-bottom: 1px solid var(--border);
    background: var(--surface);
  }
  .body {
    display: flex;
    flex: 1;
    min-height: 0;
    background: var(--surface);
  }
  .spans {
    display: flex;
    flex-direction: column;
    min-height: 0;
  }
  .tools {
    --search-width: 260px;
    gap: var(--space-1) var(--space-3);
    padding: var(--space-2) var(--space-4) var(--space-2) var(--gutter);
    border-bottom: 1px solid var(--border);
  }
  aside {
    position: relative;
    flex: 0 0 clamp(340px, 36%, 640px);
    min-width: 0;
    padding: var(--space-4) 20px;
    overflow-y: auto;
    border-left: 1px solid var(--border);
    background: var(--bg);
  }
  @media (max-width: 900px) {
    .body {
      flex-direction: column;
    }
    aside {
      flex-basis: 50%;
      padding-inline: var(--gutter);
      border-top: 1px solid var(--border-strong);
      border-left: 0;
    }
  }
  .spacer {
    margin-left: auto;
  }
</style>
