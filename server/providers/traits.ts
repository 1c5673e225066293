import type { ModelRef } from './catalogue.js';

export type Family = 'openai' | 'claude' | 'gemini' | 'deepseek' | 'mistral' | 'unknown';

/** What is known of a model from its name, whichever provider serves it. */
export interface Traits {
  family: Family;
  /** The name in lower case, without a gateway's or a cloud's prefix. */
  name: string;
  /** The version in the name: 5.4 for gpt-5.4, and 4.5 for claude-haiku-4-5. 0 if there is none. */
  version: number;
  /** Whether it spends output tokens on reasoning by default. */
  reasons: boolean;
  /** The reasoning efforts that it accepts, or null if unknown. */
  efforts: string[] | null;
}

/** In ascending order. */
export const EFFORTS = ['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'];
const LOW_TO_HIGH = ['low', 'medium', 'high'];

function openAiEfforts(name: string, version: number): string[] {
  if (version < 5) return LOW_TO_HIGH;
  if (version >= 6) {
    const canSkip = /^gpt-(6-sol|6-luna|6\.1-terra)/.test(name);
    return [...(canSkip ? ['none'] : []), ...LOW_TO_HIGH, 'xhigh', 'max'];
  }
  if (name.includes('-pro')) return version === 5 ? ['high'] : ['medium', 'high', 'xhigh'];
  const lowest = name.includes('codex') ? [] : [version === 5 ? 'minimal' : 'none'];
  const highest =
    version >= 5.6 ? ['xhigh', 'max'] : version >= 5.2 || name.includes('-max') ? ['xhigh'] : [];
  return [...lowest, ...LOW_TO_HIGH, ...highest];
}

function claudeEfforts(name: string, version: number): string[] {
  if (version >= 4.7) return [...LOW_TO_HIGH, 'xhigh', 'max'];
  if (version >= 4.6) return [...LOW_TO_HIGH, 'max'];
  return version === 4.5 && name.includes('opus') ? LOW_TO_HIGH : [];
}

function geminiEfforts(name: string, version: number): string[] {
  if (version < 2.5) return [];
  const isPro = name.includes('-pro');
  if (version < 3) return [...(isPro ? [] : ['none']), 'minimal', ...LOW_TO_HIGH];
  if (version >= 4) return /hydrogen|neon/.test(name) ? [...LOW_TO_HIGH, 'xhigh'] : LOW_TO_HIGH;
  if (isPro) return version === 3 ? ['low', 'high'] : LOW_TO_HIGH;
  return version >= 3.7 && !name.includes('-lite') ? LOW_TO_HIGH : ['minimal', ...LOW_TO_HIGH];
}

export function traitsOf({ provider, model }: ModelRef): Traits {
  const { deployments } = provider;
  const full = (Object.hasOwn(deployments, model) ? deployments[model]! : model).toLowerCase();
  const from = (pattern: RegExp) => pattern.exec(full)?.[1];

  let name = from(/(claude-.*)/);
  if (name) {
    // A minor version has one digit, which distinguishes it from a date.
    const [, major, minor = 0] = /[-v](\d)(?:[-.](\d)(?!\d))?/.exec(name) ?? [];
    const version = major ? Number(`${major}.${minor}`) : name.includes('instant') ? 1 : 5;
    return { family: 'claude', name, version, reasons: version >= 5, efforts: claudeEfforts(name, version) };
  }
  if ((name = from(/(gemini-.*)/))) {
    // Aliases such as gemini-flash-latest stand for a current model.
    const version = Number(/^gemini-(\d+(?:\.\d+)?)/.exec(name)?.[1] ?? 3.7);
    return {
      family: 'gemini',
      name,
      version,
      reasons: version >= 2.5,
      efforts: geminiEfforts(name, version),
    };
  }
  if ((name = from(/(gpt-\d.*)/) ?? from(/(?:^|[/:.])(o\d(?:-.*|:.*)?)$/))) {
    // Azure spells 3.5 as 35.
    const version = Number(/^gpt-(\d(?:\.\d+)?)/.exec(name)?.[1] ?? 0);
    const reasons = name.startsWith('o') || (version >= 5 && !name.startsWith('gpt-5-chat'));
    return { family: 'openai', name, version, reasons, efforts: reasons ? openAiEfforts(name, version) : [] };
  }
  name = full.slice(full.lastIndexOf('/') + 1);
  const isMistral = /(mi[sx]|mini|code|dev|magi|pix)s?tral/.test(name);
  const vendor = name.includes('deepseek') ? 'deepseek' : isMistral ? 'mistral' : 'unknown';
  // The rules for these two families apply to their vendors' own servers. A tag, as in mistral:7b, indicates another
  // server.
  const family = /:(?!0$)/.test(name) ? 'unknown' : vendor;
  const reasons = /reason|think|gpt-oss|magistral|qwq|\br1\b/.test(name);
  return { family, name, version: 0, reasons, efforts: null };
}

/** A model's name without the provider's prefix or a release date, since telemetry may add or drop either. */
export const bareModel = (model: string): string =>
  model
    .toLowerCase()
    .replace(/\(.*\)$/, '')
    .replace(/^.*\//, '')
    .replace(/^(?:\w+\.)?anthropic\./, '')
    .replace(/[-@](?:\d{4}-?\d\d-?\d\d|latest)(?:-v\d+:\d+)?$/, '');

export interface ClaudeLimits {
  maxOutputTokens: number;
  takesSampling: boolean;
  takesBudget: boolean;
  takesAdaptive: boolean;
  alwaysThinks: boolean;
  takesForcedTool: boolean;
  /** Whether its thinking blocks are valid only with the exact system prompt, tools and messages that produced them. */
  bindsThinking: boolean;
  takesOutputSchema: boolean;
  takesPrefill: boolean;
}

/** The limits of a Claude model, following `getModelCapabilities` in `@ai-sdk/anthropic`. */
export function claudeLimits({ name, version }: Traits): ClaudeLimits {
  const isFable = name.includes('fable');
  const isBound = isFable ? version >= 5.1 : version >= 5.5 && !name.includes('haiku');
  const before46 = version < 4.5 && name.includes('opus') ? 32_000 : 64_000;
  const before37 = version >= 3.5 ? 8192 : 4096;
  return {
    maxOutputTokens: version >= 4.6 ? 128_000 : version >= 3.7 ? before46 : before37,
    takesSampling: version < 4.7,
    takesBudget: version >= 3.7 && version < 5.5 && !isFable,
    takesAdaptive: version >= 4.6,
    alwaysThinks: isFable || isBound,
    takesForcedTool: !isBound,
    bindsThinking: isBound,
    takesOutputSchema: version >= 4.1,
    takesPrefill: version < 4.6,
  };
}

const SERVICES = ['groq', 'cerebras', 'deepseek', 'mistral', 'openrouter'] as const;
export type Service = (typeof SERVICES)[number];

/**
 * Identifies the OpenAI-compatible service behind a model from the provider's id or URL, or from a gateway's model
 * name.
 */
export function serviceOf({ provider: { id, baseUrl }, model }: ModelRef): Service | null {
  const words = `${id} ${URL.canParse(baseUrl) ? new URL(baseUrl).hostname : ''}`.toLowerCase();
  const inName = /\b(groq|cerebras|openrouter)\b/.exec(model)?.[1];
  return SERVICES.find((service) => words.includes(service)) ?? (inName as Service | undefined) ?? null;
}
