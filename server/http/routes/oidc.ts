import type { Request } from 'express';
import { z } from 'zod';
import { id, SUCCESS, success } from '../../../src/lib/protocol/common.js';
import { loginResult, oidcView } from '../../../src/lib/protocol/members.js';
import { oidcSetting } from '../../../src/lib/protocol/settings.js';
import { isGuest } from '../../access/caller.js';
import type { Access } from '../../access/index.js';
import { AppError } from '../../util/errors.js';
import type { BrowserLogins } from '../browser-logins.js';
import { route } from '../route.js';

/** The cookie that ties the provider's answer to the browser that asked for it. */
const ATTEMPT_COOKIE = { suffix: '_oidc', seconds: 600 };

const oidcAnswer = z.object({ oidc: oidcView.nullable(), redirectUri: z.string() });

export function oidcRoutes({ authenticator, members, oidc }: Access, browsers: BrowserLogins) {
  // The provider returns to a page, which posts what it was given. So a refusal is shown like any other error.
  const redirectUri = (request: Request) => `${authenticator.originOf(request)}/login/oidc`;
  const view = (request: Request) => ({ oidc: oidc.view(), redirectUri: redirectUri(request) });

  function attemptOf(request: Request) {
    const [state, nonce, verifier] = authenticator.cookieOf(request, ATTEMPT_COOKIE.suffix)?.split('.') ?? [];
    if (state && nonce && verifier) return { state, nonce, verifier };
    throw new AppError(
      'unauthenticated',
      'This login was not started in this browser, or took too long. Try again.',
    );
  }

  return [
    route({
      method: 'get',
      path: '/api/login',
      summary: 'The ways to log in to this server',
      access: 'public',
      answer: z.object({
        password: z.boolean().describe('Whether any member has a password'),
        oidc: z.object({ label: z.string().nullable() }).nullable(),
        guestName: z.string().nullable().describe('The name of the guest who is asking, if one is'),
      }),
      async handle({ request }) {
        const [provider, visitor] = [oidc.view(), await browsers.visitor(request)];
        return {
          password: (await members.list()).some(({ hasPassword }) => hasPassword),
          oidc: provider && { label: provider.label ?? null },
          guestName: isGuest(visitor) ? visitor.name : null,
        };
      },
    }),
    route({
      method: 'post',
      path: '/api/oidc/start',
      summary: "Begin single sign-on, and get the provider's address to send the browser to",
      access: 'public',
      answer: z.object({ url: z.string() }),
      async handle({ request, response }) {
        const { url, attempt } = await oidc.begin(redirectUri(request));
        const value = [attempt.state, attempt.nonce, attempt.verifier].join('.');
        response.append('Set-Cookie', authenticator.cookieFor(request, value, ATTEMPT_COOKIE));
        return { url };
      },
    }),
    route({
      method: 'post',
      path: '/api/oidc/finish',
      summary: 'Log in with what the provider sent the browser back with. A newcomer becomes a member',
      access: 'public',
      body: z.object({
        query: z.string().max(16_384),
        invite: id.optional().describe("An invitation's token, whose role replaces the default one"),
        adoptGuest: z.boolean().default(true).describe('Keep what the guest who is asking wrote and voted'),
      }),
      answer: loginResult,
      async handle(context) {
        const { body, request, response } = context;
        response.append('Set-Cookie', authenticator.cookieFor(request, null, ATTEMPT_COOKIE));
        const callback = new URL(redirectUri(request));
        callback.search = body.query;
        const sender = await browsers.visitor(request);
        const visitor = isGuest(sender) && !body.adoptGuest ? null : sender;
        const person = await browsers.tryToken(request, async () =>
          oidc.finish({ callback, attempt: attemptOf(request), visitor, inviteToken: body.invite }),
        );
        await members.adoptGuest(person, visitor);
        return browsers.logIn(person, context);
      },
    }),
    route({
      method: 'get',
      path: '/api/settings/oidc',
      summary: 'The settings of single sign-on, without the secret',
      access: { may: 'configure' },
      answer: oidcAnswer,
      handle: ({ request }) => view(request),
    }),
    route({
      method: 'put',
      path: '/api/settings/oidc',
      summary: 'Set up or change single sign-on',
      access: { may: 'configure' },
      body: oidcSetting,
      answer: oidcAnswer,
      async handle({ body, request, auditDetail }) {
        await oidc.configure(body);
        auditDetail(`${body.issuer}, domains: ${body.allowedDomains.join(' ')}, role: ${body.defaultRole}`);
        return view(request);
      },
    }),
    route({
      method: 'delete',
      path: '/api/settings/oidc',
      summary: 'Switch single sign-on off',
      access: { may: 'configure' },
      answer: success,
      handle: () => oidc.configure(null).then(() => SUCCESS),
    }),
  ];
}
