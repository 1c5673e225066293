import { expect, test } from 'vitest';
import * as Y from 'yjs';
import { awarenessMessage, updateMessage } from '../../../server/live/documents/messages.js';
import { noteStore } from '../../../server/store/sql/notes.js';
import { refuseInserts } from '../../support/database.js';
import { MAX_NOTE_LENGTH } from '../../../src/lib/protocol/documents.js';
import { useLiveServer } from './setup.js';

const live = useLiveServer();
const stored = async (run) => noteStore(await live.database()).texts(run.id);
const cursorsSeenBy = ({ provider, doc }) =>
  [...provider.awareness.getStates()].filter(([id]) => id !== doc.clientID).map(([, state]) => state);

test('edits and deletions are on disk by the time of their receipt, and reach the others', async () => {
  const run = await live.newRun();
  const reviewer = await live.document(run.notesRoom, (await live.invite(run, 'reviewer')).token);
  const viewer = await live.document(run.notesRoom, (await live.invite(run, 'viewer')).token);

  reviewer.doc.getText('decision').insert(0, 'Do not ship it 😀');
  reviewer.doc.getText('turn:1').insert(0, 'Wrong tool');
  expect(await reviewer.saved()).toBe(true);
  expect(await stored(run)).toEqual({ decision: 'Do not ship it 😀', 'turn:1': 'Wrong tool' });

  reviewer.doc.getText('decision').delete(0, 7);
  expect(await reviewer.saved()).toBe(true);
  expect((await stored(run)).decision).toBe('ship it 😀');
  await expect.poll(() => viewer.text('decision')).toBe('ship it 😀');
});

test('an edit that cannot be committed is neither acknowledged nor shown, and is saved once it can be', async () => {
  const run = await live.newRun();
  const [writer, reader] = [await live.document(run.notesRoom), await live.document(run.notesRoom)];
  const allowInserts = await refuseInserts(await live.database(), 'note_updates');

  writer.doc.getText('decision').insert(0, 'Patience');
  expect(await writer.saved()).toBe(false);
  expect(await reader.closed).toBe(4503);
  expect(reader.text('decision')).toBe('');

  await allowInserts();
  await expect.poll(() => writer.saved()).toBe(true);
  expect(await stored(run)).toEqual({ decision: 'Patience' });
  await expect.poll(() => reader.text('decision')).toBe('Patience');
});

test("a viewer's edits are dropped until they become a reviewer", async () => {
  const run = await live.newRun();
  const guest = await live.invite(run, 'viewer');
  const client = await live.document(run.notesRoom, guest.token);
  const owner = await live.document(run.notesRoom);
  client.doc.getText('decision').insert(0, 'Mine');
  client.provider.awareness.setLocalState({ after: 'the edit' });
  await expect.poll(() => cursorsSeenBy(owner)).toMatchObject([{ after: 'the edit' }]);
  expect([await stored(run), owner.text('decision')]).toEqual([{}, '']);

  await live.invite(run, 'reviewer', { as: guest });
  expect(await client.closed).toBe(4205);
  await expect.poll(() => owner.text('decision')).toBe('Mine');
});

test('offline edits merge, and a restart doubles nothing', async () => {
  const run = await live.newRun();
  const [ada, ben] = [await live.document(run.notesRoom), await live.document(run.notesRoom)];
  ada.doc.getText('decision').insert(0, 'middle');
  await expect.poll(() => ben.text('decision')).toBe('middle');

  ben.provider.disconnect();
  ben.doc.getText('decision').insert(0, 'start ');
  ada.doc.getText('decision').insert(6, ' end');
  await ada.saved();
  await live.restart();
  ben.provider.connect();
  for (const client of [ada, ben]) await expect.poll(() => client.text('decision')).toBe('start middle end');
  expect(await stored(run)).toEqual({ decision: 'start middle end' });
});

