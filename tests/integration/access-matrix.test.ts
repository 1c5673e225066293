import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import type { WebSocket } from 'ws';
import { Permissions, WORKSPACE_ROLES } from '../../server/access/permissions.js';
import { createRouter } from '../../server/http/router.js';
import type { Route } from '../../server/http/route.js';
import { socketEvents } from '../../server/live/events/event-table.js';
import { openDocument, openSocket } from '../support/live.js';
import { invite } from '../support/review.js';
import { useReviewServer } from '../support/review-server.js';
import { apiClient } from '../support/server.js';

// The operations come from the server's own tables. Who may use them is written out here, from the roles
// as documented, and never read from those tables. Whatever is not listed must be the owner's alone.

const DRIVERS = ['driver'];
const REVIEWERS = [...DRIVERS, 'reviewer'];
const READERS = [...REVIEWERS, 'viewer', 'blind, revealed'];
const VOTERS = [...REVIEWERS, 'blind', 'blind, revealed'];
const GUESTS = [...READERS, 'blind'];
const EVERYONE = [...GUESTS, 'revoked', 'stranger'];

const RUN = '/api/comparison-run/:runId';
const each = (who: string[], operations: string[]) =>
  Object.fromEntries(operations.map((name) => [name, who]));

/** These name no run, so they are the same whichever run a guest has. */
const ANYWHERE: Record<string, string[]> = {
  ...each(EVERYONE, [
    'GET /healthz',
    'POST /api/login',
    'POST /api/logout',
    'POST /api/invitation',
    'POST /api/join',
    'POST /api/signup',
    'POST /api/signup/preview',
    'POST /api/password-reset',
    'POST /api/password-reset/preview',
  ]),
  ...each(GUESTS, [
    'GET /api/me',
    'PATCH /api/me',
    'GET /api/config',
    'GET /api/me/access',
    'POST /api/me/return-link',
    'GET /api/openapi.json',
  ]),
};

const IN_OWN_RUN: Record<string, string[]> = {
  ...each(GUESTS, [`GET ${RUN}/access`, `GET ${RUN}/votes`]),
  ...each(VOTERS, [`GET ${RUN}/ballot`, `POST ${RUN}/votes`]),
  ...each(READERS, [
    `GET ${RUN}`,
    ...['comments', 'people', 'visit', 'report', 'tool-call', 'requests', 'image'].map(
      (name) => `GET ${RUN}/${name}`,
    ),
    `POST ${RUN}/visit`,
    'GET /api/session',
    'GET /api/session-conversation',
    'GET /api/session-first-message/:sessionId',
    'GET /api/session-metrics/:sessionId',
    'GET /api/session-image',
    'GET /api/traces',
    'GET /api/traces/:traceId',
    'GET /api/traces/:traceId/outline',
    'GET /api/traces/:traceId/spans/:spanId',
    'GET /api/session-analyses',
    'GET /api/session-analysis',
    'GET /api/comparison-analysis/:runId/state',
    'GET /api/comparison-analysis/:runId',
    'GET /api/comparison-analysis/:runId/exists',
    'room:join',
    'room:leave',
    'presence:update',
  ]),
  ...each(REVIEWERS, [
    `POST ${RUN}/comments`,
    `PATCH ${RUN}/comments/:commentId`,
    `DELETE ${RUN}/comments/:commentId`,
    `POST ${RUN}/comments/:commentId/resolve`,
    `POST ${RUN}/comments/:commentId/reactions`,
    ...['start', 'stop', 'view', 'ask', 'withdraw', 'give', 'decline'].map((name) => `presenter:${name}`),
  ]),
  ...each(DRIVERS, [
    ...[
      'start',
      'send',
      'auto',
      'retry',
      'cancel',
      'skip',
      'edit',
      'add-turn',
      'restart',
      'answer',
      'reveal',
    ].map((name) => `POST ${RUN}/${name}`),
    'POST /api/analyze-comparison/:runId',
    'POST /api/analyze-session/:sessionId',
    'POST /api/session-analysis',
    'presenter:take',
  ]),
};

