<script lang="ts">
  import { api, apiUrl } from '$lib/client/api.js';
  import { Resource } from '$lib/client/resource.svelte.js';
  import type { TraceDetail, TraceRow } from '$lib/protocol/telemetry.js';
  import Button from '$lib/ui/Button.svelte';
  import EmptyState from '$lib/ui/EmptyState.svelte';
  import ErrorNote from '$lib/ui/ErrorNote.svelte';
  import Spinner from '$lib/ui/Spinner.svelte';
  import Tabs from '$lib/ui/Tabs.svelte';
  import { messageBlocks, type Block } from '../conversation/blocks.js';
  import Blocks from '../conversation/Blocks.svelte';
  import { FoldState } from '../conversation/fold-state.svelte.js';
  import { isAboutTrace } from './load-trace.js';
  import RecordList, { logRecords } from './RecordList.svelte';

  // The whole trace includes every attribute of every span, so a larger one is loaded only on request.
  const MAX_AUTOLOAD_SPANS = 200;

  let { trace }: { trace: TraceRow } = $props();
  let requested = $state(false);
  let tab = $state('messages');

  const folds = new FoldState().shareAs('trace');
  const traceId = $derived(trace.trace_id);
  const shouldLoad = $derived(requested || trace.span_count <= MAX_AUTOLOAD_SPANS);
  const detail = new Resource(async (signal) =>
    shouldLoad ? api.get(apiUrl('/api/traces/:traceId', { traceId }), {}, signal) : null,
  ).refreshOn('sessions', (notice) => isAboutTrace(notice, traceId, trace.session_ids));

  function blocksOf({ userInput, agentMessages }: TraceDetail['messages']): Block[] {
    const question: Block[] = userInput ? [{ type: 'text', role: 'user', text: userInput }] : [];
    return [...question, ...messageBlocks(agentMessages)];
  }
</script>

{#if !shouldLoad}
  <EmptyState title="Select a span" description="Its messages, attributes, events and logs appear here.">
    <Button onclick={() => (requested = true)}>Load the whole trace's messages and logs</Button>
  </EmptyState>
{:else if detail.value}
  {const blocks = $derived(blocksOf(detail.value.messages))}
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
