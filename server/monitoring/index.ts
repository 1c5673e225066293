import type { RequestHandler } from 'express';
import type { Bus } from '../cluster/bus.js';
import type { Sql } from '../store/sql/sql.js';
import type { TelemetryStore } from '../store/telemetry-store.js';
import { withinSeconds } from '../util/timeouts.js';
import type { Figures, Metrics } from './metrics.js';

const READY_WITHIN_SECONDS = 3;

export interface MonitoringDeps {
  sql: Sql;
  bus: Bus;
  telemetry: Pick<TelemetryStore, 'status'>;
  ingest: { totals: Figures['ingest'] };
  live: { sockets(): Figures['sockets'] };
  leases: { held: number };
}

/** Tells a load balancer whether this node can serve, and Prometheus how it is doing. */
export class Monitoring {
  readonly #deps: MonitoringDeps;
  /** Most servers are never scraped, so the library loads, and requests are timed, from the first scrape on. */
  #metrics: Metrics | undefined;

  constructor(deps: MonitoringDeps) {
    this.#deps = deps;
  }

  /** Throws unless the database answers. A node without Redis still stores and serves, so it counts as ready. */
  async readiness(): Promise<{ ready: true; redis?: 'up' | 'down' }> {
    const { sql, bus } = this.#deps;
    await withinSeconds(READY_WITHIN_SECONDS, 'The database', undefined, () => sql.value('SELECT 1'));
    return { ready: true, ...(bus.isShared && { redis: bus.connected ? 'up' : 'down' }) };
  }

  async scrape(): Promise<{ contentType: string; text: string }> {
    const { bus, telemetry, ingest, live, leases } = this.#deps;
    const { Metrics } = await import('./metrics.js');
    const metrics = (this.#metrics ??= new Metrics());
    const text = await metrics.text({
      ingest: ingest.totals,
      sockets: live.sockets(),
      leases: leases.held,
      redis: bus.isShared ? { connected: bus.connected, nodes: bus.nodes.length + 1 } : null,
      store: await telemetry.status(),
    });
    return { contentType: metrics.contentType, text };
  }

  /** Labels each request with its route's pattern. Its real path holds ids, and sometimes a secret. */
  readonly timeRequests: RequestHandler = (request, response, next) => {
    const stop = this.#metrics?.requests.startTimer();
    if (stop) {
      response.once('finish', () => {
        const route = (request.route as { path: string } | undefined)?.path;
        if (route) stop({ method: request.method, route, status: response.statusCode });
      });
    }
    next();
  };
}
