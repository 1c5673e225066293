import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import type { WebSocket } from 'ws';
import { WORKSPACE_ROLES } from '../../server/access/permissions.js';
import { createRouter } from '../../server/http/router.js';
import type { Route } from '../../server/http/route.js';
import { DOCUMENTS } from '../../server/live/documents/room.js';
import { socketEvents } from '../../server/live/events/event-table.js';
import { longValuesIn } from '../../server/telemetry/preview/long-values.js';
import {
  DOCUMENT_RULES,
  EVENTS,
  EVERYONE,
  LISTENERS,
  LOGGED_IN,
  ROUTES,
  type Rule,
} from '../support/access-rules.js';
import { startExperiment } from '../support/experiment-review.js';
import { openDocument, openSocket } from '../support/live.js';
import { addKey, addMember, cookieClient } from '../support/members.js';
import { invite } from '../support/review.js';
import { useReviewServer } from '../support/review-server.js';
import { apiClient } from '../support/server.js';

// The operations come from the server's own tables, and who may use them from `support/access-rules.ts`.
// Every caller tries every operation against the real server.

const world = useReviewServer();
const nameOf = ({ method, path }: Route) => `${method.toUpperCase()} ${path}`;

/** A finished experiment, with the ids of its run and of that run's session, trace and span. */
async function newTarget() {
  const { api } = world.server;
  const experiment = await startExperiment(world.server, [['hello'.repeat(200)]], {
    dimensions: ['model'],
    variantModel: 'other',
  });
  await vi.waitUntil(async () => (await experiment.get()).status === 'completed', 30_000);
  const [[runId], [sessionId]] = [(await experiment.get()).runIds, experiment.sessionIds];
  const [{ trace_id: traceId }] = await api.get(`/api/traces?sessionId=${sessionId}`);
  const { spans } = await api.get(`/api/traces/${traceId}`);
  const ids: Record<string, string> = {
    id: experiment.id,
    experimentId: experiment.id,
    runId,
    sessionId,
    traceId,
    spanId: spans[0].span_id,
    valuePath: JSON.stringify(longValuesIn(await api.get(`/api/traces/${traceId}/preview`))[0]!.path),
  };
  async function rooms(): Promise<Record<string, string>> {
    const [run, review] = [
      await api.get(`/api/comparison-run/${runId}`),
      await api.get(`${experiment.path}/review`),
    ];
    return { run: run.room, notes: run.notesRoom, progress: review.room, experimentNotes: review.notesRoom };
  }
  return { experiment, ids, rooms };
}
type Target = Awaited<ReturnType<typeof newTarget>>;

async function guestToken(who: string, { experiment, ids }: Target) {
  const { api } = world.server;
  const role = /driver|reviewer|viewer|blind/.exec(who)?.[0] ?? 'driver';
  const ofExperiment = who.endsWith('experiment');
  const guest = await (ofExperiment ? experiment.invite(role) : invite(world.server, ids.runId!, role));
  if (who.startsWith('revoked')) await api.delete(`/api/links/${guest.link.id}`);
  if (who.startsWith('removed')) await api.delete(`/api/guests/${(await guest.get('/api/me')).id}`);
  if (who.startsWith('revealed'))
    await api.post(`${ofExperiment ? experiment.path : `/api/comparison-run/${ids.runId}`}/reveal`);
  return guest.token;
}

/** Sets up the caller that `who` describes. */
async function tokenFor(who: string, target: Target): Promise<string | undefined> {
  const { api, url, token } = world.server;
  if (who === 'stranger') return undefined;
  if (who === 'owner') return token;
  if (who.includes('guest')) return guestToken(who, target);
  if (who === "owner's login") {
    const browser = cookieClient(url);
    await browser.post('/api/login', { token });
    return browser.token;
  }
  const member = await addMember(world.server, /admin|reader/.exec(who)?.[0] ?? 'member');
  const key = who.endsWith('key')
    ? await addKey(member.api, /(read|ingest) key/.exec(who)?.[1] ?? 'write')
    : undefined;
  if (who.endsWith('link')) await invite(world.server, target.ids.runId!, 'reviewer', { as: member });
  if (who.startsWith('demoted')) await api.patch(`/api/members/${member.id}`, { role: 'reader' });
  if (who.startsWith('removed')) await api.delete(`/api/members/${member.id}`);
  if (who === 'revoked key') await api.delete(`/api/keys/${key!.id}`);
  if (who === 'ended login') await member.api.post('/api/logout');
  return (key ?? member).token;
}

/** No schema takes the body sent here, so most calls that get past the guard are answered 400 and do nothing. */
async function call(route: Route, token: string | undefined, ids: Record<string, string>) {
  const path = route.path.replace(/:(\w+)/g, (_match, name) => ids[name] ?? 'unknown');
  const body = route.method === 'get' ? undefined : 0;
  const client = apiClient(world.server.url, token);
  const query = `sessionId=${ids.sessionId}&path=${ids.valuePath}`;
  return (await client.request(route.method.toUpperCase(), `${path}?${query}`, body)).status;
}