const world = useReviewServer();
const nameOf = ({ method, path }: Route) => `${method.toUpperCase()} ${path}`;

async function newTarget() {
  const run = await world.finishedRun(['hello']);
  const [{ trace_id: traceId }] = await world.server.api.get(`/api/traces?sessionId=${run.sessionId}`);
  const { spans } = await world.server.api.get(`/api/traces/${traceId}`);
  return { run, ids: { runId: run.id, sessionId: run.sessionId, traceId, spanId: spans[0].span_id } };
}

async function tokenFor(who: string, { run }: Awaited<ReturnType<typeof newTarget>>) {
  if (who === 'stranger') return undefined;
  const guest = await invite(world.server, run.id, who === 'revoked' ? 'driver' : who.split(',')[0]!);
  if (who === 'revoked') await world.server.api.delete(`/api/links/${guest.link.id}`);
  if (who === 'blind, revealed') await run.post('reveal');
  return guest.token;
}

/** No schema takes the body sent here, so a call that gets past the guard is answered 400 and does nothing. */
async function call(route: Route, token: string | undefined, ids: Record<string, string>) {
  const path = route.path.replace(/:(\w+)/g, (_match, name) => ids[name] ?? 'unknown');
  const body = route.method === 'get' ? undefined : 0;
  const client = apiClient(world.server.url, token);
  return (await client.request(route.method.toUpperCase(), `${path}?sessionId=${ids.sessionId}`, body))
    .status;
}

describe.each(EVERYONE)('%s', (who) => {
  const loggedIn = GUESTS.includes(who);

  test('can call exactly the listed routes, and none of them on another run', async () => {
    const [own, other] = [await newTarget(), await newTarget()];
    const token = await tokenFor(who, own);
    const wrong: string[] = [];
    for (const route of world.server.app.routes) {
      const name = nameOf(route);
      for (const target of [own, other]) {
        const allowed = (ANYWHERE[name] ?? (target === own ? IN_OWN_RUN[name] : []))?.includes(who) ?? false;
        const status = await call(route, token, target.ids);
        // Whether a trace exists is itself private, so another run's is simply not found.
        const hidden = route.path.includes(':traceId') && status === 404;
        const refused = hidden || status === (loggedIn ? 403 : 401);
        const right = allowed ? !hidden && ![401, 403].includes(status) && status < 500 : refused;
        if (!right) wrong.push(`${name} on ${target === own ? 'their' : 'another'} run gave ${status}`);
      }
    }
    expect(wrong, 'If guests are meant to use a new route, list it at the top of this file').toEqual([]);
  });

  test('can send exactly the listed events, and none of them to another run', async () => {
    const [own, other] = [await newTarget(), await newTarget()];
    const connecting = openSocket(world.server.url, await tokenFor(who, own));
    if (!loggedIn) return expect(connecting).rejects.toThrow();
    const socket = await connecting;
    const passed = async (runId: string) => {
      const names = [];
      for (const { name } of socketEvents)
        if ((await socket.send(name, { runId })).status !== 403) names.push(name);
      return names;
    };
    const listed = socketEvents.map(({ name }) => name).filter((name) => IN_OWN_RUN[name]?.includes(who));
    expect(await passed(own.run.id)).toEqual(listed);
    expect(await passed(other.run.id)).toEqual([]);
    socket.close();
  });

  test('can open and write only the documents of their role and run', async () => {
    const [own, other] = [await newTarget(), await newTarget()];
    const token = await tokenFor(who, own);
    const [mine, theirs] = [await own.run.get(), await other.run.get()];
    const closed = [
      theirs.room,
      theirs.notesRoom,
      ...(READERS.includes(who) ? [] : [mine.room, mine.notesRoom]),
    ];
    for (const room of closed) {
      await expect(openDocument(world.server.url, room, token)).rejects.toThrow(loggedIn ? /403/ : /401/);
    }
    if (!READERS.includes(who)) return;

    const run = await openDocument(world.server.url, mine.room, token);
    expect(run.run().queue).toEqual(mine.queue);
    const notes = await openDocument(world.server.url, mine.notesRoom, token);
    notes.doc.getText('decision').insert(0, 'Ship it');
    // The pong shows that the edit was read, and the owner's receipt that all before it is committed.
    const wire = notes.provider.ws as unknown as WebSocket;
    wire.ping();
    await once(wire, 'pong');
    const owners = await openDocument(world.server.url, mine.notesRoom, world.server.token);
    await owners.saved();
    const { decision } = await world.server.api.get(`${own.run.path}/report?format=json`);
    expect(decision).toBe(REVIEWERS.includes(who) ? 'Ship it' : '');
    [run, notes, owners].forEach((document) => document.close());
  });
});

