import { basename } from 'node:path';
import { expect, type Locator, type Page } from '@playwright/test';
import { connectTo } from '../support/database.js';
import { noteStore } from '../../server/store/sql/notes.js';
import { MAX_NOTE_LENGTH } from '../../src/lib/protocol/documents.js';
import { expectAccessibleInBothThemes, test } from '../support/run-page.js';

async function openDecision(page: Page) {
  await page.getByRole('tab', { name: 'Decision' }).click();
  const section = page.getByRole('region', { name: 'Decision' });
  return { page, section, editor: section.getByRole('textbox', { name: 'Decision' }) };
}

/** Other people's cursors are inside the text, names and all. */
const expectText = (editor: Locator, text: string) =>
  expect
    .poll(() =>
      editor.evaluate((element) => {
        const copy = element.cloneNode(true) as Element;
        copy.querySelectorAll('.cm-ySelectionCaret, .cm-placeholder').forEach((extra) => extra.remove());
        return copy.textContent;
      }),
    )
    .toBe(text);

async function typeAt({ page, editor }, place: 'Home' | 'End', text: string) {
  await editor.focus();
  await page.keyboard.press(`ControlOrMeta+${place}`);
  await page.keyboard.insertText(text);
}

test('the decision is written together, with cursors and own-edits undo, and is locked for a viewer', async ({
  stack,
  page,
}) => {
  const { api } = await stack.open(['Hello']);
  const owner = await openDecision(page);
  const ada = await openDecision((await stack.join(api, 'reviewer', 'Ada')).page);
  const viewer = await openDecision((await stack.join(api, 'viewer', 'Ben')).page);

  await typeAt(owner, 'End', 'Ship it');
  await expectText(ada.editor, 'Ship it');
  await typeAt(ada, 'End', ' on Monday');
  await expect(owner.section).toContainText('Ada is writing the decision…');
  await expect(owner.editor.locator('.cm-ySelectionInfo')).toHaveText('Ada');
  await expectText(viewer.editor, 'Ship it on Monday');
  await expectAccessibleInBothThemes(page);

  await page.keyboard.press('ControlOrMeta+z');
  for (const { editor } of [owner, ada, viewer]) await expectText(editor, ' on Monday');

  await expect(viewer.editor).toHaveAttribute('contenteditable', 'false');
  await expect(viewer.section).toContainText('Read only');

  await typeAt(owner, 'End', 'x'.repeat(MAX_NOTE_LENGTH - 9));
  await expect(page.getByText('A note holds at most 100,000 characters.')).toBeVisible();
  await expectText(owner.editor, ' on Monday');
});

test('writers and their cursors come back by themselves after a restart', async ({ stack, page }) => {
  const { api } = await stack.open(['Hello']);
  const owner = await openDecision(page);
  const ada = await openDecision((await stack.join(api, 'reviewer', 'Ada')).page);
  await typeAt(ada, 'End', 'Before');
  await expect(owner.editor.locator('.cm-ySelectionInfo')).toHaveText('Ada');

  await stack.server.stop();
  await expect(owner.section).toContainText('Offline');
  await typeAt(owner, 'End', ' and during');
  stack.server = await stack.server.restart();
  await expectText(ada.editor, 'Before and during');
  await expect(owner.section).toContainText('Saved');
  await expect(owner.editor.locator('.cm-ySelectionInfo')).toHaveText('Ada');
});

test('edits are "saved" only once committed, and pending ones survive a reload and merge', async ({
  stack,
  page,
}) => {
  const { api } = await stack.open(['Hello']);
  const owner = await openDecision(page);
  const guest = (await stack.join(api, 'reviewer', 'Ada')).page;
  const db = await connectTo(stack.server.dataDir);
  const stored = async () => (await noteStore(db).texts(basename(api))).decision;

  // Stands between Ada and her notes: it can pass everything, swallow what she sends, or refuse her.
  let line: 'open' | 'deaf' | 'cut' = 'open';
  let hangUp = async () => {};
  await guest.routeWebSocket(/\/yjs\/notes/, (socket) => {
    if (line === 'cut') return socket.close({ code: 1013 });
    const server = socket.connectToServer();
    socket.onMessage((message) => line === 'open' && server.send(message));
    hangUp = () => socket.close({ code: 1013 });
  });
  await guest.reload();
  const ada = await openDecision(guest);

  await typeAt(ada, 'End', 'middle!');
  await expectText(owner.editor, 'middle!');
  await expect(ada.section).toContainText('Saved');

  line = 'deaf';
  await guest.keyboard.press('Backspace');
  await expect(ada.section).toContainText('Saving…');
  expect(await stored()).toBe('middle!');

  line = 'cut';
  await hangUp();
  await typeAt(ada, 'Home', 'start ');
  await typeAt(owner, 'End', ' end');
  await expect(ada.section).toContainText('Offline');
  await guest.reload();
  await openDecision(guest);
  await expectText(ada.editor, 'start middle');
  await expect(ada.section).toContainText('Offline');

  line = 'open';
  for (const { editor } of [owner, ada]) await expectText(editor, 'start middle end');
  await expect(ada.section).toContainText('Saved');
  expect(await stored()).toBe('start middle end');
  await db.close();
});

test("a turn's note is plain text until someone opens it", async ({ stack, page }) => {
  const owner = await stack.open(['Hello', 'Goodbye']);
  await owner.start({ auto: true });
  await expect(owner.progress).toContainText('Complete');
  await expect(page.locator('.cm-editor')).toHaveCount(0);

  await owner.row(2).getByRole('button', { name: 'Add a note' }).click();
  await expect(page.getByRole('textbox', { name: 'Notes on turn 2' })).toBeFocused();
  await page.keyboard.insertText('<img src=x> is rude');
  await expect(owner.row(2)).toContainText('Saved');
  await expect(page.locator('.cm-editor')).toHaveCount(1);

  const viewer = await stack.join(owner.api, 'viewer', 'Ben');
  await expect(viewer.row(2)).toContainText('<img src=x> is rude');
  await expect(viewer.button('Add a note')).toHaveCount(0);

  await page.reload();
  const note = owner.row(2).getByRole('button', { name: '<img src=x> is rude' });
  await expect(note).toBeVisible();
  await expect(page.locator('.cm-editor')).toHaveCount(0);
  await note.click();
  await expect(page.getByRole('textbox', { name: 'Notes on turn 2' })).toBeFocused();
  await page.keyboard.insertText('!');
  await expect(viewer.row(2)).toContainText('is rude!');
});

test('what is typed before Yjs has arrived is kept and saved', async ({ stack, page }) => {
  const owner = await stack.open(['Hello']);
  let release!: () => void;
  const released = new Promise<void>((resolve) => (release = resolve));
  await page.route('**/*.js', async (route) => {
    const response = await route.fetch();
    if ((await response.text()).includes('Yjs was already imported')) await released;
    await route.fulfill({ response });
  });
  await page.reload();

  const { section, editor } = await openDecision(page);
  await editor.pressSequentially('Ship it');
  await expect(section).toContainText('Connecting…');
  release();
  await expect(section).toContainText('Saved');
  await page.keyboard.type(' now');
  const viewer = await stack.join(owner.api, 'viewer', 'Ben');
  await expect((await openDecision(viewer.page)).section).toContainText('Ship it now');
  await page.unrouteAll({ behavior: 'ignoreErrors' });
});
