import type { ModelRequest, RequestDifference } from '../../../src/lib/protocol/request.js';
import { toProvider, type ModelRef, type Provider } from '../../providers/catalogue.js';
import { fitParameters } from '../../providers/fitting/index.js';
import type { Overrides } from '../agent.js';
import { applyVariant, type ChangeKey } from '../apply-variant.js';
import { chooseModel, VENDOR_OF, type Destination } from './choose-model.js';
import type { Reach } from './roles.js';

export interface VariedRequest {
  request: ModelRequest;
  model: string | null;
  /** The changes that altered the request. */
  applied: Set<ChangeKey>;
  /** The changes that hold for the request: those that altered it, and those that it already met. */
  held: Set<ChangeKey>;
  /** What else had to change, for the new model or parameters to be accepted. */
  differences: RequestDifference[];
  /** Why a change that was meant for the request cannot be made. */
  refusal: string | null;
}

export function targetOf({ api, route, model }: Destination): ModelRef {
  const id = api ? VENDOR_OF[api] : route.vendor;
  const kind = id === 'openai' && !route.isVendor ? 'openai-compatible' : id;
  return { provider: toProvider({ id, kind, baseUrl: route.upstream.origin }, {}), model: model ?? '' };
}

/** Applies the changes that are within reach. Their keys keep the numbers that they have in the whole variant. */
function applyWithin(request: ModelRequest, overrides: Overrides, reach: Reach) {
  const { systemPrompt, tools, parameters, promptEdits = [], removeTools, toolDescriptions } = overrides;
  const edits = [...promptEdits.entries()].filter(([, edit]) => reach.prompt || 'find' in edit);
  const varied = applyVariant(request, {
    promptEdits: edits.map(([, edit]) => edit),
    removeTools,
    toolDescriptions,
    ...(reach.prompt && { systemPrompt, tools }),
    ...(reach.settings && { parameters }),
  });
  const renumbered = new Map(
    edits.map(([index], at) => [`promptEdits:${at}`, `promptEdits:${index}` as const]),
  );
  const applied = new Set([...varied.applied].map((key) => renumbered.get(key) ?? key));

  const held = new Set(applied);
  if (reach.prompt && systemPrompt !== undefined) held.add('systemPrompt:');
  if (reach.prompt && tools) held.add('tools:');
  if (reach.settings) for (const name of Object.keys(parameters ?? {})) held.add(`parameters:${name}`);
  for (const { name } of varied.request.tools)
    if (Object.hasOwn(toolDescriptions ?? {}, name)) held.add(`toolDescriptions:${name}`);
  return { request: varied.request, applied, held };
}

/** What the gateway does to one request. Planning takes the recorded requests through it, and a run the real ones. */
export function varyRequest(
  given: ModelRequest,
  to: Destination,
  { overrides, reach, providers }: { overrides: Overrides; reach: Reach; providers: Provider[] },
): VariedRequest {
  const varied: VariedRequest = {
    ...applyWithin(given, overrides, reach),
    model: to.model,
    differences: [],
    refusal: null,
  };
  const { applied, held } = varied;
  if (reach.settings && overrides.model !== undefined) {
    const choice = chooseModel(overrides.model, to, providers);
    if ('refusal' in choice) varied.refusal = choice.refusal;
    else {
      varied.model = choice.model;
      held.add('model:');
      if (choice.model !== to.model) applied.add('model:');
    }
  }
  if (!to.api || ![...applied].some((key) => /^(model|parameters):/.test(key))) return varied;

  const fitted = fitParameters(varied.request, targetOf({ ...to, model: varied.model }), to.api);
  for (const { kind, subject } of fitted.differences) {
    if (kind === 'dropped') for (const keys of [applied, held]) keys.delete(`parameters:${subject}`);
  }
  return {
    ...varied,
    request: { ...varied.request, parameters: fitted.parameters },
    differences: fitted.differences,
    refusal: varied.refusal ?? fitted.refusal,
  };
}
