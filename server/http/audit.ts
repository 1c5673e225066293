import { isJsonObject } from '../../src/lib/domain/json.js';
import type { Permission } from '../../src/lib/protocol/access.js';
import { deleteOptions } from '../../src/lib/protocol/session-copies.js';
import type { AuditEvent } from '../access/audit-log.js';
import type { Route, RouteContext } from './route.js';

const AUDITED: Permission[] = ['account', 'share', 'delete', 'configure', 'manage', 'administer'];

/** Of any other field only the name is logged, so a new route cannot put a secret in the log by oversight. */
const SAFE_FIELDS = ['role', 'scope', 'expiresAt', 'sessionId', 'path', ...deleteOptions.keyof().options];
const MAX_TEXT_LENGTH = 500;

/** Every deletion, and every change that needs one of the audited permissions. */
export function isAudited({ method, access, audit }: Route): boolean {
  if (access === 'public' || method === 'get') return false;
  return audit ?? (method === 'delete' || AUDITED.includes(access.may));
}

function describeField([name, value]: [string, unknown]): string {
  return SAFE_FIELDS.includes(name) && typeof value !== 'object' ? `${name}: ${String(value)}` : name;
}

export function describeRequest(
  route: Route,
  { params, query, body }: Pick<RouteContext<Record<string, string>>, 'params' | 'query' | 'body'>,
): AuditEvent {
  const path = route.path.replace(/:(\w+)/g, (_match, name: string) => params[name] ?? '');
  const fields = [query, body].flatMap((part) => (isJsonObject(part) ? Object.entries(part) : []));
  const detail = fields
    .filter(([, value]) => value !== undefined)
    .map(describeField)
    .join(', ');
  return {
    action: route.summary,
    request: `${route.method.toUpperCase()} ${path}`.slice(0, MAX_TEXT_LENGTH),
    detail: detail.slice(0, MAX_TEXT_LENGTH),
  };
}
