<script lang="ts" module>
  import type { Json } from '$lib/protocol/json.js';
  import type { LogRecord, Span } from '$lib/protocol/records.js';
  import { unloaded } from '../conversation/long-value-marks.js';
  import type { LongValue } from '../conversation/long-values.svelte.js';

  /** An event or a log record. */
  interface TimedRecord {
    name: string;
    time: string;
    body?: Json;
    longBody?: LongValue;
    attributes: Record<string, Json>;
  }

  export const eventRecords = (span: Span): TimedRecord[] =>
    span.events.map(({ name, time_unix_nano: time, attributes }) => ({ name, time, attributes }));

  export const logRecords = (logs: LogRecord[]): TimedRecord[] =>
    logs.map((log) => ({
      name: [log.severity_text, log.event_name].filter(Boolean).join(' ') || 'log',
      time: log.time_unix_nano,
      body: log.body,
      longBody: unloaded(log, 'body'),
      attributes: log.attributes,
    }));
</script>

<script lang="ts">
  import Button from '$lib/ui/Button.svelte';
  import Fold from '$lib/ui/Fold.svelte';
  import { formatDelta, formatDuration, msBetween, previewJson } from '$lib/ui/format.js';
  import JsonTree from '$lib/ui/JsonTree.svelte';
  import ShortenedNote from '../conversation/ShortenedNote.svelte';
  import AttributeList from './AttributeList.svelte';

  const PAGE_SIZE = 100;

  /** Times are shown relative to `origin`, a timestamp in nanoseconds. */
  let { records, origin, empty }: { records: TimedRecord[]; origin: string; empty: string } = $props();
  let shown = $state(PAGE_SIZE);
</script>

<div>
  {#each records.slice(0, shown) as { name, time, body, longBody, attributes }, index (index)}
    <Fold
      shareAs="record-{index}"
      title="{name} · {formatDelta(msBetween(origin, time), formatDuration)}"
      preview={previewJson(body ?? attributes)}
      open={records.length <= 3}
    >
      {#if body != null}<JsonTree value={body} label="body" />{/if}
      <ShortenedNote value={longBody} what="the body" />
      <AttributeList {attributes} />
    </Fold>
  {:else}
    <p class="muted">{empty}</p>
  {/each}
  {#if records.length > shown}<Button size="sm" onclick={() => (shown += PAGE_SIZE)}>Show more</Button>{/if}
</div>
