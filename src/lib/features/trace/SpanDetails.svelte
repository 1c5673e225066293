<script lang="ts">
  import { links } from '$lib/client/links.js';
  import type { SpanDetail } from '$lib/protocol/telemetry.js';
  import Button from '$lib/ui/Button.svelte';
  import DescriptionList from '$lib/ui/DescriptionList.svelte';
  import { formatDateTime, nanosToMs, plural } from '$lib/ui/format.js';
  import Note from '$lib/ui/Note.svelte';
  import Tabs from '$lib/ui/Tabs.svelte';
  import { messageBlocks } from '../conversation/blocks.js';
  import Blocks from '../conversation/Blocks.svelte';
  import { FoldState } from '../conversation/fold-state.svelte.js';
  import { unloaded } from '../conversation/long-value-marks.js';
  import ShortenedNote from '../conversation/ShortenedNote.svelte';
  import AttributeList from './AttributeList.svelte';
  import { isFailed } from './span-tree.js';
  import RecordList, { eventRecords, logRecords } from './RecordList.svelte';

  // An agent resends its whole history with every call, so show only the end of the input at first.
  const LATEST_BLOCKS = 8;

  let { detail }: { detail: SpanDetail } = $props();
  let chosen = $state('messages');

  let expandedSpanId = $state<string>();

  const folds = new FoldState().shareAs('span');
  const { span, logs, input, output } = $derived(detail);
  const sides = $derived(
    Object.entries({ Input: messageBlocks(input), Output: messageBlocks(output) }).filter(
      ([, blocks]) => blocks.length > 0,
    ),
  );
  const tabs = $derived([
    ...(sides.length > 0 ? [{ value: 'messages', label: 'Messages' }] : []),
    { value: 'attributes', label: 'Attributes', count: Object.keys(span.attributes).length },
    { value: 'events', label: 'Events', count: span.events.length },
    { value: 'logs', label: 'Logs', count: logs.length },
  ]);
  const tab = $derived(chosen === 'messages' && sides.length === 0 ? 'attributes' : chosen);
</script>

{#if isFailed(span)}
  <Note tone="danger">
    <span class="plain-text">{span.status_message || 'This span failed, and gave no reason.'}</span>
    <ShortenedNote value={unloaded(span, 'status_message')} what="the message" />
  </Note>
{/if}
<Tabs label="Span details" options={tabs} bind:value={() => tab, (value) => (chosen = value)} />
{#key span.span_id}
  <div class="stack" role="tabpanel" aria-label={tab}>
    {#if tab === 'messages'}
      {#each sides as [title, blocks] (title)}
        {const skipped = $derived(
          title === 'Input' && expandedSpanId !== span.span_id
            ? Math.max(0, blocks.length - LATEST_BLOCKS)
            : 0,
        )}
        <h3>{title}</h3>
        {#if skipped > 0}<Button size="sm" onclick={() => (expandedSpanId = span.span_id)}>
            Show {plural(skipped, 'earlier part')}
          </Button>{/if}
        <Blocks
          blocks={blocks.slice(skipped)}
          {folds}
          scope="{span.span_id}:{title}:{skipped}"
          startsOpen={() => span.role === 'tool'}
        />
      {/each}
    {:else if tab === 'attributes'}
      {#if span.dropped_attributes_count > 0}
        <Note tone="warning">
          The SDK dropped {plural(span.dropped_attributes_count, 'attribute')}. Raise
          <code>OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT</code> to keep them.
        </Note>
      {/if}
      <AttributeList attributes={span.attributes} />
      <h3>Span</h3>
      <DescriptionList
        facts={[
          ['Id', span.span_id],
          ['Parent', span.parent_span_id],
          ['Started', formatDateTime(nanosToMs(span.start_time_unix_nano))],
          ['Library', `${span.scope.name} ${span.scope.version}`.trim() || null],
        ]}
      />
      {#each span.links as link, index (index)}
        <a class="link" href={links.trace(link.trace_id, { span: link.span_id })}>
          Linked span {link.span_id}
        </a>
      {/each}
      <h3>Resource</h3>
      <AttributeList attributes={span.resource_attributes} />
    {:else if tab === 'events'}
      <RecordList
        records={eventRecords(span)}
        origin={span.start_time_unix_nano}
        empty="This span has no events."
      />
    {:else}
      <RecordList
        records={logRecords(logs)}
        origin={span.start_time_unix_nano}
        empty="No log names this span."
      />
    {/if}
  </div>
{/key}
