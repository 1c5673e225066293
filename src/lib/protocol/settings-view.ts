import { z } from 'zod';
import { agentSource, providerSetting, settings } from './settings.js';

/** A provider set through the API may send a variable to any address only if its name has this prefix. */
export const OPEN_KEY_PREFIX = 'LOCKSTEP_KEY_';

/** The fields that the API can set for every kind of agent. Each kind adds its own. */
const agentInput = z.looseObject({
  kind: z.string(),
  name: z.string().optional(),
  url: z.string(),
  models: z.array(z.string()).optional(),
  stallSeconds: z.number().optional(),
});
export type AgentInput = z.infer<typeof agentInput>;

export const providerInput = z.strictObject(providerSetting.shape).omit({ id: true });
export type ProviderInput = z.infer<typeof providerInput>;

/** Each key given replaces that key of the settings. */
export const settingsPatch = settings.pick({
  analysis: true,
  sessionKeys: true,
  retention: true,
  redact: true,
});
export type SettingsPatch = z.infer<typeof settingsPatch>;

/** A field that only one kind of agent has: a choice if it has `options`, or else optional text. */
const agentField = z.object({
  /** Its key in the agent's setting. */
  name: z.string(),
  label: z.string(),
  hint: z.string().optional(),
  placeholder: z.string().optional(),
  /** The first is the default. */
  options: z.array(z.object({ value: z.string(), label: z.string() })).optional(),
  /** Text of several lines: `name: value` pairs, or JSON. */
  format: z.enum(['headers', 'json']).optional(),
  /** The field applies only while the field `name` has one of these values. */
  when: z.object({ name: z.string(), values: z.array(z.string()) }).optional(),
});
export type AgentField = z.infer<typeof agentField>;

/** How the settings page offers one kind of agent. */
export const agentForm = z.object({
  kind: z.string(),
  /** The kind's name in the list of protocols. */
  title: z.string(),
  exampleUrl: z.string(),
  fields: z.array(agentField),
  note: z.string().optional(),
  /** True if a test can send it a message, and show the request and the reply. */
  showsExchange: z.boolean().optional(),
});
export type AgentForm = z.infer<typeof agentForm>;

export const agentView = z.object({
  id: z.string(),
  name: z.string(),
  kind: z.string(),
  /** The kind's short name, for people. */
  kindLabel: z.string(),
  source: agentSource,
  /** Its address, or its program without arguments. */
  target: z.string(),
  /** Null if it can be changed only in the file or on the command line. */
  input: agentInput.nullable(),
});
export type AgentView = z.infer<typeof agentView>;

export const providerView = z.object({
  id: z.string(),
  source: z.enum(['file', 'environment']),
  baseUrl: z.string(),
  keyVariable: z.string().nullable(),
  keyIsSet: z.boolean(),
  models: z.array(z.string()),
  input: providerInput,
});
export type ProviderView = z.infer<typeof providerView>;

export const providerModels = z.object({ models: z.array(z.string()) });

/** The settings as a browser may see them. */
export const settingsView = settingsPatch.extend({
  /** What is wrong with the file. While it is set, the earlier settings apply. */
  problem: z.string().nullable(),
  /** The file has a mistake, so nothing can be saved until it is corrected. */
  locked: z.boolean(),
  /** The settings are kept in PostgreSQL, for all nodes. */
  shared: z.boolean().optional(),
  agents: z.array(agentView),
  agentForms: z.array(agentForm),
  providers: z.array(providerView),
  prices: settings.shape.prices.unwrap(),
});
export type SettingsView = z.infer<typeof settingsView>;

/** `name` is the id of an agent or a provider, or else a model. */
export const checkRequest = z.object({
  what: z.enum(['agent', 'provider', 'analysis', 'embedding', 'price']),
  name: z.string().min(1).max(500),
});
export type CheckRequest = z.infer<typeof checkRequest>;

export const checkResult = z.object({ ok: z.boolean(), message: z.string() });
export type CheckResult = z.infer<typeof checkResult>;

/** What each redaction rule would replace in the latest telemetry. */
export const redactionPreview = z.object({
  /** How many spans and log records were tried. */
  records: z.number(),
  rules: z.array(
    z.object({
      kind: z.enum(['key', 'pattern']),
      rule: z.string(),
      /** The records that the rule would change. */
      records: z.number(),
      /** One for each of the first few attributes that it would change, cut to the text around the change. */
      examples: z.array(z.object({ where: z.string(), before: z.string(), after: z.string() })),
    }),
  ),
});
export type RedactionPreview = z.infer<typeof redactionPreview>;
