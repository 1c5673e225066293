import { randomUUID } from 'node:crypto';
import { apiClient } from './server.js';

type Api = ReturnType<typeof apiClient>;

/** Invites someone and signs them up. With `as`, a guest becomes the member. A browser logs in at `loginUrl`. */
export async function addMember(
  server: { url: string; api: Pick<Api, 'post'> },
  role = 'member',
  name = role,
  as?: { token: string },
) {
  const invite = await server.api.post('/api/invites', { role });
  const account = {
    name,
    email: `${randomUUID().slice(0, 8)}@example.com`,
    password: `secret ${randomUUID()}`,
  };
  const { id, token } = await apiClient(server.url, as?.token).post('/api/signup', {
    token: invite.token,
    ...account,
  });
  return {
    ...account,
    id: id as string,
    token: token as string,
    api: apiClient(server.url, token),
    loginUrl: `${server.url}/login#token=${token}`,
  };
}

export type TestMember = Awaited<ReturnType<typeof addMember>>;

export const addKey = (
  maker: Pick<Api, 'post'>,
  scope: string,
  name = `${scope} key`,
): Promise<{ id: string; token: string }> => maker.post('/api/keys', { name, scope });

/** Calls the API as a page does: with an Origin, and the cookies that it has been given. */
export function cookieClient(url: string) {
  const cookies = new Map<string, string>();
  async function request(method: string, path: string, body?: object) {
    const cookie = [...cookies].map((pair) => pair.join('=')).join('; ');
    const response = await fetch(url + path, {
      method,
      headers: { origin: url, cookie },
      body: body && JSON.stringify(body),
    });
    for (const line of response.headers.getSetCookie()) {
      const [name, value] = line.split(';')[0]!.split('=');
      if (value) cookies.set(name!, value);
      else cookies.delete(name!);
    }
    return { status: response.status, body: (await response.json()) as any };
  }
  const name = `lockstep_${new URL(url).port}`;
  return {
    get: (path: string) => request('GET', path),
    post: (path: string, body: object = {}) => request('POST', path, body),
    /** What the login cookie holds. */
    get token() {
      return cookies.get(name)!;
    },
    set token(value: string) {
      cookies.set(name, value);
    },
  };
}
