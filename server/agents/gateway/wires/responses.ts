import type { JsonObject } from '../../../../src/lib/protocol/json.js';
import { asList, asObject, asText } from '../../../telemetry/content/values.js';
import { editListedTools, promptField, type Wire } from './wire.js';

function joinEvents(events: JsonObject[]): JsonObject {
  const response = asObject(events.findLast((event) => event.response)?.response);
  const failure = events.find(({ type }) => type === 'error');
  // The last event usually repeats the items, but a stream that was cut has no such event.
  const items = events.flatMap(({ type, item }) =>
    type === 'response.output_item.done' && item ? [item] : [],
  );
  return {
    ...response,
    output: asList(response.output).length > 0 ? response.output! : items,
    ...(failure && { error: failure.error ?? failure }),
  };
}

export const responses: Wire = {
  api: 'openai-responses',
  path: /\/responses$/,
  ...promptField('instructions', 'input', 'input_text'),
  editTools: editListedTools,
  parameters: {
    temperature: ['temperature'],
    topP: ['top_p'],
    maxOutputTokens: ['max_output_tokens'],
    reasoningEffort: ['reasoning.effort'],
  },
  joinEvents,
  finishOf: ({ status, incomplete_details: cut }) =>
    status === 'in_progress' || status === 'queued' ? undefined : asText(asObject(cut).reason ?? status),
};
