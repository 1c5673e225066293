import { expect, type Page } from '@playwright/test';
import { logIn, newPerson } from '../support/browser.js';
import { addMember } from '../support/members.js';
import { expectAccessibleInBothThemes, test } from '../support/run-page.js';

const SENTENCE = 'The parcel left the warehouse on Monday and should arrive before the weekend. ';
const turns = (count: number) =>
  Array.from({ length: count }, (_, index) => ({
    user: `Question ${index + 1}`,
    reply: `${SENTENCE.repeat(3)}Ask for voucher${index + 1} at the desk.`,
    tool: { name: 'lookup', input: { order: 1000 + index }, output: 'shipped' },
  }));

async function playedRun(stack, count: number) {
  const owner = await stack.open(turns(count));
  await stack.server.api.post(`${owner.api}/start`, { autoRun: true });
  await expect(owner.progress).toContainText('Complete');
  await owner.page.goto(owner.page.url().split('?')[0]);
  return owner;
}

const presentation = (page: Page) => page.getByRole('status', { name: 'Presentation' });
const scrollTop = ({ scroller }) => scroller.evaluate((element) => element.scrollTop);
const lookupIn = (room, turn: number) => room.cell('Original', turn).getByRole('button', { name: /^lookup/ });
const highlighted = (page: Page) =>
  page.evaluate(() =>
    [...CSS.highlights]
      .filter(([name]) => name.startsWith('selected-by'))
      .flatMap(([, ranges]) => [...ranges].map(String)),
  );

/** How far a turn's top is below the top of the scroller. */
async function offsetOf(room, turn: number) {
  const [row, frame] = await Promise.all([room.row(turn).boundingBox(), room.scroller.boundingBox()]);
  return row.y - frame.y;
}

const expectLevel = (follower, presenter, turn: number) =>
  expect
    .poll(async () => Math.abs((await offsetOf(follower, turn)) - (await offsetOf(presenter, turn))))
    .toBeLessThan(12);

function boxOfWord(room, word: string) {
  return room.cell('Original', 1).evaluate((cell, word) => {
    const walker = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT);
    while (walker.nextNode() && !walker.currentNode.textContent!.includes(word));
    const [range, at] = [new Range(), walker.currentNode.textContent!.indexOf(word)];
    range.setStart(walker.currentNode, at);
    range.setEnd(walker.currentNode, at + word.length);
    return range.getBoundingClientRect().toJSON();
  }, word);
}

test('people see who is where, and pointers and selections hold at another window size', async ({
  stack,
  page,
}) => {
  const owner = await playedRun(stack, 3);
  const guest = await stack.join(owner.api, 'viewer', '<b>Ada</b>');
  await guest.page.setViewportSize({ width: 900, height: 900 });
  await expect(guest.button('2 people here')).toBeVisible();
  await expect(guest.button('Present')).toBeHidden();

  await guest.page.keyboard.press('j');
  await expect(
    page.getByRole('group', { name: 'On turn 2' }).getByRole('img', { name: '<b>Ada</b>' }),
  ).toBeVisible();
  await owner.button('2 people here').click();
  await expect(page.getByRole('list', { name: 'People here' })).toContainText('<b>Ada</b> Turn 2');
  await expectAccessibleInBothThemes(page);
  await page.keyboard.press('Escape');
  await guest.page.keyboard.press('k');

  const word = await boxOfWord(owner, 'voucher1');
  await page.mouse.dblclick(word.x + word.width / 2, word.y + word.height / 2);
  await expect
    .poll(async () => (await highlighted(guest.page)).map((text) => text.trim()))
    .toEqual(['voucher1']);
  const pointer = guest.page.locator('[data-pointer="Owner"]');
  const isOnWord = async () => {
    const [tip, { left, right, top, bottom }] = [
      await pointer.boundingBox(),
      await boxOfWord(guest, 'voucher1'),
    ];
    return tip!.x >= left && tip!.x <= right && tip!.y >= top && tip!.y <= bottom;
  };
  await expect.poll(isOnWord).toBe(true);

  const fontSize = () =>
    guest.cell('Original', 1).evaluate((cell) => parseFloat(getComputedStyle(cell).fontSize));
  const usual = await fontSize();
  await guest.button('Large type').click();
  await expect.poll(fontSize).toBeGreaterThan(usual * 1.3);
  await expect.poll(isOnWord).toBe(true);

  await page.getByRole('link', { name: 'Runs' }).first().click();
  await expect(guest.button('1 person here')).toBeVisible();
  await expect(pointer).toBeHidden();
  expect(await highlighted(guest.page)).toEqual([]);
});

