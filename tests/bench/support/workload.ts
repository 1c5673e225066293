import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import protobuf from 'protobufjs';
import type { Span } from '../../../src/lib/protocol/records.js';
import { conversation, EPOCH_MS, type ScriptedTurn } from '../../support/telemetry-records.js';

export interface Request {
  body: Uint8Array;
  spans: number;
}

export interface Workload {
  name: string;
  /** About 5,000 spans in 200 conversations. No two copies share an id or a message. */
  requests(copy: number): Request[];
}

export const SESSIONS_A_COPY = 200;
const SPANS_A_REQUEST = 128;
const CONNECTIONS = 4;
const COMMON_WORDS = 'the your flight reservation please refund cancel change economy baggage payment'.split(
  ' ',
);

function encodeRequest(spans: Span[]): Uint8Array {
  const writer = protobuf.Writer.create();
  const delimited = (field: number) => writer.uint32(field * 8 + 2);
  const nested = (field: number, write: () => unknown) => (delimited(field).fork(), write(), writer.ldelim());
  const attributes = (field: number, values: Span['attributes']) => {
    for (const [key, value] of Object.entries(values)) {
      nested(field, () => {
        delimited(1).string(key);
        nested(2, () =>
          typeof value === 'number' ? writer.uint32(3 * 8).int64(value) : delimited(1).string(String(value)),
        );
      });
    }
  };
  const writeSpan = (span: Span) => {
    delimited(1).bytes(Buffer.from(span.trace_id, 'hex'));
    delimited(2).bytes(Buffer.from(span.span_id, 'hex'));
    if (span.parent_span_id) delimited(4).bytes(Buffer.from(span.parent_span_id, 'hex'));
    delimited(5).string(span.name);
    writer.uint32(7 * 8 + 1).fixed64(span.start_time_unix_nano);
    writer.uint32(8 * 8 + 1).fixed64(span.end_time_unix_nano);
    attributes(9, span.attributes);
  };
  nested(1, () => {
    nested(1, () => attributes(1, spans[0].resource_attributes));
    nested(2, () => spans.forEach((span) => nested(2, () => writeSpan(span))));
  });
  return writer.finish();
}

/** Made-up words, a few common and most rare, in messages about as long as those of real support conversations. */
function generate(copy: number): Request[] {
  let seed = copy + 1;
  const random = () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
  const word = () => {
    const rank = Math.floor(20_000 ** random()) - 1;
    return COMMON_WORDS[rank] ?? `w${rank.toString(36)}`;
  };
  const words = (count: number) => `${Array.from({ length: count }, word).join(' ')} ${copy}`;
  const turn = (): ScriptedTurn => ({
    user: words(25),
    answer: words(70),
    tool:
      random() < 0.7
        ? { name: 'get_reservation_details', input: { id: word() }, result: words(150) }
        : undefined,
  });
  const systemPrompt = COMMON_WORDS.join(' ').repeat(75);
  const spans = Array.from({ length: SESSIONS_A_COPY }, (_, n) =>
    conversation(`made-${copy}-${n}`, Array.from({ length: 3 + (n % 10) }, turn), {
      startMs: EPOCH_MS + (copy * SESSIONS_A_COPY + n) * 60_000,
      latencyMs: 400 + Math.floor(random() * 2000),
      systemPrompt,
    }),
  ).flat();
  return Array.from({ length: Math.ceil(spans.length / SPANS_A_REQUEST) }, (_, n) => {
    const slice = spans.slice(n * SPANS_A_REQUEST, (n + 1) * SPANS_A_REQUEST);
    return { body: encodeRequest(slice), spans: slice.length };
  });
}

/** The module at `path`, which exports `buildRequests({ copy })`; without a path, a generated workload. */
export async function loadWorkload(path?: string): Promise<Workload> {
  if (!path) return { name: 'generated', requests: generate };
  const { buildRequests } = await import(pathToFileURL(resolve(path)).href);
  return { name: path, requests: (copy) => buildRequests({ copy }) };
}

/** Posts requests over a few connections, and gives the seconds that it took. */
export async function post(otlpUrl: string, requests: Request[], headers = {}): Promise<number> {
  const queue = [...requests];
  const started = performance.now();
  const connection = async () => {
    for (let request; (request = queue.shift());) {
      const response = await fetch(`${otlpUrl}/v1/traces`, {
        method: 'POST',
        headers: { 'content-type': 'application/x-protobuf', ...headers },
        body: request.body as BodyInit,
      });
      const text = await response.text();
      if (!response.ok) throw new Error(`${response.status}: ${text}`);
    }
  };
  await Promise.all(Array.from({ length: CONNECTIONS }, connection));
  return (performance.now() - started) / 1000;
}
