import { plural } from './format.js';
import { isJsonObject, stringifyJson } from './json.js';
import type { Json } from '../protocol/json.js';
import type { ArmToolCall, ArmTurn, OriginalTurn, RunDetail } from '../protocol/run.js';
import type { Reproduction } from '../protocol/experiment.js';

export type { Reproduction };

/** The control counts as far from the original if it is below either threshold. */
export const MIN_SAME_TOOLS = 0.5;
export const MIN_WORD_OVERLAP = 0.3;

// Scripts that are written without spaces are compared a character at a time.
const UNSPACED = '\\p{Script=Han}\\p{Script=Hiragana}\\p{Script=Katakana}\\p{Script=Thai}';
const WORD = new RegExp(`[${UNSPACED}]|(?:(?![${UNSPACED}])[\\p{L}\\p{M}\\p{N}])+`, 'gu');

const wordsOf = (text: string) => text.toLowerCase().match(WORD) ?? [];
const collapsed = (text: string) => text.trim().replace(/\s+/g, ' ');

/** Dice's coefficient, counting a word as often as it occurs. */
function wordOverlap(a: string, b: string): number {
  const [first, second] = [wordsOf(a), wordsOf(b)];
  if (first.length + second.length === 0) return Number(collapsed(a) === collapsed(b));
  const left = new Map<string, number>();
  for (const word of first) left.set(word, (left.get(word) ?? 0) + 1);
  let shared = 0;
  for (const word of second) {
    const count = left.get(word) ?? 0;
    if (count === 0) continue;
    left.set(word, count - 1);
    shared++;
  }
  return (2 * shared) / (first.length + second.length);
}

function withSortedKeys(value: Json): Json {
  if (Array.isArray(value)) return value.map(withSortedKeys);
  if (!isJsonObject(value)) return value;
  const keys = Object.keys(value).sort();
  return Object.fromEntries(keys.map((key) => [key, withSortedKeys(value[key]!)]));
}

/**
 * A key for comparing lists of tool calls, in any order. Clipped arguments are compared as text, and missing
 * arguments equal `{}`.
 */
const signatureOf = (calls: ArmToolCall[]) =>
  calls
    .map(({ name, input }) => stringifyJson([name, withSortedKeys(input ?? {})]))
    .sort()
    .join('\n');

/**
 * Matches with or without the sub-agents' calls: direct replay makes none, and a real agent may stream them
 * all.
 */
function sameToolCalls(control: ArmToolCall[], original: ArmToolCall[]): boolean {
  const own = original.filter(({ bySubAgent }) => !bySubAgent);
  const signature = signatureOf(control);
  return [own, original].some((calls) => signatureOf(calls) === signature);
}

function comparableTurns(run: Pick<RunDetail, 'arms' | 'original' | 'script'>): [ArmTurn, OriginalTurn][] {
  return (run.arms.control?.turns ?? []).flatMap((turn, index): [ArmTurn, OriginalTurn][] => {
    const original = run.original[index];
    const asRecorded = run.script[index]?.source === 'recorded' && turn.adaptedFrom === null;
    if (!original || !asRecorded || turn.status !== 'completed' || turn.inherited) return [];
    // Where the recording holds no answer, there is nothing to reproduce.
    return original.output || original.toolCalls.length > 0 ? [[turn, original]] : [];
  });
}

/** Combines several reproductions, weighting every turn equally. Null if they have no turns. */
export function sumReproductions(parts: Reproduction[]): Reproduction | null {
  const sum = (read: (part: Reproduction) => number) => parts.reduce((total, part) => total + read(part), 0);
  const turns = sum((part) => part.turns);
  if (turns === 0) return null;
  return {
    turns,
    sameTools: sum((part) => part.sameTools),
    sameText: sum((part) => part.sameText),
    wordOverlap: sum((part) => part.wordOverlap * part.turns) / turns,
  };
}

/** A page compares all turns again whenever one ends, so each turn keeps the comparison of its text. */
const comparedTexts = new WeakMap<ArmTurn, { texts: string[]; sameText: number; wordOverlap: number }>();

function compareTexts(turn: ArmTurn, original: OriginalTurn): Pick<Reproduction, 'sameText' | 'wordOverlap'> {
  const [answer, recorded] = [turn.output, original.output];
  let known = comparedTexts.get(turn);
  if (known?.texts[0] !== answer || known.texts[1] !== recorded) {
    const sameText = Number(collapsed(answer) === collapsed(recorded));
    comparedTexts.set(
      turn,
      (known = { texts: [answer, recorded], sameText, wordOverlap: wordOverlap(answer, recorded) }),
    );
  }
  return { sameText: known.sameText, wordOverlap: known.wordOverlap };
}

/**
 * How closely the control reproduced the recorded turns that it answered in this run. Null until there is
 * one.
 */
export function reproductionOf(run: Pick<RunDetail, 'arms' | 'original' | 'script'>): Reproduction | null {
  return sumReproductions(
    comparableTurns(run).map(([turn, original]) => ({
      turns: 1,
      sameTools: Number(sameToolCalls(turn.toolCalls, original.toolCalls)),
      ...compareTexts(turn, original),
    })),
  );
}

export function describeReproduction({ turns, sameTools, sameText, wordOverlap }: Reproduction): string {
  if (sameTools === turns && sameText === turns) {
    const where = turns === 1 ? 'the one turn compared' : `all ${plural(turns, 'turn')} compared`;
    return `The control gave the original’s tool calls and text in ${where}.`;
  }
  const tools = `the original’s tool calls in ${sameTools} of ${plural(turns, 'turn')}`;
  if (sameText === turns) return `The control matched ${tools}, and its text did not differ.`;
  const words = `${Math.round(wordOverlap * 100)}% of their words`;
  return `The control matched ${tools} and its exact text in ${sameText}; their answers share ${words}.`;
}

export const isFarFromOriginal = ({ turns, sameTools, wordOverlap }: Reproduction): boolean =>
  sameTools < turns * MIN_SAME_TOOLS || wordOverlap < MIN_WORD_OVERLAP;
