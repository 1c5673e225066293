import { request, type OutgoingHttpHeaders } from 'node:http';
import { Readable } from 'node:stream';
import protobuf from 'protobufjs';
import { Findings } from '../../server/ingest/importers/findings.js';
import { readFile } from '../../server/ingest/importers/read-file.js';
import { Warnings } from '../../server/ingest/importers/warnings.js';

/** OTLP's messages for protobufjs, which shares no code with the decoder under test. */
export const proto = protobuf.parse(`
  syntax = "proto3";
  message AnyValue {
    oneof value {
      string stringValue = 1; bool boolValue = 2; int64 intValue = 3; double doubleValue = 4;
      ArrayValue arrayValue = 5; KeyValues kvlistValue = 6; bytes bytesValue = 7;
    }
  }
  message ArrayValue { repeated AnyValue values = 1; }
  message KeyValues { repeated KeyValue values = 1; }
  message KeyValue { string key = 1; AnyValue value = 2; }
  message Resource { repeated KeyValue attributes = 1; }
  message Scope { string name = 1; string version = 2; }
  message Event { fixed64 timeUnixNano = 1; string name = 2; repeated KeyValue attributes = 3; }
  message Link { bytes traceId = 1; bytes spanId = 2; repeated KeyValue attributes = 4; }
  message SpanStatus { string message = 2; int32 code = 3; }
  message Span {
    bytes traceId = 1; bytes spanId = 2; string traceState = 3; bytes parentSpanId = 4; string name = 5;
    int32 kind = 6; fixed64 startTimeUnixNano = 7; fixed64 endTimeUnixNano = 8; repeated KeyValue attributes = 9;
    uint32 droppedAttributesCount = 10; repeated Event events = 11; repeated Link links = 13;
    SpanStatus status = 15; fixed32 flags = 16;
  }
  message LogRecord {
    fixed64 timeUnixNano = 1; int32 severityNumber = 2; string severityText = 3; AnyValue body = 5;
    repeated KeyValue attributes = 6; uint32 droppedAttributesCount = 7; bytes traceId = 9; bytes spanId = 10;
    fixed64 observedTimeUnixNano = 11; string eventName = 12;
  }
  message ScopeSpans { Scope scope = 1; repeated Span spans = 2; }
  message ScopeLogs { Scope scope = 1; repeated LogRecord logRecords = 2; }
  message ResourceSpans { Resource resource = 1; repeated ScopeSpans scopeSpans = 2; }
  message ResourceLogs { Resource resource = 1; repeated ScopeLogs scopeLogs = 2; }
  message traces { repeated ResourceSpans resourceSpans = 1; }
  message logs { repeated ResourceLogs resourceLogs = 1; }
  message PartialSuccess { uint32 rejected = 1; string errorMessage = 2; }
  message Response { PartialSuccess partialSuccess = 1; }
  message Status { int32 code = 1; string message = 2; }
`).root;

export const readProto = (name: string, bytes: Uint8Array): any =>
  proto.lookupType(name).decode(bytes).toJSON();

/** The protobuf form of a request in OTLP JSON. */
export function toProtobuf(signal: 'traces' | 'logs', json: object | string) {
  const text = typeof json === 'string' ? json : JSON.stringify(json);
  const withIds = JSON.parse(text, (key, value) =>
    /^(trace|span|parentSpan)Id$/.test(key) ? Buffer.from(value, 'hex') : value,
  );
  const type = proto.lookupType(signal);
  return Buffer.from(type.encode(type.fromObject(withIds)).finish());
}

export const TRACE_ID = '0af7651916cd43dd8448eb211c80319c';
export const SPAN_ID = 'b7ad6b7169203331';

export const otlpSpan = (fields: object = {}) => ({
  traceId: TRACE_ID,
  spanId: SPAN_ID,
  name: 'work',
  startTimeUnixNano: '1767225600000000001',
  endTimeUnixNano: '1767225600000000003',
  ...fields,
});

export const traceRequest = (...spans: unknown[]) => ({ resourceSpans: [{ scopeSpans: [{ spans }] }] });
export const logRequest = (...logRecords: unknown[]) => ({ resourceLogs: [{ scopeLogs: [{ logRecords }] }] });

/** Sends a chunked request with exactly these headers, as exporters do. `fetch` would add its own. */
export function send(
  url: string,
  body: object | string | Buffer,
  headers: OutgoingHttpHeaders = {},
  method = 'POST',
) {
  const bytes = Buffer.isBuffer(body) || typeof body === 'string' ? body : JSON.stringify(body);
  return new Promise<{ status: number; headers: any; bytes: Buffer; json: any }>((resolve, reject) => {
    const options = { method, headers: { 'content-type': 'application/json', ...headers } };
    const sent = request(url, options, async (response) => {
      const bytes = Buffer.concat(await response.toArray());
      const isJson = response.headers['content-type']?.startsWith('application/json');
      resolve({
        status: response.statusCode!,
        headers: response.headers,
        bytes,
        json: isJson && JSON.parse(String(bytes)),
      });
    });
    sent.on('error', reject);
    if (bytes.length > 0) sent.write(bytes);
    sent.end();
  });
}

export const upload = (server: { url: string; token: string }, file: object | string | Buffer, query = '') =>
  send(`${server.url}/api/import${query}`, file, { authorization: `Bearer ${server.token}` });

export const jsonLines = (...values: unknown[]) =>
  values.map((value) => `${JSON.stringify(value)}\n`).join('');

/** What the import thread makes of a file that arrives `chunkSize` bytes at a time. */
export async function readImport(
  file: object | string | Buffer,
  chunkSize = 65_536,
  findings = new Findings(),
) {
  const bytes = Buffer.isBuffer(file)
    ? file
    : Buffer.from(typeof file === 'string' ? file : JSON.stringify(file));
  const chunks = Array.from({ length: Math.ceil(bytes.length / chunkSize) }, (_, index) =>
    bytes.subarray(index * chunkSize, (index + 1) * chunkSize),
  );
  const warnings = new Warnings();
  const batches = await Readable.from(
    readFile(Readable.from(chunks), warnings, Date.UTC(2026, 0, 1), findings),
  ).toArray();
  return {
    spans: batches.flatMap((batch) => batch.spans),
    logs: batches.flatMap((batch) => batch.logs),
    warnings: warnings.list(),
  };
}
