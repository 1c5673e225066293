import { Readable } from 'node:stream';
import { promisify } from 'node:util';
import express, { type Request, type Response, type Router } from 'express';
import { parseJson, stringifyJson } from '../../src/lib/domain/json.js';
import { describeError } from '../util/error-status.js';
import { AppError, messageOf } from '../util/errors.js';
import { validate } from '../util/validate.js';
import type { Access } from '../access/index.js';
import { describeRequest, isAudited } from './audit.js';
import { blankIdIn } from './blank-ids.js';
import { errorHandler } from './error-handler.js';
import { guard, isRequirement } from '../access/guard.js';
import type { Route } from './route.js';
import { sendStream } from './send-stream.js';

export const MAX_JSON_BODY_BYTES = 4 * 1024 * 1024;

const readText = promisify(express.text({ type: () => true, limit: MAX_JSON_BODY_BYTES }));

async function readBody(request: Request, response: Response): Promise<unknown> {
  await readText(request, response).catch((error: unknown) => {
    if (describeError(error).status !== 413) throw error;
    throw new AppError('too_large', `The body is over the limit of ${MAX_JSON_BODY_BYTES / 1024 ** 2} MiB.`);
  });
  // A host application's own parser may have read the body already.
  const body: unknown = request.body;
  if (body === undefined || body === '') return {};
  if (typeof body !== 'string') return body;
  try {
    return parseJson(body);
  } catch (error) {
    throw new AppError('invalid', `The body is not JSON: ${messageOf(error)}`);
  }
}

/** Stops the server from starting with a route whose permission is missing or cannot be checked. */
function assertGuarded({ method, path, access }: Route): void {
  if (access === 'public') return;
  const named =
    access?.on === 'experiment'
      ? path.startsWith('/api/experiments/:id')
      : access?.on !== 'run' || path.includes(':runId');
  if (isRequirement(access) && named) return;
  throw new Error(`${method.toUpperCase()} ${path} does not declare who may call it`);
}

export type RouterDeps = Pick<Access, 'authenticator' | 'accessControl' | 'audit'>;

/** What a caller asks of a route. None of it has been validated yet. */
export interface RouteCall {
  params: Record<string, string>;
  query: Record<string, unknown>;
  /** Called only once the caller is admitted. */
  body(): unknown;
  request: Request;
  response: Response;
}

/** Checks the caller's permission and input, runs the route's handler, and writes the audit log. */
export async function callRoute(
  route: Route,
  call: RouteCall,
  { authenticator, accessControl, audit }: RouterDeps,
): Promise<unknown> {
  const { params, request, response } = call;
  const actor = await authenticator.identify(request);
  const target = {
    runId: params.runId,
    experimentId: params.id,
    sessionId: params.sessionId ?? call.query.sessionId,
  };
  const visibleSessions =
    route.access === 'public' ? null : await guard(accessControl, route.access, actor, target);
  const query = route.query && validate(route.query, call.query, 'Query');
  const body = route.body && validate(route.body, await call.body(), 'Body');
  let detail: string | undefined;
  const auditDetail = (text: string) => void (detail = text);
  const answer = await route.handle({
    params,
    query,
    body,
    actor,
    visibleSessions,
    auditDetail,
    request,
    response,
  });
  if (actor && isAudited(route)) {
    await audit.record(actor, {
      ...describeRequest(route, { params, query, body }),
      ...(detail !== undefined && { detail }),
    });
  }
  return answer;
}

export function createRouter(routes: Route[], deps: RouterDeps): Router {
  const router = express.Router();
  for (const route of routes) {
    assertGuarded(route);
    router[route.method](route.path, async (request, response) => {
      response.set({ 'Cache-Control': 'no-store', 'X-Content-Type-Options': 'nosniff' });
      const params = request.params as Record<string, string>;
      const body = () => readBody(request, response);
      const answer = await callRoute(route, { params, query: request.query, body, request, response }, deps);
      if ('contentTypes' in route.answer) return;
      response.status(route.status ?? 200).type('json');
      if (answer instanceof Readable) await sendStream(response, answer);
      else response.send(answer instanceof Uint8Array ? answer : stringifyJson(answer));
    });
  }
  router.use((request, _response, next) => {
    const blank = blankIdIn(routes, request.method, request.path);
    if (blank === null) return next();
    deps.authenticator.checkAddress(request);
    throw new AppError('invalid', `The ${blank} in the address is blank.`);
  });
  return router.use(errorHandler);
}
