import { isJsonObject, stringifyJson } from '../../src/lib/domain/json.js';
import { failureOf } from '../../src/lib/domain/tool-failures.js';
import { check, type Check } from '../../src/lib/protocol/checks.js';
import type { ToolCall } from '../../src/lib/protocol/conversation.js';
import type { ProposedCheck } from '../../src/lib/protocol/datasets.js';
import { MAX_CHECKS } from '../../src/lib/protocol/experiment-limits.js';
import { keyOf } from './messages.js';

/** What one column did in a turn. */
export interface Answer {
  output: string;
  toolCalls: Pick<ToolCall, 'name' | 'input' | 'output' | 'error'>[];
}

export interface Evidence {
  answers: Answer[];
  /** The tools that the agent had. */
  tools: string[];
  /** Whether these answers are taken to be right. */
  isTrusted: boolean;
  /** `turn` is an index into `answers`. */
  correction?: { turn: number; answer: string };
  hasJudge: boolean;
}

const MAX_FACTS = 5;
const MAX_UNUSED_TOOLS = 5;
const MAX_PHRASE_WORDS = 3;
/** A longer argument is prose, which a model words differently each time. */
const MAX_ARGUMENT_WORDS = 4;
const MAX_RUBRIC_ANSWER = 1800;

/** Amounts, dates, ids and addresses: what a right answer must give, however it is worded. */
const FACT = /[\p{L}\p{N}]+(?:[.,:/_@-][\p{L}\p{N}]+)*/gu;
const factsIn = (text: string) =>
  [...new Set(text.replace(/^\s*\d+[.)]\s/gm, '').match(FACT))].filter(
    (word) => word.length > 1 && /[\d@]/.test(word),
  );

const says = (text: string, words: string) => text.toLowerCase().includes(words.toLowerCase());

