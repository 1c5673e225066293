import { z } from 'zod';
import { memberRole } from './access.js';
import { scorerSetting } from './checks.js';

export const name = z.string().min(1).max(200);
// Addresses appear in pages and error messages, so they must hold no secret.
export const address = (protocol: RegExp) =>
  z
    .url({ protocol })
    .refine((url) => !/^[^/]*\/\/[^/?#]*@/.test(url), 'Must not hold a user name or password');
export const httpUrl = address(/^https?$/);
/** How long a turn may be silent before it fails. */
export const stallSeconds = z.number().positive().max(3600).optional();

/** The fields that every agent has. The server checks the others against the schema of the agent's kind. */
export const agentSetting = z.looseObject({ id: name, kind: z.string(), name: name.optional() });
export type AgentSetting = z.infer<typeof agentSetting>;

/** `assumed` is the Town agent that stands in while no other is set. */
export const agentSource = z.enum(['file', 'command_line', 'assumed']);
export type AgentSource = z.infer<typeof agentSource>;

export const providerSetting = z
  .strictObject({
    id: name.regex(/^[^/]+$/, 'Must not hold a slash'),
    kind: z.enum(['openai', 'anthropic', 'google', 'openai-compatible', 'azure', 'bedrock', 'vertex']),
    baseUrl: httpUrl.optional(),
    apiKeyEnv: name.regex(/^[A-Za-z_]\w*$/, 'Must be the name of a variable, not the key itself').optional(),
    models: z.array(name).optional(),
    /** Which of OpenAI's two APIs to use. Chosen from the address and the model unless given. */
    api: z.enum(['responses', 'chat']).optional(),
    /** The model behind each Azure deployment, or behind any other name that does not show it. */
    deployments: z.record(name, name).optional(),
    /** Azure's dated API, in place of its v1. */
    apiVersion: name.regex(/^[\w.-]+$/, 'Must be a version such as 2024-10-21').optional(),
    /** Bedrock's region, or Vertex's location. */
    region: name.regex(/^[a-z][a-z\d-]*$/, 'Must be a region such as us-east-1').optional(),
    project: name.regex(/^[a-z\d][\w.:-]*$/, 'Must be the id of a Google Cloud project').optional(),
    /** How often a call is sent again after a rate limit or a server's error. */
    retries: z.int().min(0).max(20).optional(),
    stallSeconds,
  })
  .refine(({ kind, api }) => !api || ['openai', 'openai-compatible', 'azure'].includes(kind), {
    path: ['api'],
    message: 'Only for the kinds openai, openai-compatible and azure',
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

export const oidcSetting = z.strictObject({
  issuer: httpUrl.regex(
    /^(https:|http:\/\/(localhost|127\.0\.0\.1|\[::1\])(:\d+)?(\/|$))/,
    'Must start with https://, unless it is on this machine',
  ),
  clientId: name,
  clientSecret: z.string().max(1000).optional(),
  /** The domains of the addresses that may log in. `*` allows everyone whom the provider knows. */
  allowedDomains: z
    .array(name.regex(/^(\*|[^\s@*/,]+)$/, 'Must be a domain such as example.com, or *'))
    .min(1, 'Give at least one domain')
    .max(100),
  /** The role of someone who logs in for the first time, without an invitation. */
  defaultRole: memberRole.default('reader'),
  /** The provider's name on the login button. */
  label: name.optional(),
});
export type OidcSetting = z.infer<typeof oidcSetting>;

/** A list whose ids must be unique, and must not be among those `taken`. */
export const withUniqueIds = <Item extends { id: string }>(item: z.ZodType<Item>, ...taken: string[]) =>
  z.array(item).superRefine((items, context) => {
    const seen = new Set(taken);
    for (const [index, { id }] of items.entries()) {
      if (seen.has(id))
        context.addIssue({ code: 'custom', path: [index, 'id'], message: `"${id}" is taken` });
      seen.add(id);
    }
  });

export const settings = z.strictObject({
  agents: z.array(agentSetting).optional(),
  providers: withUniqueIds(providerSetting).optional(),
  analysis: z
    .strictObject({
      model: name.optional(),
      embeddingModel: name.optional(),
      /** The size of the analysis model's context, to which long sessions are fitted. */
      contextTokens: z.int().min(2000).max(10_000_000).optional(),
    })
    .optional(),
  prices: z.record(z.string(), price).optional(),
  scorers: withUniqueIds(scorerSetting).optional(),
  oidc: oidcSetting.optional(),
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
