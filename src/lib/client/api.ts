import { describeIssues } from '../domain/field-wording.js';
import { isJsonObject, stringifyJson, tryParseJson } from '../domain/json.js';
import type { InputIssue } from '../protocol/common.js';
import type {
  ResponseOf,
  ApiPath,
  ApiUrl,
  BodyOf,
  PathParams,
  QueryOf,
  QueryValue,
  RunSuffix,
  RunUrl,
  UrlFor,
} from './route-types.js';

export class ApiError extends Error {
  constructor(
    /** 0 when the server could not be reached. */
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export type Query = Record<string, QueryValue | QueryValue[]>;

/** Template tag that builds a path and URL-encodes each value, since ids may contain any character. */
export function path(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

/** Fills in a route's parameters, URL-encoded. */
export function apiUrl<Path extends ApiPath>(route: Path, params: PathParams<Path>): ApiUrl<Path> {
  const values = params as Record<string, string>;
  return route.replace(/:(\w+)/g, (_, name: string) => encodeURIComponent(values[name]!)) as ApiUrl<Path>;
}

/** The URL of one of a run's routes, such as `runUrl(id, '/send')`. */
export const runUrl = <Suffix extends RunSuffix>(runId: string, suffix: Suffix): RunUrl<Suffix> =>
  (path`/api/comparison-run/${runId}` + suffix) as RunUrl<Suffix>;

export function withQuery(url: string, query: Query = {}): string {
  const search = new URLSearchParams();
  for (const [key, values] of Object.entries(query)) {
    for (const value of [values].flat()) if (value != null && value !== '') search.append(key, String(value));
  }
  return search.size ? `${url}?${search}` : url;
}

function contentOf(body: unknown): RequestInit {
  if (body === undefined || body instanceof Blob) return { body };
  return { body: stringifyJson(body), headers: { 'content-type': 'application/json' } };
}

function reasonIn(body: string): string | null {
  const failure = tryParseJson(body);
  if (!isJsonObject(failure) || typeof failure.error !== 'string') return null;
  return Array.isArray(failure.issues)
    ? describeIssues(failure.issues as unknown as InputIssue[])
    : failure.error;
}

async function fetchText(method: string, url: string, body?: unknown, signal?: AbortSignal): Promise<string> {
  let response: Response;
  let text: string;
  try {
    response = await fetch(url, { method, signal, ...contentOf(body) });
    text = await response.text();
  } catch (error) {
    if (signal?.aborted) throw error;
    throw new ApiError(0, 'Lockstep cannot be reached. Check that the server is running.');
  }
  if (response.ok) return text;
  throw new ApiError(response.status, reasonIn(text) ?? `The server answered ${response.status}.`);
}

async function fetchJson<T>(...request: Parameters<typeof fetchText>): Promise<T> {
  return tryParseJson(await fetchText(...request)) as T;
}

/** The typed API client. The server's route table supplies the types of paths, queries, bodies and responses. */
export const api = {
  get: <Url extends UrlFor<'get'>>(url: Url, query?: QueryOf<'get', Url>, signal?: AbortSignal) =>
    fetchJson<ResponseOf<'get', Url>>('GET', withQuery(url, query), undefined, signal),
  /** For a route that responds with a document instead of JSON. */
  getText: <Url extends UrlFor<'get'>>(url: Url, query?: QueryOf<'get', Url>) =>
    fetchText('GET', withQuery(url, query)),
  post: <Url extends UrlFor<'post'>>(url: Url, body?: BodyOf<'post', Url>, signal?: AbortSignal) =>
    fetchJson<ResponseOf<'post', Url>>('POST', url, body ?? {}, signal),
  /** For a `POST` route that takes a file, or its arguments in the query. */
  postWithQuery: <Url extends UrlFor<'post'>>(url: Url, query: QueryOf<'post', Url>, file?: Blob) =>
    fetchJson<ResponseOf<'post', Url>>('POST', withQuery(url, query), file ?? {}),
  put: <Url extends UrlFor<'put'>>(url: Url, body: BodyOf<'put', Url>) =>
    fetchJson<ResponseOf<'put', Url>>('PUT', url, body),
  patch: <Url extends UrlFor<'patch'>>(url: Url, body: BodyOf<'patch', Url>) =>
    fetchJson<ResponseOf<'patch', Url>>('PATCH', url, body),
  delete: <Url extends UrlFor<'delete'>>(url: Url, query?: QueryOf<'delete', Url>) =>
    fetchJson<ResponseOf<'delete', Url>>('DELETE', withQuery(url, query)),
};

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
