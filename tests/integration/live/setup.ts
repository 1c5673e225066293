import { afterAll, afterEach, beforeAll } from 'vitest';
import { connectTo } from '../../support/database.js';
import { openDocument, openRawSocket, openSocket } from '../../support/live.js';
import { createRun } from '../../support/replay.js';
import { apiClient, startTestServer, type TestServer } from '../../support/server.js';
import { startTownAgent, type TownAgent } from '../../support/town-agent.js';

/** One server and agent for a file of tests. Clients opened through it are closed after each test. */
export function useLiveServer() {
  const opened: { close(): unknown }[] = [];
  const closedLater = <Client extends { close(): unknown }>(client: Client) => (opened.push(client), client);

  const live = {
    server: undefined as unknown as TestServer,
    agent: undefined as unknown as TownAgent,
    closedLater,

    async restart() {
      live.server = await live.server.restart();
    },
    async newRun(turns = ['one', 'two']) {
      const run = await createRun(live.server, turns);
      const { room, notesRoom } = await run.get();
      return { ...run, room, notesRoom };
    },
    async invite(run: { path: string }, role: string, { name = role, as = undefined, ...link }: any = {}) {
      const made = await live.server.api.post(`${run.path}/links`, { role, ...link });
      const { token } = await apiClient(live.server.url, as?.token).post('/api/join', {
        token: made.token,
        name,
      });
      const api = apiClient(live.server.url, token);
      return { token, api, revoke: () => live.server.api.delete(`/api/links/${made.id}`) };
    },
    document: (room: string, token = live.server.token, doc?) =>
      openDocument(live.server.url, room, token, doc).then(closedLater),
    socket: (token = live.server.token, options = {}) =>
      openSocket(live.server.url, token, options).then(closedLater),
    async raw(room: string, token = live.server.token) {
      const client = await openRawSocket(live.server.url, `/yjs/${room}`, token);
      closedLater({ close: () => client.socket.terminate() });
      return client;
    },
    /** A second connection to the database, which sees only what is committed. */
    database: async () => closedLater(await connectTo(live.server.dataDir)),
  };

  beforeAll(async () => {
    live.agent = await startTownAgent();
    live.server = await startTestServer({ agentUrl: live.agent.url });
  });
  afterEach(() => opened.splice(0).forEach((client) => client.close()));
  afterAll(async () => {
    await live.server.dispose();
    await live.agent.stop();
  });
  return live;
}
