import { z } from 'zod';
import { id, paging, success, SUCCESS } from '../../../src/lib/protocol/common.js';
import { metrics, session, turn } from '../../../src/lib/protocol/conversation.js';
import { sessionHead, sessionMatches, sessionOutline, turnPage } from '../../../src/lib/protocol/previews.js';
import { deleteOptions, sessionCopy } from '../../../src/lib/protocol/session-copies.js';
import { AppError, found } from '../../util/errors.js';
import type { SessionDeletion } from '../../deletion/index.js';
import type { TelemetryStore, TurnSearch } from '../../store/telemetry-store.js';
import { route } from '../route.js';
import { IMAGE_TYPES, sendImage } from '../send-image.js';
import { pathQuery, wholeValue } from '../value-path.js';

const access = { may: 'watch', on: 'session' } as const;
const sessionIdQuery = z.object({ sessionId: id });

const imagePrefix = (base: string, sessionId: string) =>
  `${base}/api/session-image?${new URLSearchParams({ sessionId })}&image=`;

export function sessionDetailRoutes(telemetry: TelemetryStore, deletion: SessionDeletion) {
  return [
    route({
      method: 'get',
      path: '/api/session',
      summary: 'One session: its settings, turns and metrics',
      access,
      query: sessionIdQuery,
      answer: session,
      handle: async ({ query: { sessionId }, request }) =>
        found(
          await telemetry.streamed('linkedSession', sessionId, imagePrefix(request.baseUrl, sessionId)),
          `session ${sessionId}`,
        ),
    }),
    route({
      method: 'get',
      path: '/api/session-head',
      summary: 'One session without its turns',
      access,
      query: sessionIdQuery,
      answer: sessionHead,
      handle: async ({ query: { sessionId } }) =>
        found(await telemetry.encoded('sessionHead', sessionId), `session ${sessionId}`),
    }),
    route({
      method: 'get',
      path: '/api/session-turns',
      summary: "A page of a session's turns, with long values shortened",
      access,
      query: sessionIdQuery.extend(paging(50)),
      answer: turnPage,
      handle: async ({ query: { sessionId, ...page }, request }) =>
        found(
          await telemetry.encoded('turnPage', sessionId, page, imagePrefix(request.baseUrl, sessionId)),
          `session ${sessionId}`,
        ),
    }),
    route({
      method: 'get',
      path: '/api/session-value',
      summary: "The whole of a value that was shortened in a turn, or without `turn` in the session's head",
      access,
      query: sessionIdQuery.extend({ turn: z.coerce.number().int().min(0).optional(), path: pathQuery }),
      answer: wholeValue,
      handle: async ({ query: { sessionId, turn, path } }) =>
        found(
          await telemetry.encoded('sessionValue', sessionId, turn ?? null, path),
          `such value in session ${sessionId}`,
        ),
    }),
    route({
      method: 'get',
      path: '/api/session-outline',
      summary: "The traces of each of a session's turns, and whether it has a user's message",
      access,
      query: sessionIdQuery,
      answer: sessionOutline,
      handle: async ({ query: { sessionId } }) =>
        found(await telemetry.encoded('sessionOutline', sessionId), `session ${sessionId}`),
    }),
    route({
      method: 'get',
      path: '/api/session-matches',
      summary: 'The turns of a session that hold any word of `q`, a trace, or the span of a model call',
      access,
      query: sessionIdQuery.extend({
        q: z.string().max(1000).optional(),
        traceId: id.toLowerCase().optional(),
        spanId: id.toLowerCase().optional(),
      }),
      answer: sessionMatches,
      async handle({ query: { sessionId, ...search } }) {
        if (Object.keys(search).length !== 1)
          throw new AppError('invalid', 'Give exactly one of q, traceId and spanId.');
        return found(
          await telemetry.encoded('sessionMatches', sessionId, search as TurnSearch),
          `session ${sessionId}`,
        );
      },
    }),
    route({
      method: 'delete',
      path: '/api/session',
      summary: "Delete a session's telemetry and scores, and the copies that are asked for",
      access: { may: 'delete' },
      query: sessionIdQuery.extend(deleteOptions.shape),
      answer: success.extend({ kept: z.array(sessionCopy).optional() }),
      async handle({ query: { sessionId, ...options } }) {
        const kept = await deletion.delete(sessionId, options);
        return { ...SUCCESS, ...(kept.length > 0 && { kept }) };
      },
    }),
    route({
      method: 'get',
      path: '/api/session-copies',
      summary: "The runs, sessions, cases and experiments that hold a session's text",
      access: { may: 'delete' },
      query: sessionIdQuery,
      answer: z.array(sessionCopy),
      handle: ({ query }) => deletion.copies(query.sessionId),
    }),
    route({
      method: 'get',
      path: '/api/session-conversation',
      summary: "A session's turns, in order",
      access,
      query: sessionIdQuery,
      answer: z.array(turn),
      handle: async ({ query: { sessionId }, request }) =>
        found(
          await telemetry.streamed('conversation', sessionId, imagePrefix(request.baseUrl, sessionId)),
          `session ${sessionId}`,
        ),
    }),
    route({
      method: 'get',
      path: '/api/session-first-message/:sessionId',
      summary: "A session's first user message",
      access,
      answer: z.object({ message: z.string().nullable() }),
      handle: async ({ params: { sessionId } }) =>
        found(await telemetry.firstMessage(sessionId), `session ${sessionId}`),
    }),
    route({
      method: 'get',
      path: '/api/session-metrics/:sessionId',
      summary: "A session's duration, tokens, cost and tool calls",
      access,
      query: z.object({
        model: z.string().max(1000).optional().meta({ description: 'Prices calls that name no model' }),
      }),
      answer: metrics,
      handle: async ({ params: { sessionId }, query }) =>
        found(await telemetry.streamed('metrics', sessionId, query.model), `session ${sessionId}`),
    }),
    route({
      method: 'get',
      path: '/api/session-image',
      summary: 'The bytes of an image in a session',
      access,
      query: sessionIdQuery.extend({ image: id }),
      answer: { contentTypes: [...IMAGE_TYPES, 'application/octet-stream'] },
      handle: async ({ query, response }) =>
        sendImage(
          response,
          found(await telemetry.image(query.sessionId, query.image), 'such image in this session'),
        ),
    }),
  ];
}
