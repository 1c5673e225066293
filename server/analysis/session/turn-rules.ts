import type { Finding } from '../../../src/lib/protocol/analysis.js';
import { formatCost, formatDuration, formatTokens } from '../../../src/lib/domain/format.js';
import { excerpt } from '../../util/failures.js';
import { closesConversation } from './closing.js';
import { findingAt, type ConversationTurn } from './conversation.js';

/**
 * An outlier is at least this multiple of the median. It must also exceed the median by a minimum, so that small
 * differences are not reported.
 */
const OUTLIER_RATIO = 3;
const MIN_EXCESS = { ms: 5000, dollars: 0.01, tokens: 4000 };
const ALWAYS_SLOW_MS = 120_000;
const MIN_REPEATED_ANSWERS = 3;

function failedOrUnanswered(turn: ConversationTurn, isLast: boolean): Finding[] {
  const failedCall = turn.modelCalls.findLast(({ error }) => error !== null);
  const error = turn.error ?? failedCall?.error;
  const answered = turn.output.trim() !== '';
  const findings: Finding[] = [];
  if (error != null) {
    const what = turn.error === null ? 'A model call' : 'The turn';
    const message = `${what} failed: ${excerpt(error) || 'no reason was recorded'}`;
    const severity = turn.error === null && answered ? 'warning' : 'error';
    findings.push(findingAt(turn, { kind: 'turn_failed', severity, message }, failedCall));
  }
  if (turn.userInput && !answered && !(isLast && closesConversation(turn))) {
    const lastCall = turn.toolCalls.at(-1);
    const message = `The user got no answer${lastCall ? ` after ${lastCall.name} was called` : ''}.`;
    findings.push(findingAt(turn, { kind: 'unanswered', severity: 'error', message }));
  }
  return findings;
}

function repeatedAnswers(turns: ConversationTurn[]): Finding[] {
  const findings: Finding[] = [];
  for (let start = 0, end = 0; start < turns.length; start = end) {
    const first = turns[start]!;
    while (turns[end]?.output === first.output) end++;
    if (end - start < MIN_REPEATED_ANSWERS || !first.output.trim()) continue;
    const message = `Gave the same answer in ${end - start} turns in a row.`;
    findings.push(findingAt(first, { kind: 'loop', severity: 'warning', message }));
  }
  return findings;
}

/** Finds the turns far above the median. With fewer than three values, the median is Infinity and there are none. */
function outliers(
  turns: ConversationTurn[],
  measure: (turn: ConversationTurn) => number | null,
  floor: number,
) {
  const values = turns.flatMap((turn) => measure(turn) ?? []).sort((a, b) => a - b);
  const median = values.length < 3 ? Infinity : values[(values.length - 1) >> 1]!;
  const threshold = Math.max(median * OUTLIER_RATIO, median + floor);
  return { median, outlying: new Set(turns.filter((turn) => (measure(turn) ?? 0) >= threshold)) };
}

function longestCall({ toolCalls, modelCalls }: ConversationTurn) {
  const calls = [
    ...modelCalls.map(({ spanId, traceId, durationMs }) => ({
      spanId,
      traceId,
      name: 'a model call',
      ms: durationMs ?? 0,
    })),
    ...toolCalls.map(({ spanId, traceId, name, startTimeUnixNano: start, endTimeUnixNano: end }) => {
      return { spanId, traceId, name, ms: start && end ? (Number(end) - Number(start)) / 1e6 : 0 };
    }),
  ];
  return calls.sort((a, b) => b.ms - a.ms)[0];
}

function slowTurns(turns: ConversationTurn[]): Finding[] {
  const { median, outlying } = outliers(turns, ({ metrics }) => metrics.durationMs, MIN_EXCESS.ms);
  return turns.flatMap((turn) => {
    const ms = turn.metrics.durationMs ?? 0;
    // The fixed threshold applies only if there is no median, since in some sessions every turn is that slow.
    if (!outlying.has(turn) && (median !== Infinity || ms < ALWAYS_SLOW_MS)) return [];
    const longest = longestCall(turn);
    const slowCall = longest && longest.ms >= ms / 2 ? longest : undefined;
    const message = [
      `Took ${formatDuration(ms)}`,
      outlying.has(turn) ? `, against a usual ${formatDuration(median)}.` : '.',
      slowCall ? ` Of that, ${slowCall.name} took ${formatDuration(slowCall.ms)}.` : '',
    ].join('');
    return findingAt(turn, { kind: 'slow', severity: 'info', message }, slowCall);
  });
}

function costlyTurns(turns: ConversationTurn[]): Finding[] {
  const priced = turns.some(({ metrics }) => metrics.estimatedCost !== null);
  const measure = ({ metrics }: ConversationTurn) => (priced ? metrics.estimatedCost : metrics.totalTokens);
  const format = (amount: number | null) => (priced ? formatCost(amount) : `${formatTokens(amount)} tokens`);
  const { median, outlying } = outliers(turns, measure, priced ? MIN_EXCESS.dollars : MIN_EXCESS.tokens);
  return [...outlying].map((turn) => {
    const message = `Cost ${format(measure(turn))}, against a usual ${format(median)}.`;
    return findingAt(turn, { kind: 'costly', severity: 'info', message });
  });
}

function contextGrowth(turns: ConversationTurn[]): Finding[] {
  const sizes = turns.flatMap((turn) => {
    const calls = turn.modelCalls.map(({ spanId, traceId, usage }) => ({
      spanId,
      traceId,
      tokens: usage?.inputTokens,
    }));
    // A transcript has only a turn's total, which is one call's input if no tool was called.
    if (calls.length + turn.toolCalls.length === 0)
      calls.push({ spanId: null, traceId: undefined, tokens: turn.metrics.inputTokens });
    return calls.flatMap(({ tokens, ...span }) => (tokens ? { turn, ...span, tokens } : []));
  });
  const [first] = sizes;
  if (!first) return [];
  let [peak, steepest] = [first.tokens, { ...first, rise: 0 }];
  for (const size of sizes) {
    if (size.tokens - peak > steepest.rise) steepest = { ...size, rise: size.tokens - peak };
    peak = Math.max(peak, size.tokens);
  }
  if (peak < Math.max(first.tokens * OUTLIER_RATIO, first.tokens + MIN_EXCESS.tokens)) return [];
  const growth = `from ${formatTokens(first.tokens)} to ${formatTokens(peak)} tokens`;
  const message = `The context grew ${growth}. The largest step, ${formatTokens(steepest.rise)}, came here.`;
  return [findingAt(steepest.turn, { kind: 'context_growth', severity: 'info', message }, steepest)];
}

export function turnFindings(turns: ConversationTurn[]): Finding[] {
  return [repeatedAnswers, slowTurns, costlyTurns, contextGrowth]
    .flatMap((rule) => rule(turns))
    .concat(turns.flatMap((turn) => failedOrUnanswered(turn, turn === turns.at(-1))));
}
