import type { ToolCall, Turn } from '../../../src/lib/protocol/conversation.js';
import { isJsonObject } from '../../../src/lib/domain/json.js';
import { indexable } from '../../../src/lib/domain/search-text.js';

/**
 * A session's terms, for finding similar sessions. Each entry packs one term: 26 bits of hash, one bit that marks it
 * as a lookup key, and 5 bits of weight in quarters. Entries are sorted, which orders them by hash.
 */
export type Terms = Uint32Array;

export const hashOf = (term: number): number => term >>> 6;
export const isKey = (term: number): boolean => (term & 32) !== 0;
export const weightOf = (term: number): number => (term & 31) / 4;

const KINDS = {
  userWord: { seed: 1, weight: 1, key: true },
  userPair: { seed: 2, weight: 0.5, key: false },
  answerWord: { seed: 3, weight: 0.5, key: false },
  tool: { seed: 4, weight: 1.5, key: true },
  argument: { seed: 5, weight: 1.5, key: true },
};
type Kind = (typeof KINDS)[keyof typeof KINDS];

// This runs at every write to a session, so it reads a bounded part of it.
export const SIMILARITY_TURNS = 50;
const USER_CHARS = { each: 4000, all: 16_000 };
const ANSWER_CHARS = { each: 1000, all: 6000 };
const MAX_TOOL_CALLS = 200;
const MAX_ARGUMENTS = 10;
const MAX_ARGUMENT_LENGTH = 200;

// FNV-1a.
const START = 0x811c9dc5;
const mix = (hash: number, code: number) => Math.imul(hash ^ code, 0x01000193);

function hashText(text: string): number {
  let hash = START;
  for (let at = 0; at < text.length; at++) hash = mix(hash, text.charCodeAt(at));
  return hash;
}

/** Hashes the same words that search indexes, without allocating a string for each. */
function hashWords(text: string): number[] {
  const words = indexable(text).toLowerCase();
  const hashes: number[] = [];
  let hash = START;
  for (let at = 0; at <= words.length; at++) {
    const code = at < words.length ? words.charCodeAt(at) : 0;
    if (code > 127 || (code >= 97 && code <= 122) || (code >= 48 && code <= 57)) hash = mix(hash, code);
    else if (hash !== START) {
      hashes.push(hash);
      hash = START;
    }
  }
  return hashes;
}

function leadingTexts(texts: (string | null)[], limit: { each: number; all: number }): string[] {
  const result: string[] = [];
  let remaining = limit.all;
  for (const text of texts) {
    if (!text || remaining === 0) continue;
    result.push(text.slice(0, Math.min(limit.each, remaining)));
    remaining -= result.at(-1)!.length;
  }
  return result;
}

type Call = Pick<ToolCall, 'name' | 'input' | 'error'>;
/** What the terms are made from. */
export type TermSource = Pick<Turn, 'userInput' | 'llmOutput'> & { toolCalls: Call[] };

function valuesOf({ input }: Call): string[] {
  return (isJsonObject(input) ? Object.values(input) : [input])
    .slice(0, MAX_ARGUMENTS)
    .filter((value) => typeof value !== 'object')
    .map((value) => String(value).slice(0, MAX_ARGUMENT_LENGTH));
}

/** A short list that gives the same terms as `turns`, whatever turns follow. */
export function excerptOf(turns: TermSource[]): TermSource[] {
  const questions = leadingTexts(
    turns.map((turn) => turn.userInput),
    USER_CHARS,
  );
  const answers = leadingTexts(
    turns.map((turn) => turn.llmOutput),
    ANSWER_CHARS,
  );
  const toolCalls = turns.flatMap((turn) => turn.toolCalls).slice(0, MAX_TOOL_CALLS);
  const shorten = (call: Call): Call => ({
    name: call.name,
    input: Object.fromEntries(valuesOf(call).entries()),
    error: call.error === null ? null : '',
  });
  return turns.map((_, at) => ({
    userInput: questions[at] ?? null,
    llmOutput: answers[at] ?? null,
    toolCalls: at === 0 ? toolCalls.map(shorten) : [],
  }));
}

export function termsOfSession(session: { turns: TermSource[] }): Terms {
  const turns = session.turns.slice(0, SIMILARITY_TURNS);
  const terms = new Map<number, number>();
  const add = (kind: Kind, hash: number, count = 1) => {
    const spread = Math.imul(hash ^ (hash >>> 15) ^ kind.seed, 0x85ebca6b) >>> 6;
    const quarters = Math.min(31, Math.round(4 * kind.weight * (1 + Math.log(count))));
    terms.set(spread, (spread << 6) | (kind.key ? 32 : 0) | quarters);
  };

  const counts = new Map<number, number>();
  const userInputs = turns.map((turn) => turn.userInput);
  for (const words of leadingTexts(userInputs, USER_CHARS).map(hashWords)) {
    words.forEach((word, at) => {
      counts.set(word, (counts.get(word) ?? 0) + 1);
      if (at > 0) add(KINDS.userPair, mix(Math.imul(words[at - 1]!, 31), word));
    });
  }
  for (const [word, count] of counts) add(KINDS.userWord, word, count);

  const answers = turns.map((turn) => turn.llmOutput);
  for (const word of leadingTexts(answers, ANSWER_CHARS).flatMap(hashWords)) add(KINDS.answerWord, word);

  for (const call of turns.flatMap((turn) => turn.toolCalls).slice(0, MAX_TOOL_CALLS)) {
    add(KINDS.tool, hashText(call.name));
    if (call.error !== null) add(KINDS.tool, hashText(`${call.name} failed`));
    for (const value of valuesOf(call)) add(KINDS.argument, hashText(`${call.name}=${value}`));
  }
  return Uint32Array.from(terms.values()).sort();
}

export const encodeTerms = (terms: Terms): Buffer =>
  Buffer.from(terms.buffer, terms.byteOffset, terms.byteLength);

/** Copies, since a buffer need not start on a multiple of four. */
export const decodeTerms = (bytes: Uint8Array): Terms => new Uint32Array(new Uint8Array(bytes).buffer);

/** The hashes by which other sessions find this one. */
export const keysOf = (terms: Terms): number[] => Array.from(terms.filter(isKey), hashOf);

/** Orders sessions as if at random, but in the same way in every store. */
export const sampleRankOf = (sessionId: string): number => {
  const hash = hashText(sessionId);
  return Math.imul(hash ^ (hash >>> 15), 0x85ebca6b) >>> 0;
};
