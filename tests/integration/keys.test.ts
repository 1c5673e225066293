import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { status as grpcStatus } from '@grpc/grpc-js';
import { expect, test } from 'vitest';
import { MAX_KEYS_PER_PERSON } from '../../server/access/keys.js';
import { callGrpc } from '../support/grpc.js';
import { openSocket } from '../support/live.js';
import { addKey, addMember } from '../support/members.js';
import { otlpSpan, send, toProtobuf, traceRequest } from '../support/otlp.js';
import { runCli } from '../support/process.js';
import { useReviewServer } from '../support/review-server.js';
import { apiClient } from '../support/server.js';

const TRACES = '/opentelemetry.proto.collector.trace.v1.TraceService/Export';
const SPANS = traceRequest(otlpSpan());

const world = useReviewServer({ grpcPort: 0 });
const as = (token?: string) => apiClient(world.server.url, token);

test('a key is shown once, listed to its maker and to admins, and revoked with its sockets', async () => {
  const [maker, other] = [await addMember(world.server), await addMember(world.server)];
  const key = await addKey(maker.api, 'read', 'Dashboard');
  const listed = await maker.api.request('GET', '/api/keys');
  expect(listed.body).toMatchObject([
    { id: key.id, name: 'Dashboard', scope: 'read', createdBy: { id: maker.id } },
  ]);
  expect(listed.text).not.toContain(key.token);
  expect(await world.server.api.get('/api/keys')).toEqual(listed.body);
  expect(await other.api.get('/api/keys')).toEqual([]);
  expect((await other.api.request('DELETE', `/api/keys/${key.id}`)).status).toBe(404);

  const socket = await openSocket(world.server.url, key.token);
  await world.server.api.delete(`/api/keys/${key.id}`);
  await socket.closed;
  expect((await as(key.token).request('GET', '/api/sessions')).status).toBe(401);
});

test('a key cannot grow: by its maker, a login, a link or a rename', async () => {
  const [reader, member, run] = [
    await addMember(world.server, 'reader'),
    await addMember(world.server),
    await world.finishedRun(),
  ];
  for (const scope of ['write', 'ingest'])
    await expect(addKey(reader.api, scope)).rejects.toThrow(/403 .*never does more than its maker/);

  const { token } = await addKey(member.api, 'read');
  const link = await world.server.api.post(`${run.path}/links`, { role: 'driver' });
  expect((await as().request('POST', '/api/login', { token })).status).toBe(403);
  expect((await as(token).request('POST', '/api/join', { token: link.token })).status).toBe(403);

  const socket = await openSocket(world.server.url, token);
  await member.api.patch('/api/me', { name: 'Renamed' });
  await world.server.api.patch(`/api/members/${member.id}`, { role: 'admin' });
  await socket.send('room:join', { runId: run.id });
  expect((await socket.send('presenter:start', { runId: run.id })).status).toBe(403);
  socket.close();

  const readers = await addKey(reader.api, 'read');
  await reader.api.post('/api/join', { token: link.token });
  await reader.api.post(`${run.path}/comments`, { turn: 0, body: 'A link adds to a role' });
  expect(
    (await as(readers.token).request('POST', `${run.path}/comments`, { turn: 0, body: 'No' })).body.error,
  ).toBe('This read key does not let you comment on this run.');
});

test('OTLP over HTTP and gRPC takes a key that may ingest, where a sender without one is refused', async () => {
  const { otlpUrl, grpcPort, api } = world.server;
  const maker = await addMember(world.server);
  const [ingest, write, read] = await Promise.all(
    ['ingest', 'write', 'read'].map((scope) => addKey(maker.api, scope)),
  );
  // A sender that calls the server by a public name needs a token, as one on another machine does.
  const host = 'lockstep.example';
  async function answers(token?: string) {
    const headers = { host, ...(token && { authorization: `Bearer ${token}` }) };
    const http = await send(`${otlpUrl}/v1/traces`, SPANS, headers);
    const grpc = await callGrpc(grpcPort!, TRACES, Buffer.from(toProtobuf('traces', SPANS)), token, host);
    return [http.status, grpc.code];
  }
  expect(await answers()).toEqual([403, grpcStatus.PERMISSION_DENIED]);
  expect(await answers(read!.token)).toEqual([403, grpcStatus.PERMISSION_DENIED]);
  for (const { token } of [ingest!, write!]) expect(await answers(token)).toEqual([200, grpcStatus.OK]);
  const basic = `Basic ${Buffer.from(`anyone:${ingest!.token}`).toString('base64')}`;
  expect((await send(`${otlpUrl}/v1/traces`, SPANS, { host, authorization: basic })).status).toBe(200);

  await maker.api.delete(`/api/keys/${ingest!.id}`);
  expect(await answers(ingest!.token)).toEqual([401, grpcStatus.UNAUTHENTICATED]);
  await api.patch(`/api/members/${maker.id}`, { role: 'reader' });
  expect(await answers(write!.token)).toEqual([403, grpcStatus.PERMISSION_DENIED]);
});

test('the command line imports with an ingest key, and exports with a read key only', async () => {
  const { url, dataDir, api } = world.server;
  const [ingest, read] = [await addKey(api, 'ingest'), await addKey(api, 'read')];
  const file = join(dataDir, 'conversation.json');
  writeFileSync(
    file,
    JSON.stringify({
      messages: [
        { role: 'user', content: 'Sent with a key' },
        { role: 'assistant', content: 'Yes' },
      ],
    }),
  );
  const run = (key: { token: string }, ...args: string[]) =>
    runCli([...args, '--url', url, '--token', key.token]);

  expect(await run(ingest, 'import', file)).toMatchObject({ code: 0 });
  expect((await run(read, 'export')).stdout).toContain('Sent with a key');
  expect((await run(ingest, 'export')).stderr).toContain('This ingest key does not let you browse');
}, 60_000);

test('one key too many is refused', async () => {
  const { api } = await addMember(world.server);
  for (let made = 0; made < MAX_KEYS_PER_PERSON; made++) await addKey(api, 'read');
  await expect(addKey(api, 'read')).rejects.toThrow(/409 .*200 keys/);
});
