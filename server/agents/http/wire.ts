import type { AgentExchange } from '../../../src/lib/protocol/agents.js';
import { AppError, messageOf } from '../../util/errors.js';
import { excerpt, networkCause, unavailable } from '../../util/failures.js';
import { fetch } from '../../util/http-client.js';
import { ArmFailure, reportedFailure } from '../failures.js';

export const MAX_REPLY_BYTES = 128 * 1024 * 1024;
const KEPT_REPLY_CHARS = 20_000;
const KEPT_ENDING_CHARS = 100;
const MAX_REDIRECTS = 3;

/** Servers send comments to keep a stream open, even while their agent hangs. */
const isKeepAlive = (text: string) => text.split(/[\r\n]+/).every((line) => !line || line.startsWith(':'));
/** What frameworks say in place of an exception that they hide. */
const HIDDEN_CAUSE =
  /^\W*$|^(?:\W|500|detail|error|message)*internal server error\W*$|^\s*<|^an error occurred\W*$/i;

export type Logged = AgentExchange['requests'][number];

export interface WireOptions {
  name: string;
  /** The agent's address as it may be shown. */
  target: string;
  /** No request goes anywhere else, since the headers may hold secrets. */
  origin: string;
  headers: Headers;
  signal: AbortSignal;
  mask(text: string): string;
  /** True if the gateway sees the agent's model calls, and so can tell a provider's failure from the agent's own. */
  isWatched: boolean;
  onData(): void;
  /** Gets every request and the start of its reply, not masked. */
  log?: Logged[];
}

export class RefusedRequest extends AppError {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super('unavailable', message);
  }
}

/**
 * The HTTP connection of one turn, under whichever client speaks the protocol. It adds the headers, applies the limits,
 * and words each failure so that it names the agent and the cause.
 */
export class Wire {
  /** Clients wrap or replace the errors of their `fetch`, so the latest request's own is kept here. */
  #failure: AppError | null = null;
  #reply = { start: '', ending: '' };
  readonly #options: WireOptions;

  constructor(options: WireOptions) {
    this.#options = options;
  }

