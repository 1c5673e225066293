import type { ProviderSetting } from '../../../src/lib/protocol/settings.js';
import { Fault } from '../../common/errors.js';
import { USUAL_MODELS } from './usual.js';

export const PROVIDER_STALL_SECONDS = 300;

export type Environment = Record<string, string | undefined>;

interface Vendor {
  keyVariables: [string, ...string[]];
  urlVariable: string;
  url: string;
  /** Bare model names that are taken to be this vendor's. */
  names: RegExp;
}

export const VENDORS: Record<keyof typeof USUAL_MODELS, Vendor> = {
  openai: {
    keyVariables: ['OPENAI_API_KEY'],
    urlVariable: 'OPENAI_BASE_URL',
    url: 'https://api.openai.com/v1',
    names: /^(gpt-|chatgpt-|o\d|ft:|text-embedding-(3|ada))/,
  },
  anthropic: {
    keyVariables: ['ANTHROPIC_API_KEY'],
    urlVariable: 'ANTHROPIC_BASE_URL',
    url: 'https://api.anthropic.com/v1',
    names: /^claude-/,
  },
  google: {
    keyVariables: ['GOOGLE_GENERATIVE_AI_API_KEY', 'GEMINI_API_KEY', 'GOOGLE_API_KEY'],
    urlVariable: 'GOOGLE_GEMINI_BASE_URL',
    url: 'https://generativelanguage.googleapis.com/v1beta',
    names: /^(gemini-|gemma-)/,
  },
};

/** A provider's setting with its defaults filled in. It names its key's variable, and never holds the key. */
export interface Provider {
  id: string;
  kind: ProviderSetting['kind'];
  baseUrl: string;
  keyVariable: string | null;
  models: string[];
  stallSeconds: number;
}

export interface ModelRef {
  provider: Provider;
  model: string;
}

export const fullName = ({ provider, model }: ModelRef): string => `${provider.id}/${model}`;

const vendorOf = (kind: Provider['kind']) => (kind === 'openai-compatible' ? null : VENDORS[kind]);

function usualUrl(vendor: Vendor, env: Environment): string {
  const given = env[vendor.urlVariable];
  if (!given || !URL.canParse(given)) return given || vendor.url;
  // Vendors' own clients take these variables without the version's path.
  const { origin, pathname } = new URL(given);
  return origin + (pathname === '/' ? new URL(vendor.url).pathname : pathname);
}

export function toProvider(setting: ProviderSetting, env: Environment): Provider {
  const { id, kind, stallSeconds = PROVIDER_STALL_SECONDS } = setting;
  const vendor = vendorOf(kind);
  const usualKey = vendor && (vendor.keyVariables.find((name) => env[name]) ?? vendor.keyVariables[0]);
  return {
    id,
    kind,
    baseUrl: (setting.baseUrl ?? (vendor ? usualUrl(vendor, env) : '')).replace(/\/+$/, ''),
    keyVariable: setting.apiKeyEnv ?? usualKey,
    models: setting.models ?? (kind === 'openai-compatible' ? [] : USUAL_MODELS[kind]),
    stallSeconds,
  };
}

/** Those in the settings, then each vendor whose usual key variable is set. */
export function providersOf(settings: ProviderSetting[], env: Environment): Provider[] {
  const found = (['openai', 'anthropic', 'google'] as const)
    .filter((kind) => VENDORS[kind].keyVariables.some((name) => env[name]))
    .filter((kind) => !settings.some(({ id }) => id === kind))
    .map((kind) => ({ id: kind, kind }));
  return [...settings, ...found].map((setting) => toProvider(setting, env));
}

/** Finds `provider/name`, or a bare name that some provider offers. Throws an `invalid` fault. */
export function resolveModel(name: string, providers: Provider[]): ModelRef {
  const named = providers.find(({ id }) => name.startsWith(`${id}/`) && name.length > id.length + 1);
  if (named) return { provider: named, model: name.slice(named.id.length + 1) };
  const provider =
    providers.find(({ models }) => models.includes(name)) ??
    providers.find(({ kind }) => vendorOf(kind)?.names.test(name));
  if (provider) return { provider, model: name };

  const vendor = Object.values(VENDORS).find(({ names }) => names.test(name));
  const ways = [
    providers.length > 0 &&
      `write it as provider/name (the providers are ${providers.map(({ id }) => id).join(', ')})`,
    vendor && `start Lockstep with ${vendor.keyVariables[0]} set`,
    'add its provider in Settings',
  ].filter(Boolean);
  throw new Fault(
    'invalid',
    `No provider offers the model "${name}". Choose another, or ${ways.join(', or ')}.`,
  );
}
