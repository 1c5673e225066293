import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { availableParallelism } from 'node:os';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Agent, setGlobalDispatcher } from 'undici';
import { freePort } from '../../support/ports.js';

const TEMPLATE = fileURLToPath(new URL('chat-template.jinja', import.meta.url));
// A busy CPU can take longer over an answer, the model's or Lockstep's, than fetch waits by default.
setGlobalDispatcher(new Agent({ headersTimeout: 0, bodyTimeout: 0 }));

function readSetup() {
  const setup = process.env.LOCKSTEP_REAL_MODEL;
  if (!setup) throw new Error('Run these checks with `npm run test:real-model -- <folder>`.');
  return JSON.parse(setup);
}

async function listen(server: Server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return (server.address() as AddressInfo).port;
}

async function startProcess(args: string[]) {
  const { server, threads = Math.min(8, availableParallelism()) } = readSetup();
  const port = await freePort();
  const common = ['--host', '127.0.0.1', '--port', port, '--threads', threads, '--offline', '--metrics'];
  const child = spawn(server, [...common, ...args].map(String), { stdio: ['ignore', 'ignore', 'pipe'] });
  const kill = () => child.kill('SIGKILL');
  process.once('exit', kill);
  const exited = once(child, 'close').finally(() => process.off('exit', kill));
  let log = '';
  child.stderr.on('data', (chunk) => (log = `${log}${chunk}`.slice(-4000)));

  const url = `http://127.0.0.1:${port}`;
  while (!(await fetch(`${url}/health`).catch(() => null))?.ok) {
    if (child.exitCode !== null || child.signalCode !== null) throw new Error(`llama-server ended:\n${log}`);
    await sleep(100);
  }
  return { url, stop: () => (kill(), exited) };
}

/** One request that reached llama-server, and what it answered. */
export interface Call {
  body: any;
  status: number;
  /** The answer, or each event of a streamed one. */
  events: any[];
}

const eventsOf = (text: string) =>
  (text.startsWith('data:') ? (text.match(/(?<=^data: )\{.*/gm) ?? []) : [text]).map((each) =>
    JSON.parse(each),
  );

/** A real llama-server, behind a relay that keeps each call. The relay changes nothing unless `rewrite` is set. */
async function startLlama(id: string, args: string[]) {
  const { url, stop } = await startProcess(args);
  const post = (path: string, body: object, signal?: AbortSignal) =>
    fetch(url + path, { method: 'POST', body: JSON.stringify(body), signal });
  const ask = async (path: string, body: object): Promise<any> => (await post(path, body)).json();

  const relay = createServer(async (request, response) => {
    const left = new AbortController();
    response.on('close', () => left.abort());
    try {
      const body = llama.rewrite(await json(request));
      const answer = await post(request.url!, body, left.signal);
      response.writeHead(answer.status, { 'content-type': answer.headers.get('content-type')! });
      const chunks = [];
      for await (const chunk of answer.body as any) {
        chunks.push(chunk);
        response.write(chunk);
      }
      llama.calls.push({ body, status: answer.status, events: eventsOf(Buffer.concat(chunks).toString()) });
      response.end();
    } catch {
      response.destroy();
    }
  });
  const baseUrl = `http://127.0.0.1:${await listen(relay)}/v1`;

  const llama = {
    calls: [] as Call[],
    rewrite: (body: any) => body,
    /** For Lockstep's settings. */
    provider: { id, kind: 'openai-compatible', baseUrl, models: ['model'], stallSeconds: 1200 },
    model: `${id}/model`,
    /** The text that the server gives the model for a chat request. */
    promptOf: async (body: object): Promise<string> => (await ask('/apply-template', body)).prompt,
    countTokens: async (content: string): Promise<number> =>
      (await ask('/tokenize', { content })).tokens.length,
    /** By the server's own counter, since it started. */
    async tokensWritten() {
      const metrics = await (await fetch(`${url}/metrics`)).text();
      return Number(/^llamacpp:tokens_predicted_total (\S+)/m.exec(metrics)![1]);
    },
    async stop() {
      relay.close().closeAllConnections();
      await stop();
    },
  };
  return llama;
}

export type Llama = Awaited<ReturnType<typeof startLlama>>;

/** It answers one request at a time and always takes the likeliest token, so a machine repeats its answers. */
export const startChatModel = (id: string, { context = 8192, answerTokens = -1 } = {}) =>
  startLlama(id, [
    ...['--model', readSetup().chat, '--jinja', '--chat-template-file', TEMPLATE],
    ...['--ctx-size', `${context}`, '--n-predict', `${answerTokens}`, '--cache-ram', '1024'],
    ...['--parallel', '1', '--temp', '0', '--seed', '1'],
    // conda-forge's build uses no AVX, and writes four times as fast with these.
    ...['--flash-attn', 'off', '--cache-type-k', 'f32', '--cache-type-v', 'f32'],
  ]);

export const startEmbeddingModel = () =>
  startLlama('embedder', ['--model', readSetup().embedding, '--embeddings', '--parallel', '1']);

export const usageOf = ({ events }: Call) => events.findLast(({ usage }) => usage).usage;
export const choicesOf = ({ events }: Call) => events.flatMap(({ choices }) => choices);
export const textOf = (call: Call) =>
  choicesOf(call)
    .map(({ delta }) => delta.content ?? '')
    .join('');
