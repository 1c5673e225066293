import type { Attributes, LogRecord, Span } from '../../../src/lib/protocol/records.js';
import { asId, asText, fillMissing, firstOf, toText } from '../content/values.js';
import { deploymentOf, type Deployment } from '../deployment.js';
import { eventName, type ParsedRecord } from '../dialects/dialect.js';
import {
  isContentEvent,
  readContentEvent,
  readContentEvents,
  type ContentEvent,
  type EventContent,
} from '../dialects/genai-events.js';
import { readEvent, readSpan, USER_KEYS } from '../dialects/index.js';
import { fingerprint } from '../fingerprint.js';
import { tiersOf, type NamedTiers } from '../service-tier.js';
import { agentNamedBy } from './agent-names.js';
import { CONTENT_FIELDS, contentOf, type Content, type ContentField } from './content.js';
import { builtInSession, configuredSession, isReplayProgram, type ReadOptions } from './session-ids.js';
import { ERROR_STATUS, isUntimed, serviceOf, type RecordHead } from './summary.js';

/** What the dialects found in a record. */
export type Fields = Omit<ParsedRecord, ContentField> & { [Field in ContentField]?: Content | null };

/** What is read from a resource. */
export interface Origin extends Deployment {
  service: string | null;
  isReplayProgram: boolean;
}

/** All that the rules of a trace need of one span or log. It is plain data, which the rules never change. */
export interface Reading extends RecordHead, Deployment {
  origin: Origin;
  dialect: string | null;
  parsed: Fields;
  /** Set for a log that holds part of a call's content. `isOfOtherRole`: it is a message, but not the user's. */
  event?: Omit<EventContent, 'parsed'> & { isOfOtherRole: boolean };
  configuredSession?: string;
  builtInSession?: string;
  userId?: string;
  /** A span's instrumentation scope. */
  scope?: string;
  /** The agent that a model call names. */
  agent?: string;
  tiers?: NamedTiers;
  /** Equal for the two spans of a streamed call. */
  stream?: string;
  hasDroppedAttributes?: boolean;
  isMcp?: boolean;
  /** Only a store adds these: roughly the size of the record, and its tokens for the attribute index. */
  size?: number;
  words?: string[];
  resourceWords?: string[];
}

const origins = new WeakMap<Attributes, Origin>();

function originOf(resource: Attributes): Origin {
  let origin = origins.get(resource);
  if (!origin) {
    const service = serviceOf(resource);
    origin = { service, isReplayProgram: isReplayProgram(resource), ...deploymentOf(resource) };
    origins.set(resource, origin);
  }
  return origin;
}

function errorOf({ status_code, status_message, attributes, events }: Span): string | undefined {
  const type = asText(attributes['error.type']);
  if (status_code !== ERROR_STATUS && type === undefined) return undefined;
  const exception = events.find((event) => event.name === 'exception')?.attributes['exception.message'];
  return (
    asText(status_message) ?? asText(exception) ?? asText(attributes['error.message']) ?? type ?? 'Failed'
  );
}

/** Takes over `parsed`, which the dialects made for this record alone. */
function fieldsOf(parsed: ParsedRecord): Fields {
  const fields = parsed as Fields;
  for (const field of CONTENT_FIELDS) if (parsed[field] != null) fields[field] = contentOf(parsed[field]);
  return fields;
}

/** Adds what any record's attributes can say. */
function withAttributes(reading: Reading, record: Span | LogRecord, { sessionKeys }: ReadOptions): Reading {
  const { attributes } = record;
  const { parsed, event } = reading;
  const mayBeCall = parsed.kind === 'model' || parsed.kind === 'embedding' || parsed.usage || event;
  return fillMissing(reading, {
    // Session ids are keys in a database and in URLs, neither of which can hold a lone surrogate.
    configuredSession: configuredSession(record, { sessionKeys })?.toWellFormed(),
    builtInSession: builtInSession(attributes)?.toWellFormed(),
    userId: firstOf(attributes, USER_KEYS, asId),
    ...deploymentOf(attributes),
    agent: mayBeCall ? agentNamedBy(attributes) : undefined,
    tiers: mayBeCall ? tiersOf(attributes) : undefined,
    isUntimed: isUntimed(record) || undefined,
    isMcp: 'mcp.method.name' in attributes || undefined,
  });
}

export function readingOfSpan(span: Span, options: ReadOptions): Reading {
  let found = readSpan(span);
  const events = span.events.filter(isContentEvent);
  if (events.length > 0) {
    found ??= { dialect: 'genai', parsed: { kind: 'chain' } };
    fillMissing(found.parsed, readContentEvents(events));
  }
  const parsed = found?.parsed ?? {};
  parsed.error ??= errorOf(span);
  const reading: Reading = {
    spanId: span.span_id,
    parentId: span.parent_span_id,
    name: span.name,
    start: span.start_time_unix_nano,
    end: span.end_time_unix_nano,
    origin: originOf(span.resource_attributes),
    dialect: found?.dialect ?? null,
    scope: span.scope.name,
    stream: parsed.streamPart && fingerprint(`${parsed.model} ${toText(parsed.input ?? '')}`),
    parsed: fieldsOf(parsed),
  };
  if (span.status_code === ERROR_STATUS) reading.hasFailed = true;
  if (span.dropped_attributes_count > 0) reading.hasDroppedAttributes = true;
  return withAttributes(reading, span, options);
}

export const contentEventOf = (log: LogRecord): ContentEvent => ({
  name: eventName(log),
  body: log.body,
  attributes: log.attributes,
});

/** Logs that arrived later have a higher `order`. */
export function readingOfLog(log: LogRecord, order: number, options: ReadOptions): Reading {
  const found = readEvent(log);
  const event = contentEventOf(log);
  const content = !found && isContentEvent(event) ? readContentEvent(event) : undefined;
  const reading: Reading = {
    spanId: null,
    parentId: log.span_id,
    order,
    name: log.event_name,
    start: log.time_unix_nano,
    end: log.time_unix_nano,
    origin: originOf(log.resource_attributes),
    dialect: found?.dialect ?? null,
    parsed: fieldsOf((found ?? content)?.parsed ?? {}),
    event: content && {
      message: content.message,
      reply: content.reply,
      isOfOtherRole: /\.(?:system|assistant|tool)\.message$/.test(event.name),
    },
  };
  return withAttributes(reading, log, options);
}
