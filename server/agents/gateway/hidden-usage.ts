import { Transform } from 'node:stream';
import { tryParseJson } from '../../../src/lib/domain/json.js';
import { asList, asObject } from '../../telemetry/content/values.js';
import { getAt, rewriteJson, setAt } from './json-edits.js';
import type { WireCall } from './wires/index.js';

// A streamed Chat answer has token counts only if the request asks for them. The gateway asks, and takes what that
// adds out of the answer, because code that did not ask often fails on a chunk with no choices.

const OPTION = 'stream_options.include_usage';
const NULL_USAGE = /,\s*"usage":\s*null|"usage":\s*null,\s*/;

export const lacksUsageOption = ({ wire, body }: WireCall): boolean =>
  wire.api === 'openai-chat' && body.stream === true && getAt(body, OPTION) !== true;

/** `text` is the JSON of the call's body. */
export function withUsageOption({ body }: WireCall, text: string): string {
  if ('stream_options' in body) return rewriteJson(text, body, setAt(body, OPTION, true));
  const end = text.lastIndexOf('}');
  return `${text.slice(0, end)},"stream_options":{"include_usage":true}${text.slice(end)}`;
}

export const refusesUsageOption = (answer: string): boolean => /stream_options|include_usage/.test(answer);

function isUsageOnly(line: string): boolean {
  if (!line.startsWith('data:') || !/"usage":\s*\{/.test(line)) return false;
  const { usage, choices } = asObject(tryParseJson(line.slice('data:'.length)));
  return usage != null && asList(choices).length === 0;
}

/** Passes each line on as soon as it is whole. Latin-1 keeps every byte, wherever a chunk ends. */
export function usageHider(): Transform {
  let partial = '';
  let isInDropped = false;
  function filter(line: string): string {
    const isDropped = isInDropped || isUsageOnly(line);
    isInDropped = isDropped && line.trim() !== '';
    return isDropped ? '' : line.replace(NULL_USAGE, '');
  }
  return new Transform({
    transform(chunk: Buffer, _encoding, done) {
      const text = chunk.toString('latin1');
      const end = text.lastIndexOf('\n') + 1;
      const lines = end > 0 ? (partial + text.slice(0, end)).split(/(?<=\n)/) : [];
      partial = end > 0 ? text.slice(end) : partial + text;
      done(null, Buffer.from(lines.map(filter).join(''), 'latin1'));
    },
    flush: (done) => done(null, Buffer.from(filter(partial), 'latin1')),
  });
}