/** Whether an edit to a live document reaches the next person who opens it. */
async function writes(document: Awaited<ReturnType<typeof openDocument>>, room: string) {
  const wire = document.provider.ws as unknown as WebSocket;
  document.doc.getText('decision').insert(0, 'Ship it');
  // The pong shows that the edit was read.
  wire.ping();
  await Promise.race([once(wire, 'pong'), document.closed]);
  const owners = await openDocument(world.server.url, room, world.server.token);
  const text = owners.text('decision');
  owners.close();
  return text.includes('Ship it');
}

test('every route, event and document has a rule, and every rule its operation', () => {
  const advice = 'Say in tests/support/access-rules.ts who may use it';
  expect([...ROUTES.keys()].sort(), advice).toEqual(world.server.app.routes.map(nameOf).sort());
  for (const rules of Object.values(EVENTS))
    expect([...rules.keys()].sort(), advice).toEqual(socketEvents.map(({ name }) => name).sort());
  expect(Object.keys(DOCUMENT_RULES).sort(), advice).toEqual(Object.keys(DOCUMENTS).sort());
});

describe.each(EVERYONE)('%s', (who) => {
  const refusal = LOGGED_IN.includes(who) ? 403 : 401;
  const hasLink = /guest|link/.test(who);
  let token: string | undefined;
  let targets: { target: Target; where: string; allows(rule: Rule | undefined): boolean }[];

  beforeAll(async () => {
    const own = await newTarget();
    token = await tokenFor(who, own);
    const anywhere = (rule?: Rule) => rule?.anywhere.includes(who) ?? false;
    targets = [
      {
        target: own,
        where: 'their own',
        allows: (rule) => anywhere(rule) || Boolean(rule?.linked.includes(who)),
      },
    ];
    if (hasLink) targets.push({ target: await newTarget(), where: 'another', allows: anywhere });
  });

  test('can send exactly the listed events', async () => {
    const connecting = openSocket(world.server.url, token);
    if (!LISTENERS.includes(who)) return expect(connecting).rejects.toThrow();
    const socket = await connecting;
    const wrong: string[] = [];
    for (const { target, where, allows } of targets) {
      for (const [field, rules] of Object.entries(EVENTS)) {
        for (const { name } of socketEvents) {
          const { status = 200 } = await socket.send(name, { [field]: target.ids[field] });
          const right = allows(rules.get(name))
            ? ![403, 429].includes(status) && status < 500
            : status === 403;
          if (!right) wrong.push(`${name} on ${where} ${field} gave ${status}`);
        }
      }
    }
    socket.close();
    expect(wrong).toEqual([]);
  });

  test('can read and write exactly the listed documents', async () => {
    for (const { target, where, allows } of targets) {
      for (const [kind, room] of Object.entries(await target.rooms())) {
        const { read, write } = DOCUMENT_RULES[kind]!;
        const opening = openDocument(world.server.url, room, token);
        if (!allows(read)) {
          await expect(opening, `reading ${where} ${kind}`).rejects.toThrow(String(refusal));
          continue;
        }
        const document = await opening;
        expect(await writes(document, room), `writing ${where} ${kind}`).toBe(allows(write));
        document.close();
      }
    }
  });

  // Routes come last, and logging out last of all, because they delete the target and end the login.
  test('can call exactly the listed routes', async () => {
    const routes = world.server.app.routes.toSorted(
      (a, b) => Number(a.path === '/api/logout') - Number(b.path === '/api/logout'),
    );
    const wrong: string[] = [];
    for (const route of routes) {
      for (const { target, where, allows } of route.path === '/api/logout' ? targets.slice(0, 1) : targets) {
        const status = await call(route, token, target.ids);
        // Whether a trace exists is itself private, so to a guest another run's is simply not found.
        const hidden = hasLink && route.path.includes(':traceId') && status === 404;
        const right = allows(ROUTES.get(nameOf(route)))
          ? !hidden && ![401, 403].includes(status) && status < 500
          : hidden || status === refusal;
        if (!right) wrong.push(`${nameOf(route)} on ${where} gave ${status}`);
      }
    }
    expect(wrong).toEqual([]);
  });
});

test("the routes and events name all of the owner's permissions, apart from one that a handler checks", () => {
  const needs = world.server.app.routes.flatMap(({ access }) => (access === 'public' ? [] : access));
  expect(new Set([...needs, ...socketEvents].map(({ may }) => may)).add('moderate')).toEqual(
    new Set(WORKSPACE_ROLES.owner),
  );
});

test('guests keep the routes that the first release documented for them', async () => {
  const fixture = new URL('../fixtures/releases/0.1.0/openapi.json', import.meta.url);
  const released = JSON.parse(readFileSync(fixture, 'utf8'));
  const { paths } = await world.server.api.get('/api/openapi.json');
  for (const [path, methods] of Object.entries<object>(released.paths)) {
    for (const [method, { description }] of Object.entries(methods)) {
      if (description !== 'The owner.')
        expect(paths[path][method].description, `${method} ${path}`).toContain(description);
    }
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
