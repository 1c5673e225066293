import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import type { ModelReply } from './model-server.js';

export const SENT_REQUESTS = join(import.meta.dirname, '../fixtures/sent-requests');

/** What a real SDK sent to the scripted model in one call, and what it was answered. */
export interface SentCall {
  /** From 0. */
  turn: number;
  path: string;
  body: any;
  reply: ModelReply;
}

interface StoredExport {
  path: string;
  body?: string;
  protobuf?: string;
}

/** One scenario as one library played it, written by `tests/recorder`. */
export function loadSentRequests(library: string, scenario: string) {
  const read = (file: string) =>
    JSON.parse(gunzipSync(readFileSync(join(SENT_REQUESTS, library, scenario, file))).toString());
  const { sessionId, calls } = read('calls.json.gz') as { sessionId: string; calls: SentCall[] };
  /** The library's OTLP exports, in order. JSON is stored as text, and protobuf in base64. */
  const telemetry = (read('telemetry.json.gz') as StoredExport[]).map(({ path, body, protobuf }) => ({
    path,
    headers: { 'content-type': protobuf ? 'application/x-protobuf' : 'application/json' },
    body: protobuf ? Buffer.from(protobuf, 'base64') : Buffer.from(body!),
  }));
  return { name: `${library}/${scenario}`, library, scenario, sessionId, calls, telemetry };
}

export type SentRequests = ReturnType<typeof loadSentRequests>;

export const allSentRequests = () =>
  readdirSync(SENT_REQUESTS).flatMap((library) =>
    readdirSync(join(SENT_REQUESTS, library)).map((scenario) => loadSentRequests(library, scenario)),
  );