describe('the permissions that the tables name', () => {
  const operations = () => [
    ...world.server.app.routes.flatMap((route) =>
      route.access === 'public' ? [] : [{ name: nameOf(route), may: route.access.may }],
    ),
    ...socketEvents,
  ];
  const allowedBy = (permissions: Permissions, runId: string) =>
    operations()
      .filter(({ may }) => permissions.allows(may, runId))
      .map(({ name }) => name)
      .sort();

  test.each(GUESTS)('give %s exactly the listed operations', (who) => {
    const link = { runId: 'own', role: who.split(',')[0] as any, revealed: who.endsWith('revealed') };
    const permissions = new Permissions({ role: 'guest' }, [link]);
    const listed = (table: Record<string, string[]>) =>
      Object.keys(table).filter((name) => table[name]!.includes(who) && table[name] !== EVERYONE);
    expect(allowedBy(permissions, 'own')).toEqual([...listed(ANYWHERE), ...listed(IN_OWN_RUN)].sort());
    expect(allowedBy(permissions, 'other')).toEqual(listed(ANYWHERE).sort());
  });

  test("are those of the owner's role, apart from one that a handler checks", () => {
    const named = new Set(operations().map(({ may }) => may));
    expect(new Set(WORKSPACE_ROLES.owner)).toEqual(named.add('moderate'));
  });

  test('let the same people call each route as the first release documented', async () => {
    const fixture = new URL('../fixtures/releases/0.1.0/openapi.json', import.meta.url);
    const released = JSON.parse(readFileSync(fixture, 'utf8'));
    const { paths } = await world.server.api.get('/api/openapi.json');
    for (const [path, methods] of Object.entries<object>(released.paths)) {
      for (const [method, { description }] of Object.entries(methods))
        expect(paths[path][method].description, `${method} ${path}`).toContain(description);
    }
  });
});

test('the owner is refused nothing', async () => {
  const { run } = await newTarget();
  const socket = await openSocket(world.server.url, world.server.token);
  for (const { name } of socketEvents)
    expect((await socket.send(name, { runId: run.id })).status, name).not.toBe(403);
  socket.close();
  for (const route of world.server.app.routes) {
    const status = await call(route, world.server.token, { sessionId: 'unknown' });
    expect([200, 202, 400, 404, 409], nameOf(route)).toContain(status);
  }
});

test.each([
  ['no access', undefined],
  ['null', null],
  ['an unknown level', 'anyone'],
  ['an unknown permission', { may: 'look', on: 'run' }],
  ['a role in place of a permission', 'owner'],
  ['a workspace permission on a session', { may: 'browse', on: 'session' }],
  ['no target', { may: 'watch' }],
  ['a run that its path does not name', { may: 'watch', on: 'run' }],
])('a route with %s stops the server from starting', (_what, access) => {
  const { routes, authenticator } = world.server.app;
  const unguarded = { ...routes[0], method: 'get', path: '/api/new', access } as any;
  expect(() => createRouter([...routes, unguarded], { authenticator } as any)).toThrow(
    'GET /api/new does not declare who may call it',
  );
});
