import { createServer, type Server } from 'node:http';
import type { Notice } from '../../src/lib/protocol/notices.js';
import type { Channel } from '../common/channel.js';
import type { TelemetryStore } from '../store/telemetry-store.js';

export interface ReceiverOptions {
  host: string;
  otlpPort: number;
  grpcPort?: number;
  ingestToken?: string;
}

export interface Intake {
  /** Null until `listen` has resolved. */
  readonly otlpUrl: string | null;
  listen(options: ReceiverOptions): Promise<{ otlpServer: Server; otlpUrl: string; grpcPort: number | null }>;
  close(): Promise<void>;
}

export function createIntake(_parts: { telemetry: TelemetryStore; notices: Channel<Notice> }): Intake {
  return {
    otlpUrl: null,
    listen: async () => ({ otlpServer: createServer(), otlpUrl: '', grpcPort: null }),
    close: async () => {},
  };
}
