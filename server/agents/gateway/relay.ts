import type { IncomingMessage, ServerResponse } from 'node:http';
import { Readable, type Duplex } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { isJsonObject, tryParseJson } from '../../../src/lib/domain/json.js';
import { networkCause } from '../../util/failures.js';
import type { CallOutcome } from './answer.js';
import type { GatewayArm } from './arm.js';
import { decode, decoderOf, MAX_BODY_BYTES, readableEncodings, readAll } from './encodings.js';
import { lacksUsageOption, refusesUsageOption, usageHider, withUsageOption } from './hidden-usage.js';
import { rewriteJson } from './json-edits.js';
import type { Route } from './routes.js';
import {
  endToEnd,
  headerOf,
  without,
  type Headers,
  type Outgoing,
  type Reply,
  type Upstreams,
} from './upstream.js';
import { wireOf, type WireCall } from './wires/index.js';

/** A request of the program, and where it is to go. */
export interface Passage {
  request: IncomingMessage;
  route: Route;
  path: string;
}

/** The shape is one that every provider's SDK reads a message from. */
export function refuse(response: ServerResponse, status: number, message: string): void {
  if (response.headersSent) return void response.destroy();
  const error = { type: 'lockstep_gateway_error', code: status, message };
  response
    .writeHead(status, { 'content-type': 'application/json' })
    .end(JSON.stringify({ type: 'error', error }));
}

const unreachable = ({ upstream }: Route, error: unknown) =>
  `Lockstep's gateway could not reach ${upstream.host}: ${networkCause(error)}.`;

function begin(response: ServerResponse, status: number, headers: Headers): void {
  response.sendDate = false;
  response.writeHead(status, headers.flat());
  // If some of the body is already here, the headers go out with it.
  setImmediate(() => response.writableEnded || response.flushHeaders());
}

const withText = (outgoing: Outgoing, text: string): Outgoing => ({
  ...outgoing,
  headers: without(outgoing.headers, 'content-length', 'content-encoding'),
  body: Buffer.from(text),
});

/** Carries requests to the providers and answers back. */
export class Relay {
  readonly #upstreams: Upstreams;
  /** The servers that have refused to be asked for usage. */
  readonly #withoutUsageOption = new Set<string>();

  constructor(upstreams: Upstreams) {
    this.#upstreams = upstreams;
  }

  /** A call to a model goes through `arm`. Anything else, and everything while there is no arm, passes untouched. */
  async carry(
    { request, route, path }: Passage,
    response: ServerResponse,
    arm: GatewayArm | null,
  ): Promise<void> {
    const aborter = new AbortController();
    response.once('close', () => response.writableFinished || aborter.abort());
    const { method = 'GET', headers, rawHeaders } = request;
    const outgoing: Outgoing = { route, method, path, headers: endToEnd(rawHeaders), signal: aborter.signal };
    const wire = method === 'POST' ? wireOf(path) : undefined;
    if (!wire || !arm) {
      const hasBody = 'content-length' in headers || 'transfer-encoding' in headers;
      return this.#pass({ ...outgoing, body: hasBody ? request : undefined }, response);
    }
    const bytes = await readAll(request);
    if (!bytes)
      return refuse(response, 413, `Lockstep's gateway takes calls of up to ${MAX_BODY_BYTES >> 20} MB.`);
    const text = await decode(bytes, headers['content-encoding']);
    const body = tryParseJson(text);
    if (!isJsonObject(body)) return this.#pass({ ...outgoing, body: bytes }, response);

    const { call, onActivity, settle } = arm.intercept({ wire, path, body }, route);
    const outcome: CallOutcome = { status: null, chunks: [], firstByteAt: null, failure: null };
    try {
      const sentText = rewriteJson(text, body, call.body);
      const plain: Outgoing = {
        ...(sentText === text ? { ...outgoing, body: bytes } : withText(outgoing, sentText)),
        path: call.path,
      };
      plain.headers = plain.headers.map(([name, value]) => [
        name,
        name.toLowerCase() === 'accept-encoding' ? readableEncodings(value) : value,
      ]);
      const { reply, hidesUsage } = await this.#ask(plain, call, sentText);
      Object.assign(outcome, { status: reply.status, encoding: headerOf(reply.headers, 'content-encoding') });
      const done = this.#answer(reply, response, hidesUsage);
      let length = 0;
      reply.body.on('data', (chunk: Buffer) => {
        outcome.firstByteAt ??= Date.now();
        if ((length += chunk.length) <= MAX_BODY_BYTES) outcome.chunks.push(chunk);
        onActivity();
      });
      reply.body.once('error', (error) => {
        if (!aborter.signal.aborted)
          outcome.failure = `The answer from ${route.upstream.host} broke off: ${networkCause(error)}.`;
      });
      await done;
    } catch (error) {
      if (outcome.status === null && !aborter.signal.aborted)
        refuse(response, 502, (outcome.failure = unreachable(route, error)));
    } finally {
      settle({ ...outcome, wasAborted: aborter.signal.aborted && !outcome.failure });
    }
  }

