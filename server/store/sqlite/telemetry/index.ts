import { Channel } from '../../../util/channel.js';
import { AppError } from '../../../util/errors.js';
import { log } from '../../../util/log.js';
import type { SettingsStore } from '../../../settings/settings-store.js';
import type { DiskReserve } from '../../disk-reserve.js';
import type { TelemetryChange, TelemetryStore } from '../../telemetry-store.js';
import { openReaders } from '../../sql/telemetry/readers.js';
import { WorkerClient } from './worker-client.js';
import type { WriteEvents, WriteService, WriteServiceOptions } from './write-service.js';

/** Limits the queue for the write worker. An empty queue accepts one request of any size. */
export const MAX_WAITING = { requests: 1000, bytes: 128 * 1024 * 1024 };

const RESTART_MS = 1000;

const WRITE_WORKER = new URL('../../../ingest/write-worker.js', import.meta.url);

interface Options {
  path: string;
  /** `review.db`, whose scores are joined with the sessions. */
  reviewPath?: string;
  settings: Pick<SettingsStore, 'current' | 'changes'>;
  /** The key with which redacted ids are hashed. */
  idSecret?: string;
  reserve?: Pick<DiskReserve, 'release' | 'isInUse'>;
}

/** Opens the store. One worker thread writes and another reads. The main thread only passes messages. */
export async function openTelemetryStore({
  path,
  reviewPath,
  settings,
  idSecret,
  reserve,
}: Options): Promise<TelemetryStore> {
  const changes = new Channel<TelemetryChange>();
  const writer = new WorkerClient<WriteService>({
    module: WRITE_WORKER,
    data: (): WriteServiceOptions => ({ path, idSecret, settings: settings.current }),
    functions: {
      publish: (change) => changes.publish(change),
      makeRoom: async () => reserve?.release() ?? false,
    } satisfies WriteEvents,
    onCrash: () => void setTimeout(() => void resumeRederiving(), RESTART_MS).unref(),
  });
  const readers = openReaders({ source: { path, reviewPath }, settings });

  /** A dead writer is otherwise replaced only by the next write, which may never come. */
  async function resumeRederiving(): Promise<void> {
    try {
      if (isOpen && (await readers.reads.status()).rederiving)
        await writer.call('configure', settings.current);
    } catch (err) {
      log.error({ err }, 'the telemetry worker could not be restarted');
    }
  }
  let isOpen = false;

  try {
    await writer.call('configure', settings.current);
  } catch (error) {
    await writer.stop(() => writer.call('close'));
    throw error;
  }
  isOpen = true;
  const unsubscribe = settings.changes.subscribe((current) => {
    const updates = [writer.call('configure', current), readers.configure(current)];
    Promise.all(updates).catch((err: unknown) =>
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

  return {
    changes,

    ingest: (payload) => withBackpressure(payload.body.byteLength, () => writer.call('ingest', payload)),
    write: (batch) => withBackpressure(0, () => writer.call('write', batch)),
    markAsReplay: (sessionId) => writer.call('markAsReplay', sessionId),
    claimTrace: (traceId, sessionId) => writer.call('claimTrace', traceId, sessionId),
    saveSet: (set) => writer.call('saveSet', set),
    saveVector: (sessionId, vector) => writer.call('saveVector', sessionId, vector),
    deleteSet: (setId) => writer.call('deleteSet', setId),
    deleteSession: (sessionId) => writer.call('deleteSession', sessionId),
    reset: () => writer.call('reset'),

    ...readers.reads,
    backup: readers.backup,

    async close() {
      isOpen = false;
      unsubscribe();
      // Close the writer last. The last connection checkpoints the write-ahead log, which a reader cannot do.
      await readers.close();
      await writer.stop(() => writer.call('close'));
    },
  };
}
