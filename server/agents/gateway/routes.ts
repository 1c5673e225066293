import type { Environment } from '../../providers/catalogue.js';
import { AppError } from '../../util/errors.js';

export type Vendor = 'openai' | 'anthropic' | 'google';

interface VariableGroup {
  vendor: Vendor;
  /** The names that different libraries read for one address. */
  names: string[];
  /** Absent if the address depends on the account. Such a variable is redirected only if it is set. */
  vendorUrl?: string;
  /** The path segment that some libraries expect in the variable, and others add themselves. */
  version?: string;
}

const GROUPS: VariableGroup[] = [
  { vendor: 'openai', names: ['OPENAI_BASE_URL', 'OPENAI_API_BASE'], vendorUrl: 'https://api.openai.com/v1' },
  {
    vendor: 'anthropic',
    names: ['ANTHROPIC_BASE_URL', 'ANTHROPIC_API_URL', 'ANTHROPIC_API_BASE'],
    vendorUrl: 'https://api.anthropic.com',
    version: 'v1',
  },
  {
    vendor: 'google',
    names: ['GOOGLE_GEMINI_BASE_URL', 'GEMINI_API_BASE'],
    vendorUrl: 'https://generativelanguage.googleapis.com',
    version: 'v1beta',
  },
  { vendor: 'openai', names: ['AZURE_OPENAI_ENDPOINT', 'AZURE_API_BASE'] },
];

export const GATEWAY_VARIABLES = GROUPS.flatMap(({ names }) => names);

/** Where the calls that a program sends to one variable's address go. */
export interface Route {
  variable: string;
  vendor: Vendor;
  upstream: URL;
  /** Whether `upstream` is the vendor's own server. */
  isVendor: boolean;
  /** Set if `upstream` was not this variable's own value, so that a call may lack the version. */
  version?: string;
}

const VERSION_SEGMENT = /\/v\d\w*(?=\/|$)/;

function addressIn(name: string, value: string): URL {
  if (/^https?:\/\//i.test(value) && URL.canParse(value)) return new URL(value);
  // The value may hold a password, so the message does not quote it.
  throw new AppError('invalid', `${name} must be an http or https address.`);
}

/** Each variable leads to its own value, or else to that of another name for the same thing, or else to the vendor. */
export function routesOf(env: Environment): Route[] {
  const valueOf = (name: string) => env[name]?.trim();
  return GROUPS.flatMap(({ vendor, names, vendorUrl, version }) =>
    names.flatMap((variable): Route[] => {
      const source = [variable, ...(vendorUrl ? names : [])].find(valueOf);
      if (!source && !vendorUrl) return [];
      const upstream = source ? addressIn(source, valueOf(source)!) : new URL(vendorUrl!);
      const route = { variable, vendor, upstream, isVendor: !!vendorUrl?.startsWith(upstream.origin) };
      if (source === variable || !version) return [route];
      upstream.pathname = upstream.pathname.replace(/\/v\d\w*\/?$/, '');
      return [{ ...route, version }];
    }),
  );
}

/** The upstream's own path, which stays in the variable because some libraries look at how it ends. */
export const basePathOf = ({ upstream }: Route): string => upstream.pathname.replace(/\/+$/, '');

/** The upstream's path and query for a request. `asked` is what followed the gateway's own prefix. */
export function upstreamPath(route: Route, asked: string): string {
  const base = basePathOf(route);
  const rest = asked.startsWith(base) ? asked.slice(base.length) : null;
  const lacksVersion = route.version && rest?.startsWith('/') && !VERSION_SEGMENT.test(rest.split('?')[0]!);
  const path = lacksVersion ? `${base}/${route.version}${rest}` : asked.startsWith('/') ? asked : `/${asked}`;
  const query = route.upstream.search.slice(1);
  return query ? `${path}${path.includes('?') ? '&' : '?'}${query}` : path;
}

/** A program behind a proxy must still reach the gateway directly. */
export function proxyExemption(env: Environment, host: string): Record<string, string> {
  if (!Object.keys(env).some((name) => /^(https?|all)_proxy$/i.test(name) && env[name])) return {};
  const listed = env.no_proxy || env.NO_PROXY;
  const hosts = listed === '*' ? listed : [listed, host].filter(Boolean).join(',');
  return { NO_PROXY: hosts, no_proxy: hosts };
}
