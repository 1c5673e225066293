import { Readable } from 'node:stream';
import type { Request } from 'express';
import { z } from 'zod';
import { id } from '../../../src/lib/protocol/common.js';
import { importResult, ingestStatus, type IngestStatus } from '../../../src/lib/protocol/ingest.js';
import { sessionFilter, type SessionFilter } from '../../../src/lib/protocol/telemetry.js';
import { stringifyJson } from '../../../src/lib/domain/json.js';
import { found } from '../../util/errors.js';
import { encodeBatches } from '../../ingest/otlp/encode.js';
import type { Ingest } from '../../ingest/index.js';
import type { TelemetryStore } from '../../store/telemetry-store.js';
import { route } from '../route.js';
import { sendStream } from '../send-stream.js';

const JSON_LINES = 'application/x-ndjson';

/** The request body as a stream, even if a host application's own parser has already read it. */
export function uploadStream(request: Request): Readable {
  const body: unknown = request.body;
  if (body === undefined || !request.readableEnded) return request;
  return Readable.from([Buffer.isBuffer(body) || typeof body === 'string' ? body : stringifyJson(body)]);
}

async function* exportLines(telemetry: TelemetryStore, sessionIds?: string[]): AsyncGenerator<string> {
  for await (const { text } of encodeBatches(telemetry.records(sessionIds))) yield `${text}\n`;
}

async function matching(
  telemetry: TelemetryStore,
  filter: SessionFilter,
  among?: string[],
): Promise<string[]> {
  const everything = { sort: 'start', order: 'asc', limit: Number.MAX_SAFE_INTEGER, offset: 0 } as const;
  return (await telemetry.sessions({ ...filter, among, ...everything })).map((row) => row.session_id);
}

export interface IngestRouteDeps {
  ingest: Ingest;
  /** That of all nodes together. */
  ingestStatus(): Promise<IngestStatus>;
  telemetry: TelemetryStore;
}

export function ingestRoutes(deps: IngestRouteDeps) {
  const { ingest, telemetry } = deps;
  return [
    route({
      method: 'get',
      path: '/api/intake',
      summary: 'Where to send telemetry, what has arrived, what was refused, and imports under way',
      access: { may: 'browse' },
      answer: ingestStatus,
      handle: () => deps.ingestStatus(),
    }),
    route({
      method: 'post',
      path: '/api/import',
      summary: 'Loads a file of traces or conversations, sent as the body',
      access: { may: 'ingest' },
      query: z.object({
        name: z
          .string()
          .max(1000)
          .default('')
          .meta({ description: 'What `GET /api/intake` lists its progress under' }),
      }),
      upload: true,
      answer: importResult,
      handle: ({ request, query }) => ingest.import(uploadStream(request), query.name),
    }),
    route({
      method: 'get',
      path: '/api/export',
      summary: 'Spans and logs as OTLP JSON, one request a line',
      access: { may: 'browse' },
      query: sessionFilter.extend({
        sessionId: z
          .union([id, z.array(id)])
          .optional()
          .meta({ description: 'Only these sessions; repeatable' }),
      }),
      answer: { contentTypes: [JSON_LINES] },
      async handle({ query: { sessionId: given, ...filter }, response }) {
        const named = given === undefined ? undefined : [given].flat();
        for (const sessionId of await telemetry.missing(named ?? [])) found(null, `session ${sessionId}`);
        const sessionIds = Object.keys(filter).length > 0 ? await matching(telemetry, filter, named) : named;
        response.attachment('lockstep-export.jsonl').type(JSON_LINES);
        await sendStream(response, exportLines(telemetry, sessionIds));
      },
    }),
  ];
}
