import { codeOf, AppError, messageOf } from './errors.js';

const EXCERPT_LENGTH = 300;

const NETWORK_CAUSES: Record<string, string> = {
  ECONNREFUSED: 'nothing is listening there',
  ENOTFOUND: 'the host is unknown',
  EAI_AGAIN: 'the host could not be looked up',
  ECONNRESET: 'the connection was dropped',
  EPIPE: 'the connection was dropped',
  UND_ERR_SOCKET: 'the connection was dropped',
  HPE_INVALID_EOF_STATE: 'the connection was dropped',
  UND_ERR_CONNECT_TIMEOUT: 'connecting took too long',
};

export const unavailable = (message: string): AppError => new AppError('unavailable', message);

export const stopping = (): AppError => unavailable('Lockstep is stopping. Retry when it is back.');

/** The start of someone else's text, on one line, for an error message. */
export function excerpt(text: string): string {
  const line = text.replace(/\s+/g, ' ').trim();
  return line.length > EXCERPT_LENGTH ? `${line.slice(0, EXCERPT_LENGTH).toWellFormed()}…` : line;
}

/** Why a connection failed, in plain words. Clients wrap the real cause in several layers. */
export function knownNetworkCause(error: unknown): string | undefined {
  const code = codeOf(error) ?? '';
  if (/CERT|^ERR_(TLS|SSL)|^UNABLE_TO_VERIFY/.test(code))
    return `no secure connection could be made (${code})`;
  return NETWORK_CAUSES[code] ?? (error instanceof Error ? knownNetworkCause(error.cause) : undefined);
}

export const networkCause = (error: unknown): string => knownNetworkCause(error) ?? excerpt(messageOf(error));
