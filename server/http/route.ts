import type { Readable } from 'node:stream';
import type { Request, Response } from 'express';
import type { z } from 'zod';
import type { Actor } from '../../src/lib/protocol/access.js';
import type { Requirement } from '../access/guard.js';

/** The permission that a route needs. Only the health checks and the ways to log in or out are `public`. */
export type RouteAccess = 'public' | Requirement;

export type PathParams<Path extends string> = Path extends `${string}:${infer Name}/${infer Rest}`
  ? Record<Name, string> & PathParams<Rest>
  : Path extends `${string}:${infer Name}`
    ? Record<Name, string>
    : unknown;

export interface RouteContext<Params = unknown, Query = unknown, Body = unknown, Caller = Actor> {
  params: Params;
  query: Query;
  body: Body;
  actor: Caller;
  /** For routes `on` a session or trace: the sessions that the caller may see, or null for all of them. */
  visibleSessions: string[] | null;
  /** Says in the audit log what was acted on, where the path's ids do not. It must hold no secret. */
  auditDetail(detail: string): void;
  request: Request;
  response: Response;
}

type EncodedJson = Uint8Array | Readable;

export type Method = 'get' | 'post' | 'put' | 'patch' | 'delete';

interface Definition<Path extends string, Access extends RouteAccess, Query, Body, Answer> {
  method: Method;
  path: Path;
  summary: string;
  access: Access;
  query?: z.ZodType<Query>;
  /** A JSON body. A route that takes a file names no `body`, sets `upload` and reads `request` itself. */
  body?: z.ZodType<Body>;
  upload?: true;
  /**
   * The schema of the JSON response. A handler that writes to `response` itself lists its content types
   * instead.
   */
  answer: z.ZodType<Answer> | { contentTypes: string[] };
  /** Whether a success is written to the audit log. By default that follows from the method and the permission. */
  audit?: boolean;
  /** 200 unless given. */
  status?: number;
  /** Returns the response body, either as a value or as JSON that another thread encodes: bytes, or a stream of them. */
  handle(
    context: RouteContext<PathParams<Path>, Query, Body, Access extends 'public' ? Actor | null : Actor>,
  ): NoInfer<Answer> | EncodedJson | Promise<NoInfer<Answer> | EncodedJson>;
}

export type Route = Omit<Definition<string, RouteAccess, unknown, unknown, unknown>, 'handle'> & {
  handle(context: RouteContext<Record<string, string>, unknown, unknown, Actor | null>): unknown;
};

/** A route with its request and response types, from which the pages' API client is derived. */
export type TypedRoute<Verb extends Method, Path extends string, Query, Body, Answer> = Route & {
  method: Verb;
  path: Path;
  /** Never set: it only carries the types. */
  types?: { query: Query; body: Body; answer: Answer };
};

/** One row of the route table, which drives routing, guarding, validation and the OpenAPI document. */
export function route<
  Verb extends Method,
  Path extends string,
  Access extends RouteAccess,
  Query,
  Body,
  Answer = void,
  QueryInput = Record<string, never>,
  BodyInput = undefined,
>(
  definition: Definition<Path, Access, Query, Body, Answer> & {
    method: Verb;
    query?: z.ZodType<Query, QueryInput>;
    body?: z.ZodType<Body, BodyInput>;
  },
): TypedRoute<Verb, Path, QueryInput, BodyInput, Answer> {
  return definition as never;
}
