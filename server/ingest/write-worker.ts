// The thread that decodes OTLP requests and writes telemetry.
import { workerData } from 'node:worker_threads';
import { connectToParent } from '../util/worker-rpc.js';
import { explainDatabaseError } from '../store/sqlite/telemetry/worker-client.js';
import {
  WriteService,
  type WriteEvents,
  type WriteServiceOptions,
} from '../store/sqlite/telemetry/write-service.js';
import { decodePayload } from './otlp/decode/index.js';
import { findScores } from './scores/find-scores.js';

const service = new WriteService({
  ...(workerData as WriteServiceOptions),
  decodePayload,
  findScores,
  publish: (change) => void parent.$callEvent('publish', change),
  makeRoom: (): Promise<boolean> => parent.$call('makeRoom'),
});
const parent = connectToParent<WriteEvents>(service, { mapError: explainDatabaseError });
