import type { Readable } from 'node:stream';
import type { Command } from 'commander';
import type { Dispatcher } from 'undici';
import { isJsonObject, stringifyJson, tryParseJson } from '../../src/lib/domain/json.js';
import { codeOf, AppError, messageOf } from '../util/errors.js';
import { isLoopback } from '../util/listen.js';
import { DataFolder, DEFAULT_DATA_DIR } from '../store/data-folder.js';

export interface ConnectionOptions {
  url?: string;
  token?: string;
  dataDir: string;
}

/** Adds the options by which a command finds a running server. */
export const withConnectionOptions = (command: Command): Command =>
  command
    .option('--url <url>', 'the server; by default the one that is using the data folder')
    .option('--token <token>', "a key, or the owner's token; by default LOCKSTEP_TOKEN, or the data folder's")
    .option('--data-dir <folder>', 'where to find both', DEFAULT_DATA_DIR);

/** A client for the API of a running server. Every failure is an `AppError` that says what to do. */
export class Connection {
  readonly #token: string;

  constructor(
    readonly url: string,
    token: string,
  ) {
    this.#token = token;
  }

  /** `Result` is the route's declared response type. The response is not validated against it. */
  async json<Result>(method: 'GET' | 'POST' | 'DELETE', path: string, body?: object): Promise<Result> {
    return this.#parse<Result>(await this.#request(method, path, body && stringifyJson(body)));
  }

  async upload<Result>(path: string, file: Readable): Promise<Result> {
    return this.#parse<Result>(await this.#request('POST', path, file));
  }

  async download(path: string): Promise<Readable> {
    return (await this.#request('GET', path)).body;
  }

  async #request(
    method: Dispatcher.HttpMethod,
    path: string,
    body?: string | Readable,
  ): Promise<Dispatcher.ResponseData> {
    const { request } = await import('undici');
    const headers = {
      authorization: `Bearer ${this.#token}`,
      'content-type': typeof body === 'object' ? 'application/octet-stream' : 'application/json',
    };
    // Large imports and backups can take any time, so there is no timeout. Redirects are not followed,
    // because they would carry the token.
    const response = await this.#withNetworkErrors(
      request(this.url + path, { method, headers, body, headersTimeout: 0, bodyTimeout: 0 }),
    );
    const status = response.statusCode;
    if (status < 300) return response;
    const parsed = tryParseJson(await this.#withNetworkErrors(response.body.text()));
    if (!isJsonObject(parsed) || typeof parsed.error !== 'string') throw this.#notLockstep(status);
    if (status === 401)
      throw new AppError(
        'unauthenticated',
        `${this.url} does not accept the token. Give a key or the owner's token with --token.`,
      );
    throw new AppError(status < 500 ? 'invalid' : 'unavailable', parsed.error);
  }

  async #parse<Result>({ body, statusCode }: Dispatcher.ResponseData): Promise<Result> {
    const parsed = tryParseJson(await this.#withNetworkErrors(body.text()));
    if (parsed === undefined) throw this.#notLockstep(statusCode);
    return parsed as Result;
  }

  #notLockstep(status: number): AppError {
    return new AppError(
      'unavailable',
      `${this.url} answered ${status}, and not as Lockstep does. --url is the address of its pages.`,
    );
  }

  async #withNetworkErrors<T>(work: Promise<T>): Promise<T> {
    try {
      return await work;
    } catch (cause) {
      const reason = codeOf(cause) ?? messageOf(cause);
      throw new AppError('unavailable', `Cannot reach Lockstep at ${this.url} (${reason}). Is it running?`, {
        cause,
      });
    }
  }
}

/**
 * The URL of the server that is using `folder`, if any. This checks the folder's lock, because a killed
 * server leaves its URL behind and another program may have that port by now.
 */
export function runningServerUrl(folder: DataFolder): string | undefined {
  const url = folder.serverUrl();
  if (!url) return undefined;
  try {
    const release = folder.claim();
    release();
    return undefined;
  } catch {
    return url;
  }
}

function parseUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : null;
  if (url?.protocol === 'http:' || url?.protocol === 'https:') return url;
  throw new AppError('invalid', `--url must be like http://localhost:4000, and "${text}" is not.`);
}

const isSameServer = (a: URL, b: URL) =>
  a.origin === b.origin || (a.hostname === 'localhost' && isLoopback(b.hostname) && a.port === b.port);

/**
 * Finds the server and its token. The data folder's token is sent only to the server that is using that
 * folder.
 */
export function connect({ url, token, dataDir }: ConnectionOptions): Connection {
  const folder = DataFolder.at(dataDir);
  const ownUrl = runningServerUrl(folder);
  const given = url === undefined ? undefined : parseUrl(url);
  const isOwn = ownUrl !== undefined && (!given || isSameServer(given, new URL(ownUrl)));
  const address = isOwn ? ownUrl : given && given.origin + given.pathname.replace(/\/+$/, '');
  if (!address) {
    const advice = 'Start one with `lockstep serve`, or name another with --data-dir or --url.';
    throw new AppError('unavailable', `No server is using ${folder.root}. ${advice}`);
  }
  const secret = token || (isOwn ? folder.knownToken() : process.env.LOCKSTEP_TOKEN);
  if (!secret)
    throw new AppError(
      'unauthenticated',
      `Give a key or the owner's token for ${address} with --token or LOCKSTEP_TOKEN.`,
    );
  return new Connection(address, secret);
}
