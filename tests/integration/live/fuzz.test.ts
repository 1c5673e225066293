import { setImmediate as yieldToSockets } from 'node:timers/promises';
import { expect, test } from 'vitest';
import * as Y from 'yjs';
import * as messages from '../../../server/live/documents/messages.js';
import { noteStore } from '../../../server/store/sql/notes.js';
import { ON_POSTGRES } from '../../support/database.js';
import { fuzzSeeds, mutate, seededRandom } from '../../support/fuzz.js';
import { connectDocument } from '../../support/live.js';
import { useLiveServer } from './setup.js';

const live = useLiveServer();
const NAMES = ['decision', 'turn:0'];

test.each(fuzzSeeds(2))('edits, disconnects and restarts lose and double nothing (seed %i)', async (seed) => {
  const random = seededRandom(seed);
  const run = await live.newRun();
  const connect = () => ({
    ...live.closedLater(connectDocument(live.server.url, run.notesRoom, live.server.token)),
    unacknowledged: [] as (() => void)[],
  });
  const editors = [connect(), connect(), connect()];
  // Each edit writes a character of its own, so that loss and doubling can be counted.
  const [acknowledged, deleted, deletedForSure] = [new Set<string>(), new Set<string>(), new Set<string>()];
  const restartSteps = [50 + random(150), 200 + random(150)];

  async function acknowledge(editor) {
    const confirmations = editor.unacknowledged;
    if (!(await editor.saved())) return false;
    confirmations.splice(0).forEach((confirm) => confirm());
    return true;
  }

  for (let step = 0; step < 400; step++) {
    const index = random(editors.length);
    const editor = editors[index];
    const text = editor.doc.getText(NAMES[random(NAMES.length)]);
    const roll = random(100);
    if (roll < 55) {
      const character = String.fromCharCode(0x4e00 + step);
      text.insert(random(text.length + 1), character);
      editor.unacknowledged.push(() => acknowledged.add(character));
    } else if (roll < 65 && text.length > 0) {
      const at = random(text.length);
      const character = text.toString()[at];
      text.delete(at, 1);
      deleted.add(character);
      editor.unacknowledged.push(() => deletedForSure.add(character));
    } else if (roll < 80) await acknowledge(editor);
    else if (roll < 84) editor.provider.disconnect();
    else if (roll < 87) (editor.provider.ws as any)?.terminate();
    else if (roll < 97) {
      editor.provider.connect();
      await expect.poll(() => editor.provider.synced, { interval: 5 }).toBe(true);
    } else {
      editor.close();
      editors[index] = connect();
    }
    if (restartSteps.includes(step)) {
      // The second time the editors forget everything too, so what was acknowledged must come from the disk.
      const forgetful = step === restartSteps[1] ? editors.splice(0) : [];
      for (const lost of forgetful) lost.close();
      await live.restart();
      editors.push(...forgetful.map(connect));
    }
    await yieldToSockets();
  }

  for (const editor of editors) {
    editor.provider.connect();
    await expect.poll(() => acknowledge(editor)).toBe(true);
  }
  const stored = await noteStore(await live.database()).texts(run.id);
  for (const editor of editors) {
    await expect.poll(() => NAMES.map(editor.text)).toEqual(NAMES.map((name) => stored[name] ?? ''));
  }
  const kept = [...Object.values(stored).join('')];
  expect(acknowledged.size).toBeGreaterThan(50);
  expect(new Set(kept).size).toBe(kept.length);
  expect(
    [...acknowledged].filter((character) => !deleted.has(character) && !kept.includes(character)),
  ).toEqual([]);
  expect(kept.filter((character) => deletedForSure.has(character))).toEqual([]);
});

test.each(fuzzSeeds(2))('damaged messages harm nobody but their sender (seed %i)', async (seed) => {
  const random = seededRandom(seed);
  const run = await live.newRun();
  const [watcher, writer] = [await live.document(run.room), await live.document(run.notesRoom)];
  const before = watcher.run();
  const source = new Y.Doc();
  source.clientID = seed;
  source.getText('turn:0').insert(0, 'Some words to damage');
  source.getText('turn:0').delete(2, 5);
  const samples = [
    messages.updateMessage(Y.encodeStateAsUpdate(source)),
    messages.syncRequestMessage(Y.encodeStateVector(source)),
    messages.awarenessMessage([{ clientId: 7, clock: 1, json: '{"cursor":null}' }]),
    messages.receiptMessage(300),
  ];

  const codes = new Set<number>();
  for (let round = 0; round < 150; round++) {
    const sender = await live.raw(round % 3 ? run.notesRoom : run.room);
    for (let sent = 0; sent < 2; sent++) sender.socket.send(mutate(samples[random(samples.length)], random));
    sender.socket.close(1000);
    codes.add(await sender.closed);
  }
  // To nodes that share Redis, a damaged state vector can look like a copy from another build.
  if (ON_POSTGRES) codes.delete(4409);
  expect([...codes].sort()).toEqual([1000, 4400]);

  writer.doc.getText('decision').insert(0, 'Unharmed');
  expect(await writer.saved()).toBe(true);
  const stored = await noteStore(await live.database()).texts(run.id);
  expect(stored.decision).toBe('Unharmed');
  for (const [name, text] of Object.entries(stored)) expect(writer.text(name)).toBe(text);
  expect([watcher.provider.wsconnected, watcher.run()]).toEqual([true, before]);
});
