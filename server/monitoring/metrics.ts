import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { TelemetryStatus } from '../../src/lib/protocol/telemetry.js';

/** The figures of one node, and of the store that all nodes share. */
export interface Figures {
  ingest: { spans: number; logs: number; refusals: ReadonlyMap<number, number> };
  sockets: { documents: number; events: number };
  leases: number;
  /** Null without Redis. */
  redis: { connected: boolean; nodes: number } | null;
  store: TelemetryStatus;
}

interface Series {
  name: string;
  help: string;
  label?: string;
  /** One value, a value for each label, or null to leave the series out. */
  read(figures: Figures): number | Record<string, number> | null;
}

// Prometheus names a counter with `_total`. The rest are gauges.
const SERIES: Series[] = [
  {
    name: 'ingest_records_total',
    help: 'Spans and logs that this node has accepted over OTLP',
    label: 'signal',
    read: ({ ingest: { spans, logs } }) => ({ spans, logs }),
  },
  {
    name: 'ingest_refusals_total',
    help: 'OTLP requests that this node has refused. Status 200 means that a part was skipped or changed',
    label: 'status',
    read: ({ ingest }) => Object.fromEntries(ingest.refusals),
  },
  { name: 'sockets', help: 'Open sockets on this node', label: 'kind', read: ({ sockets }) => sockets },
  { name: 'leases', help: 'Runs, experiments and jobs that this node holds', read: ({ leases }) => leases },
  {
    name: 'redis_up',
    help: 'Whether this node reaches Redis',
    read: ({ redis }) => redis && Number(redis.connected),
  },
  {
    name: 'nodes',
    help: 'Nodes that this one hears, itself included',
    read: ({ redis }) => redis && redis.nodes,
  },
  {
    name: 'stored',
    help: 'Sessions, spans and logs in the store',
    label: 'kind',
    read: ({ store: { sessions, spans, logs } }) => ({ sessions, spans, logs }),
  },
  { name: 'stored_bytes', help: 'The size of the stored telemetry', read: ({ store }) => store.bytes },
  {
    name: 'rederivation_remaining',
    help: 'Steps left until all stored telemetry has been read again',
    read: ({ store: { rederiving } }) => (rederiving ? rederiving.total - rederiving.done : 0),
  },
  {
    name: 'set_aside',
    help: 'Traces, sessions and logs that could not be read again',
    read: ({ store }) => store.setAside?.count ?? 0,
  },
];

/** Lockstep's metrics in Prometheus's text format. */
export class Metrics {
  readonly #kept = new Registry();
  readonly requests = new Histogram({
    name: 'lockstep_http_request_duration_seconds',
    help: 'The time that API requests took',
    labelNames: ['method', 'route', 'status'] as const,
    buckets: [0.005, 0.025, 0.1, 0.5, 2.5, 10],
    registers: [this.#kept],
  });
  readonly contentType: string = this.#kept.contentType;

  constructor() {
    collectDefaultMetrics({ register: this.#kept });
  }

  text(figures: Figures): Promise<string> {
    const now = new Registry();
    for (const { name, help, label, read } of SERIES) {
      const values = read(figures);
      if (values === null) continue;
      const options = { name: `lockstep_${name}`, help, labelNames: label ? [label] : [], registers: [now] };
      const metric = name.endsWith('_total') ? new Counter(options) : new Gauge(options);
      if (typeof values === 'number') metric.inc(values);
      else for (const [key, value] of Object.entries(values)) metric.labels(key).inc(value);
    }
    return Registry.merge([this.#kept, now]).metrics();
  }
}
