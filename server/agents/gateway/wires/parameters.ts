import { isDeepStrictEqual } from 'node:util';
import { modelParameters, type ModelParameters } from '../../../../src/lib/protocol/conversation.js';
import type { Json, JsonObject } from '../../../../src/lib/protocol/json.js';
import { asList, asObject } from '../../../telemetry/content/values.js';
import { getAt, setAt } from '../json-edits.js';
import type { Wire } from './wire.js';

const NAMES = modelParameters.keyof().options;

function pathOf(wire: Wire, body: JsonObject, name: keyof ModelParameters): string | undefined {
  const paths = wire.parameters[name];
  return paths?.find((path) => getAt(body, path) != null) ?? paths?.[0];
}

function readThinking({ thinking }: JsonObject) {
  const { type, budget_tokens: budget } = asObject(thinking);
  return type === 'adaptive' ? -1 : type === 'disabled' ? 0 : budget;
}

function writeThinking({ thinking }: JsonObject, budget: number | undefined): Json | undefined {
  if (budget === undefined) return undefined;
  if (budget === 0) return { type: 'disabled' };
  const { budget_tokens, ...others } = asObject(thinking);
  return budget < 0 ? { ...others, type: 'adaptive' } : { ...others, type: 'enabled', budget_tokens: budget };
}

export function readParameters(wire: Wire, body: JsonObject): ModelParameters {
  const entries = NAMES.flatMap((name) => {
    const path = pathOf(wire, body, name);
    const value =
      name === 'thinkingBudget' && wire.hasThinking ? readThinking(body) : path && getAt(body, path);
    return value == null ? [] : [[name, name === 'stopSequences' ? asList(value) : value]];
  });
  return Object.fromEntries(entries) as ModelParameters;
}

/** Writes only the parameters that differ from those in the body. */
export function writeParameters(wire: Wire, given: JsonObject, parameters: ModelParameters): JsonObject {
  const before = readParameters(wire, given);
  return NAMES.reduce((body, name) => {
    if (isDeepStrictEqual(before[name], parameters[name])) return body;
    if (name === 'thinkingBudget' && wire.hasThinking)
      return setAt(body, 'thinking', writeThinking(body, parameters[name]));
    const path = pathOf(wire, body, name);
    return path ? setAt(body, path, parameters[name]) : body;
  }, given);
}
