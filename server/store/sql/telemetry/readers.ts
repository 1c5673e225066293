import { existsSync, rmSync } from 'node:fs';
import { MAX_PAGE_SIZE, type Page } from '../../../../src/lib/protocol/common.js';
import { AppError, codeOf } from '../../../util/errors.js';
import type { ReadSource } from './read-connections.js';
import { WorkerClient } from './worker-client.js';
import type { TelemetryReader, TelemetryReads } from '../../telemetry-store.js';
import { OVER_BUDGET } from './read-budget.js';
import type { ReadEvents, ReadSettings, ReadWorker, ReadWorkerOptions } from './read-worker.js';
import type { RecordCursor, RecordPage } from './record-pages.js';
import { SlowLane } from './slow-lane.js';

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

/** Whether a read goes through a whole table, which its results do not show until it is too late. */
const scans = (name: keyof TelemetryReads, [first]: unknown[]): boolean =>
  name === 'tracesOfSpans' || (name === 'sessions' && (first as Page).limit > MAX_PAGE_SIZE / 10);

const orElse = <Quick, Slow>(attempt: Promise<Quick>, slowly: () => Promise<Slow>) =>
  attempt.catch((error: unknown) =>
    codeOf(error) === OVER_BUDGET ? slowly() : Promise.reject(error as Error),
  );

/**
 * The main thread's side of the read workers, which only passes messages. A read starts in the quick lane, and is made
 * again in the slow one if it turns out to be large.
 */
export function openReaders({ source, settings }: ReadersDeps): Readers {
  const newWorker = (lane: ReadWorkerOptions['lane'], functions?: ReadEvents) =>
    new WorkerClient<ReadWorker>({
      module: READ_WORKER,
      data: (): ReadWorkerOptions => ({ source, settings: settings.current, lane }),
      functions,
    });
  const quick = newWorker('quick');
  const slow = new SlowLane((events) => newWorker('slow', events));

  function inLane(method: 'read' | 'encoded', name: keyof TelemetryReads, args: unknown[]): Promise<unknown> {
    const slowly = () => slow.call(method, name, args);
    return scans(name, args) ? slowly() : orElse(quick.call(method, name, args), slowly);
  }

  const read = <Name extends keyof TelemetryReads>(name: Name) =>
    ((...args: unknown[]) => inLane('read', name, args)) as TelemetryReads[Name];

  return {
    reads: {
      session: read('session'),
      sessionChanges: read('sessionChanges'),
      linkedSession: read('linkedSession'),
      conversation: read('conversation'),
      calls: read('calls'),
      attributes: read('attributes'),
      image: read('image'),
      firstMessage: read('firstMessage'),
      metrics: read('metrics'),
      sessionHead: read('sessionHead'),
      turnPage: read('turnPage'),
      sessionValue: read('sessionValue'),
      sessionOutline: read('sessionOutline'),
      sessionMatches: read('sessionMatches'),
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
      tracePreview: read('tracePreview'),
      spanPreview: read('spanPreview'),
      traceValue: read('traceValue'),
      status: read('status'),
      encoded: (name, ...args) => inLane('encoded', name, args) as Promise<Uint8Array | null>,
      streamed: (name, ...args) => orElse(quick.call('encoded', name, args), () => slow.stream(name, args)),

      async *records(sessionIds) {
        const slowly = (cursor: RecordCursor | null) => slow.call('recordPage', cursor, sessionIds);
        let page: RecordPage = await orElse(quick.call('recordPage', null, sessionIds), () => slowly(null));
        for (; ; page = await slowly(page.next)) {
          if (page.batch.spans.length + page.batch.logs.length > 0) yield page.batch;
          if (!page.next) return;
        }
      },
    },

    async backup(target) {
      if (existsSync(target)) throw new AppError('conflict', `${target} already exists.`);
      // A backup can take minutes, so it gets its own read worker.
      const copier = newWorker('slow');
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
      await Promise.all([quick.running && quick.call('configure', current), slow.configure(current)]);
    },

    async close() {
      await Promise.all([quick.stop(() => quick.call('close')), slow.close()]);
    },
  };
}
