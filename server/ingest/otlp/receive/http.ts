import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import type { OtlpPayload } from '../../../store/telemetry-store.js';
import { MAX_REQUEST_BYTES } from '../../limits.js';
import type { Sender } from '../../activity.js';
import { LANGFUSE_SCORE_PATH } from '../../scores/langfuse.js';
import type { RequestFormat, OtlpRequestHandler } from './request-handler.js';
import { RefusedError, RETRY_AFTER_SECONDS, type RefusalKind } from './refusals.js';
import { statusReply, successReply, type Signal } from './replies.js';

type Encoding = OtlpPayload['encoding'];

/** Langfuse's SDKs put their own prefix before OTLP's paths. */
const PATH = /^(?:\/api\/public\/otel)?\/+v1\/(traces|logs|metrics)\/?$/;
const CONTENT_TYPES = { protobuf: 'application/x-protobuf', json: 'application/json' };
/** Longer than the pause between an exporter's batches, so that it never writes to a connection that is closing. */
const KEEP_ALIVE_MS = 120_000;

const EXTRA_HEADERS: Partial<Record<RefusalKind, Record<string, string | number>>> = {
  unauthenticated: { 'WWW-Authenticate': 'Bearer' },
  wrong_method: { Allow: 'POST' },
  too_fast: { 'Retry-After': RETRY_AFTER_SECONDS },
  unavailable: { 'Retry-After': RETRY_AFTER_SECONDS },
};

function encodingOf(contentType = ''): Encoding | undefined {
  if (/^application\/(x-)?protobuf\s*(;|$)/i.test(contentType)) return 'protobuf';
  return /^application\/json\s*(;|$)/i.test(contentType) ? 'json' : undefined;
}

function describe({ method, headers }: IncomingMessage, path: string, encoding?: Encoding): RequestFormat {
  const signal = PATH.exec(path)?.[1] as Signal | undefined;
  if (!signal) {
    throw new RefusedError('not_found', `This port takes OTLP at /v1/traces and /v1/logs, not at ${path}.`);
  }
  if (method !== 'POST') throw new RefusedError('wrong_method', `OTLP is sent with POST, not ${method}.`);
  if (!encoding) {
    const expected = `${CONTENT_TYPES.protobuf} or ${CONTENT_TYPES.json}`;
    throw new RefusedError(
      'unsupported',
      `Content-Type must be ${expected}, not "${headers['content-type'] ?? ''}".`,
    );
  }
  const compression = headers['content-encoding']?.toLowerCase() || 'identity';
  if (compression !== 'gzip' && compression !== 'identity') {
    throw new RefusedError('unsupported', `Content-Encoding must be gzip or absent, not "${compression}".`);
  }
  const gzip = compression === 'gzip';
  return { signal, maxBytes: MAX_REQUEST_BYTES, unwrap: (body) => ({ encoding, gzip, body }) };
}

async function respondToScores(
  handler: OtlpRequestHandler,
  sender: Sender,
  request: IncomingMessage,
  response: ServerResponse,
) {
  const outcome = await handler.receiveScores(request, sender);
  const refused = outcome instanceof RefusedError;
  response.writeHead(refused ? outcome.http : outcome.status, {
    'Content-Type': CONTENT_TYPES.json,
    'X-Content-Type-Options': 'nosniff',
    ...(refused && EXTRA_HEADERS[outcome.kind]),
  });
  response.end(JSON.stringify(refused ? { message: outcome.message } : outcome.body));
}

async function respond(handler: OtlpRequestHandler, request: IncomingMessage, response: ServerResponse) {
  const path = request.url?.split('?')[0] ?? '';
  const sender = { transport: 'http' as const, path, userAgent: request.headers['user-agent'] ?? null };
  if (request.method === 'POST' && LANGFUSE_SCORE_PATH.test(path)) {
    return respondToScores(handler, sender, request, response);
  }
  const requestEncoding = encodingOf(request.headers['content-type']);
  const outcome = await handler.receive(request, sender, () => describe(request, path, requestEncoding));

  const encoding = requestEncoding ?? 'json';
  const refused = outcome instanceof RefusedError;
  const body = refused
    ? statusReply(encoding, outcome)
    : successReply(outcome.signal, encoding, outcome.receipt);
  response.writeHead(refused ? outcome.http : 200, {
    'Content-Type': CONTENT_TYPES[encoding],
    'Content-Length': body.length,
    'X-Content-Type-Options': 'nosniff',
    ...(refused && EXTRA_HEADERS[outcome.kind]),
  });
  response.end(body);
}

const TLS_HANDSHAKE = 0x16;

/** An exporter that speaks another protocol cannot read our response, so the Connect page shows the reason. */
function explainWrongProtocol(firstBytes: Buffer | undefined): string | undefined {
  if (firstBytes?.[0] === TLS_HANDSHAKE) return 'This port has no TLS. Use http:// in the endpoint.';
  if (firstBytes?.toString('latin1', 0, 12) !== 'PRI * HTTP/2') return undefined;
  return 'gRPC was sent to the HTTP port. Use the gRPC port, or set OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf.';
}

export function createHttpReceiver(handler: OtlpRequestHandler): Server {
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, (request, response) => {
    void respond(handler, request, response);
  });
  return server.on('clientError', (error: Error & { rawPacket?: Buffer }, socket: Duplex) => {
    const reason = explainWrongProtocol(error.rawPacket);
    if (reason)
      handler.refuse({ transport: 'http', path: '', userAgent: null }, new RefusedError('invalid', reason));
    if (socket.writable) socket.write('HTTP/1.1 400 Bad Request\r\nConnection: close\r\n\r\n');
    socket.destroy();
  });
}
