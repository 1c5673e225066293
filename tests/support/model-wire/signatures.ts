import { createHash } from 'node:crypto';
import { stringifyJson } from '../../../src/lib/domain/json.js';
import type { Answer, SeenConversation } from './wire.js';

const sortKeys = (value: any): any =>
  Array.isArray(value)
    ? value.map(sortKeys)
    : value && typeof value === 'object'
      ? Object.keys(value)
          .sort()
          .map((key) => [key, sortKeys(value[key])])
      : value;

export const digest = (value: unknown) =>
  createHash('sha256')
    .update(stringifyJson(sortKeys(value)))
    .digest('hex')
    .slice(0, 12);

/** A digest of all that a model saw before it wrote message number `length`. */
export const prefixOf = ({ systemMessages, tools, messages }: SeenConversation, length = messages.length) =>
  digest([systemMessages.filter(({ after }) => after <= length), tools, messages.slice(0, length)]);

/** Like a real signature, it is checked without state, so one that was recorded from another server still holds. */
export function sign(vendor: string, reasoning: string, prefix: string) {
  const signature = ['signed', vendor, digest(reasoning), prefix].join('_');
  // Google's Python client decodes it, so it has to be whole groups of URL-safe base 64.
  return signature.padEnd(Math.ceil(signature.length / 4) * 4, '-');
}

/** Undefined for a signature that no scripted server made, which may be a real provider's. */
export function readSignature(signature = '') {
  if (!signature.startsWith('signed_')) return undefined;
  const whole = signature.length % 4 === 0 ? /^signed_([a-z]+)_(\w{12})_(\w{12})-*$/.exec(signature) : null;
  const [, vendor, reasoning, prefix] = whole ?? [];
  return { vendor, reasoning, prefix };
}

/** Remembers the answers with tool calls, so that a rule can tell what was left out when they come back. */
export class AnswerLog {
  readonly #answers = new Map<string, Answer>();

  add(request: SeenConversation, answer: Answer) {
    if (answer.toolCalls.length === 0) return;
    this.#answers.set(digest([request.model, prefixOf(request), answer.toolCalls[0].id]), answer);
  }

  /** Finds the earlier answer whose tool results this request carries, if the request is otherwise unchanged. */
  continuedBy(request: SeenConversation) {
    const at = request.messages.findLastIndex(({ role }) => role !== 'tool');
    const call = request.messages[at]?.toolCalls[0];
    return call && this.#answers.get(digest([request.model, prefixOf(request, at), call.id]));
  }
}
