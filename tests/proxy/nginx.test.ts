import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { Agent as HttpsAgent } from 'node:https';
import { join } from 'node:path';
import { io } from 'socket.io-client';
import { Agent, fetch } from 'undici';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { WebsocketProvider } from 'y-websocket';
import * as Y from 'yjs';
import { MAX_WRONG_TOKENS } from '../../server/access/login-rate-limit.js';
import { createRun } from '../support/replay.js';
import { scratchFolder, startTestServer, type TestServer } from '../support/server.js';
import { freePort } from '../support/ports.js';
import { startNginx } from '../support/services.js';
import { startTownAgent, type TownAgent } from '../support/town-agent.js';

const NAME = 'lockstep.example';
const DOCUMENTED = /```nginx\n([^`]+)```/.exec(
  readFileSync(new URL('../../docs/hosting.md', import.meta.url), 'utf8'),
)![1]!;

/** The public name always means this machine. */
const lookup = (_name: string, { all }: { all?: boolean }, answer: (...results: any[]) => void) =>
  all ? answer(null, [{ address: '127.0.0.1', family: 4 }]) : answer(null, '127.0.0.1', 4);

function makeCertificate(folder: string) {
  const options =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -keyout key.pem -out cert.pem';
  const names = ['-subj', `/CN=${NAME}`, '-addext', `subjectAltName=DNS:${NAME}`];
  execFileSync('openssl', [...options.split(' '), ...names], { cwd: folder, stdio: 'pipe' });
  return readFileSync(join(folder, 'cert.pem'), 'utf8');
}

function startProxy(folder: string, port: number, upstream: string) {
  const site = DOCUMENTED.replace('listen 443', `listen 127.0.0.1:${port}`)
    .replaceAll('/etc/lockstep', folder)
    .replace('http://127.0.0.1:4000', upstream);
  expect(site).toContain(`listen 127.0.0.1:${port}`);
  expect(site.match(/proxy_pass .*/g)).toEqual([`proxy_pass ${upstream};`]);
  return startNginx(site);
}

// 127.0.0.2 stands in for another interface: only a server that obeyed --host can be reached there.
describe.each(['127.0.0.1', '127.0.0.2'])('behind the documented nginx, with --host %s', (host) => {
  const folder = scratchFolder();
  let agent: TownAgent,
    server: TestServer,
    nginx: Awaited<ReturnType<typeof startNginx>>,
    origin: string,
    ca: string;

  /** One browser: it trusts our certificate, keeps its cookie, and names its origin. */
  function browser(localAddress = '127.0.0.1') {
    const dispatcher = new Agent({ localAddress, connect: { ca, lookup } });
    const headers: Record<string, string> = { origin };
    async function call(path: string, body?: object, more = {}) {
      const method = body ? 'POST' : 'GET';
      const init = { dispatcher, method, headers: { ...headers, ...more }, body: JSON.stringify(body) };
      const response = await fetch(origin + path, init);
      const setCookie = response.headers.get('set-cookie');
      if (setCookie) headers.cookie = setCookie.split(';')[0]!;
      return { status: response.status, setCookie, body: (await response.json()) as any };
    }
    return { call, headers };
  }

  const socketWith = (headers: Record<string, string>) =>
    class extends WebSocket {
      constructor(address: string) {
        super(address, { ca, lookup, headers } as any);
      }
    };

  beforeAll(async () => {
    const port = await freePort();
    origin = `https://${NAME}:${port}`;
    ca = makeCertificate(folder);
    agent = await startTownAgent();
    server = await startTestServer({ host, publicUrl: origin, agentUrl: agent.url });
    nginx = await startProxy(folder, port, server.url);
  });

  afterAll(async () => {
    await nginx?.dispose();
    await server.dispose();
    await agent.stop();
    rmSync(folder, { recursive: true });
  });

  test('a guest joins, watches a run stream over both sockets, and is cut off when revoked', async () => {
    const run = await createRun(server, ['hello']);
    const owner = browser();
    expect((await owner.call('/api/login', { token: server.token })).setCookie).toMatch(/HttpOnly; Secure/);
    const { body: link } = await owner.call(`${run.path}/links`, { role: 'reviewer' });
    expect(link.url).toBe(`${origin}/join#${link.token}`);
    expect((await owner.call(`${run.path}/links`)).body.loopbackOnly).toBe(false);

    const guest = browser();
    await guest.call('/api/join', { token: link.token, name: 'Ana' });
    const { room } = (await guest.call(run.path)).body;
    const doc = new Y.Doc();
    const provider = new WebsocketProvider(`${origin.replace('https', 'wss')}/yjs`, room, doc, {
      WebSocketPolyfill: socketWith(guest.headers) as any,
      disableBc: true,
    });
    const documentClosed = new Promise((resolve) =>
      provider.once('connection-close', (event) => resolve(event?.code)),
    );
    // This client passes on no `lookup` of its own.
    const carrier = new HttpsAgent({ ca, lookup }) as any;
    const socket = io(origin, { transports: ['websocket'], extraHeaders: guest.headers, agent: carrier, ca });
    const socketClosed = new Promise((resolve) => socket.on('disconnect', resolve));
    expect(await socket.emitWithAck('room:join', { runId: run.id })).toEqual({ success: true });

    await owner.call(`${run.path}/start`, { autoRun: true });
    await expect
      .poll(() => doc.getMap('run').toJSON().arms?.control.turns[0]?.output)
      .toBe('base-model heard: hello');
    expect((await guest.call(`${run.path}/comments`, { turn: 0, body: 'Hm' })).body.author.name).toBe('Ana');

    await server.api.delete(`/api/links/${link.id}`);
    expect(await documentClosed).toBe(4403);
    await socketClosed;
    socket.close();
    provider.destroy();
    provider.awareness.destroy();
  });

  test("another site's page cannot use the cookie", async () => {
    const run = await createRun(server, ['hello']);
    const owner = browser();
    await owner.call('/api/login', { token: server.token });
    const foreign = { ...owner.headers, origin: 'https://elsewhere.example' };
    expect((await owner.call(`${run.path}/start`, {}, foreign)).status).toBe(403);
    for (const path of [`/yjs/${(await run.get()).room}`, '/socket.io/?EIO=4&transport=websocket']) {
      const socket = new (socketWith(foreign))(origin.replace('https', 'wss') + path);
      await expect(once(socket, 'open')).rejects.toThrow(/Unexpected server response: 40[03]/);
    }
  });

  test("one visitor's wrong tokens do not lock out the others", async () => {
    const clumsy = browser('127.0.0.3');
    for (let tries = 0; tries < MAX_WRONG_TOKENS; tries++) {
      await clumsy.call('/api/login', { token: 'wrong' }, { 'x-forwarded-for': `visitor-${tries}` });
    }
    expect((await clumsy.call('/api/login', { token: 'wrong' })).status).toBe(429);
    expect((await browser().call('/api/login', { token: server.token })).status).toBe(200);
  });
});
