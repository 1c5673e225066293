import type { Agents } from '../agents/index.js';
import type { Leases } from '../leases/leases.js';
import type { Models } from '../providers/models.js';
import type { Redactor } from '../redaction/redactor.js';
import type { RunStore } from '../store/run-store.js';
import type { TelemetryStore } from '../store/telemetry-store.js';
import type { Pricer } from '../telemetry/prices.js';

/** What replay needs from the rest of the server. */
export interface ReplayDeps {
  store: RunStore;
  leases: Leases;
  telemetry: TelemetryStore;
  agents: Pick<Agents, 'list' | 'get' | 'forget'>;
  models: Models;
  /** With the prices that are set now. */
  pricer(): Promise<Pricer>;
  /** Null unless redaction is set. */
  redactor(): Promise<Redactor | null>;
}
