import type * as Undici from 'undici';

let loading: Promise<{ undici: typeof Undici; dispatcher: Undici.Dispatcher }> | undefined;

/**
 * Loaded at the first call, which spares an idle server 10 MB. The callers own the time limits. No connection is
 * reused: one that the other side closed while it was idle would fail a prompt, which must never be sent again.
 */
const load = () =>
  (loading ??= import('undici').then((undici) => ({
    undici,
    dispatcher: new undici.Agent({ headersTimeout: 0, bodyTimeout: 0, pipelining: 0 }),
  })));

type RequestOptions = Partial<
  Pick<Undici.Dispatcher.RequestOptions, 'method' | 'headers' | 'body' | 'signal'>
>;

/** This and `fetch` carry all calls to agents and providers. */
export async function request(url: string, options: RequestOptions): Promise<Undici.Dispatcher.ResponseData> {
  const { undici, dispatcher } = await load();
  return undici.request(url, { ...options, dispatcher });
}

export async function fetch(url: string, init: Undici.RequestInit): Promise<Undici.Response> {
  const { undici, dispatcher } = await load();
  return undici.fetch(url, { ...init, dispatcher });
}
