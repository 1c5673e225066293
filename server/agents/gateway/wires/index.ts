import type { JsonObject } from '../../../../src/lib/protocol/json.js';
import { asText } from '../../../telemetry/content/values.js';
import { anthropic } from './anthropic.js';
import { chat } from './chat.js';
import { google } from './google.js';
import { responses } from './responses.js';
import type { Wire } from './wire.js';

const WIRES = [chat, responses, anthropic, google];

/** Gemini names the model in the path, and Azure names a deployment there. */
const MODEL_IN_PATH = /^([^?]*\/(?:models(?=\/[^/?]+:\w+Content)|deployments)\/)([^/:?]+)/;

/** A request to a model. `path` includes the query. */
export interface WireCall {
  wire: Wire;
  path: string;
  body: JsonObject;
}

export const withoutQuery = (path: string): string => path.split('?', 1)[0]!;

/** Undefined for any route that is not a call to a model, such as embeddings. */
export const wireOf = (path: string): Wire | undefined =>
  WIRES.find((wire) => wire.path.test(withoutQuery(path)));

export const modelOf = ({ path, body }: WireCall): string | null =>
  MODEL_IN_PATH.exec(path)?.[2] ?? asText(body.model) ?? null;

export function withModel({ wire, path, body }: WireCall, model: string): WireCall {
  const isInBody = 'model' in body || !MODEL_IN_PATH.test(path);
  return {
    wire,
    path: path.replace(MODEL_IN_PATH, (_all, before: string) => before + encodeURIComponent(model)),
    body: isInBody ? { ...body, model: wire === google ? `models/${model}` : model } : body,
  };
}
