import type { Attributes } from '../../src/lib/protocol/records.js';
import { asObject, asText, firstOf, type MaybeJson } from './content/values.js';

const ANSWERED_KEYS = ['openai.response', 'gen_ai.openai.response', 'gen_ai.response', 'gen_ai.usage'].map(
  (prefix) => `${prefix}.service_tier`,
);
const REQUESTED_KEYS = ['openai.request', 'gen_ai.openai.request', 'gen_ai.request'].map(
  (prefix) => `${prefix}.service_tier`,
);
const RESPONSE_BODIES = ['output.value', 'ai.response.providerMetadata'];
const REQUEST_BODIES = ['llm.invocation_parameters', 'langfuse.observation.model.parameters', 'request_data'];

/** The members of a body that hold settings or usage. Messages are not searched, since a tool may use the same key. */
const HOLDERS = ['usage', 'usageMetadata', 'response_metadata', 'llm_output', 'openai', 'azure', 'google'];

const STANDARD = new Set(['default', 'standard', 'standard_only', 'auto', 'on_demand', 'unspecified']);
const MAX_LENGTH = 40;

/** The tier that the body of a request or a response names. */
export function tierIn(body: MaybeJson): string | undefined {
  if (body === undefined || (typeof body === 'string' && body.startsWith('['))) return undefined;
  // Bodies are long and few name a tier, so most need not be parsed. A rare first letter makes the search quick.
  if (typeof body === 'string' && !body.includes('_tier') && !body.includes('Tier')) return undefined;
  const fields = asObject(body);
  return [fields, ...HOLDERS.map((key) => asObject(fields[key]))]
    .map((holder) => asText(holder.service_tier ?? holder.serviceTier))
    .find(Boolean);
}

/** The tiers that a record's attributes name: the one that was served, and any other mention. */
export interface NamedTiers {
  answered?: string;
  other?: string;
}

export function tiersOf(attributes: Attributes): NamedTiers | undefined {
  const answered = firstOf(attributes, ANSWERED_KEYS, asText);
  const other =
    firstOf(attributes, RESPONSE_BODIES, tierIn) ??
    firstOf(attributes, REQUESTED_KEYS, asText) ??
    firstOf(attributes, REQUEST_BODIES, tierIn);
  return (answered ?? other) === undefined ? undefined : { answered, other };
}

/**
 * The tier that a call is billed on, unless it is the standard one. The response decides, because a provider may
 * serve a call on another tier than the one requested.
 */
export function serviceTierOf(
  named: NamedTiers | undefined,
  inInput: string | undefined,
  inOutput: string | undefined,
): string | undefined {
  const tier = (named?.answered ?? inOutput ?? named?.other ?? inInput)?.toLowerCase();
  return tier && !STANDARD.has(tier) ? tier.slice(0, MAX_LENGTH) : undefined;
}