  /** Whether the latest reply closed with the `[DONE]` event of OpenAI's and the AI SDK's streams. */
  get sawDone(): boolean {
    return /data: ?\[DONE\]\s*$/.test(this.#reply.ending);
  }

  /** A wire like this one, with other options, such as to cancel a turn whose own signal has aborted. */
  with(options: Partial<WireOptions>): Wire {
    return new Wire({ ...this.#options, ...options });
  }

  /** Rejects unless the status is 2xx. Never sends a request again, except where the server redirects it. */
  readonly fetch = async (input: string | URL | Request, init: RequestInit = {}): Promise<Response> => {
    this.#failure = null;
    let url = new URL(input instanceof Request ? input.url : input);
    for (let redirects = 0; ; redirects++) {
      const response = await this.#send(url, init);
      if (response.ok) return response;
      const location = response.headers.get('location');
      const keepsRequest = [307, 308].includes(response.status) || (init.method ?? 'GET') === 'GET';
      const text = await this.#startOf(response);
      if (response.status >= 400 || !location) throw this.#fail(this.#refusal(response.status, text));
      url = new URL(location, url);
      if (!keepsRequest || redirects === MAX_REDIRECTS || url.origin !== this.#options.origin) {
        const where = this.quote(url.origin + url.pathname);
        throw this.#fail(unavailable(`${this.#options.name} redirects to ${where}. Correct its url.`));
      }
    }
  };

  /** The agent's own text, short and without secrets, for a message. */
  quote(text: string): string {
    return excerpt(this.#options.mask(text));
  }

  /** The error for a failure that the agent reported, on the side that its text points to. */
  reported(report: string, what = 'failed'): AppError {
    const message = `${this.#options.name} ${what}: ${this.quote(report) || 'it gave no reason.'}`;
    if (!HIDDEN_CAUSE.test(report)) return reportedFailure(message, report);
    return this.#options.isWatched ? new ArmFailure(message) : unavailable(message);
  }

  /** The error for a reply that cannot be used. The likely cause is a wrong setting, so it is not the arm's failure. */
  unreadable(problem: string): AppError {
    const start = this.quote(this.#reply.start);
    return unavailable(`${this.#options.name} ${problem}. ${start ? `It began: ${start}` : 'It was empty.'}`);
  }

  /** Finds the real cause behind whatever a client threw. */
  explain(error: unknown, protocolTitle: string): AppError {
    if (error instanceof AppError) return error;
    const detail = this.quote(messageOf(error).split('\n')[0]!).slice(0, 120).toWellFormed();
    return this.#failure ?? this.unreadable(`sent a reply that is not ${protocolTitle} (${detail})`);
  }

  #fail(error: AppError): AppError {
    return (this.#failure = error);
  }

  #refusal(status: number, text: string): AppError {
    const what = `answered with HTTP ${status}`;
    // An agent's own exception comes as a 500. Any other status is a refusal, or comes from a proxy.
    if (status === 500) return this.reported(text, what);
    return new RefusedRequest(`${this.#options.name} ${what}: ${this.quote(text) || 'no body'}`, status);
  }

  #networkFailure(error: unknown): unknown {
    const { name, target, signal } = this.#options;
    if (signal.aborted) return signal.reason;
    const cause = this.#options.mask(networkCause(error instanceof Error ? (error.cause ?? error) : error));
    return this.#fail(unavailable(`The call to ${name} at ${target} failed: ${cause}.`));
  }

  async #startOf(response: Response): Promise<string> {
    const reader = response.body?.getReader();
    while (reader && this.#reply.start.length < KEPT_REPLY_CHARS && !(await reader.read()).done);
    await reader?.cancel();
    return this.#reply.start;
  }

  async #send(url: URL, { method = 'GET', ...init }: RequestInit): Promise<Response> {
    const { name, origin, signal, log } = this.#options;
    if (url.origin !== origin) {
      throw this.#fail(unavailable(`${name} pointed to another server, ${this.quote(url.origin)}.`));
    }
    const merged = new Headers(init.headers);
    this.#options.headers.forEach((value, header) => merged.set(header, value));
    const headers = Object.fromEntries(merged);
    const body = typeof init.body === 'string' ? init.body : null;
    const logged: Logged = {
      method,
      url: url.href,
      headers,
      body,
      status: null,
      contentType: null,
      reply: '',
    };
    log?.push(logged);
    this.#reply = { start: '', ending: '' };
    const response = await fetch(url.href, { method, headers, body, signal, redirect: 'manual' }).catch(
      (error: unknown) => Promise.reject(this.#networkFailure(error)),
    );
    Object.assign(logged, { status: response.status, contentType: response.headers.get('content-type') });
    const watched = response.body && this.#watch(response.body.getReader(), logged);
    return new Response(watched, { status: response.status, headers: [...response.headers] });
  }

  #watch(reader: Pick<ReadableStreamDefaultReader<Uint8Array>, 'read' | 'cancel'>, logged: Logged) {
    const reply = this.#reply;
    const decoder = new TextDecoder();
    let bytes = 0;
    return new ReadableStream<Uint8Array>({
      pull: async (stream) => {
        const { value } = await reader
          .read()
          .catch((error: unknown) => Promise.reject(this.#networkFailure(error)));
        if (!value) return stream.close();
        if ((bytes += value.length) > MAX_REPLY_BYTES) {
          await reader.cancel();
          const limit = `${MAX_REPLY_BYTES / 1024 ** 2} MiB`;
          throw this.#fail(new ArmFailure(`${this.#options.name} sent a reply of over ${limit}.`));
        }
        const text = decoder.decode(value, { stream: true });
        if (reply.start.length < KEPT_REPLY_CHARS) {
          logged.reply = reply.start = (reply.start + text).slice(0, KEPT_REPLY_CHARS);
        }
        reply.ending = (reply.ending + text.slice(-KEPT_ENDING_CHARS)).slice(-KEPT_ENDING_CHARS);
        if (text.length > KEPT_ENDING_CHARS || !isKeepAlive(text)) this.#options.onData();
        stream.enqueue(value);
      },
      cancel: () => reader.cancel().catch(() => {}),
    });
  }
}
