import { z } from 'zod';
import { createDocument, type ZodOpenApiOperationObject, type ZodOpenApiPathsObject } from 'zod-openapi';
import { keyScope, memberRole } from '../../src/lib/protocol/access.js';
import { agentKindName } from '../../src/lib/protocol/agents.js';
import { KEY_SCOPES, WORKSPACE_ROLES } from '../access/permissions.js';
import { KIND_NAMES } from '../agents/registry.js';
import { VERSION } from '../util/package.js';
import type { Route, RouteAccess } from './route.js';

const PATH_PARAMETER = /:(\w+)/g;
const errorBody = z.object({ error: z.string() }).meta({ id: 'Error' });

const jsonOf = (schema: z.ZodType) => ({ 'application/json': { schema } });

function describeWithoutAccount({ may, on }: Exclude<RouteAccess, 'public'>): string {
  if (on) return `The owner, or a guest who may ${may} this ${on}.`;
  return WORKSPACE_ROLES.guest.includes(may) ? 'The owner or any guest.' : 'The owner.';
}

function describeAccess(access: RouteAccess): string {
  if (access === 'public') return 'Anyone.';
  const roles = memberRole.options.filter((role) => WORKSPACE_ROLES[role].includes(access.may));
  const scopes = keyScope.options.filter((scope) => KEY_SCOPES[scope].includes(access.may));
  return `${describeWithoutAccount(access)} Roles: ${roles.join(', ')}. Keys: ${scopes.join(', ') || 'none'}.`;
}

function describeOperation(route: Route): ZodOpenApiOperationObject {
  const { summary, access, path, query, body, upload, answer, status = 200 } = route;
  const parameters = [...path.matchAll(PATH_PARAMETER)].map(([, name]) => [name, z.string()]);
  const content =
    'contentTypes' in answer
      ? Object.fromEntries(answer.contentTypes.map((type) => [type, {}]))
      : jsonOf(answer);
  return {
    summary,
    description: describeAccess(access),
    ...(access === 'public' && { security: [] }),
    requestParams: {
      path: z.object(Object.fromEntries(parameters)),
      ...(query && { query: query as z.ZodObject }),
    },
    ...(body && { requestBody: { content: jsonOf(body) } }),
    ...(upload && { requestBody: { content: { 'application/octet-stream': {} } } }),
    responses: {
      [status]: { description: 'Success', content },
      default: { description: 'What is wrong', content: jsonOf(errorBody) },
    },
  };
}

export function describeRoutes(routes: Route[]): object {
  const paths: ZodOpenApiPathsObject = {};
  for (const route of routes) {
    (paths[route.path.replace(PATH_PARAMETER, '{$1}')] ??= {})[route.method] = describeOperation(route);
  }
  return createDocument(
    {
      openapi: '3.1.0',
      info: { title: 'Lockstep', version: VERSION },
      components: { securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
      security: [{ token: [] }],
      paths,
    },
    {
      // The protocol's schemas are shared with the pages, and cannot import the server's list of kinds.
      override({ zodSchema, jsonSchema }) {
        if (zodSchema === agentKindName) jsonSchema.enum = KIND_NAMES;
      },
    },
  );
}
