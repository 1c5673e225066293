// The thread that writes telemetry.
import { workerData } from 'node:worker_threads';
import type { Settings } from '../../../src/lib/protocol/settings.js';
import type { TelemetryDatabase } from '../../store/sql/telemetry/database.js';
import type { ReadSource } from '../../store/sql/telemetry/read-connections.js';
import { explainDatabaseError } from '../../store/sql/telemetry/worker-client.js';
import { connectToParent } from '../../util/worker-rpc.js';
import { WriteService, type WriteEvents } from './write-service.js';

export interface WriteWorkerOptions {
  source: ReadSource;
  idSecret?: string;
  settings: Settings;
}

const { source, idSecret, settings } = workerData as WriteWorkerOptions;

async function open(): Promise<TelemetryDatabase> {
  if ('url' in source)
    return (await import('../../store/postgres/telemetry/database.js')).openPostgresTelemetry(source.url);
  return (await import('../../store/sqlite/telemetry/database.js')).openSqliteTelemetry(source.path);
}

const service = new WriteService({
  open,
  idSecret,
  settings,
  publish: (change) => void parent.$callEvent('publish', change),
  makeRoom: (): Promise<boolean> => parent.$call('makeRoom'),
});
const parent = connectToParent<WriteEvents>(service, { mapError: explainDatabaseError });
