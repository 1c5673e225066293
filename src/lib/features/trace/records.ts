import type { LogRecord, Span } from '$lib/protocol/records.js';
import type { TimedRecord } from './RecordList.svelte';

export const eventRecords = (span: Span): TimedRecord[] =>
  span.events.map(({ name, time_unix_nano: time, attributes }) => ({ name, time, attributes }));

export const logRecords = (logs: LogRecord[]): TimedRecord[] =>
  logs.map((log) => ({
    name: [log.severity_text, log.event_name].filter(Boolean).join(' ') || 'log',
    time: log.time_unix_nano,
    body: log.body,
    attributes: log.attributes,
  }));
