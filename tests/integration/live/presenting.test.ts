import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { LIMITS } from '../../../server/live/limits.js';
import { startExperiment } from '../../support/experiment-review.js';
import { addMember } from '../../support/members.js';
import { recordSession } from '../../support/recording.js';
import { useLiveServer } from './setup.js';

const live = useLiveServer();
const OK = { success: true };
const VIEW = { turn: 0, scroll: null, diff: false, openTools: [], openTurns: [], trace: null };
const CONFIG = { dimensions: ['model'], variantModel: 'other-model' };

let experiment: Awaited<ReturnType<typeof startExperiment>>;
let whole: { experimentId: string }, first: { runId: string }, second: { runId: string };
const presenters: { send(event: string): Promise<unknown> }[] = [];

beforeEach(async () => {
  if (experiment) return;
  experiment = await startExperiment(live.server, [['one'], ['two']], CONFIG, { repeats: 1 });
  const { runIds } = await experiment.finished();
  [whole, first, second] = [{ experimentId: experiment.id }, { runId: runIds[0] }, { runId: runIds[1] }];
});
// A presentation outlives its socket, so end it for the next test.
afterEach(
  async () => void (await Promise.all(presenters.splice(0).map(({ send }) => send('presenter:stop')))),
);

const runGuest = ({ runId }: typeof first, role: string, name = role) =>
  live.invite({ path: `/api/comparison-run/${runId}` }, role, { name });

/** A socket that moves between rooms as the pages do: it joins the next before it leaves the last. */
async function tab(person: { token: string }, start: object) {
  const client = await live.socket(person.token);
  let room = start;
  const send = (event: string, payload = {}) =>
    client.socket.connected ? client.send(event, { ...room, ...payload }) : Promise.resolve();
  const self = {
    ...client,
    send,
    status: () => client.received.findLast(([name]) => name === 'presentation')?.[1].presentation,
    async move(to: object) {
      expect(await client.send('room:join', to)).toEqual(OK);
      await send('room:leave');
      room = to;
    },
    show: async (view = {}) =>
      expect(await send('presenter:view', { view: { ...VIEW, ...view } })).toEqual(OK),
  };
  expect(await send('room:join')).toEqual(OK);
  await send('presence:update', { following: true });
  presenters.push(self);
  return self;
}

const traceOf = async (sessionId: string) =>
  (await live.server.api.get(`/api/traces?sessionId=${sessionId}`))[0].trace_id;

test('a presentation goes from the experiment to runs, sessions and traces, and each sees only what they may', async () => {
  const ann = await tab(await addMember(live.server, 'member', 'Ann'), whole);
  const reviewer = await tab(await experiment.invite('reviewer'), whole);
  const blind = await tab(await experiment.invite('blind'), whole);
  const ofFirst = await tab(await runGuest(first, 'viewer'), first);
  const everyone = [reviewer, blind, ofFirst];
  const expectShown = (...expected: unknown[]) =>
    expect.poll(() => everyone.map((each) => each.status()?.shown)).toEqual(expected);
  const shown = (room: object, view = {}) => ({ room, view: { ...VIEW, ...view } });

  expect(await ann.send('presenter:start')).toEqual(OK);
  const tabs = { parts: { 'tabs:Verdicts': 'canary-tab' } };
  await ann.show(tabs);
  await ann.send('presence:update', { pointer: { anchor: 'canary-pointer', x: 0, y: 0 } });
  await expectShown(shown(whole, tabs), 'hidden', 'hidden');
  await expect.poll(() => ann.status().audience).toEqual({ following: 1, leftOut: 2 });
  const { id } = ann.status();

  await ann.move(first);
  const reasoning = { openTexts: ['0:variant:reasoning'], panel: 'comments' };
  await ann.show(reasoning);
  await expectShown(shown(first, reasoning), 'hidden', shown(first, reasoning));
  // A client that knows only the `presence` event follows within its run.
  await expect.poll(() => ofFirst.room.view).toEqual({ ...VIEW, ...reasoning });
  expect(ofFirst.room.presentation).toEqual({ id, presenterId: ann.id, askingIds: [] });

  const [ownSession, otherSession] = experiment.sessionIds;
  const ownTrace = { trace: { traceId: await traceOf(ownSession!), spanId: null } };
  await ann.show(ownTrace);
  await expectShown(shown(first, ownTrace), 'hidden', shown(first, ownTrace));

  const otherTraceId = await traceOf(otherSession!);
  for (const view of [
    { trace: { traceId: otherTraceId, spanId: null } },
    { session: { sessionId: otherSession, turn: 0 } },
  ]) {
    await ann.show(view);
    await expectShown(shown(first, view), 'hidden', 'hidden');
    await expect.poll(() => ofFirst.room.view).toBeNull();
  }
  await recordSession(live.server, 'canary-session', ['private']);
  await ann.show({ session: { sessionId: 'canary-session', turn: null } });
  await expectShown('hidden', 'hidden', 'hidden');

  await ann.move(second);
  await ann.show({ diff: true });
  await expectShown(shown(second, { diff: true }), 'hidden', 'hidden');
  await ann.move(first);
  await ann.show();
  await expectShown(shown(first), 'hidden', shown(first));
  expect(everyone.map((each) => each.status().id)).toEqual([id, id, id]);

  const heardBy = ({ received }) => JSON.stringify(received);
  expect(heardBy(reviewer)).not.toContain('canary-session');
  expect(heardBy(ofFirst)).not.toMatch(
    new RegExp(`canary|${second.runId}|${experiment.id}|${otherSession}|${otherTraceId}`),
  );
  expect(heardBy(blind)).not.toMatch(
    new RegExp(`canary|variant|${first.runId}|${second.runId}|${ownSession}`),
  );
  // Not even the number of moves reaches them.
  expect(
    blind.received.filter(([name, change]) => name === 'presentation' && change.presentation?.shown),
  ).toHaveLength(1);
  expect(await blind.send('presenter:ask')).toMatchObject({ status: 403 });
  expect(await blind.send('room:join', first)).toMatchObject({ status: 403 });
});

