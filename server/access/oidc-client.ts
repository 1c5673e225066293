import type { Configuration } from 'openid-client';
import type { OidcSetting } from '../../src/lib/protocol/settings.js';
import { AppError, messageOf } from '../util/errors.js';

const TIMEOUT_SECONDS = 15;

/** The secrets of one attempt to log in. The browser that began it keeps them. */
export interface OidcAttempt {
  state: string;
  nonce: string;
  verifier: string;
}

/** What the provider says about the person. */
export interface OidcIdentity {
  subject: string;
  email: unknown;
  emailVerified: boolean;
  name: unknown;
}

/** The library's own messages are general, and the provider's reason or the failed check is in a field or the cause. */
function reasonOf(error: unknown): string {
  if (!(error instanceof Error)) return messageOf(error);
  if ('error' in error && typeof error.error === 'string') return error.error;
  return error.cause instanceof Error ? reasonOf(error.cause) : error.message;
}

/** The authorization code flow, with PKCE, a state and a nonce, against one provider. */
export class OidcClient {
  readonly #setting: OidcSetting;
  #configuration: Promise<Configuration> | undefined;

  constructor(setting: OidcSetting) {
    this.#setting = setting;
  }

  /** Reads the provider's discovery document, once it has succeeded never again. */
  discover(): Promise<Configuration> {
    return (this.#configuration ??= this.#discover().catch((cause: unknown) => {
      this.#configuration = undefined;
      const message = `Cannot read the OpenID configuration of ${this.#setting.issuer} (${reasonOf(cause)}).`;
      throw new AppError('unavailable', message, { cause });
    }));
  }

  async begin(redirectUri: string): Promise<{ url: string; attempt: OidcAttempt }> {
    const openid = await import('openid-client');
    const attempt = {
      state: openid.randomState(),
      nonce: openid.randomNonce(),
      verifier: openid.randomPKCECodeVerifier(),
    };
    const url = openid.buildAuthorizationUrl(await this.discover(), {
      redirect_uri: redirectUri,
      scope: 'openid email profile',
      state: attempt.state,
      nonce: attempt.nonce,
      code_challenge: await openid.calculatePKCECodeChallenge(attempt.verifier),
      code_challenge_method: 'S256',
    });
    return { url: url.href, attempt };
  }

  /** `callback` is the address that the provider sent the browser back to. */
  async finish(callback: URL, attempt: OidcAttempt): Promise<OidcIdentity> {
    const openid = await import('openid-client');
    const configuration = await this.discover();
    try {
      const tokens = await openid.authorizationCodeGrant(configuration, callback, {
        expectedState: attempt.state,
        expectedNonce: attempt.nonce,
        pkceCodeVerifier: attempt.verifier,
      });
      // Expecting a nonce makes the library require an ID token.
      const idToken = tokens.claims()!;
      // By the standard, the address is in the user info, though many providers also put it in the ID token.
      const isComplete = idToken.email !== undefined && idToken.email_verified !== undefined;
      const claims =
        isComplete || !configuration.serverMetadata().userinfo_endpoint
          ? idToken
          : await openid.fetchUserInfo(configuration, tokens.access_token, idToken.sub);
      return {
        subject: `${idToken.iss} ${idToken.sub}`,
        email: claims.email,
        emailVerified: String(claims.email_verified) === 'true',
        name: claims.name,
      };
    } catch (cause) {
      throw new AppError('unauthenticated', `Single sign-on failed (${reasonOf(cause)}). Try again.`, {
        cause,
      });
    }
  }

  async #discover(): Promise<Configuration> {
    const openid = await import('openid-client');
    const { issuer, clientId, clientSecret } = this.#setting;
    const authenticate: ReturnType<typeof openid.None> = (server, ...rest) => {
      if (!clientSecret) return openid.None()(server, ...rest);
      const takesPost = server.token_endpoint_auth_methods_supported?.includes('client_secret_post');
      return (takesPost ? openid.ClientSecretPost : openid.ClientSecretBasic)(clientSecret)(server, ...rest);
    };
    return openid.discovery(new URL(issuer), clientId, undefined, authenticate, {
      timeout: TIMEOUT_SECONDS,
      // The settings allow plain HTTP only on loopback.
      execute: issuer.startsWith('http:') ? [openid.allowInsecureRequests] : [],
    });
  }
}
