import { z } from 'zod';

const name = z.string().min(1).max(200);
// Addresses appear in pages and error messages, so they must hold no secret.
const address = (protocol: RegExp) =>
  z
    .url({ protocol })
    .refine((url) => !/^[^/]*\/\/[^/?#]*@/.test(url), 'Must not hold a user name or password');
const httpUrl = address(/^https?$/);
/** How long a turn may be silent before it fails. */
const stallSeconds = z.number().positive().max(3600).optional();

export const townAgentSetting = z.strictObject({
  id: name,
  kind: z.literal('town'),
  name: name.optional(),
  url: httpUrl,
  models: z.array(name).optional(),
  /** The key under `_meta` of `session/new` that carries overrides. */
  overridesField: name.optional(),
  stallSeconds,
});
export type TownAgentSetting = z.infer<typeof townAgentSetting>;

export const acpAgentSetting = z.strictObject({
  id: name,
  kind: z.literal('acp'),
  name: name.optional(),
  command: z.string().min(1).optional(),
  args: z.array(z.string()).optional(),
  env: z.record(z.string(), z.string()).optional(),
  url: z.url().optional(),
});

export const agentSetting = z.discriminatedUnion('kind', [townAgentSetting, acpAgentSetting]);
export type AgentSetting = z.infer<typeof agentSetting>;

export const providerSetting = z
  .strictObject({
    id: name.regex(/^[^/]+$/, 'Must not hold a slash'),
    kind: z.enum(['openai', 'anthropic', 'google', 'openai-compatible']),
    baseUrl: httpUrl.optional(),
    apiKeyEnv: name.regex(/^[A-Za-z_]\w*$/, 'Must be the name of a variable, not the key itself').optional(),
    models: z.array(name).optional(),
    stallSeconds,
  })
  .refine(({ kind, baseUrl }) => kind !== 'openai-compatible' || baseUrl, {
    path: ['baseUrl'],
    message: 'Needed for an openai-compatible provider',
  });
export type ProviderSetting = z.infer<typeof providerSetting>;

const dollarsPerMillion = z.number().min(0);
export const price = z.strictObject({
  input: dollarsPerMillion,
  cachedInput: dollarsPerMillion.optional(),
  cacheWrite: dollarsPerMillion.optional(),
  output: dollarsPerMillion,
});
export type Price = z.infer<typeof price>;

export const settings = z.strictObject({
  agents: z.array(agentSetting).optional(),
  providers: z.array(providerSetting).optional(),
  analysis: z.strictObject({ model: name.optional(), embeddingModel: name.optional() }).optional(),
  prices: z.record(z.string(), price).optional(),
  /** Attributes that name a session, tried before the built-in ones. */
  sessionKeys: z.array(name).optional(),
  retention: z
    .strictObject({
      maxAgeDays: z.number().positive().optional(),
      maxSizeMb: z.number().positive().optional(),
    })
    .optional(),
  redact: z.strictObject({ keys: z.array(name).optional(), patterns: z.array(name).optional() }).optional(),
});
export type Settings = z.infer<typeof settings>;
