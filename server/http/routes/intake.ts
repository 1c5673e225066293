import type { Intake } from '../../otlp/index.js';
import type { TelemetryStore } from '../../store/telemetry-store.js';
import type { Address } from '../entrance.js';
import type { Route } from '../route.js';

export function intakeRoutes(_parts: {
  intake: Intake;
  telemetry: TelemetryStore;
  address: Address;
}): Route[] {
  return [];
}
