import { z } from 'zod';
import { paging, SUCCESS, success } from '../../../src/lib/protocol/common.js';
import { comment, commentEdit, commentInput, reaction, visit } from '../../../src/lib/protocol/review.js';
import { MAX_COMMENTS_PER_RUN } from '../../review/comments.js';
import type { Review } from '../../review/index.js';
import { route } from '../route.js';

const WATCH = { may: 'watch', on: 'run' } as const;
const REVIEW = { may: 'review', on: 'run' } as const;

export function commentRoutes({ comments, assertRun }: Review) {
  return [
    route({
      method: 'get',
      path: '/api/comparison-run/:runId/comments',
      summary: "A run's comments and replies, oldest first",
      access: WATCH,
      query: z.object(paging(MAX_COMMENTS_PER_RUN)),
      answer: z.array(comment),
      async handle({ params, query }) {
        await assertRun(params.runId);
        return (await comments.list(params.runId)).slice(query.offset, query.offset + query.limit);
      },
    }),
    route({
      method: 'post',
      path: '/api/comparison-run/:runId/comments',
      summary: 'Comment on a turn, an answer, a tool call or a range of text, or reply',
      access: REVIEW,
      body: commentInput,
      answer: comment,
      handle: ({ params, actor, body }) => comments.add(params.runId, actor, body),
    }),
    route({
      method: 'patch',
      path: '/api/comparison-run/:runId/comments/:commentId',
      summary: "Edit one's own comment",
      access: REVIEW,
      body: commentEdit,
      answer: comment,
      handle: ({ params, actor, body }) => comments.edit(params, actor, body),
    }),
    route({
      method: 'delete',
      path: '/api/comparison-run/:runId/comments/:commentId',
      summary: "Delete a comment: one's own, or for an admin any",
      access: REVIEW,
      answer: success,
      async handle({ params, actor }) {
        await comments.remove(params, actor);
        return SUCCESS;
      },
    }),
    route({
      method: 'post',
      path: '/api/comparison-run/:runId/comments/:commentId/resolve',
      summary: 'Resolve or reopen a thread',
      access: REVIEW,
      body: z.object({ resolved: z.boolean().default(true) }),
      answer: comment,
      handle: ({ params, actor, body }) => comments.resolve(params, actor, body.resolved),
    }),
    route({
      method: 'post',
      path: '/api/comparison-run/:runId/comments/:commentId/reactions',
      summary: 'Add or take back a reaction',
      access: REVIEW,
      body: z.object({ emoji: reaction, on: z.boolean().default(true) }),
      answer: comment,
      handle: ({ params, actor, body }) => comments.react(params, actor, body.emoji, body.on),
    }),
    route({
      method: 'get',
      path: '/api/comparison-run/:runId/visit',
      summary: 'When the person asking last read the comments',
      access: WATCH,
      answer: visit,
      async handle({ params, actor }) {
        await assertRun(params.runId);
        return comments.lastVisit(params.runId, actor);
      },
    }),
    route({
      method: 'post',
      path: '/api/comparison-run/:runId/visit',
      summary: 'Mark the comments as read',
      access: WATCH,
      answer: visit,
      async handle({ params, actor }) {
        await assertRun(params.runId);
        return comments.markSeen(params.runId, actor);
      },
    }),
  ];
}
