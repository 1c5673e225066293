import type { JsonObject } from '../../../../src/lib/protocol/json.js';
import { asList, asObject, asText, type MaybeJson } from '../../../telemetry/content/values.js';
import { editListedTools, readListed, writeListed, type Wire } from './wire.js';

const firstChoice = ({ choices }: JsonObject) =>
  asObject(asList(choices).find((choice) => !asObject(choice).index));
const piece = (value: MaybeJson) => (typeof value === 'string' ? value : '');

function joinEvents(events: JsonObject[]): JsonObject {
  const whole: JsonObject = {};
  const texts = { content: '', refusal: '', reasoning: '', reasoning_content: '' };
  const calls: { index: MaybeJson; id: string; name: string; arguments: string }[] = [];
  let finish: MaybeJson;
  for (const event of events) {
    for (const key of ['id', 'model', 'usage', 'error']) if (event[key]) whole[key] = event[key];
    const choice = firstChoice(event);
    const delta = asObject(choice.delta);
    finish = choice.finish_reason ?? finish;
    for (const key of Object.keys(texts) as (keyof typeof texts)[]) texts[key] += piece(delta[key]);
    const legacy = delta.function_call ? [{ function: delta.function_call }] : [];
    for (const { index, id, function: part } of asList(delta.tool_calls ?? legacy).map(asObject)) {
      // Some servers give every call the index 0.
      let call = calls.findLast((known) => known.index === index && (!id || known.id === id));
      if (!call) calls.push((call = { index, id: piece(id), name: '', arguments: '' }));
      call.name ||= piece(asObject(part).name);
      call.arguments += piece(asObject(part).arguments);
    }
  }
  const tool_calls = calls.map(({ index, id, ...call }) => ({ id, function: call }));
  const message = { role: 'assistant', ...texts, tool_calls };
  return { ...whole, choices: [{ message, finish_reason: finish ?? null }] };
}

export const chat: Wire = {
  api: 'openai-chat',
  path: /\/chat\/completions$/,
  readMessages: (body) => asList(body.messages).map(readListed),
  writeMessages: (body, messages) => ({ ...body, messages: messages.map((one) => writeListed(one, 'text')) }),
  editTools: (body, edit) => editListedTools(editListedTools(body, edit), edit, 'functions', 'function_call'),
  parameters: {
    temperature: ['temperature'],
    topP: ['top_p'],
    topK: ['top_k'],
    maxOutputTokens: ['max_tokens', 'max_completion_tokens'],
    frequencyPenalty: ['frequency_penalty'],
    presencePenalty: ['presence_penalty'],
    seed: ['seed', 'random_seed'],
    stopSequences: ['stop'],
    reasoningEffort: ['reasoning_effort'],
  },
  hasThinking: true,
  joinEvents,
  finishOf: (answer) => asText(firstChoice(answer).finish_reason),
};
