import { z } from 'zod';
import { paging, SUCCESS, success } from '../../../src/lib/protocol/common.js';
import { inboxPage, joined, readInput } from '../../../src/lib/protocol/inbox.js';
import type { Inbox } from '../../inbox/index.js';
import { route } from '../route.js';

const access = { may: 'personal' } as const;

export function inboxRoutes(inbox: Inbox) {
  return [
    route({
      method: 'get',
      path: '/api/inbox',
      summary: "One's own mentions, replies and assigned reviews, newest first",
      access,
      query: z.object(paging(50)),
      answer: inboxPage,
      handle: ({ actor, query }) => inbox.list(actor, query),
    }),
    route({
      method: 'post',
      path: '/api/inbox/read',
      summary: 'Mark some items of the inbox as read, or all of them',
      access,
      body: readInput,
      answer: success,
      async handle({ actor, body }) {
        await inbox.markRead(actor.id, body);
        return SUCCESS;
      },
    }),
    route({
      method: 'get',
      path: '/api/joined',
      summary: "The experiments and runs that one's own links open",
      access,
      answer: joined,
      handle: ({ actor }) => inbox.joined(actor),
    }),
  ];
}
