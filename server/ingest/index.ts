import type { Server } from 'node:http';
import type { Readable } from 'node:stream';
import pLimit from 'p-limit';
import type { ImportResult, IngestStatus } from '../../src/lib/protocol/ingest.js';
import type { Notice } from '../../src/lib/protocol/notices.js';
import type { Channel } from '../util/channel.js';
import { closeServer, listen, localUrl } from '../util/listen.js';
import type { ScoreSink } from '../store/score-store.js';
import type { TelemetryStore } from '../store/telemetry-store.js';
import { Activity } from './activity.js';
import { importFile } from './importers/importer.js';
import { tokenRule, type KeyCheck } from './otlp/receive/authorize.js';
import { createHttpReceiver } from './otlp/receive/http.js';
import { OtlpRequestHandler } from './otlp/receive/request-handler.js';
import { storeFoundScores } from './scores/store-found.js';

/** Each import takes a thread. Further imports wait in a queue. */
const IMPORTS_AT_ONCE = 2;

export interface ReceiverOptions {
  host: string;
  otlpPort: number;
  grpcPort?: number;
  ingestToken?: string;
}

interface IngestDeps {
  telemetry: Pick<TelemetryStore, 'ingest' | 'changes' | 'tracesOfSpans'>;
  scores: ScoreSink;
  notices: Channel<Notice>;
  admitsKey?: KeyCheck;
}

/** Receives telemetry: OTLP over HTTP and gRPC, and imported files. */
export class Ingest {
  readonly #telemetry: IngestDeps['telemetry'];
  readonly #scores: ScoreSink;
  readonly #admitsKey: KeyCheck | undefined;
  readonly #activity: Activity;
  readonly #closers: (() => Promise<void>)[] = [];
  readonly #closing = new AbortController();
  readonly #limitImports = pLimit(IMPORTS_AT_ONCE);
  #receivers: IngestStatus['receivers'] = null;

  constructor({ telemetry, scores, notices, admitsKey }: IngestDeps) {
    this.#admitsKey = admitsKey;
    this.#scores = scores;
    this.#telemetry = {
      changes: telemetry.changes,
      tracesOfSpans: (spanIds) => telemetry.tracesOfSpans(spanIds),
      ingest: async (payload) => storeFoundScores(await telemetry.ingest(payload), scores),
    };
    this.#activity = new Activity(() => notices.publish({ topic: 'ingest' }));
  }

  /** Null until `listen` has resolved. */
  get otlpUrl(): string | null {
    return this.#receivers?.otlpUrl ?? null;
  }

  get totals(): Activity['totals'] {
    return this.#activity.totals;
  }

  async listen(
    options: ReceiverOptions,
  ): Promise<{ otlpServer: Server; otlpUrl: string; grpcPort: number | null }> {
    const { host } = options;
    const handler = new OtlpRequestHandler({
      auth: options,
      admitsKey: this.#admitsKey,
      telemetry: this.#telemetry,
      scores: this.#scores,
      activity: this.#activity,
    });
    const otlpServer = createHttpReceiver(handler);
    this.#closers.push(() => closeServer(otlpServer));
    const otlpUrl = localUrl(host, await listen(otlpServer, host, options.otlpPort, '--otlp-port'));
    const grpcPort =
      options.grpcPort === undefined ? null : await this.#listenForGrpc(handler, host, options.grpcPort);
    this.#receivers = { otlpUrl, grpcPort, token: tokenRule(options) };
    return { otlpServer, otlpUrl, grpcPort };
  }

  /** Imports a file. `status` lists its progress under `name`. */
  import(file: Readable, name: string): Promise<ImportResult> {
    const closing = this.#closing.signal;
    return this.#activity.trackImport(name, (onProgress) =>
      this.#limitImports(() =>
        importFile(file, this.#telemetry, { closing, onProgress, scores: this.#scores }),
      ),
    );
  }

  status(): IngestStatus {
    return { receivers: this.#receivers, ...this.#activity.status() };
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.all(this.#closers.splice(0).map((close) => close()));
  }

  async #listenForGrpc(handler: OtlpRequestHandler, host: string, port: number): Promise<number> {
    const { createGrpcReceiver } = await import('./otlp/receive/grpc.js');
    const { server, close } = createGrpcReceiver(handler);
    this.#closers.push(close);
    return listen(server, host, port, '--grpc-port');
  }
}
