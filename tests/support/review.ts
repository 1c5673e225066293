import { apiClient, type TestServer } from './server.js';

/** Makes a link to a run and joins through it; with `as`, as someone who is already logged in. */
export async function invite(
  server: TestServer,
  runId: string,
  role: string,
  { name = role, as, expiresAt }: { name?: string; as?: { token: string }; expiresAt?: string } = {},
) {
  const link = await server.api.post(`/api/comparison-run/${runId}/links`, { role, expiresAt });
  const joined = await apiClient(server.url, as?.token).post('/api/join', { token: link.token, name });
  return { ...apiClient(server.url, joined.token), token: joined.token as string, role: joined.role, link };
}

export type Guest = Awaited<ReturnType<typeof invite>>;

/** Votes for whichever side of a turn holds `text`, as a person reading the ballot would. */
export async function voteFor(
  voter: Pick<Guest, 'get' | 'post'>,
  runPath: string,
  turn: number,
  text: string,
  reason?: string,
) {
  const { turns } = await voter.get(`${runPath}/ballot`);
  const shown = turns.find((each: any) => each.turn === turn);
  const choice = text === 'tie' ? text : ['left', 'right'].find((side) => shown[side].includes(text));
  return voter.post(`${runPath}/votes`, { turn, choice, reason });
}
