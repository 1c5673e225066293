import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { breaksBetween } from '../releases/api-promises.js';
import {
  LONG_SESSIONS,
  POSTGRES_FILES,
  readNotes,
  RELEASES,
  restoreRelease,
  sendLongSessions,
  unpackRelease,
} from '../releases/releases.js';
import { ON_POSTGRES } from '../support/database.js';
import { apiClient, startTestServer } from '../support/server.js';

const EXPECTED = ON_POSTGRES ? POSTGRES_FILES.expected : 'expected.json';
const releases = readdirSync(RELEASES).filter((release) => existsSync(join(RELEASES, release, EXPECTED)));

describe.each(releases)('release %s', (release) => {
  const read = (name: string) => readFileSync(join(RELEASES, release, name));
  const expected = JSON.parse(read(EXPECTED).toString());
  const openapi = () => JSON.parse(read('openapi.json').toString());

  let server;
  beforeAll(async () => {
    server = await startTestServer({
      dataDir: await (ON_POSTGRES ? restoreRelease : unpackRelease)(release),
    });
  });
  afterAll(() => server.dispose());

  // Polled, since an upgrade may derive sessions again in the background.
  test.each(Object.entries<object>(expected.answers))('its data still gives %s', (path, answer) =>
    expect.poll(() => server.api.get(path)).toMatchObject(answer),
  );

  test('its notes are whole, and its guests are still let in', async () => {
    expect(await readNotes(server, expected.run)).toEqual(expected.notes);
    const comments = await apiClient(server.url, expected.guestToken).get(`${expected.run}/comments`);
    expect(comments).toHaveLength(2);
  });

  test.runIf(expected.member)("its member's password, key and inbox still work", async () => {
    const { email, password, key } = expected.member;
    const { token } = await apiClient(server.url).post('/api/login', { email, password });
    expect((await apiClient(server.url, token).get('/api/inbox')).items).toHaveLength(1);
    const experiments = expected.answers['/api/experiments'];
    expect(await apiClient(server.url, key).get('/api/experiments')).toHaveLength(experiments.length);
  });

  test.runIf(`/api/session-head?sessionId=${LONG_SESSIONS.ids[0]}` in expected.answers)(
    'its long sessions can grow',
    async () => {
      const { ids, steps } = LONG_SESSIONS;
      const fresh = await startTestServer();
      onTestFinished(() => fresh.dispose());
      await Promise.all([sendLongSessions(server, steps, steps + 2), sendLongSessions(fresh, 0, steps + 2)]);
      for (const path of ids.map((id) => `/api/session?sessionId=${id}`)) {
        expect(await server.api.get(path)).toEqual(await fresh.api.get(path));
      }
    },
  );

  test('every route and field that it had is still there', async () => {
    expect(breaksBetween(openapi(), await server.api.get('/api/openapi.json'))).toEqual([]);
  });

  test('a lost route, a lost field and a new demand would each be noticed', () => {
    const changed = openapi();
    delete changed.paths['/api/config'];
    delete changed.components.schemas.Config.properties.hypothesis;
    changed.paths['/api/run-comparison'].post.requestBody.content['application/json'].schema.required.push(
      'turn',
    );
    expect(breaksBetween(openapi(), changed)).toEqual(
      expect.arrayContaining([
        'no longer: GET /api/config',
        'no longer: GET /api/comparison-config/{configId} 200.hypothesis',
        'new: POST /api/run-comparison body.turn is needed',
      ]),
    );
  });
});
