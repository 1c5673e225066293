import type { IncomingHttpHeaders } from 'node:http';
import { AppError } from '../../../util/errors.js';
import { isLoopback } from '../../../util/listen.js';
import { sameToken } from '../../../util/tokens.js';

export interface ReceiverAuth {
  host: string;
  ingestToken?: string;
}

/** Whether a token is a key that may send telemetry. It throws for a key that is revoked or has another scope. */
export type KeyCheck = (token: string) => Promise<boolean>;

/**
 * Host names that mean this machine, such as a container's host. Nobody can register them, so DNS rebinding cannot
 * use them.
 */
const LOCAL_NAMES = /^(host\.(docker|containers)\.internal|.+\.localhost|0\.0\.0\.0)$/;

export function tokenRule({ host, ingestToken }: ReceiverAuth): 'none' | 'required' | 'unset' {
  if (isLoopback(host)) return 'none';
  return ingestToken ? 'required' : 'unset';
}

export function tokenIn(authorization = ''): string | undefined {
  const [, scheme, value = ''] = /^(Bearer|Basic) +(.+)$/i.exec(authorization) ?? [];
  if (scheme?.toLowerCase() !== 'basic') return value || undefined;
  const credentials = Buffer.from(value, 'base64').toString();
  return credentials.slice(credentials.indexOf(':') + 1);
}

function isLocalName(host: string): boolean {
  const name = URL.canParse(`http://${host}`) ? new URL(`http://${host}`).hostname : '';
  return isLoopback(name) || LOCAL_NAMES.test(name);
}

/** Throws unless a request with these headers, from the address `peer`, may send telemetry. */
export function authorize(auth: ReceiverAuth, headers: IncomingHttpHeaders, peer = '', hasKey = false): void {
  // Browsers send an Origin header with every POST, and exporters never do.
  if (headers.origin !== undefined) {
    throw new AppError(
      'forbidden',
      `Web pages may not send telemetry, and this came from ${headers.origin}.`,
    );
  }
  const token = tokenIn(headers.authorization);
  if (hasKey || (token && auth.ingestToken && sameToken(token, auth.ingestToken))) return;

  if (tokenRule(auth) === 'required') {
    const problem = token ? 'The token is wrong.' : 'A token is needed.';
    const advice =
      'Send an ingest key or LOCKSTEP_INGEST_TOKEN as a Bearer token, or as the password of Basic.';
    throw new AppError('unauthenticated', `${problem} ${advice}`);
  }
  const advice =
    'Make an ingest key, or start Lockstep with LOCKSTEP_INGEST_TOKEN set, and send it as a Bearer token.';
  if (!isLoopback(peer.replace(/^::ffff:/, ''))) {
    throw new AppError('unauthenticated', `Other machines need a token. ${advice}`);
  }
  const host = String(headers[':authority'] ?? headers.host ?? '');
  if (!isLocalName(host)) throw new AppError('forbidden', `Requests to "${host}" need a token. ${advice}`);
}
