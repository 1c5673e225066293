import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import type { Request, Response } from 'express';
import { parseJson } from '../../src/lib/domain/json.js';
import type { Method, PathParams, Route } from '../http/route.js';
import { callRoute, type RouterDeps } from '../http/router.js';
import type { ApiRoute } from '../http/routes/index.js';

type PathOf<Verb extends Method> = Extract<ApiRoute, { method: Verb }>['path'];
type TypesOf<Verb extends Method, Path> = NonNullable<
  Extract<ApiRoute, { method: Verb; path: Path }>['types']
>;
type QueryValue = string | number | boolean | string[] | undefined;

export type RouteClient = <Verb extends Method, Path extends PathOf<Verb>>(
  method: Verb,
  path: Path,
  input?: {
    params?: PathParams<Path>;
    query?: { [Key in keyof TypesOf<Verb, Path>['query']]?: QueryValue };
    body?: TypesOf<Verb, Path>['body'];
  },
) => Promise<TypesOf<Verb, Path>['answer']>;

/** Routes expect a query as a URL carries it, which is as text. */
const asText = (query: object) =>
  Object.fromEntries(
    Object.entries(query)
      .filter(([, value]) => value !== undefined)
      .map(([key, value]) => [key, Array.isArray(value) ? value : String(value)]),
  );

/** Calls the API as the sender of `request`, so that a tool can never do more than that sender may. */
export function routeClient(
  routes: Route[],
  access: RouterDeps,
  request: Request,
  response: Response,
): RouteClient {
  return async (method, path, { params, query, body } = {}) => {
    const route = routes.find((each) => each.method === method && each.path === path)!;
    const call = { params: { ...params! }, query: asText(query ?? {}), body: () => body ?? {} };
    const answer = await callRoute(route, { ...call, request, response }, access);
    if (answer instanceof Readable) return parseJson(await text(answer)) as never;
    return (answer instanceof Uint8Array ? parseJson(new TextDecoder().decode(answer)) : answer) as never;
  };
}
