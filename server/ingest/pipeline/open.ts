import type { SettingsStore } from '../../settings/settings-store.js';
import type { DiskReserve } from '../../store/disk-reserve.js';
import type { ReadSource } from '../../store/sql/telemetry/read-connections.js';
import { openReaders } from '../../store/sql/telemetry/readers.js';
import { WorkerClient } from '../../store/sql/telemetry/worker-client.js';
import type { OtlpPayload, TelemetryChange, TelemetryStore } from '../../store/telemetry-store.js';
import { Channel } from '../../util/channel.js';
import { AppError } from '../../util/errors.js';
import { log } from '../../util/log.js';
import { MIB } from '../limits.js';
import { PreparePool } from './prepare-pool.js';
import type { WriteEvents, WriteService } from './write-service.js';
import type { WriteWorkerOptions } from './write-worker.js';

/** Limits the requests that are waiting to be stored. An empty queue accepts one request of any size. */
export const MAX_WAITING = { requests: 1000, bytes: 128 * MIB };

const RESTART_MS = 1000;

const WRITE_WORKER = new URL('./write-worker.js', import.meta.url);

interface Options {
  source: ReadSource;
  settings: Pick<SettingsStore, 'current' | 'changes'>;
  /** The key with which redacted ids are hashed. */
  idSecret?: string;
  reserve?: Pick<DiskReserve, 'release' | 'isInUse'>;
}

/** Opens the store. Worker threads prepare, write and read. The main thread only passes messages. */
export async function openTelemetryStore({
  source,
  settings,
  idSecret,
  reserve,
}: Options): Promise<TelemetryStore> {
  const changes = new Channel<TelemetryChange>();
  const writer = new WorkerClient<WriteService>({
    module: WRITE_WORKER,
    data: (): WriteWorkerOptions => ({ source, idSecret, settings: settings.current }),
    functions: {
      publish: (change) => changes.publish(change),
      makeRoom: async () => reserve?.release() ?? false,
    } satisfies WriteEvents,
    onCrash: () => void setTimeout(() => void resumeRederiving(), RESTART_MS).unref(),
  });
  const readers = openReaders({ source, settings });
  const pool = new PreparePool(idSecret);
  let isOpen = false;

  let lastSent: Promise<unknown> = Promise.resolve();
  /** Sends calls to the writer in the order in which they were made, though some must first be prepared. */
  async function inOrder<Input, Result>(
    input: Input,
    send: (ready: Awaited<Input>) => Promise<Result>,
  ): Promise<Result> {
    const before = lastSent;
    const sent = Promise.all([input, before]).then(([ready]) => ({ answer: send(ready) }));
    lastSent = sent.then(
      () => {},
      () => before,
    );
    return (await sent).answer;
  }
  const call: typeof writer.call = (name, ...args) => inOrder(null, () => writer.call(name, ...args));

  /** A dead writer is otherwise replaced only by the next write, which may never come. */
  async function resumeRederiving(): Promise<void> {
    try {
      if (isOpen && (await readers.reads.status()).rederiving) await call('configure', settings.current);
    } catch (err) {
      log.error({ err }, 'the telemetry worker could not be restarted');
    }
  }

  try {
    await call('configure', settings.current);
  } catch (error) {
    await writer.stop(() => writer.call('close'));
    throw error;
  }
  isOpen = true;
  const unsubscribe = settings.changes.subscribe((current) => {
    Promise.all([call('configure', current), readers.configure(current)]).catch((err: unknown) =>
      log.error({ err }, 'telemetry could not follow the new settings'),
    );
  });

  const waiting = { requests: 0, bytes: 0 };
  async function withBackpressure<Result>(bytes: number, send: () => Promise<Result>): Promise<Result> {
    if (reserve?.isInUse) {
      const advice = 'Delete telemetry or check the free space, then retry.';
      throw new AppError('unavailable', `Telemetry cannot be stored, because the disk is full. ${advice}`);
    }
    if (
      waiting.requests >= MAX_WAITING.requests ||
      (waiting.requests > 0 && waiting.bytes + bytes > MAX_WAITING.bytes)
    ) {
      throw new AppError('unavailable', 'Telemetry is arriving faster than it can be stored. Retry shortly.');
    }
    waiting.requests += 1;
    waiting.bytes += bytes;
    try {
      return await send();
    } finally {
      waiting.requests -= 1;
      waiting.bytes -= bytes;
    }
  }

  function ingest(payload: OtlpPayload) {
    if (!isOpen || !pool.takes(payload, waiting.bytes - payload.body.byteLength))
      return call('ingest', payload);
    return pool.prepare(payload, settings.current, (prepared) =>
      inOrder(prepared, (serialized) => writer.call('store', serialized)),
    );
  }

  return {
    changes,

    ingest: (payload) => withBackpressure(payload.body.byteLength, () => ingest(payload)),
    write: (batch) => withBackpressure(0, () => call('write', batch)),
    markAsReplay: (sessionId) => call('markAsReplay', sessionId),
    claimTrace: (traceId, sessionId) => call('claimTrace', traceId, sessionId),
    saveSet: (set) => call('saveSet', set),
    saveVector: (sessionId, vector) => call('saveVector', sessionId, vector),
    deleteSet: (setId) => call('deleteSet', setId),
    deleteSession: (sessionId) => call('deleteSession', sessionId),
    reset: () => call('reset'),

    ...readers.reads,
    backup: readers.backup,

    async close() {
      isOpen = false;
      unsubscribe();
      await lastSent;
      await pool.close();
      // Close the writer last. The last connection checkpoints the write-ahead log, which a reader cannot do.
      await readers.close();
      await writer.stop(() => writer.call('close'));
    },
  };
}
