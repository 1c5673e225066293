import type { Provider } from '../../providers/catalogue.js';
import { API_NAMES } from '../../providers/choose-api.js';
import { vendorOf } from '../../providers/resolve.js';
import type { Route, Vendor } from './routes.js';
import type { GatewayApi } from './wires/wire.js';

export const VENDOR_OF: Record<GatewayApi, Vendor> = {
  'openai-chat': 'openai',
  'openai-responses': 'openai',
  anthropic: 'anthropic',
  google: 'google',
};

/** Where a call is going, and with which model. */
export interface Destination {
  /** Null if a recording does not show it. */
  api: GatewayApi | null;
  route: Route;
  model: string | null;
}

export type ModelChoice = { model: string } | { refusal: string };

const originOf = (url: string) =>
  URL.canParse(url) ? new URL(url).origin.replace('localhost', '127.0.0.1') : null;

/**
 * The name under which to ask the agent's own provider for a variant's model. The gateway has only the agent's key and
 * does not translate between APIs, so it refuses a model that lives elsewhere.
 */
export function chooseModel(
  asked: string,
  { api, route, model: own }: Destination,
  providers: Provider[],
): ModelChoice {
  const isUpstream = ({ baseUrl }: Provider) => originOf(baseUrl) === originOf(route.upstream.href);
  const isListed = (model: string) =>
    providers.some(
      (one) => one.kind === 'openai-compatible' && isUpstream(one) && one.models.includes(model),
    );
  if (asked === own || isListed(asked)) return { model: asked };

  const [, prefix, rest = asked] = /^([^/]+)\/(.+)$/.exec(asked) ?? [];
  const named = providers.find(({ id }) => id === prefix);
  const vendor = Object.values(VENDOR_OF).find((kind) => kind === (named?.kind ?? prefix));
  // Routers such as OpenRouter serve every vendor's models, under names with the vendor in front.
  const isRouter = !route.isVendor && !!own?.includes('/') && !own.startsWith('models/');
  if (isRouter && (vendor || !named)) return { model: asked };

  const model = named || vendor || prefix === 'models' ? rest : asked;
  const refuse = (why: string) => ({
    refusal: `The gateway cannot switch this agent to ${asked}: ${why}. Choose a model of the agent's own provider, or use direct replay.`,
  });
  if (named && !vendor && named.kind !== 'azure' && !isUpstream(named))
    return refuse(
      `the agent's calls go to ${route.upstream.host}, and the provider ${named.id} is elsewhere`,
    );
  const owner = vendor ?? vendorOf(model);
  const isServed =
    !api || !owner || owner === VENDOR_OF[api] || owner === vendorOf(own ?? '') || isListed(model);
  return isServed
    ? { model }
    : refuse(`the agent speaks ${API_NAMES[api]}, and that model needs another API`);
}
