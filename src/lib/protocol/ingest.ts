import { z } from 'zod';
import { isoTime } from './common.js';

export const transport = z.enum(['http', 'grpc']);
export type Transport = z.infer<typeof transport>;

/** A request that was refused, in whole or in part. */
export const refusal = z.object({
  transport,
  path: z.string(),
  userAgent: z.string().nullable(),
  /** The HTTP status, or its equivalent for gRPC. 200 means that the rest of the request was kept. */
  status: z.number(),
  reason: z.string(),
  /** How often this happened, and when last. */
  count: z.number(),
  at: isoTime,
});
export type Refusal = z.infer<typeof refusal>;

export const importProgress = z.object({ name: z.string(), bytesRead: z.number(), spans: z.number() });
export type ImportProgress = z.infer<typeof importProgress>;

/** What has reached the receivers since the server started. */
export const ingestStatus = z.object({
  /** Null where Lockstep runs inside another application, without receivers. */
  receivers: z
    .object({
      otlpUrl: z.string(),
      grpcPort: z.number().nullable(),
      /** `none` on loopback. `unset`: bound to another address with no ingest token, so only this machine can send. */
      token: z.enum(['none', 'required', 'unset']),
    })
    .nullable(),
  spans: z.number(),
  logs: z.number(),
  latest: z
    .object({
      at: isoTime,
      transport,
      /** The last session that any request added to. */
      sessionId: z.string().nullable(),
    })
    .nullable(),
  /** Newest first. */
  refusals: z.array(refusal),
  /** The imports in progress. */
  imports: z.array(importProgress),
});
export type IngestStatus = z.infer<typeof ingestStatus>;

/** A kind of thing that a file held and that was not imported. */
export const leftOut = z.object({ what: z.string(), count: z.number() });
export type LeftOut = z.infer<typeof leftOut>;

export const importResult = z.object({
  /** The formats that the file was read as, such as `LangSmith` or `CSV`. */
  formats: z.array(z.string()),
  sessionIds: z.array(z.string()),
  spans: z.number(),
  logs: z.number(),
  scores: z.number(),
  /** How many of the sessions had been imported before with other content, which this file replaced. */
  replaced: z.number(),
  /** How many sessions are older than the retention limit, and so will be deleted. */
  expired: z.number(),
  leftOut: z.array(leftOut),
  warnings: z.array(z.string()),
});
export type ImportResult = z.infer<typeof importResult>;