/** The start of the longest run of words that only `text` has. */
function newPhrase(text: string, other: string): string | undefined {
  const known = new Set(other.toLowerCase().match(/[\p{L}\p{N}'’]+/gu));
  const runs = text
    .replace(/[\p{L}\p{N}'’]+/gu, (word) => (known.has(word.toLowerCase()) ? '\n' : word))
    .split(/[^\p{L}\p{N}'’ ]+/u)
    .map((run) => run.trim().split(' ').slice(0, MAX_PHRASE_WORDS).join(' '));
  return runs.sort((a, b) => b.length - a.length).find((run) => run.length > 3 && !says(other, run));
}

function callCheck({ name, input }: Answer['toolCalls'][number]): Check {
  const isProse = (value: unknown) =>
    typeof value === 'string' && value.split(/\s+/).length > MAX_ARGUMENT_WORDS;
  const stable = Object.entries(isJsonObject(input) ? input : {}).filter(([, value]) => !isProse(value));
  const exact: Check = { type: 'tool_called', tool: name, arguments: Object.fromEntries(stable) };
  return stable.length > 0 && check.safeParse(exact).success ? exact : { type: 'tool_called', tool: name };
}

function fromCorrection({ answers, hasJudge }: Evidence, index: number, answer: string): ProposedCheck[] {
  const { output, toolCalls } = answers[index]!;
  const at = answers.length > 1 ? { turn: index + 1 } : {};
  const added = factsIn(answer).filter((fact) => !says(output, fact));
  const dropped = factsIn(output).filter((fact) => !says(answer, fact));
  const phrase = newPhrase(answer, output);
  const rubric = `The answer agrees in substance with this one, which a reviewer wrote: ${answer.slice(0, MAX_RUBRIC_ANSWER).toWellFormed()}`;
  const contains = (text: string, suggested: boolean, reason: string): ProposedCheck => {
    return { check: { type: 'contains', text, ...at }, suggested, reason };
  };
  return [
    ...added.slice(0, MAX_FACTS).map((text) => contains(text, true, 'Only the corrected answer gives this.')),
    ...(phrase
      ? [
          contains(
            phrase,
            added.length === 0 && !hasJudge,
            'Only the corrected answer has these words. A right answer may use others.',
          ),
        ]
      : []),
    ...(hasJudge
      ? [
          {
            check: { type: 'rubric', rubric, ...at } as const,
            suggested: true,
            reason: 'The analysis model grades it.',
          },
        ]
      : []),
    ...dropped.slice(0, MAX_FACTS).map((text): ProposedCheck => ({
      check: { type: 'not_contains', text, ...at },
      // A figure that was replaced was wrong. One that was only left out may not be.
      suggested: added.length > 0 && dropped.length <= added.length,
      reason: 'The corrected answer drops this.',
    })),
    ...toolCalls.map(({ name }): ProposedCheck => ({
      check: { type: 'tool_not_called', tool: name, ...at },
      suggested: false,
      reason: 'It was called in the corrected turn. Tick this if that was the mistake.',
    })),
  ];
}

function fromAnswers({ answers, tools, isTrusted, correction }: Evidence): ProposedCheck[] {
  const calls = answers.flatMap(({ toolCalls }, turn) =>
    toolCalls.map((call) => ({ ...call, turn, failed: failureOf(call) !== null })),
  );
  const worked = calls.filter(({ failed }) => !failed);
  const order = [...new Set(worked.map(({ name }) => name))];
  const isRight = isTrusted && !correction;
  const results = worked
    .map(({ output }) => stringifyJson(output))
    .join('\n')
    .toLowerCase();
  const factsFromTools = ({ output }: Answer) =>
    factsIn(output).filter((fact) => results.includes(fact.toLowerCase()));
  const lastWithFacts = correction
    ? undefined
    : answers.findLast((answer) => factsFromTools(answer).length > 0);
  const propose = (check: Check, suggested: boolean, reason: string): ProposedCheck => ({
    check,
    suggested,
    reason,
  });
  const mistakes = isTrusted ? [] : order.toReversed();
  return [
    ...mistakes.map((tool) =>
      propose({ type: 'tool_not_called', tool }, false, 'It was called. Tick this if that was the mistake.'),
    ),
    ...worked.map((call) =>
      propose(
        callCheck(call),
        correction ? call.turn < correction.turn : isTrusted,
        `It was called in turn ${call.turn + 1}.`,
      ),
    ),
    ...(order.length > 1
      ? [propose({ type: 'tool_order', tools: order }, false, 'They were first called in this order.')]
      : []),
    ...(calls.length > 0
      ? [
          propose(
            { type: 'no_tool_error' },
            isRight && worked.length === calls.length,
            worked.length < calls.length ? 'One did fail.' : 'None did.',
          ),
        ]
      : []),
    ...(lastWithFacts ? factsFromTools(lastWithFacts) : [])
      .slice(0, MAX_FACTS)
      .map((text) => propose({ type: 'contains', text }, false, 'An answer took this from a tool’s result.')),
    ...(calls.length === 0 && !correction ? factsIn(answers.at(-1)?.output ?? '') : [])
      .slice(0, MAX_FACTS)
      .map((text) => propose({ type: 'contains', text }, isRight, 'The last answer gives this.')),
    ...tools
      .filter((tool) => !calls.some(({ name }) => name === tool))
      .slice(0, MAX_UNUSED_TOOLS)
      .flatMap((tool) => [
        ...(isRight
          ? []
          : [
              propose(
                { type: 'tool_called', tool },
                false,
                'It was not called. Tick this if it should have been.',
              ),
            ]),
        propose({ type: 'tool_not_called', tool }, false, 'It was not called.'),
      ]),
  ];
}

/** Checks that a case could have, by rules alone. Those that are `suggested` come first. */
export function proposeChecks(evidence: Evidence): ProposedCheck[] {
  const { correction } = evidence;
  const all = [
    ...(correction ? fromCorrection(evidence, correction.turn, correction.answer) : []),
    ...fromAnswers(evidence),
  ];
  const distinct = new Map<string, ProposedCheck>();
  for (const proposed of all) {
    const key = keyOf(proposed.check);
    if (!distinct.has(key) && check.safeParse(proposed.check).success) distinct.set(key, proposed);
  }
  return [...distinct.values()]
    .sort((a, b) => Number(b.suggested) - Number(a.suggested))
    .slice(0, MAX_CHECKS);
}