test('followers track the presenter, leave by scrolling, rejoin, and take over', async ({ stack, page }) => {
  const owner = await playedRun(stack, 9);
  const ada = await stack.join(owner.api, 'reviewer', 'Ada');
  await owner.button('Present').click();
  await expect(presentation(ada.page)).toContainText('Following Owner');
  await expect(presentation(page)).toContainText('1 following');

  for (let i = 0; i < 3; i++) await page.keyboard.press('j');
  await page.keyboard.press('d');
  await lookupIn(owner, 4).click();
  await expect(ada.page).toHaveURL(/turn=3/);
  await expect(ada.page.getByRole('switch', { name: 'Word diff' })).toBeChecked();
  await expect(lookupIn(ada, 4)).toHaveAttribute('aria-expanded', 'true');
  await expectLevel(ada, owner, 4);
  await expectAccessibleInBothThemes(ada.page);

  await test.step('a late joiner on a phone lands on the same turn', async () => {
    const late = await stack.join(owner.api, 'viewer', 'Ben');
    await late.page.setViewportSize({ width: 390, height: 800 });
    await expect(late.row(4).getByText('Question 4', { exact: true })).toBeInViewport();
    await expect(lookupIn(late, 4)).toHaveAttribute('aria-expanded', 'true');
    await expect(presentation(late.page)).toContainText('Following Owner');
    await expect(late.button('Ask for control')).toBeHidden();
    await late.page.close();
  });

  await test.step('scrolling away leaves, and one click rejoins', async () => {
    await ada.scroller.hover();
    await ada.page.mouse.wheel(0, -10_000);
    await expect(presentation(ada.page)).toContainText('Owner is presenting');
    await expect(presentation(page)).toContainText('nobody following');
    const before = await scrollTop(owner);
    await page.mouse.wheel(0, 130);
    await expect.poll(() => scrollTop(owner)).toBe(before + 130);
    await expect.poll(() => scrollTop(ada)).toBe(0);
    await ada.button('Rejoin').click();
    await expectLevel(ada, owner, 5);
  });

  await test.step('into a trace and back', async () => {
    const left = await offsetOf(owner, 5);
    await owner.cell('Original', 5).hover();
    await page.getByRole('link', { name: 'Open the original trace of turn 5' }).click();
    await expect(ada.page).toHaveURL(/\/traces\//);
    await page.getByRole('treeitem').last().click();
    await expect(ada.page.getByRole('treeitem').last()).toHaveAttribute('aria-selected', 'true');
    await expect(presentation(page)).toContainText('1 following');

    await page.getByRole('link', { name: 'Back to the room' }).click();
    await expect(lookupIn(ada, 4)).toHaveAttribute('aria-expanded', 'true');
    await expect(ada.page.getByRole('switch', { name: 'Word diff' })).toBeChecked();
    await expect.poll(async () => Math.abs((await offsetOf(owner, 5)) - left)).toBeLessThan(3);
    await expectLevel(ada, owner, 5);
  });

  await test.step('control is asked for, handed over, and freed', async () => {
    await ada.button('Ask for control').click();
    await expect(presentation(page)).toContainText('Ada asks for control');
    await owner.button('Hand over').click();
    await expect(presentation(page)).toContainText('Following Ada');
    await ada.page.keyboard.press('d');
    await expect(page.getByRole('switch', { name: 'Word diff' })).not.toBeChecked();

    await owner.cell('Original', 5).hover();
    await page.getByRole('link', { name: 'Open the original trace of turn 5' }).click();
    await expect(presentation(page)).toContainText('Ada is presenting');
    await owner.button('Rejoin').click();
    await expect(page).toHaveURL(/\/runs\//);

    await ada.page.close();
    await expect(presentation(page)).toContainText('Ada was presenting, and is disconnected');
    await expect(owner.button('Present')).toBeVisible();
  });
});

test('the banner tells of a lost connection, its return, and a revoked link', async ({ stack, page }) => {
  const owner = await playedRun(stack, 2);
  const guest = await stack.join(owner.api, 'viewer', 'Ada');
  const banner = guest.page.getByRole('status', { name: 'Connection' });
  await owner.button('Present').click();
  await expect(presentation(guest.page)).toContainText('Following Owner');

  await stack.server.stop();
  await expect(banner).toContainText('Connection lost');
  await expectAccessibleInBothThemes(guest.page);
  stack.server = await stack.server.restart();
  await expect(banner).toContainText('Back online');
  await expect(presentation(guest.page)).toContainText('Following Owner');
  await expect(guest.cell('Control', 2).locator('[data-anchor*=":text:"]')).toHaveText(
    'base-model heard: Question 2',
  );

  await guest.page.context().setOffline(true);
  await expect(banner).toContainText('Connection lost');
  const { links } = await stack.server.api.get(`${owner.api}/links`);
  await stack.server.api.delete(`/api/links/${links[0].id}`);
  await guest.page.context().setOffline(false);
  await expect(guest.page.getByText(/revoked/).first()).toBeVisible();

  await stack.server.api.delete(owner.api);
  await expect(page.getByText(/was deleted/).first()).toBeVisible();
});

test('following waits for a writer, and holds through reloads and restarts', async ({ stack, page }) => {
  const owner = await playedRun(stack, 2);
  const ada = await stack.join(owner.api, 'reviewer', 'Ada');
  await owner.button('Present').click();
  await expect(presentation(ada.page)).toContainText('Following Owner');

  // That her page did not move means something only once the news has reached it.
  const heard: string[] = [];
  ada.page.on('websocket', (socket) =>
    socket.on(
      'framereceived',
      ({ payload }) => String(payload).includes('["presentation"') && heard.push(String(payload)),
    ),
  );
  await ada.page.reload();

  await test.step('a follower who writes the decision is moved only afterwards', async () => {
    await page.getByRole('tab', { name: 'Decision' }).click();
    const decision = ada.page.getByRole('textbox', { name: 'Decision' });
    await decision.click();
    await ada.page.keyboard.type('Half a');
    await owner.cell('Original', 1).hover();
    await page.getByRole('link', { name: 'Open the original trace of turn 1' }).click();
    await expect.poll(() => heard.at(-1)).toContain('"traceId"');
    await expect(presentation(ada.page)).toContainText('paused while you write');
    await ada.page.keyboard.type(' sentence');
    await expect(decision).toContainText('Half a sentence');
    await decision.blur();
    await expect(ada.page).toHaveURL(/\/traces\//);
    await page.getByRole('link', { name: 'Back to the room' }).click();
    await expect(decision).toContainText('Half a sentence');
  });

  await test.step('the presenter reloads, and goes on where they were', async () => {
    await lookupIn(owner, 1).click();
    await expect(lookupIn(ada, 1)).toHaveAttribute('aria-expanded', 'true');
    await page.reload();
    await expect(presentation(page)).toContainText('You are presenting · 1 following');
    await expect(lookupIn(owner, 1)).toHaveAttribute('aria-expanded', 'true');
    await page.keyboard.press('d');
    await expect(ada.page.getByRole('switch', { name: 'Word diff' })).toBeChecked();
  });

  await test.step('someone who stopped following stays stopped', async () => {
    await ada.button('Stop following').click();
    const restart = async () => {
      await stack.server.stop();
      await expect(ada.page.getByRole('status', { name: 'Connection' })).toContainText('Connection lost');
      stack.server = await stack.server.restart();
      await expect(owner.button('2 people here')).toBeVisible();
    };
    for (const interrupt of [() => page.reload(), () => ada.page.reload(), restart]) {
      heard.length = 0;
      await interrupt();
      await expect.poll(() => heard.at(-1)).toMatch(/"presenterId":"/);
      await expect(presentation(ada.page)).toContainText('Owner is presenting');
      await expect(presentation(page)).toContainText('nobody following');
    }
  });

  await page.getByRole('link', { name: 'Settings' }).click();
  await expect(presentation(ada.page)).toContainText('Owner is no longer presenting');
});

test('lost access is called that on any page, whatever ended it', async ({ stack, page, browser }) => {
  const owner = await playedRun(stack, 1);
  const { server } = stack;
  const revoke = async (api: string) =>
    server.api.delete(`/api/links/${(await server.api.get(`${api}/links`)).links[0].id}`);
  const guest = await stack.join(owner.api, 'viewer', 'Ada');
  const other = await stack.open(['another']);
  const { token } = await server.api.post(`${other.api}/links`, { role: 'viewer' });
  await guest.page.request.post(`${server.url}/api/join`, {
    data: { token },
    headers: { origin: server.url },
  });

  await guest.cell('Original', 1).hover();
  await guest.page.getByRole('link', { name: 'Open the original trace of turn 1' }).click();
  await expect(guest.button('1 person here')).toBeVisible();
  await revoke(owner.api);
  const banner = guest.page.getByRole('status', { name: 'Connection' });
  await expect(banner).toContainText('You no longer have access to this run');

  await guest.page.getByRole('link', { name: 'Your reviews' }).click();
  await expect(guest.page.getByRole('region', { name: 'Runs' }).getByRole('link')).toHaveText([/^another/]);
  await revoke(other.api);
  await expect(guest.page.getByRole('alert', { name: 'Connection' })).toContainText(
    'You no longer have access',
  );
  await expectAccessibleInBothThemes(guest.page);

  const member = await addMember(server);
  const members = await newPerson(browser, { reducedMotion: 'reduce' });
  await logIn(members, member);
  await members.goto(page.url());
  await expect(other.button('2 people here')).toBeVisible();
  await server.api.delete(`/api/members/${member.id}`);
  await expect(members.getByRole('status', { name: 'Connection' })).toContainText(
    'You are no longer logged in',
  );
  await expect(members.getByRole('heading', { name: 'another' })).toBeVisible();
  await members.context().close();
});
