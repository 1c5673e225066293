<script lang="ts">
  import { api, apiUrl } from '$lib/client/api.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import type { TracePreview } from '$lib/protocol/previews.js';
  import type { TraceRow } from '$lib/protocol/telemetry.js';
  import Button from '$lib/ui/Button.svelte';
  import EmptyState from '$lib/ui/EmptyState.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import Spinner from '$lib/ui/Spinner.svelte';
  import Tabs from '$lib/ui/Tabs.svelte';
  import { messageBlocks, type Block } from '../conversation/blocks.js';
  import Blocks from '../conversation/Blocks.svelte';
  import { FoldState } from '../conversation/fold-state.svelte.js';
  import { LONG_VALUES, unloaded } from '../conversation/long-value-marks.js';
  import { LongValues } from '../conversation/long-values.svelte.js';
  import { isAboutTrace } from './load-trace.js';
  import RecordList, { logRecords } from './RecordList.svelte';

  // A larger trace may hold thousands of messages, so they are loaded only on request.
  const MAX_AUTOLOAD_SPANS = 200;

  let { trace }: { trace: TraceRow } = $props();
  let requested = $state(false);
  let tab = $state('messages');

  const folds = new FoldState().shareAs('trace');
  const traceId = $derived(trace.trace_id);
  const shouldLoad = $derived(requested || trace.span_count <= MAX_AUTOLOAD_SPANS);
  const longValues = new LongValues((path) =>
    api.get(apiUrl('/api/traces/:traceId/value', { traceId }), { path }),
  );
  const detail = new Resource(async (signal) =>
    shouldLoad
      ? longValues.attach(await api.get(apiUrl('/api/traces/:traceId/preview', { traceId }), {}, signal))
      : null,
  ).refreshOn('sessions', (notice) => isAboutTrace(notice, traceId, trace.session_ids));

  function blocksOf(preview: TracePreview): Block[] {
    const long = unloaded(preview, 'userInput');
    const question = {
      type: 'text',
      role: 'user',
      text: preview.userInput ?? '',
      [LONG_VALUES]: long && new Map([['text', long]]),
    } as const;
    return [...(question.text ? [question] : []), ...messageBlocks(preview.agentMessages)];
  }
</script>

{#if !shouldLoad}
  <EmptyState title="Select a span" description="Its messages, attributes, events and logs appear here.">
    <Button onclick={() => (requested = true)}>Load the whole trace's messages and logs</Button>
  </EmptyState>
{:else if detail.value}
  {const blocks = $derived(blocksOf(detail.value))}
  <div>
    <h2>Whole trace</h2>
    <p class="small muted">Select a span to see its own messages, attributes, events and logs.</p>
  </div>
  <Tabs
    label="Trace details"
    options={[
      { value: 'messages', label: 'Messages' },
      { value: 'logs', label: 'Logs', count: detail.value.logs.length },
    ]}
    bind:value={tab}
  />
  <div class="stack" role="tabpanel" aria-label={tab}>
    {#if tab === 'logs'}
      <RecordList
        records={logRecords(detail.value.logs)}
        origin={trace.start_time_unix_nano}
        empty="No log names this trace."
      />
    {:else if blocks.length > 0}
      <Blocks {blocks} {folds} scope="trace" />
    {:else}
      <p class="muted">This trace holds no messages.</p>
    {/if}
  </div>
{:else if detail.error}
  <ErrorNote error={detail.error} onretry={() => detail.refresh()} />
{:else}
  <Spinner label="Loading messages" />
{/if}
