import type { IncomingMessage } from 'node:http';
import { hostname, networkInterfaces } from 'node:os';
import { parse, serialize } from 'cookie';
import type { Actor } from '../../src/lib/protocol/access.js';
import { AppError } from '../util/errors.js';
import { isLoopback } from '../util/listen.js';
import type { AccessControl } from './access-control.js';
import { trustedProxies } from './trusted-proxies.js';

export interface Address {
  /** The interface that the server is bound to. */
  host: string;
  publicUrl?: string;
  /** The addresses of load balancers and proxies, separated by commas. */
  trustedProxies?: string;
}

export interface RequestAuthenticatorDeps {
  accessControl: AccessControl;
  address: Address;
}

const COOKIE_SECONDS = 365 * 24 * 3600;

function toUrl(text: string): URL | null {
  return URL.canParse(text) ? new URL(text) : null;
}

const isWildcard = (host: string) => host === '0.0.0.0' || host === '::';
const ownAddresses = () => Object.values(networkInterfaces()).flatMap((list) => list ?? []);

function ownHostnames(host: string): string[] {
  if (isLoopback(host)) return [];
  const names = [hostname(), host, ...(isWildcard(host) ? ownAddresses().map(({ address }) => address) : [])];
  return names.map((name) => (name.includes(':') ? `[${name}]` : name.toLowerCase()));
}

/** The checks that every HTTP request and socket handshake passes: Host, Origin, then the token. */
export class RequestAuthenticator {
  readonly #accessControl: AccessControl;
  readonly #publicUrl: URL | null;
  readonly #allowedHosts: Set<string>;
  readonly #host: string;
  readonly #isTrustedProxy: (address: string) => boolean;

  constructor({ accessControl, address }: RequestAuthenticatorDeps) {
    const { host, publicUrl } = address;
    this.#isTrustedProxy = trustedProxies(address.trustedProxies);
    this.#accessControl = accessControl;
    this.#host = host;
    this.#publicUrl = publicUrl ? new URL(publicUrl) : null;
    this.#allowedHosts = new Set([
      ...ownHostnames(host),
      ...(this.#publicUrl ? [this.#publicUrl.hostname] : []),
    ]);
  }

  /**
   * Checks Host against an allowlist. Comparing it with Origin is not enough, as the two match under DNS
   * rebinding.
   */
  checkAddress(request: IncomingMessage): void {
    const { host = '', origin } = request.headers;
    const name = toUrl(`http://${host}`)?.hostname ?? '';
    if (!isLoopback(name) && !this.#allowedHosts.has(name)) {
      throw new AppError('forbidden', `This server does not answer to "${host}". Name it with --public-url.`);
    }
    // The port counts too: pages on other ports of this host would carry the cookie.
    if (origin !== undefined && origin !== this.#publicUrl?.origin && toUrl(origin)?.host !== host) {
      throw new AppError('forbidden', `Requests from ${origin} are not allowed. See --public-url.`);
    }
  }

  /** The caller, or null if the request has no valid token. Throws if its Host or Origin is not allowed. */
  async identify(request: IncomingMessage): Promise<Actor | null> {
    this.checkAddress(request);
    const token = this.tokenOf(request);
    return token ? this.#accessControl.identify(token) : null;
  }

  tokenOf(request: IncomingMessage): string | undefined {
    const { authorization = '', origin, upgrade } = request.headers;
    const bearer = /^Bearer +(.+)$/i.exec(authorization)?.[1];
    if (bearer) return bearer;
    const token = this.cookieOf(request);
    const onlyReads = (request.method === 'GET' || request.method === 'HEAD') && !upgrade;
    if (token && !onlyReads && origin === undefined) {
      throw new AppError(
        'forbidden',
        'A request with a cookie needs an Origin. Programs send a Bearer token.',
      );
    }
    return token;
  }

  /** The login cookie's value, or with `suffix` that of another cookie of this server. */
  cookieOf(request: IncomingMessage, suffix = ''): string | undefined {
    return parse(request.headers.cookie ?? '')[this.#cookieName(request) + suffix];
  }

  /** The `Set-Cookie` value that logs a browser in, or out if there is no token. */
  cookieFor(
    request: IncomingMessage,
    token: string | null,
    { suffix = '', seconds = COOKIE_SECONDS } = {},
  ): string {
    return serialize(this.#cookieName(request) + suffix, token ?? '', {
      httpOnly: true,
      sameSite: 'lax',
      path: '/',
      secure: this.originOf(request).startsWith('https:'),
      maxAge: token ? seconds : 0,
    });
  }

  /** The origin that the caller's browser shows. A same-origin GET has no Origin header. */
  originOf({ headers: { origin, host } }: IncomingMessage): string {
    return (
      origin ?? (this.#publicUrl && this.#publicUrl.host === host ? this.#publicUrl.origin : `http://${host}`)
    );
  }

  /** Whether a link made by this request would work only on this machine. */
  isLoopbackOnly(request: IncomingMessage): boolean {
    return isLoopback(new URL(this.originForGuests(request)).hostname);
  }

  /**
   * The origin to put in a link. An owner on the server's own machine uses "localhost", which guests cannot
   * reach.
   */
  originForGuests(request: IncomingMessage): string {
    if (this.#publicUrl) return this.#publicUrl.origin;
    const url = new URL(`http://${request.headers.host}`);
    if (isLoopback(url.hostname) && isWildcard(this.#host)) {
      url.hostname =
        ownAddresses().find(({ internal, family }) => !internal && family === 'IPv4')?.address ??
        url.hostname;
    }
    return url.origin;
  }

  /**
   * The client's IP address. `X-Forwarded-For` is believed only from a trusted proxy, or from one on this
   * machine if a public URL is set.
   */
  clientAddress(request: IncomingMessage): string {
    let address = request.socket.remoteAddress?.replace(/^::ffff:/, '') ?? '';
    const hops = request.headers['x-forwarded-for']?.toString().split(',') ?? [];
    if (hops.length > 0 && this.#publicUrl && isLoopback(address)) address = hops.pop()!.trim();
    // Each proxy appends whom it heard from. Anything before the first untrusted address is the client's own claim.
    while (hops.length > 0 && this.#isTrustedProxy(address)) address = hops.pop()!.trim();
    return address;
  }

  // Cookies ignore ports, so two servers on one machine would otherwise log each other's users out.
  #cookieName(request: IncomingMessage): string {
    const port = /:(\d+)$/.exec(request.headers.host ?? '')?.[1];
    return port ? `lockstep_${port}` : 'lockstep';
  }
}
