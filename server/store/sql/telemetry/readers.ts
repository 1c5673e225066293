import { existsSync, rmSync } from 'node:fs';
import { AppError } from '../../../util/errors.js';
import { WorkerClient } from '../../sqlite/telemetry/worker-client.js';
import type { RecordCursor, RecordPage } from '../../sqlite/telemetry/record-pages.js';
import type { TelemetryReader, TelemetryReads } from '../../telemetry-store.js';
import type { ReadSettings, ReadSource, ReadWorker, ReadWorkerOptions } from './read-worker.js';

const READ_WORKER = new URL('./read-worker.js', import.meta.url);

interface ReadersDeps {
  source: ReadSource;
  settings: { readonly current: ReadSettings };
}

export interface Readers {
  reads: TelemetryReader;
  /** Writes a consistent copy of a SQLite database to `path`, which must not exist. */
  backup(path: string): Promise<void>;
  configure(settings: ReadSettings): Promise<void>;
  close(): Promise<void>;
}

/** The main thread's side of the read workers. It only passes messages. */
export function openReaders({ source, settings }: ReadersDeps): Readers {
  const newReader = () =>
    new WorkerClient<ReadWorker>({
      module: READ_WORKER,
      data: (): ReadWorkerOptions => ({ source, settings: settings.current }),
    });
  const reader = newReader();

  const read = <Name extends keyof TelemetryReads>(name: Name) =>
    ((...args: unknown[]) => reader.call('read', name, args)) as TelemetryReads[Name];

  return {
    reads: {
      session: read('session'),
      linkedSession: read('linkedSession'),
      conversation: read('conversation'),
      calls: read('calls'),
      attributes: read('attributes'),
      image: read('image'),
      firstMessage: read('firstMessage'),
      metrics: read('metrics'),
      sessions: read('sessions'),
      facets: read('facets'),
      overview: read('overview'),
      scores: read('scores'),
      scoreNames: read('scoreNames'),
      scoreOverview: read('scoreOverview'),
      responseSpans: read('responseSpans'),
      replaySessionIds: read('replaySessionIds'),
      sets: read('sets'),
      similar: read('similar'),
      missing: read('missing'),
      tracesOfSpans: read('tracesOfSpans'),
      traces: read('traces'),
      trace: read('trace'),
      outline: read('outline'),
      span: read('span'),
      status: read('status'),
      encoded: (name, ...args) => reader.call('encoded', name, args),

      async *records(sessionIds) {
        for (let cursor: RecordCursor | null = { trace: 0, afterSpan: '' }; cursor;) {
          const { batch, next }: RecordPage = await reader.call('recordPage', cursor, sessionIds);
          if (batch.spans.length + batch.logs.length > 0) yield batch;
          cursor = next;
        }
      },
    },

    async backup(target) {
      if (existsSync(target)) throw new AppError('conflict', `${target} already exists.`);
      // A backup can take minutes, so it gets its own read worker.
      const copier = newReader();
      try {
        await copier.call('backup', target);
      } catch (error) {
        rmSync(target, { force: true });
        throw error;
      } finally {
        await copier.stop(() => copier.call('close'));
      }
    },

    async configure(current) {
      if (reader.running) await reader.call('configure', current);
    },
    close: () => reader.stop(() => reader.call('close')),
  };
}
