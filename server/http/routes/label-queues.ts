import { z } from 'zod';
import { id, paging, success, SUCCESS } from '../../../src/lib/protocol/common.js';
import {
  labelQueue,
  labelQueueEdit,
  labelQueueInput,
  labelQueueItem,
  labelQueueRow,
  labelQueueStep,
} from '../../../src/lib/protocol/label-queues.js';
import type { LabelQueues } from '../../scores/label-queues.js';
import { route } from '../route.js';

const place = z.object({ sessionId: id.nullable() });

export function labelQueueRoutes({ labelQueues: queues }: { labelQueues: LabelQueues }) {
  return [
    route({
      method: 'get',
      path: '/api/label-queues',
      summary: 'The queues of sessions to label, newest first',
      access: { may: 'browse' },
      answer: z.array(labelQueueRow),
      handle: () => queues.list(),
    }),
    route({
      method: 'post',
      path: '/api/label-queues',
      summary: 'Queue sessions for people to label with a rubric',
      access: { may: 'curate' },
      body: labelQueueInput,
      answer: labelQueue,
      handle: ({ body, actor }) => queues.create(body, actor),
    }),
    route({
      method: 'get',
      path: '/api/label-queues/:id',
      summary: "A queue's rubric and progress, and who is working on it",
      access: { may: 'browse' },
      answer: labelQueue,
      handle: ({ params }) => queues.get(params.id),
    }),
    route({
      method: 'patch',
      path: '/api/label-queues/:id',
      summary: "Change a queue's name, rubric or number of reviews",
      access: { may: 'curate' },
      body: labelQueueEdit,
      answer: labelQueue,
      handle: ({ params, body }) => queues.edit(params.id, body),
    }),
    route({
      method: 'delete',
      path: '/api/label-queues/:id',
      summary: 'Delete a queue, but not the labels that people gave',
      access: { may: 'curate' },
      answer: success,
      async handle({ params }) {
        await queues.remove(params.id);
        return SUCCESS;
      },
    }),
    route({
      method: 'get',
      path: '/api/label-queues/:id/items',
      summary: "A queue's sessions, with people's answers",
      access: { may: 'browse' },
      query: z.object(paging(50)),
      answer: z.array(labelQueueItem),
      handle: ({ params, query }) => queues.items(params.id, query),
    }),
    route({
      method: 'post',
      path: '/api/label-queues/:id/next',
      summary: 'Finish or skip a session, and get the next one that needs your review',
      access: { may: 'curate' },
      body: labelQueueStep,
      answer: place,
      handle: async ({ params, body, actor }) => ({ sessionId: await queues.next(params.id, actor, body) }),
    }),
    route({
      method: 'put',
      path: '/api/label-queues/:id/place',
      summary: 'Say which session you have open, so that it is not dealt to someone else',
      access: { may: 'curate' },
      body: place,
      answer: success,
      async handle({ params, body, actor }) {
        await queues.open(params.id, actor, body.sessionId);
        return SUCCESS;
      },
    }),
  ];
}