  /** Joins the program's socket to the provider's. What passes is neither read nor changed. */
  async tunnel({ request, route, path }: Passage, socket: Duplex, head: Buffer): Promise<void> {
    const aborter = new AbortController();
    socket.once('close', () => aborter.abort());
    const { method = 'GET', headers, rawHeaders } = request;
    const outgoing = { route, method, path, headers: endToEnd(rawHeaders), signal: aborter.signal };
    const far = await this.#upstreams.upgrade(outgoing, headers.upgrade!).catch(() => null);
    if (!far) return void socket.end('HTTP/1.1 502 Bad Gateway\r\nconnection: close\r\n\r\n');
    const lines = far.headers.map((item, at) => (at % 2 === 0 ? `${item}: ` : `${item}\r\n`));
    socket.write(`HTTP/1.1 101 Switching Protocols\r\n${lines.join('')}\r\n`);
    far.socket.write(head);
    far.socket.on('error', () => socket.destroy()).pipe(socket);
    socket.once('close', () => far.socket.destroy()).pipe(far.socket);
  }

  async #pass(outgoing: Outgoing, response: ServerResponse): Promise<void> {
    try {
      await this.#answer(await this.#upstreams.send(outgoing), response, false);
    } catch (error) {
      refuse(response, 502, unreachable(outgoing.route, error));
    }
  }

  /** Sends a call, and asks for usage if the program did not. A server that refuses that gets the call as it was. */
  async #ask(plain: Outgoing, call: WireCall, text: string): Promise<{ reply: Reply; hidesUsage: boolean }> {
    const { origin } = plain.route.upstream;
    if (lacksUsageOption(call) && !this.#withoutUsageOption.has(origin)) {
      const reply = await this.#upstreams.send(withText(plain, withUsageOption(call, text)));
      if (reply.status !== 400 && reply.status !== 422) return { reply, hidesUsage: reply.status === 200 };
      const bytes = (await readAll(reply.body)) ?? Buffer.alloc(0);
      if (!refusesUsageOption(await decode(bytes, headerOf(reply.headers, 'content-encoding'))))
        return { reply: { ...reply, body: Readable.from([bytes]) }, hidesUsage: false };
      this.#withoutUsageOption.add(origin);
    }
    return { reply: await this.#upstreams.send(plain), hidesUsage: false };
  }

  #answer({ status, headers, body }: Reply, response: ServerResponse, hidesUsage: boolean): Promise<void> {
    if (!hidesUsage || !headerOf(headers, 'content-type')?.includes('event-stream')) {
      begin(response, status, headers);
      return pipeline(body, response);
    }
    const decoder = decoderOf(headerOf(headers, 'content-encoding'));
    begin(response, status, without(headers, 'content-length', 'content-encoding'));
    return pipeline([body, ...(decoder ? [decoder] : []), usageHider(), response]);
  }
}
