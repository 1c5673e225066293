import { z } from 'zod';
import { id, paging } from '../../../src/lib/protocol/common.js';
import { spanPreview, tracePreview } from '../../../src/lib/protocol/previews.js';
import { spanDetail, traceDetail, traceOutline, traceRow } from '../../../src/lib/protocol/telemetry.js';
import { found } from '../../util/errors.js';
import type { TelemetryStore } from '../../store/telemetry-store.js';
import { route } from '../route.js';
import { pathQuery, wholeValue } from '../value-path.js';

const access = { may: 'watch', on: 'trace' } as const;

export function traceRoutes(telemetry: TelemetryStore) {
  return [
    route({
      method: 'get',
      path: '/api/traces',
      summary: 'Traces, newest first. A guest must name one of their sessions',
      access: { may: 'watch', on: 'session' },
      query: z.object({ sessionId: id.optional(), ...paging(50) }),
      answer: z.array(traceRow),
      handle: ({ query, visibleSessions }) => telemetry.traces(query, visibleSessions),
    }),
    route({
      method: 'get',
      path: '/api/traces/:traceId',
      summary: 'One trace with every span, log and attribute',
      access,
      answer: traceDetail,
      handle: async ({ params: { traceId }, visibleSessions }) =>
        found(await telemetry.streamed('trace', traceId.toLowerCase(), visibleSessions), `trace ${traceId}`),
    }),
    route({
      method: 'get',
      path: '/api/traces/:traceId/outline',
      summary: "A trace's spans without their attributes",
      access,
      answer: traceOutline,
      handle: async ({ params: { traceId }, visibleSessions }) =>
        found(await telemetry.encoded('outline', traceId.toLowerCase(), visibleSessions), `trace ${traceId}`),
    }),
    route({
      method: 'get',
      path: '/api/traces/:traceId/spans/:spanId',
      summary: 'One span with its logs and messages',
      access,
      answer: spanDetail,
      handle: async ({ params: { traceId, spanId }, visibleSessions }) =>
        found(
          await telemetry.encoded('span', traceId.toLowerCase(), spanId.toLowerCase(), visibleSessions),
          `span ${spanId} in trace ${traceId}`,
        ),
    }),
    route({
      method: 'get',
      path: '/api/traces/:traceId/preview',
      summary: "A trace's messages and logs, with long values shortened",
      access,
      answer: tracePreview,
      handle: async ({ params: { traceId }, visibleSessions }) =>
        found(
          await telemetry.encoded('tracePreview', traceId.toLowerCase(), visibleSessions),
          `trace ${traceId}`,
        ),
    }),
    route({
      method: 'get',
      path: '/api/traces/:traceId/spans/:spanId/preview',
      summary: 'One span with its logs and messages, with long values shortened',
      access,
      answer: spanPreview,
      handle: async ({ params: { traceId, spanId }, visibleSessions }) =>
        found(
          await telemetry.encoded(
            'spanPreview',
            traceId.toLowerCase(),
            spanId.toLowerCase(),
            visibleSessions,
          ),
          `span ${spanId} in trace ${traceId}`,
        ),
    }),
    route({
      method: 'get',
      path: '/api/traces/:traceId/value',
      summary:
        "The whole of a value that was shortened in a span's preview, or without `spanId` in the trace's",
      access,
      query: z.object({ spanId: id.toLowerCase().optional(), path: pathQuery }),
      answer: wholeValue,
      handle: async ({ params: { traceId }, query: { spanId, path }, visibleSessions }) =>
        found(
          await telemetry.encoded('traceValue', traceId.toLowerCase(), spanId ?? null, path, visibleSessions),
          `such value in trace ${traceId}`,
        ),
    }),
  ];
}
