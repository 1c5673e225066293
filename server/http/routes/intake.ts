import { intakeStatus } from '../../../src/lib/protocol/intake.js';
import type { Intake } from '../../otlp/index.js';
import type { TelemetryStore } from '../../store/telemetry-store.js';
import type { Address } from '../entrance.js';
import { route, type Route } from '../route.js';

export function intakeRoutes({
  intake,
}: {
  intake: Intake;
  telemetry: TelemetryStore;
  address: Address;
}): Route[] {
  return [
    route({
      method: 'get',
      path: '/api/intake',
      summary: 'Where to send telemetry, what has arrived, and what was refused',
      access: 'owner',
      answer: intakeStatus,
      handle: () => intake.status(),
    }),
  ];
}
