import { finished, type Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ImportProgress, ImportResult } from '../../../src/lib/protocol/ingest.js';
import { codeOf, AppError } from '../../util/errors.js';
import { startWorker } from '../../util/launch.js';
import { unlessAborted } from '../../util/timeouts.js';
import { connectToWorker } from '../../util/worker-rpc.js';
import type { ScoreSink } from '../../store/score-store.js';
import type { IngestReceipt, OtlpPayload, TelemetryStore } from '../../store/telemetry-store.js';
import type { FoundScore } from './findings.js';
import { Tally } from './tally.js';
import type { ImportWorker } from './worker.js';

type Store = Pick<TelemetryStore, 'ingest' | 'changes' | 'tracesOfSpans'>;

const WORKER_HEAP_MB = 2048;
const BUSY_RETRIES = 20;
const BUSY_PAUSE_MS = 500;

/** Retries while the store is busy. An exporter would be told to retry, but an upload cannot be. */
async function ingestWithRetry(
  telemetry: Store,
  payload: OtlpPayload,
  signal: AbortSignal,
): Promise<IngestReceipt> {
  for (let retries = 0; ; retries++) {
    try {
      // The store may move the bytes to its own thread.
      return await telemetry.ingest({ ...payload, body: payload.body.slice() });
    } catch (error) {
      if (!(error instanceof AppError)) throw error;
      if (error.kind === 'too_large') {
        const warnings = ['Some records were skipped: one of them alone is too large to store.'];
        return { spans: 0, logs: 0, rejected: 1, warnings, sessionIds: [] };
      }
      if (error.kind !== 'unavailable' || retries === BUSY_RETRIES) throw error;
      await sleep(BUSY_PAUSE_MS, undefined, { signal });
    }
  }
}

/** Phoenix's annotations name a span without its trace. Those whose span is not stored are left out. */
async function withTraces(scores: FoundScore[], telemetry: Store): Promise<FoundScore[]> {
  const spanIds = scores.flatMap(({ traceId, spanId }) => (spanId && !traceId ? [spanId] : []));
  const found = spanIds.length > 0 ? await telemetry.tracesOfSpans(spanIds) : [];
  const traceOf = new Map(found.map(({ spanId, traceId }) => [spanId, traceId]));
  return scores
    .map((score) => ({ ...score, traceId: score.traceId ?? traceOf.get(score.spanId ?? '') }))
    .filter(({ traceId, spanId }) => traceId || !spanId);
}

/** Parses `file` on a worker thread as it arrives, and stores its records. A failure keeps what was already stored. */
export async function importFile(
  file: Readable,
  telemetry: Store,
  options: {
    closing: AbortSignal;
    scores: ScoreSink;
    onProgress(progress: Omit<ImportProgress, 'name'>): void;
  },
): Promise<ImportResult> {
  const worker = startWorker(new URL('worker.js', import.meta.url), {
    stdin: true,
    resourceLimits: { maxOldGenerationSizeMb: WORKER_HEAP_MB },
  });
  const reader = connectToWorker<ImportWorker>(worker);
  const stopped = new AbortController();
  const stop = () =>
    stopped.abort(new AppError('unavailable', 'Lockstep stopped during the import. Import the file again.'));
  const { signal } = stopped;
  if (options.closing.aborted) stop();
  options.closing.addEventListener('abort', stop);
  finished(file, (error) => error && stopped.abort(new AppError('invalid', 'The upload was cut short.')));
  file.pipe(worker.stdin!);

  const tally = new Tally();
  const unsubscribe = telemetry.changes.subscribe((change) => tally.follow(change));
  try {
    for (let next = reader.$call('next'); ;) {
      const step = await unlessAborted(next, signal);
      if ('warnings' in step) return tally.result(step);
      // The worker prepares the next request while this one is stored. Its failure is thrown in the next round.
      next = reader.$call('next');
      next.catch(() => {});
      if ('scores' in step) {
        const scores = await withTraces(step.scores, telemetry);
        tally.addScores(
          await options.scores.record(scores, { source: 'import' }),
          step.scores.length - scores.length,
        );
      } else {
        tally.addRecords(await ingestWithRetry(telemetry, step.payload, signal));
        options.onProgress({ bytesRead: step.bytesRead, spans: tally.spans });
      }
    }
  } catch (error) {
    signal.throwIfAborted();
    if (codeOf(error) !== 'ERR_WORKER_OUT_OF_MEMORY') throw error;
    throw new AppError('too_large', 'One value in the file needs too much memory. Split it into JSON lines.');
  } finally {
    unsubscribe();
    options.closing.removeEventListener('abort', stop);
    // Drain the rest of the body, or a client that is still uploading would not see the response.
    file.unpipe().resume();
    await worker.terminate();
  }
}
