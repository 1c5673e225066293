import { z } from 'zod';
import {
  actor,
  joinResult,
  invitation,
  personName,
  workspaceAccess,
  type Actor,
} from '../../../src/lib/protocol/access.js';
import { id, SUCCESS, success } from '../../../src/lib/protocol/common.js';
import { email, givenPassword } from '../../../src/lib/protocol/members.js';
import { AppError, found } from '../../util/errors.js';
import { credentialOf, isGuest } from '../../access/caller.js';
import type { Access } from '../../access/index.js';
import { BrowserLogins, type Exchange } from '../browser-logins.js';
import { route } from '../route.js';
import { oidcRoutes } from './oidc.js';
import { passwordRoutes } from './passwords.js';

const loginInput = z.object({
  token: id.optional(),
  email: email.optional(),
  password: givenPassword.optional(),
  adoptGuest: z
    .boolean()
    .optional()
    .describe('If the request comes from a guest, move what they wrote and voted to this account'),
});

export function loginRoutes(access: Access) {
  const { accessControl, authenticator, links, logins, members, passwords } = access;
  const browsers = new BrowserLogins(access);

  async function logInWithToken(token: string, exchange: Exchange): Promise<Actor> {
    const person = await accessControl.identify(token);
    if (!person) {
      throw new AppError(
        'unauthenticated',
        'That token is wrong. Use the link that `lockstep serve` printed.',
      );
    }
    const type = credentialOf(person)?.type;
    if (type === 'key') throw new AppError('forbidden', 'A key is for programs, and cannot log in.');
    if (type !== 'owner-token') await browsers.setCookie(token, exchange);
    else if (!(await isLoggedInAs(person, exchange))) await browsers.logIn(person, exchange);
    return person;
  }

  /** The owner's link is opened at every start, which must not disturb the tabs that are already open. */
  async function isLoggedInAs(person: Actor, { request }: Exchange): Promise<boolean> {
    const holder = await browsers.cookieHolder(request);
    return holder?.id === person.id && credentialOf(holder)?.type === 'login';
  }

  return [
    route({
      method: 'post',
      path: '/api/login',
      summary:
        "Log in with an email address and a password, or trade the owner's token or a guest's own for a cookie",
      access: 'public',
      body: loginInput,
      answer: actor.extend({ token: z.string().optional() }),
      async handle(context) {
        const { body, request } = context;
        const { token, email, password } = body;
        if (token !== undefined) return browsers.tryToken(request, () => logInWithToken(token, context));
        if (email === undefined || password === undefined) {
          throw new AppError('invalid', 'Give an email and a password, or a token.');
        }
        const person = await browsers.tryPassword(request, email, () => passwords.verify(email, password));
        if (body.adoptGuest) await members.adoptGuest(person, await browsers.visitor(request));
        return browsers.logIn(person, context);
      },
    }),
    route({
      method: 'post',
      path: '/api/logout',
      summary: 'End the login that this is sent with, close its sockets, and clear the cookie',
      access: 'public',
      answer: success,
      async handle(context) {
        await logins.end(context.actor);
        await browsers.setCookie(null, context);
        return SUCCESS;
      },
    }),
    ...passwordRoutes(access, browsers),
    ...oidcRoutes(access, browsers),
    route({
      method: 'get',
      path: '/api/me',
      summary: 'Who is asking',
      access: { may: 'connect' },
      answer: actor,
      async handle(context) {
        // Earlier releases kept the owner's token itself in the cookie. Every page asks this route first.
        const holder = await browsers.cookieHolder(context.request);
        if (holder && credentialOf(holder)?.type === 'owner-token') await browsers.logIn(holder, context);
        return context.actor;
      },
    }),
    route({
      method: 'get',
      path: '/api/me/access',
      summary: 'The role of whoever is asking, and what they may do throughout the workspace',
      access: { may: 'connect' },
      answer: workspaceAccess,
      async handle(context) {
        const { role, everywhere } = await accessControl.permissionsOn(context.actor);
        return { role: found(role, 'such login any more'), permissions: everywhere };
      },
    }),
    route({
      method: 'patch',
      path: '/api/me',
      summary: 'Change the name that others see',
      access: { may: 'personal' },
      body: z.object({ name: personName }),
      answer: actor,
      handle: (context) => accessControl.rename(context.actor, context.body.name),
    }),
    route({
      method: 'post',
      path: '/api/me/return-link',
      summary: 'A link that logs a guest in again as the same person, in any browser',
      access: { may: 'personal' },
      answer: z.object({ url: z.string() }),
      handle({ actor: caller, request }) {
        if (!isGuest(caller)) {
          throw new AppError('conflict', 'Only a guest needs a return link. You can log in again.');
        }
        return { url: `${authenticator.originOf(request)}/login#token=${authenticator.tokenOf(request)}` };
      },
    }),
    route({
      method: 'post',
      path: '/api/invitation',
      summary: 'What a link offers, without joining',
      access: 'public',
      body: z.object({ token: id }),
      answer: invitation,
      handle: ({ body, request }) =>
        browsers.tryToken(request, () => links.invitation(body.token, authenticator.tokenOf(request))),
    }),
    route({
      method: 'post',
      path: '/api/join',
      summary: 'Join a run through a link. Someone already logged in stays who they are, and needs no name',
      access: 'public',
      body: z.object({ token: id, name: personName.optional() }),
      answer: joinResult,
      async handle(context) {
        const { body, request } = context;
        const joined = await browsers.tryToken(request, () =>
          links.join(body.token, body.name, authenticator.tokenOf(request)),
        );
        await logInWithToken(joined.token, context);
        return joined;
      },
    }),
  ];
}
