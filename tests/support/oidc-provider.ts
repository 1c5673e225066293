import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import Provider from 'oidc-provider';

const LOGIN_PAGE =
  '<!doctype html><title>Provider</title><form><input name="account" aria-label="Account"><button>Sign in</button></form>';

/**
 * The oidc-provider package on loopback, with one client that must use PKCE. Its login page takes the name of one of
 * `accounts` and no password. As the standard has it, the claims are in the user info and not in the ID token.
 */
export async function startOidcProvider(redirectUri: string, accounts: Record<string, object>) {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const issuer = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const client = { clientId: 'lockstep', clientSecret: 'a secret with spaces & signs' };
  const key = generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ format: 'jwk' });

  const provider = new Provider(issuer, {
    clients: [
      { client_id: client.clientId, client_secret: client.clientSecret, redirect_uris: [redirectUri] },
    ],
    jwks: { keys: [key] },
    cookies: { keys: ['only for tests'] },
    pkce: { required: () => true },
    claims: { email: ['email', 'email_verified'], profile: ['name'] },
    ttl: Object.fromEntries(
      ['AccessToken', 'Grant', 'IdToken', 'Interaction', 'Session'].map((name) => [name, 600]),
    ),
    // The built-in pages load a font from the internet.
    features: { devInteractions: { enabled: false } },
    renderError: (context, out) => void (context.body = out),
    findAccount: (_context, sub: string) => ({ accountId: sub, claims: () => ({ sub, ...accounts[sub] }) }),
  });
  const answer = provider.callback();

  server.on('request', async (request, response) => {
    const url = new URL(request.url!, issuer);
    if (!url.pathname.startsWith('/interaction/')) return answer(request, response);
    const accountId = url.searchParams.get('account');
    if (!accountId) return response.setHeader('content-type', 'text/html').end(LOGIN_PAGE);
    if (!accounts[accountId])
      return provider.interactionFinished(request, response, { error: 'access_denied' });
    const grant = new provider.Grant({ accountId, clientId: client.clientId });
    grant.addOIDCScope('openid email profile');
    await provider.interactionFinished(request, response, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    });
  });

  return {
    issuer,
    ...client,
    /** Does what a browser would at `url`, and returns the address that the provider sends it back to. */
    async signIn(url: string | URL, account: string): Promise<URL> {
      const cookies = new Map<string, string>();
      let next = new URL(url);
      while (next.origin === issuer) {
        if (next.pathname.startsWith('/interaction/')) next.searchParams.set('account', account);
        const response = await fetch(next, {
          redirect: 'manual',
          headers: { cookie: [...cookies.values()].join('; ') },
        });
        for (const line of response.headers.getSetCookie())
          cookies.set(line.split('=')[0]!, line.split(';')[0]!);
        const location = response.headers.get('location');
        if (!location) throw new Error(`The provider answered ${response.status}: ${await response.text()}`);
        next = new URL(location, issuer);
      }
      return next;
    },
    async stop() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}
