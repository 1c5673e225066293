import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import {
  InvalidResponseDataError,
  type LanguageModelV3Message,
  type LanguageModelV3StreamPart,
} from '@ai-sdk/provider';
import { isJsonObject, stringifyJson, tryParseJson } from '../../../../src/lib/domain/json.js';
import { fromText, toText } from '../../../telemetry/content/values.js';
import {
  CUT_SHORT,
  inlineImage,
  mediaTypeOf,
  sentHistory,
  valueAt,
  withFields,
  type PlayTurn,
  type ProtocolTurn,
  type UserMessage,
} from './protocol.js';

const PATH = '/chat/completions';

function userMessage({ text, images }: UserMessage): LanguageModelV3Message {
  const files = images.map((image) => ({
    type: 'file' as const,
    mediaType: mediaTypeOf(image),
    data: inlineImage(image)?.data ?? new URL(image.url),
  }));
  return { role: 'user', content: [{ type: 'text', text }, ...files] };
}

/** The setting may give the endpoint itself, or the base address that OpenAI's clients take. */
function endpointOf(address: string): URL {
  const url = new URL(address);
  if (/^(?:\/|.*\/v\d+\w*(?:\/openai)?\/?)$/.test(url.pathname)) {
    url.pathname = url.pathname.replace(/\/?$/, PATH);
  }
  return url;
}

/** Many agents answer in one piece even when asked to stream. The client gets such a reply as a stream of one event. */
async function asStream(response: Response, { wire }: ProtocolTurn): Promise<Response> {
  if (!/\bjson\b/.test(response.headers.get('content-type') ?? '')) return response;
  const reply = tryParseJson(await response.text());
  const choice = reply && valueAt(reply, 'choices.0');
  if (isJsonObject(reply) && reply.error) throw wire.reported(toText(reply.error));
  if (!isJsonObject(reply) || !isJsonObject(choice) || !isJsonObject(choice.message)) {
    throw wire.unreadable('sent a reply that is not an OpenAI chat completion');
  }
  const choices = [{ delta: choice.message, finish_reason: choice.finish_reason ?? 'stop' }];
  return new Response(`data: ${stringifyJson({ ...reply, choices })}\n\n`);
}

/** Reads one reply, and returns the ids of the tool calls that it leaves to its client. */
async function read(turn: ProtocolTurn, parts: AsyncIterable<LanguageModelV3StreamPart>, round: number) {
  const { wire, output } = turn;
  const state = { calls: 0, waiting: [] as string[], began: false };
  for await (const part of parts) {
    if (part.type === 'response-metadata') state.began = true;
    if (part.type === 'reasoning-delta') output.reasoning(part.delta, `${round} ${state.calls}`);
    if (part.type === 'text-delta') output.text(part.delta, `${round} ${state.calls}`);
    if (part.type === 'tool-input-start') {
      state.calls++;
      output.tool({ id: part.id, name: part.toolName });
    }
    if (part.type === 'tool-call') {
      state.waiting.push(part.toolCallId);
      output.tool({ id: part.toolCallId, name: part.toolName, input: fromText(part.input) });
    }
    if (part.type === 'error') {
      if (!(part.error instanceof Error)) throw wire.reported(stringifyJson(part.error));
      if (!InvalidResponseDataError.isInstance(part.error) || !state.began) throw part.error;
      // Hand-written servers often give no finish reason.
      if (!wire.sawDone) throw wire.unreadable('ended its stream in the middle of the answer');
    }
    if (part.type !== 'finish') continue;
    const { inputTokens: input, outputTokens } = part.usage;
    output.usage(String(round), {
      inputTokens: input.total,
      cachedInputTokens: input.cacheRead,
      outputTokens: outputTokens.total,
      reasoningTokens: outputTokens.reasoning,
    });
    if (part.finishReason.unified === 'length') output.warn(CUT_SHORT);
    if (part.finishReason.unified === 'content-filter') output.warn('The agent refused to go on.');
    // An agent that went on to answer has run these calls itself, and only shows them.
    if (!output.lastText) return state.waiting;
    for (const id of state.waiting) output.tool({ id, status: 'completed' });
  }
  return [];
}

export const play: PlayTurn = async (turn) => {
  const { setting, wire, output, drivers } = turn;
  const model = createOpenAICompatible({
    name: 'agent',
    baseURL: turn.url,
    includeUsage: true,
    transformRequestBody: (body) => {
      const { stream_options, ...sent } = withFields(body, turn.body);
      return sent.stream ? { ...sent, stream_options } : sent;
    },
    fetch: async (_url, init) => asStream(await wire.fetch(endpointOf(turn.url), init), turn),
  }).chatModel(setting.model ?? turn.recordedModel ?? setting.id);

  const prompt = sentHistory(turn).flatMap(({ user, answer }): LanguageModelV3Message[] => [
    userMessage(user),
    { role: 'assistant', content: [{ type: 'text', text: answer }] },
  ]);
  prompt.push(userMessage(turn.user));
  for (let round = 0; ; round++) {
    const waiting = await read(turn, (await model.doStream({ prompt })).stream, round);
    if (waiting.length === 0) return undefined;
    drivers.countResume();
    const calls = waiting.map((toolCallId) => {
      const { name: toolName = '', input } = output.call(toolCallId)!;
      return { type: 'tool-call' as const, toolCallId, toolName, input };
    });
    prompt.push({ role: 'assistant', content: calls });
    for (const { toolCallId, toolName } of calls) {
      const result = { type: 'text' as const, value: toText(await drivers.runTool(toolCallId)) };
      prompt.push({ role: 'tool', content: [{ type: 'tool-result', toolCallId, toolName, output: result }] });
    }
  }
};
