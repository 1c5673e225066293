import type { ContentGap, ToolDefinition, Turn } from '../../../src/lib/protocol/conversation.js';
import { DIALECTS } from '../dialects/index.js';
import { lacksUsage } from './finish-turn.js';
import type { Call } from './steps.js';

const SDK_LIMIT_FIX =
  'Raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT (128 by default), and OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT if it is set.';

/** What the turns so far lack. A call is remembered by its dialect, which knows the fix. */
export interface GapCounts {
  turns: number;
  withoutQuestion: number;
  withoutAnswer: number;
  calls: number;
  cut: number;
  uncounted: number;
  /** Some call lacks usage although it neither failed nor was cut. */
  isUnexplained: boolean;
  firstWithoutHistory?: string;
  firstWithoutOutput?: string;
  firstCut?: string;
}

export const noGaps = (): GapCounts => ({
  turns: 0,
  withoutQuestion: 0,
  withoutAnswer: 0,
  calls: 0,
  cut: 0,
  uncounted: 0,
  isUnexplained: false,
});

export function countGaps(counts: GapCounts, turn: Turn, calls: Call[]): void {
  counts.turns += 1;
  if (turn.userInput === null && turn.userImages.length === 0) counts.withoutQuestion += 1;
  if (turn.llmOutput === null && turn.error === null) counts.withoutAnswer += 1;
  for (const call of calls) {
    counts.calls += 1;
    if (call.isCut) {
      counts.cut += 1;
      counts.firstCut ??= call.dialect;
    } else if (!call.isEmbedding) {
      if (!call.history) counts.firstWithoutHistory ??= call.dialect;
      if (call.output.length === 0 && call.error === undefined) counts.firstWithoutOutput ??= call.dialect;
    }
    if (!lacksUsage(call)) continue;
    counts.uncounted += 1;
    counts.isUnexplained ||= call.error === undefined && !call.isCut;
  }
}

const dialectOf = (name: string | undefined) => DIALECTS.find((dialect) => dialect.name === name);
const countOf = (count: number, all: number, noun: string) =>
  `${count} of ${all} ${noun}${all === 1 ? '' : 's'}`;

function missingContent(counts: GapCounts): ContentGap | null {
  const { turns, withoutQuestion, withoutAnswer, firstWithoutHistory, firstWithoutOutput } = counts;
  const example = firstWithoutHistory ?? firstWithoutOutput;
  if (example === undefined) return null;

  const sentences = [];
  if (withoutQuestion > 0) {
    const where = countOf(withoutQuestion, turns, 'turn');
    sentences.push(`The user's message was not recorded in ${where}, which therefore cannot be replayed.`);
  }
  if (withoutAnswer > 0 && firstWithoutOutput !== undefined)
    sentences.push(`The answer was not recorded in ${countOf(withoutAnswer, turns, 'turn')}.`);
  if (sentences.length === 0) return null;
  return {
    kind: 'no_content',
    message: sentences.join(' '),
    fix: dialectOf(example)?.missingContentFix ?? null,
  };
}

function cutContent({ cut, calls, firstCut }: GapCounts): ContentGap | null {
  if (cut === 0) return null;
  return {
    kind: 'dropped_attributes',
    message: `Content was dropped or cut short before it was sent, in ${countOf(cut, calls, 'model call')}.`,
    fix: dialectOf(firstCut)?.truncationFix ?? SDK_LIMIT_FIX,
  };
}

function missingUsage({ uncounted, calls, isUnexplained }: GapCounts): ContentGap | null {
  if (uncounted === 0) return null;
  return {
    kind: 'no_usage',
    message: `No token counts were sent for ${countOf(uncounted, calls, 'model call')}, so tokens and cost are ${uncounted === calls ? 'unknown' : 'lower bounds'}.`,
    fix: isUnexplained
      ? 'When streaming from OpenAI, set stream_options.include_usage to true. OpenLLMetry for Node records no usage for those streams even then.'
      : null,
  };
}

function missingSchemas(toolCallCount: number, tools: ToolDefinition[]): ContentGap | null {
  const usesTools = tools.length > 0 || toolCallCount > 0;
  if (!usesTools || tools.some((tool) => tool.parameters !== undefined)) return null;
  return {
    kind: 'no_tool_schemas',
    message:
      "The tools' parameter schemas were not recorded, so a direct replay cannot offer the model the same definitions.",
    fix: 'Record gen_ai.tool.definitions, with parameters, on each model call.',
  };
}

/** Lists what the telemetry of a session lacks, with advice on how to record it. */
export function describeGaps(
  counts: GapCounts,
  toolCallCount: number,
  tools: ToolDefinition[],
): ContentGap[] {
  const gaps = [
    missingContent(counts),
    cutContent(counts),
    missingUsage(counts),
    missingSchemas(toolCallCount, tools),
  ];
  return gaps.filter((gap) => gap !== null);
}
