import { z } from 'zod';
import { actor, memberRole, newLink, sharing } from '../../../src/lib/protocol/access.js';
import { isoTime, SUCCESS, success } from '../../../src/lib/protocol/common.js';
import { auditEntry, invite, key, keyInput, member, type Member } from '../../../src/lib/protocol/members.js';
import type { Access } from '../../access/index.js';
import type { Review } from '../../review/index.js';
import { route } from '../route.js';

const auditQuery = z.object({
  before: z.coerce
    .number<number>()
    .int()
    .positive()
    .optional()
    .describe('The id of the last entry of the previous page'),
  limit: z.coerce.number<number>().int().min(1).max(1000).default(100),
});

const nameOf = ({ name, email }: Member) => `${name} (${email})`;

export function memberRoutes({ access, review }: { access: Access; review: Review }) {
  const { accessControl, audit, authenticator, invites, keys, members, passwords } = access;
  return [
    route({
      method: 'get',
      path: '/api/people',
      summary: 'The owner and the members, by id and name',
      access: { may: 'browse' },
      answer: z.array(actor),
      handle: () => accessControl.workspacePeople(),
    }),
    route({
      method: 'get',
      path: '/api/members',
      summary: 'The members, with their addresses and roles',
      access: { may: 'account' },
      answer: z.array(member),
      handle: () => members.list(),
    }),
    route({
      method: 'patch',
      path: '/api/members/:id',
      summary: "Change a member's role",
      access: { may: 'manage' },
      body: z.object({ role: memberRole }),
      answer: member,
      async handle({ params, body, auditDetail }) {
        const changed = await members.setRole(params.id, body.role);
        auditDetail(`${nameOf(changed)}, role: ${body.role}`);
        return changed;
      },
    }),
    route({
      method: 'delete',
      path: '/api/members/:id',
      summary: 'Remove a member, and end their logins, keys, invitations and links',
      access: { may: 'manage' },
      answer: success,
      async handle({ params, auditDetail }) {
        auditDetail(nameOf(await members.remove(params.id)));
        return SUCCESS;
      },
    }),
    route({
      method: 'post',
      path: '/api/members/:id/reset-link',
      summary: 'Make a link with which a member sets a new password',
      access: { may: 'manage' },
      answer: z.object({ url: z.string(), token: z.string(), expiresAt: isoTime }),
      async handle({ actor: admin, params, request, auditDetail }) {
        auditDetail(nameOf(await members.get(params.id)));
        const reset = await passwords.createReset(admin, params.id);
        return { ...reset, url: `${authenticator.originForGuests(request)}/login/reset#${reset.token}` };
      },
    }),
    route({
      method: 'delete',
      path: '/api/guests/:id',
      summary: 'Remove a guest from all that they joined, and withdraw their votes that are not yet revealed',
      access: { may: 'share' },
      answer: success,
      async handle({ params, auditDetail }) {
        auditDetail((await members.removeGuest(params.id)).name);
        await review.voting.discardVotesOf(params.id);
        return SUCCESS;
      },
    }),
    route({
      method: 'post',
      path: '/api/invites',
      summary: 'Invite one person to become a member',
      access: { may: 'manage' },
      body: z.object({ role: memberRole }),
      answer: newLink.extend({ loopbackOnly: sharing.shape.loopbackOnly }),
      async handle({ actor: admin, body, request }) {
        const { id, token } = await invites.create(admin, body.role);
        const url = `${authenticator.originForGuests(request)}/signup#${token}`;
        return { id, token, url, loopbackOnly: authenticator.isLoopbackOnly(request) };
      },
    }),
    route({
      method: 'get',
      path: '/api/invites',
      summary: 'The invitations that can still be used',
      access: { may: 'manage' },
      answer: z.array(invite),
      handle: () => invites.list(),
    }),
    route({
      method: 'delete',
      path: '/api/invites/:id',
      summary: 'Withdraw an invitation',
      access: { may: 'manage' },
      answer: success,
      async handle({ params }) {
        await invites.withdraw(params.id);
        return SUCCESS;
      },
    }),
    route({
      method: 'post',
      path: '/api/keys',
      summary: 'Make a key',
      access: { may: 'account' },
      body: keyInput,
      answer: z.object({
        id: z.string(),
        token: z.string().describe('Shown only here: the server stores its hash'),
      }),
      handle({ actor: maker, body, auditDetail }) {
        auditDetail(`${body.name}, scope: ${body.scope}`);
        return keys.create(maker, body);
      },
    }),
    route({
      method: 'get',
      path: '/api/keys',
      summary: "One's own keys, or for an admin everyone's",
      access: { may: 'account' },
      answer: z.array(key),
      handle: (context) => keys.list(context.actor),
    }),
    route({
      method: 'delete',
      path: '/api/keys/:id',
      summary: 'Revoke a key',
      access: { may: 'account' },
      answer: success,
      async handle({ actor: caller, params, auditDetail }) {
        const { name, createdBy } = await keys.revoke(caller, params.id);
        auditDetail(`${name}, made by ${createdBy.name}`);
        return SUCCESS;
      },
    }),
    route({
      method: 'get',
      path: '/api/audit',
      summary: 'Who deleted, shared, or changed settings or members, newest first',
      access: { may: 'manage' },
      query: auditQuery,
      answer: z.array(auditEntry),
      handle: ({ query }) => audit.list(query),
    }),
  ];
}
