import { z } from 'zod';
import { id, paging, unixNano } from './common.js';
import { message } from './conversation.js';
import { logRecord, span } from './records.js';
import { scoreSummary } from './scores.js';

export const sessionRow = z
  .object({
    session_id: z.string(),
    service_name: z.string().nullable(),
    user_id: z.string().nullable(),
    first_message: z.string().nullable(),
    start_time_unix_nano: unixNano,
    end_time_unix_nano: unixNano,
    turn_count: z.number(),
    tool_call_count: z.number(),
    error_count: z.number(),
    /** How many of those are tool results that read as errors, although nothing marked them as failed. */
    likely_error_count: z.number().optional(),
    environment: z.string().optional(),
    release: z.string().optional(),
    models: z.array(z.string()),
    duration_ms: z.number().nullable(),
    input_tokens: z.number().nullable(),
    output_tokens: z.number().nullable(),
    total_tokens: z.number().nullable(),
    estimated_cost: z.number().nullable(),
    partial: z.boolean(),
    partial_cost: z.boolean(),
    /** Some turns have no duration, so `duration_ms` is a lower bound. */
    partial_duration: z.boolean().optional(),
    inferred: z.boolean(),
    /** The scores of the session and its turns, by name. Absent if it has none. */
    scores: z.array(scoreSummary).optional(),
    /** With `q`: a matching passage, split into pieces so that highlighting needs no markup. */
    snippet: z.array(z.object({ text: z.string(), match: z.boolean() })).optional(),
  })
  .meta({ id: 'SessionRow' });
export type SessionRow = z.infer<typeof sessionRow>;

const text = z.string().max(1000);
const repeatable = z.preprocess((value) => (typeof value === 'string' ? [value] : value), z.array(text));

export const sessionFilter = z.object({
  q: text.optional().meta({ description: 'Words, all of which must occur. Quotes make a phrase' }),
  from: z.coerce.number().optional().meta({ description: 'Started at or after, in ms since 1970' }),
  to: z.coerce.number().optional().meta({ description: 'Started before, in ms since 1970' }),
  service: text.optional(),
  environment: text.optional(),
  release: text.optional(),
  user: text.optional(),
  model: text.optional(),
  tool: text.optional(),
  errors: z.stringbool().optional(),
  minCost: z.coerce.number().optional(),
  maxCost: z.coerce.number().optional(),
  attr: repeatable.optional().meta({ description: '`key=value` on any span, log or resource; repeatable' }),
  score: repeatable
    .optional()
    .meta({ description: "A score's name, one of `=`, `<`, `<=`, `>` and `>=`, and a value; repeatable" }),
  set: text.optional().meta({ description: 'The id of a saved set' }),
  replays: z.stringbool().optional().meta({ description: 'Include sessions that replays created' }),
});
export type SessionFilter = z.infer<typeof sessionFilter>;

export const sessionQuery = sessionFilter.extend({
  sort: z.enum(['start', 'duration', 'turns', 'tools', 'errors', 'tokens', 'cost']).default('start'),
  sortScore: text.optional().meta({ description: 'Sorts by the mean of this score, in place of `sort`' }),
  order: z.enum(['asc', 'desc']).default('desc'),
  ...paging(1000),
});
export type SessionQuery = z.infer<typeof sessionQuery>;

const facet = z.array(z.object({ value: z.string(), count: z.number() }));
/** How many sessions match a filter, and the values that each filter can take. */
export const sessionFacets = z.object({
  total: z.number(),
  services: facet,
  environments: facet,
  releases: facet,
  users: facet,
  models: facet,
  tools: facet,
});
export type SessionFacets = z.infer<typeof sessionFacets>;

const overviewTotals = z.object({
  sessions: z.number(),
  calls: z.number(),
  /** For one model, its failed calls. For `all`, failed tools and turns too, as in the session list. */
  errors: z.number(),
  inputTokens: z.number().nullable(),
  outputTokens: z.number().nullable(),
  cost: z.number().nullable(),
  /** Some call sent no usage, or has no price, so the sums are lower bounds. */
  partial: z.boolean(),
  partialCost: z.boolean(),
  latencyP50: z.number().nullable(),
  latencyP95: z.number().nullable(),
  latencyP99: z.number().nullable(),
});
export type OverviewTotals = z.infer<typeof overviewTotals>;
const overviewSeries = z.object({ totals: overviewTotals, buckets: z.array(overviewTotals) });
/** The sum of the models or groups that are too many to have a series each. */
const overviewRest = z.object({ count: z.number(), totals: overviewTotals.omit({ sessions: true }) });

