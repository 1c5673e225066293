import { AppError } from '../util/errors.js';
import { VENDORS, type ModelRef, type Provider } from './catalogue.js';

/** Model names that belong to a single vendor. Open models, such as gpt-oss and Gemma, can run anywhere. */
const VENDOR_MODEL_NAMES = {
  openai: /^((gpt-\d|chatgpt-|o\d(-|$)|text-embedding-(3|ada))[\w.-]*$|ft:)/,
  anthropic: /^claude-[a-z\d-]+$/,
  google: /^gemini-[\w.-]+$/,
  bedrock:
    /^(arn:aws[\w-]*:bedrock:|([a-z-]{2,6}\.)?(anthropic|amazon|meta|mistral|cohere|ai21|deepseek|openai|qwen|writer)\.[a-z])/,
};

/** How telemetry names each kind of provider. The first match wins. */
const RECORDED_KINDS: [RegExp, Provider['kind']][] = [
  [/azure|^az\./, 'azure'],
  [/bedrock|^aws/, 'bedrock'],
  [/vertex/, 'vertex'],
  [/openrouter|ollama|groq|cerebras|together|fireworks|vllm|lm-?studio|llama/, 'openai-compatible'],
  [/^openai(\.|$)/, 'openai'],
  [/^anthropic/, 'anthropic'],
  [/google|gemini|^gcp/, 'google'],
];

export const vendorOf = (name: string): keyof typeof VENDOR_MODEL_NAMES | undefined =>
  (Object.keys(VENDOR_MODEL_NAMES) as (keyof typeof VENDOR_MODEL_NAMES)[]).find((kind) =>
    VENDOR_MODEL_NAMES[kind].test(name),
  );

const isVendor = (kind: Provider['kind']) => kind === 'openai' || kind === 'anthropic' || kind === 'google';

function unresolvedError(name: string, providers: Provider[], problem: string): AppError {
  const owner = vendorOf(name);
  const lacksOwner = owner && !providers.some(({ kind }) => kind === owner);
  const remedies = [
    providers.length > 0 &&
      `write it as provider/name (the providers are ${providers.map(({ id }) => id).join(', ')})`,
    lacksOwner && `start Lockstep with ${VENDORS[owner].keyVariables[0]} set`,
    'add its provider in Settings',
  ].filter(Boolean);
  return new AppError('invalid', `${problem} Choose another, or ${remedies.join(', or ')}.`);
}

/**
 * Resolves `provider/name`, or a bare model name, to a provider. `recordedBy` is the provider named in the telemetry.
 * Throws an `invalid` error instead of guessing.
 */
export function resolveModel(name: string, providers: Provider[], recordedBy?: string | null): ModelRef {
  const hint = recordedBy?.toLowerCase() ?? '';
  const hintedKind = RECORDED_KINDS.find(([pattern]) => pattern.test(hint))?.[1];
  const isHinted = ({ id, kind }: Provider) =>
    [hint, hint.split('.')[0]].includes(id.toLowerCase()) ||
    (kind === hintedKind && kind !== 'openai-compatible');
  const hinted = providers.filter(isHinted);
  const findByListedModel = (model: string) => {
    const all = providers.filter(({ models, listsModels }) => listsModels && models.includes(model));
    return all.find(isHinted) ?? all[0];
  };

  const named = providers.find(({ id }) => name.startsWith(`${id}/`) && name.length > id.length + 1);
  if (named) {
    // Gateways such as OpenRouter also write vendor/name.
    const model = name.slice(named.id.length + 1);
    const gateway = findByListedModel(name);
    if (gateway && (isHinted(gateway) || !named.models.includes(model)))
      return { provider: gateway, model: name };
    const isGatewayName =
      (hintedKind ?? named.kind) !== named.kind ||
      (named.kind === 'anthropic' && /^claude-.*\d\.\d/.test(model));
    if (!isGatewayName || !isVendor(named.kind) || (named.listsModels && named.models.includes(model)))
      return { provider: named, model };
    if (hinted[0]?.kind === 'openai-compatible') return { provider: hinted[0], model: name };
    throw unresolvedError(
      name,
      providers,
      `"${name}" is a gateway's name for a model, and no provider lists it.`,
    );
  }

  const model = name.replace(/^(?:.*\/)?models\/(?=gem)/, '');
  const listedBy = findByListedModel(name);
  if (listedBy) return { provider: listedBy, model: name };
  const owner = vendorOf(model);
  // Libraries record "openai" for any OpenAI-compatible server, so the vendor itself is chosen only for its own
  // models.
  const recorded = hinted.find(
    ({ kind, baseUrl }) => !isVendor(kind) || kind === owner || (!owner && baseUrl !== VENDORS[kind].url),
  );
  const provider = findByListedModel(model) ?? recorded;
  if (provider) return { provider, model };

  const vendor = providers.find(({ kind }) => kind === owner);
  if (!vendor) throw unresolvedError(name, providers, `No provider offers the model "${name}".`);
  if (hintedKind && !isVendor(hintedKind))
    throw unresolvedError(
      name,
      providers,
      `"${name}" was recorded on ${recordedBy}, which is not among the providers.`,
    );
  return { provider: vendor, model };
}