test('an experiment’s room takes a link to the experiment, and an id of the right kind', async () => {
  const socket = await live.socket((await runGuest(first, 'blind')).token);
  expect(await socket.send('room:join', whole)).toMatchObject({ status: 403 });
  expect(await socket.send('room:join', { experimentId: first.runId })).toMatchObject({ status: 404 });
  expect(await socket.send('room:join', {})).toEqual({
    status: 400,
    error: expect.stringContaining('experimentId'),
  });
  const viewer = await tab(await experiment.invite('viewer'), whole);
  expect(await viewer.send('presenter:start')).toMatchObject({ status: 403 });
});

test('runs of one experiment have their own presenters until one asks for the whole of it', async () => {
  const ann = await tab(await experiment.invite('reviewer', 'Ann'), first);
  const ben = await tab(await experiment.invite('reviewer', 'Ben'), second);
  const cy = await tab(await experiment.invite('reviewer', 'Cy'), whole);
  expect(await ann.send('presenter:start')).toEqual(OK);
  expect(await ben.send('presenter:start', { wholeExperiment: true })).toEqual(OK);
  await expect.poll(() => [ann, ben].map((each) => each.status()?.presenter.name)).toEqual(['Ann', 'Ben']);
  expect(cy.status()).toBeNull();
  expect(await cy.send('presenter:start')).toEqual({
    status: 409,
    error: expect.stringContaining('one of this'),
  });

  await ann.send('presenter:stop');
  await ben.send('presenter:start');
  await expect.poll(() => cy.status()?.presenter.name).toBe('Ben');
  expect(await ann.send('presenter:start')).toEqual({ status: 409, error: expect.stringContaining('Ben') });
});

test('someone with a link to one run controls only that run, and only once the presenter is there', async () => {
  const ann = await tab(await experiment.invite('reviewer', 'Ann'), second);
  const outside = await tab(await experiment.invite('viewer'), whole);
  const dee = await tab(await runGuest(first, 'driver', 'Dee'), first);
  await ann.send('presenter:start', { wholeExperiment: true });
  await ann.show();
  expect(await dee.send('presenter:take')).toMatchObject({ status: 403 });

  await dee.send('presenter:ask');
  await expect.poll(() => ann.status()?.asking).toMatchObject([{ person: { name: 'Dee' } }]);
  expect(await ann.send('presenter:give', { memberId: dee.id })).toEqual(OK);
  await expect
    .poll(() => [dee.status()?.presenter.name, dee.status()?.shown, outside.status()])
    .toEqual(['Dee', null, null]);

  await ann.move(first);
  await dee.send('presenter:give', { memberId: ann.id });
  await expect.poll(() => outside.status()?.presenter.name).toBe('Ann');
});

test('a presenter who disconnects is awaited, goes on under the same id, and is given up in the end', async () => {
  const ann = await experiment.invite('reviewer', 'Ann');
  const [before, follower] = [await tab(ann, whole), await tab(await experiment.invite('viewer'), whole)];
  await before.send('presenter:start', { resume: 'from-before-a-restart' });
  await before.show({ turn: 3 });
  const same = { id: 'from-before-a-restart', shown: { view: { turn: 3 } } };
  before.close();
  await expect.poll(follower.status).toMatchObject({ ...same, presenterId: null });

  const after = await tab(ann, whole);
  await after.send('presenter:start');
  await expect.poll(follower.status).toMatchObject({ ...same, presenterId: after.id });

  const shortened = vi
    .spyOn(LIMITS as { presenterAwayMs: number }, 'presenterAwayMs', 'get')
    .mockReturnValue(1);
  after.close();
  await expect.poll(follower.status).toBeNull();
  shortened.mockRestore();
});

test('a presenter who loses access is not awaited, and a reveal lets a blind reviewer follow', async () => {
  const ann = await experiment.invite('reviewer', 'Ann');
  const [presenter, blind] = [await tab(ann, whole), await tab(await experiment.invite('blind'), whole)];
  await presenter.send('presenter:start');
  await presenter.show();
  await expect.poll(() => blind.status()?.shown).toBe('hidden');
  await live.server.api.post(`${experiment.path}/reveal`);
  await expect.poll(() => blind.status()?.shown).toEqual({ room: whole, view: VIEW });

  await live.server.api.delete(`/api/links/${ann.link.id}`);
  await presenter.closed;
  await expect.poll(blind.status).toBeNull();
  expect(JSON.stringify(blind.received)).not.toContain('"presenterId":null');
});