export const overviewGrouping = z.enum(['environment', 'release', 'service']);
export type OverviewGrouping = z.infer<typeof overviewGrouping>;
export const overviewQuery = sessionFilter.extend({ groupBy: overviewGrouping.optional() });
export type OverviewQuery = z.infer<typeof overviewQuery>;

/** Model calls over time. Each `buckets` list parallels `bucketStarts` (ms). Latency is per call, in ms. */
export const overview = z.object({
  bucketMs: z.number(),
  bucketStarts: z.array(z.number()),
  all: overviewSeries,
  /** The busiest first. */
  models: z.array(overviewSeries.extend({ model: z.string().nullable() })),
  otherModels: overviewRest.optional(),
  /** With `groupBy`: the sessions of each value, busiest first. Null stands for those that have none. */
  groupBy: overviewGrouping.optional(),
  groups: z.array(overviewSeries.extend({ value: z.string().nullable() })).optional(),
  otherGroups: overviewRest.optional(),
  /** Sessions that started far from the rest, as with a wrong clock. They are in the totals, but in no bucket. */
  uncharted: z.object({ earlier: z.number(), later: z.number() }).optional(),
});
export type Overview = z.infer<typeof overview>;

export const traceRow = z
  .object({
    trace_id: z.string(),
    name: z.string(),
    service_name: z.string().nullable(),
    session_ids: z.array(z.string()),
    start_time_unix_nano: unixNano,
    end_time_unix_nano: unixNano,
    span_count: z.number(),
    error_count: z.number(),
    /** It was imported from a file that gave no durations, so its times only give the order. */
    untimed: z.boolean().optional(),
  })
  .meta({ id: 'TraceRow' });
export type TraceRow = z.infer<typeof traceRow>;

/** How the trace view classifies a span. `other` covers framework and infrastructure spans. */
export const spanRole = z.enum(['agent', 'model', 'tool', 'other']);
export type SpanRole = z.infer<typeof spanRole>;

export const traceSpan = span.extend({ role: spanRole, session_id: z.string().nullable() });
export type TraceSpan = z.infer<typeof traceSpan>;

export const traceDetail = z.object({
  trace: traceRow,
  spans: z.array(traceSpan),
  logs: z.array(logRecord),
  messages: z.object({
    userInput: z.string().nullable(),
    llmOutput: z.string().nullable(),
    agentMessages: z.array(message),
  }),
});
export type TraceDetail = z.infer<typeof traceDetail>;

/** A trace without attributes: enough for a waterfall, and small even with 10,000 spans. */
export const traceOutline = z.object({
  trace: traceRow,
  spans: z.array(
    traceSpan
      .pick({
        span_id: true,
        parent_span_id: true,
        name: true,
        start_time_unix_nano: true,
        end_time_unix_nano: true,
        status_code: true,
        role: true,
        session_id: true,
      })
      .extend({
        service_name: z.string().nullable(),
        /** The name of the span's tool, model or sub-agent. */
        label: z.string().nullable(),
        untimed: z.boolean().optional(),
      }),
  ),
});
export type TraceOutline = z.infer<typeof traceOutline>;

export const spanDetail = z.object({
  span: traceSpan,
  logs: z.array(logRecord),
  input: z.array(message),
  output: z.array(message),
});
export type SpanDetail = z.infer<typeof spanDetail>;

export const sessionSet = z.object({ id: z.string(), name: z.string(), sessionIds: z.array(z.string()) });
export type SessionSet = z.infer<typeof sessionSet>;

export const MAX_SET_SIZE = 10_000;
export const newSessionSet = z.object({
  name: z.string().trim().min(1).max(200),
  sessionIds: z.array(id).min(1).max(MAX_SET_SIZE),
});
export type NewSessionSet = z.infer<typeof newSessionSet>;

export const telemetryStatus = z.object({
  sessions: z.number(),
  spans: z.number(),
  logs: z.number(),
  bytes: z.number(),
  /** The progress of re-deriving sessions after an upgrade or a change of settings. Otherwise null. */
  rederiving: z.object({ done: z.number(), total: z.number(), upgrade: z.boolean().optional() }).nullable(),
  /** What could not be derived again, and keeps its earlier reading. `items` has the first 20. */
  setAside: z
    .object({
      count: z.number(),
      items: z.array(z.object({ kind: z.enum(['trace', 'session', 'log']), id: z.string() })),
    })
    .optional(),
  /** What retention has removed in all, if anything. `trimmedSessions` are still stored, without their start. */
  removed: z
    .object({
      sessions: z.number(),
      spans: z.number(),
      logs: z.number(),
      trimmedSessions: z.number(),
      lastAt: z.string(),
    })
    .optional(),
});
export type TelemetryStatus = z.infer<typeof telemetryStatus>;
