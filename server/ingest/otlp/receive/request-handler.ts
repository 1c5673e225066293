import type { IncomingHttpHeaders } from 'node:http';
import { finished, type Readable } from 'node:stream';
import { AppError } from '../../../util/errors.js';
import type { ScoreSink } from '../../../store/score-store.js';
import type { IngestReceipt, OtlpPayload, TelemetryStore } from '../../../store/telemetry-store.js';
import type { Activity, Sender } from '../../activity.js';
import { MAX_BYTES_IN_FLIGHT, requestTooLarge } from '../../limits.js';
import {
  MAX_LANGFUSE_BYTES,
  receiveLangfuseScores,
  scoresTooLarge,
  type LangfuseReply,
} from '../../scores/langfuse.js';
import { authorize, tokenIn, type KeyCheck, type ReceiverAuth } from './authorize.js';
import { RefusedError } from './refusals.js';
import type { Signal } from './replies.js';

type Request = Readable & { headers: IncomingHttpHeaders; socket: { remoteAddress?: string } };

/** What the HTTP or gRPC receiver read from a request's path and headers. */
export interface RequestFormat {
  signal: Signal;
  maxBytes: number;
  unwrap(body: Buffer): Omit<OtlpPayload, 'signal'>;
}

export type Outcome = { signal: Signal; receipt: IngestReceipt } | RefusedError;

type BodyReader = (maxBytes: number, tooLarge: () => AppError) => Promise<Buffer>;

const DROPPED: IngestReceipt = { spans: 0, logs: 0, rejected: 0, warnings: [], sessionIds: [] };

interface OtlpRequestHandlerDeps {
  auth: ReceiverAuth;
  admitsKey?: KeyCheck;
  telemetry: Pick<TelemetryStore, 'ingest'>;
  scores: ScoreSink;
  activity: Activity;
}

/** The steps that HTTP and gRPC share: authorize, read the body within limits, store, and only then acknowledge. */
export class OtlpRequestHandler {
  readonly #deps: OtlpRequestHandlerDeps;
  #bytesInFlight = 0;

  constructor(deps: OtlpRequestHandlerDeps) {
    this.#deps = deps;
  }

  /** Never rejects. `describe` throws to refuse the request before its body is read. */
  receive(request: Request, sender: Sender, describe: () => RequestFormat): Promise<Outcome> {
    return this.#admit(request, sender, async (read) => {
      const { signal, maxBytes, unwrap } = describe();
      const body = await read(maxBytes, requestTooLarge);
      if (signal === 'metrics') return { signal, receipt: DROPPED };
      const receipt = await this.#deps.telemetry.ingest({ signal, ...unwrap(body) });
      this.#deps.activity.accepted(sender, receipt);
      return { signal, receipt };
    });
  }

  /** Takes scores from one of Langfuse's SDKs. Never rejects. */
  receiveScores(request: Request, sender: Sender): Promise<LangfuseReply | RefusedError> {
    return this.#admit(request, sender, async (read) => {
      const body = await read(MAX_LANGFUSE_BYTES, scoresTooLarge);
      const reply = await receiveLangfuseScores(sender.path, body, this.#deps.scores);
      if (reply.warnings.length > 0) this.#deps.activity.refused(sender, 200, reply.warnings.join(' '));
      return reply;
    });
  }

  /** Authorizes a request, and lets `handle` read its body within the limits. */
  async #admit<Result>(
    request: Request,
    sender: Sender,
    handle: (read: BodyReader) => Promise<Result>,
  ): Promise<Result | RefusedError> {
    let receivedBytes = 0;
    const read: BodyReader = async (maxBytes, tooLarge) => {
      if (Number(request.headers['content-length']) > maxBytes) throw tooLarge();
      return readBody(request, (bytes) => {
        receivedBytes += bytes;
        this.#bytesInFlight += bytes;
        if (receivedBytes > maxBytes) return tooLarge();
        if (this.#bytesInFlight <= MAX_BYTES_IN_FLIGHT) return undefined;
        return new AppError('unavailable', 'Lockstep is busy with other requests. Retry shortly.');
      });
    };
    try {
      const token = tokenIn(request.headers.authorization);
      const hasKey = token !== undefined && (await this.#deps.admitsKey?.(token));
      authorize(this.#deps.auth, request.headers, request.socket.remoteAddress, hasKey);
      return await handle(read);
    } catch (error) {
      // Drain the rest of the body, or a client that is still sending would not see the response.
      request.resume();
      return this.refuse(sender, error);
    } finally {
      this.#bytesInFlight -= receivedBytes;
    }
  }

  refuse(sender: Sender, error: unknown): RefusedError {
    const refused = RefusedError.from(error);
    this.#deps.activity.refused(sender, refused.http, refused.message);
    return refused;
  }
}

/**
 * Reads a body, and fails if `reserve` returns an error for a chunk. It uses events because leaving a `for await`
 * loop would destroy the connection before the response is sent.
 */
function readBody(request: Readable, reserve: (bytes: number) => AppError | undefined): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    const take = (chunk: Buffer) => {
      const refusal = reserve(chunk.length);
      if (refusal) fail(refusal);
      else chunks.push(chunk);
    };
    const fail = (error: AppError) => {
      request.off('data', take);
      chunks.length = 0;
      reject(error);
    };
    request.on('data', take);
    finished(request, { writable: false }, (error) => {
      if (error) fail(new AppError('invalid', 'The connection closed before the whole body arrived.'));
      else resolve(Buffer.concat(chunks.splice(0)));
    });
  });
}
