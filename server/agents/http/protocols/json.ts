import { createParser } from 'eventsource-parser';
import { isJsonObject, stringifyJson, tryParseJson } from '../../../../src/lib/domain/json.js';
import type { Json } from '../../../../src/lib/protocol/json.js';
import { toText } from '../../../telemetry/content/values.js';
import { valueAt, type PlayTurn, type ProtocolTurn } from './protocol.js';

const MAX_PATHS_SHOWN = 5;
const MAX_PATH_DEPTH = 6;

function* textPaths(value: Json, path: string[] = []): Generator<string> {
  if (typeof value === 'string') yield path.join('.');
  if (typeof value !== 'object' || value === null || path.length === MAX_PATH_DEPTH) return;
  for (const [key, item] of Object.entries(value)) yield* textPaths(item, [...path, key]);
}

function noAnswer({ setting: { answer }, wire }: ProtocolTurn, reply: Json): Error {
  const paths: string[] = [];
  for (const path of textPaths(reply)) if (path && paths.push(path) === MAX_PATHS_SHOWN) break;
  const found = paths.length > 0 ? `; there is text at ${wire.quote(paths.join(', '))}` : '';
  const problem =
    answer === undefined ? 'and its setting has no "answer" path' : `with nothing at "${answer}"`;
  return wire.unreadable(`sent a reply ${problem}${found}`);
}

/** The answer in one JSON value, if it has one. Throws if it holds an error instead. */
function answerIn({ setting: { answer }, wire }: ProtocolTurn, reply: Json): string | undefined {
  const value = answer === undefined ? reply : valueAt(reply, answer);
  const isAnswer = answer === undefined ? typeof value === 'string' : value != null;
  const error = isJsonObject(reply) && reply.error;
  if (error && (!isAnswer || value === '')) throw wire.reported(toText(error));
  return isAnswer ? toText(value!) : undefined;
}

/** Each event or line is read like a whole reply, and the answers are joined. Those with none are skipped. */
async function readStream(turn: ProtocolTurn, chunks: AsyncIterable<string>, isEvents: boolean) {
  const seen: { first?: Json; answer: boolean } = { answer: false };
  const read = (data: string, event?: string) => {
    if (event === 'error') throw turn.wire.reported(data);
    if (data === '[DONE]' || (!isEvents && !data.trim())) return;
    const parsed = tryParseJson(data);
    const isPlain = isEvents && turn.setting.answer === undefined && !isJsonObject(parsed);
    if (parsed === undefined && !isPlain) throw turn.wire.unreadable('sent an event that is not JSON');
    const text = isPlain ? data : answerIn(turn, parsed!);
    seen.first ??= parsed;
    seen.answer ||= text !== undefined;
    turn.output.text(text ?? '');
  };
  const parser = createParser({ onEvent: ({ data, event }) => read(data, event) });
  let rest = '';
  for await (const chunk of chunks) {
    if (isEvents) parser.feed(chunk);
    else {
      const lines = chunk.split('\n');
      lines[0] = rest + lines[0];
      rest = lines.pop()!;
      for (const line of lines) read(line);
    }
  }
  if (isEvents) parser.feed('\n\n');
  else read(rest);
  if (!seen.answer) throw noAnswer(turn, seen.first ?? null);
}

export const play: PlayTurn = async (turn) => {
  const { url, body, wire, output, setting } = turn;
  const response = await wire.fetch(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: stringifyJson(body ?? {}),
  });
  if (!response.body) throw wire.unreadable('sent no reply');
  const type = response.headers.get('content-type') ?? '';
  const chunks = response.body.pipeThrough(new TextDecoderStream());
  if (/event-stream|ndjson|jsonl/i.test(type)) await readStream(turn, chunks, /event-stream/i.test(type));
  else if (/^text\/(?:plain|markdown)/i.test(type) && setting.answer === undefined) {
    for await (const chunk of chunks) output.text(chunk);
  } else {
    let text = '';
    for await (const chunk of chunks) text += chunk;
    const reply = tryParseJson(text);
    if (reply === undefined) throw wire.unreadable('sent a reply that is not JSON');
    const answer = answerIn(turn, reply);
    if (answer === undefined) throw noAnswer(turn, reply);
    output.text(answer);
  }
  return undefined;
};
