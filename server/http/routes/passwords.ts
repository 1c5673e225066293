import { z } from 'zod';
import { memberRole } from '../../../src/lib/protocol/access.js';
import { id, isoTime, SUCCESS, success } from '../../../src/lib/protocol/common.js';
import {
  givenPassword,
  loginResult,
  member,
  newPassword,
  signupInput,
} from '../../../src/lib/protocol/members.js';
import type { Access } from '../../access/index.js';
import type { BrowserLogins } from '../browser-logins.js';
import { route } from '../route.js';

/** Signing up with a password, and changing or resetting it. Tokens travel in bodies, which proxies do not log. */
export function passwordRoutes({ audit, invites, passwords }: Access, browsers: BrowserLogins) {
  return [
    route({
      method: 'post',
      path: '/api/signup/preview',
      summary: 'What an invitation offers, without using it',
      access: 'public',
      body: z.object({ token: id }),
      answer: z.object({
        role: memberRole,
        invitedBy: z.string(),
        expiresAt: isoTime,
      }),
      async handle({ body, request }) {
        const { role, createdBy, expiresAt } = await browsers.tryToken(request, () =>
          invites.pending(body.token),
        );
        return { role, invitedBy: createdBy.name, expiresAt };
      },
    }),
    route({
      method: 'post',
      path: '/api/signup',
      summary: 'Become a member through an invitation. A guest who sends this keeps their comments and votes',
      access: 'public',
      body: signupInput,
      answer: loginResult,
      async handle(context) {
        const { body, request } = context;
        const { role, createdBy } = await browsers.tryToken(request, () => invites.pending(body.token));
        const visitor = await browsers.visitor(request);
        const person = await browsers.tryPassword(request, body.token, () => passwords.signUp(body, visitor));
        const detail = `${body.email}, role: ${role}, invited by ${createdBy.name}`;
        await audit.record(person, { action: 'Become a member', request: 'POST /api/signup', detail });
        return browsers.logIn(person, context);
      },
    }),
    route({
      method: 'post',
      path: '/api/password-reset/preview',
      summary: 'Whose password a reset link is for',
      access: 'public',
      body: z.object({ token: id }),
      answer: member.pick({ name: true, email: true }),
      async handle({ body, request }) {
        const { name, email } = await browsers.tryToken(request, () => passwords.resetTarget(body.token));
        return { name, email };
      },
    }),
    route({
      method: 'post',
      path: '/api/password-reset',
      summary: "Set a new password through a reset link, and end the member's other logins",
      access: 'public',
      body: z.object({ token: id, password: newPassword }),
      answer: loginResult,
      async handle(context) {
        const { token, password } = context.body;
        const person = await browsers.tryPassword(context.request, token, () =>
          passwords.reset(token, password),
        );
        await audit.record(person, {
          action: 'Use a reset link',
          request: 'POST /api/password-reset',
          detail: '',
        });
        return browsers.logIn(person, context);
      },
    }),
    route({
      method: 'post',
      path: '/api/me/password',
      summary: "Change one's own password, and end one's other logins",
      access: { may: 'account' },
      body: z.object({ current: givenPassword, password: newPassword }),
      answer: success,
      async handle({ actor, body, request, auditDetail }) {
        await browsers.tryPassword(request, actor.id, () =>
          passwords.change(actor, body.current, body.password),
        );
        auditDetail('');
        return SUCCESS;
      },
    }),
  ];
}