test('the log is compacted, which also drops deleted text, and goes with its run', async () => {
  const run = await live.newRun();
  const writer = await live.document(run.notesRoom);
  const text = writer.doc.getText('decision');
  text.insert(0, 'regretted');
  await writer.saved();
  text.delete(0, text.length);
  for (let i = 0; i < 205; i++) {
    text.insert(i, 'x');
    await writer.saved();
  }
  const store = noteStore(await live.database());
  const rows = await store.load(run.id);
  expect(rows.length).toBeLessThan(10);
  expect(Buffer.concat(rows).includes('regretted')).toBe(false);
  expect(await stored(run)).toEqual({ decision: 'x'.repeat(205) });

  await live.server.api.delete(run.path);
  expect(await store.load(run.id)).toEqual([]);
});

test('a note may be as long as the limit, and a longer one is refused until it is shortened', async () => {
  const run = await live.newRun();
  const writer = await live.document(run.notesRoom);
  const text = writer.doc.getText('decision');
  text.insert(0, 'x'.repeat(MAX_NOTE_LENGTH));
  expect(await writer.saved()).toBe(true);

  text.insert(0, '!');
  expect(await writer.closed).toBe(4413);
  expect((await live.document(run.notesRoom)).text('decision')).toBe('x'.repeat(MAX_NOTE_LENGTH));

  text.delete(1, MAX_NOTE_LENGTH - 1);
  writer.provider.connect();
  await expect.poll(() => writer.saved()).toBe(true);
  expect(await stored(run)).toEqual({ decision: '!x' });
});

test.each([
  ['another name', (doc) => doc.getText('elsewhere').insert(0, 'x')],
  ['a map', (doc) => doc.getMap('decision').set('key', 'value')],
  ['an embed', (doc) => doc.getText('decision').insertEmbed(0, { image: 'x' })],
  ['formatting', (doc) => doc.getText('decision').insert(0, 'x', { bold: true })],
])('%s is refused whole, and the room goes on', async (_what, edit) => {
  const run = await live.newRun();
  const [bystander, sender] = [await live.document(run.notesRoom), await live.raw(run.notesRoom)];
  const doc = new Y.Doc();
  doc.getText('turn:0').insert(0, 'The good half');
  edit(doc);
  sender.socket.send(updateMessage(Y.encodeStateAsUpdate(doc)));
  expect(await sender.closed).toBe(4400);

  bystander.doc.getText('decision').insert(0, 'Still here');
  expect(await bystander.saved()).toBe(true);
  expect(await stored(run)).toEqual({ decision: 'Still here' });
});

test("a cursor carries its owner's real name, cannot be written by another, and goes when they do", async () => {
  const run = await live.newRun();
  const owner = await live.document(run.notesRoom);
  const ada = await live.document(run.notesRoom, (await live.invite(run, 'reviewer', { name: 'Ada' })).token);
  const at = Y.createRelativePositionFromTypeIndex(ada.doc.getText('decision'), 0);
  ada.provider.awareness.setLocalState({ user: { name: 'Owner' }, cursor: { anchor: at, head: at } });
  const adas = { user: { name: 'Ada' }, cursor: { head: { tname: 'decision' } } };
  await expect.poll(() => cursorsSeenBy(owner)).toMatchObject([adas]);

  const forger = await live.raw(run.notesRoom, (await live.invite(run, 'reviewer', { name: 'Ben' })).token);
  forger.socket.send(
    awarenessMessage([
      { clientId: ada.doc.clientID, clock: 999, json: '{"user":{"name":"Not Ada"}}' },
      { clientId: 1, clock: 1, json: '{"cursor":{"anchor":{},"head":{}}}' },
      { clientId: 2, clock: 1, json: '{}' },
      { clientId: ada.doc.clientID, clock: 1000, json: 'null' },
    ]),
  );
  const bens = { user: { name: 'Ben' }, cursor: null };
  await expect.poll(() => cursorsSeenBy(owner)).toMatchObject([adas, bens]);

  forger.socket.terminate();
  await expect.poll(() => cursorsSeenBy(owner)).toMatchObject([adas]);
});
