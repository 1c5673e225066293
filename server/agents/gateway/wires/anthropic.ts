import type { JsonObject } from '../../../../src/lib/protocol/json.js';
import { asObject, asText, type MaybeJson } from '../../../telemetry/content/values.js';
import { editListedTools, promptField, type Wire } from './wire.js';

/** The field of a block that each field of a delta adds to. */
const DELTAS = { text: 'text', thinking: 'thinking', partial_json: 'input' };

function joinEvents(events: JsonObject[]): JsonObject {
  const whole: JsonObject = {};
  const blocks = new Map<MaybeJson, JsonObject>();
  for (const { type, index, message, content_block, delta, usage, error } of events) {
    if (type === 'message_start') Object.assign(whole, message);
    else if (type === 'error') whole.error = error ?? null;
    else if (type === 'content_block_start') blocks.set(index, { ...asObject(content_block) });
    else if (type === 'message_delta') {
      const counts = Object.entries(asObject(usage)).filter(([, count]) => count !== null);
      Object.assign(whole, delta, { usage: { ...asObject(whole.usage), ...Object.fromEntries(counts) } });
    } else if (type === 'content_block_delta') {
      const block = blocks.get(index) ?? {};
      for (const [from, to] of Object.entries(DELTAS)) {
        const added = asObject(delta)[from];
        if (added && typeof added === 'string')
          block[to] = (typeof block[to] === 'string' ? block[to] : '') + added;
      }
    }
  }
  return { ...whole, role: 'assistant', content: [...blocks.values()] };
}

export const anthropic: Wire = {
  api: 'anthropic',
  // OpenAI's Assistants API has a route that ends in the same way.
  path: /(?<!\/threads\/[^/]+)\/messages$/,
  ...promptField('system', 'messages', 'text'),
  editTools: editListedTools,
  parameters: {
    temperature: ['temperature'],
    topP: ['top_p'],
    topK: ['top_k'],
    maxOutputTokens: ['max_tokens'],
    stopSequences: ['stop_sequences'],
    reasoningEffort: ['output_config.effort'],
  },
  hasThinking: true,
  joinEvents,
  finishOf: (answer) => asText(answer.stop_reason),
};
