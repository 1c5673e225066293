import type { ModelRequest } from '../../../src/lib/protocol/request.js';
import { traitsOf } from '../../providers/traits.js';
import { setAt } from './json-edits.js';
import type { Route } from './routes.js';
import { targetOf, type VariedRequest } from './vary-request.js';
import { modelOf, withModel, type WireCall } from './wires/index.js';
import { readParameters, writeParameters } from './wires/parameters.js';
import { readTools } from './wires/wire.js';

/** The parts of a call that a variant can change, in the form that `applyVariant` takes. */
export const readCall = ({ wire, body }: WireCall): ModelRequest => ({
  api: wire.api,
  messages: wire.readMessages(body),
  tools: readTools(wire, body),
  parameters: readParameters(wire, body),
});

/** OpenAI's reasoning models refuse `max_tokens`, which most libraries send. */
function withLimitRenamed(call: WireCall, route: Route): WireCall {
  const { wire, body } = call;
  if (wire.api !== 'openai-chat' || body.max_tokens === undefined) return call;
  const { family, reasons } = traitsOf(targetOf({ api: wire.api, route, model: modelOf(call) }));
  if (family !== 'openai' || !reasons) return call;
  const renamed = setAt(body, 'max_completion_tokens', body.max_tokens ?? body.max_completion_tokens);
  return { ...call, body: setAt(renamed, 'max_tokens', undefined) };
}

/** Writes into a call what differs between `read`, which `readCall` gave for it, and the varied request. */
export function writeCall(call: WireCall, read: ModelRequest, varied: VariedRequest, route: Route): WireCall {
  const { request, model, applied } = varied;
  if (applied.size === 0) return call;
  const { wire } = call;
  let body = request.messages === read.messages ? call.body : wire.writeMessages(call.body, request.messages);
  const tools = new Map(request.tools.map((tool) => [tool.name, tool]));
  body = wire.editTools(body, (definition) => {
    const tool = tools.get(String(definition.name));
    if (!tool) return null;
    return applied.has(`toolDescriptions:${tool.name}`)
      ? setAt(definition, 'description', tool.description)
      : definition;
  });
  const written = { ...call, body: writeParameters(wire, body, request.parameters) };
  if (applied.has('model:')) return withLimitRenamed(withModel(written, model!), route);
  return applied.has('parameters:maxOutputTokens') ? withLimitRenamed(written, route) : written;
}
