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
