import { randomUUID } from 'node:crypto';
import type {
  LanguageModelV3,
  LanguageModelV3CallOptions,
  LanguageModelV3StreamPart,
  LanguageModelV3Usage,
} from '@ai-sdk/provider';
import type { Clock } from '../clock.js';
import { plan } from './plan.js';
import { Situation, type ToolCall } from './situation.js';
import { writeReply } from './style.js';
import { readTranscript } from './transcript.js';

/** Pauses are in the clock's words. */
const SIZES = {
  'simulated-large': { small: false, firstTokenPause: 14, wordPause: 1 },
  'simulated-small': { small: true, firstTokenPause: 6, wordPause: 0.5 },
};
export type SimulatedName = keyof typeof SIZES;
export const SIMULATED_MODELS = Object.keys(SIZES) as SimulatedName[];

const CHARACTERS_PER_TOKEN = 4;
const CACHE_BLOCK_TOKENS = 128;

export type Step = { thought?: string } & ({ call: ToolCall } | { text: string });

/** The next step follows from the messages, the tools and the model's size, and from nothing else. */
export function decide({ prompt, tools = [] }: LanguageModelV3CallOptions, small: boolean): Step {
  const transcript = readTranscript(prompt);
  const now = new Situation(
    transcript,
    tools.map(({ name }) => name),
    small,
  );
  const course = plan(now);
  let next = course.next();
  for (const { output } of transcript.exchanges.at(-1)?.outcomes ?? [])
    if (!next.done) next = course.next(output);
  const thought = small ? undefined : next.value.thought;
  return next.done ? { thought, text: writeReply(now, next.value) } : { thought, call: next.value };
}

const tokensIn = (value: unknown) => Math.ceil((JSON.stringify(value)?.length ?? 0) / CHARACTERS_PER_TOKEN);

/** Counted as providers do: what the previous call was sent is cached, in whole blocks. */
function usageOf({ prompt, tools }: LanguageModelV3CallOptions, step: Step): LanguageModelV3Usage {
  const total = tokensIn([tools, prompt]);
  const previous = prompt.findLastIndex(({ role }) => role === 'assistant');
  const repeated = previous === -1 ? 0 : tokensIn([tools, prompt.slice(0, previous)]);
  const cacheRead = repeated - (repeated % CACHE_BLOCK_TOKENS);
  const text = tokensIn('text' in step ? step.text : [step.call.name, step.call.input]);
  const reasoning = tokensIn(step.thought);
  return {
    inputTokens: { total, noCache: total - cacheRead, cacheRead, cacheWrite: undefined },
    outputTokens: { total: text + reasoning, text, reasoning },
  };
}

async function* perform(
  name: SimulatedName,
  options: LanguageModelV3CallOptions,
  clock: Clock,
): AsyncGenerator<LanguageModelV3StreamPart> {
  const { small, firstTokenPause, wordPause } = SIZES[name];
  async function* write(kind: 'text' | 'reasoning', text: string): AsyncGenerator<LanguageModelV3StreamPart> {
    yield { type: `${kind}-start`, id: kind };
    for (const delta of text.match(/\s*\S+/g) ?? []) {
      yield { type: `${kind}-delta`, id: kind, delta };
      await clock.pause(wordPause, options.abortSignal);
    }
    yield { type: `${kind}-end`, id: kind };
  }

  const step = decide(options, small);
  yield { type: 'stream-start', warnings: [] };
  await clock.pause(firstTokenPause, options.abortSignal);
  if (step.thought) yield* write('reasoning', step.thought);
  if ('text' in step) yield* write('text', step.text);
  else {
    const toolCallId = `call_${randomUUID().slice(0, 8)}`;
    yield { type: 'tool-call', toolCallId, toolName: step.call.name, input: JSON.stringify(step.call.input) };
  }
  const finishReason = { unified: 'text' in step ? 'stop' : 'tool-calls', raw: undefined } as const;
  yield { type: 'finish', finishReason, usage: usageOf(options, step) };
}

/** An offline stand-in for a language model, which works by rules and only for this shop. */
export function simulatedModel(name: SimulatedName, clock: Clock): LanguageModelV3 {
  return {
    specificationVersion: 'v3',
    provider: 'simulated',
    modelId: name,
    supportedUrls: {},
    doGenerate: () => Promise.reject(new Error(`${name} only streams.`)),
    async doStream(options) {
      const parts = perform(name, options, clock);
      const stream = new ReadableStream<LanguageModelV3StreamPart>({
        async pull(controller) {
          const { done, value } = await parts.next();
          if (done) controller.close();
          else controller.enqueue(value);
        },
      });
      return { stream };
    },
  };
}
