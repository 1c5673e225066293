// Takes the pictures of docs/walkthrough.md by following its steps in the demo, and saves the dataset that they make
// in docs/examples: node --import tsx scripts/screenshot.js
import { spawnSync } from 'node:child_process';
import { copyFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { chromium } from '@playwright/test';
import { LAX_RULE, STRICT_RULE } from '../server/example/prompt.js';
import { logIn, newPerson } from '../tests/support/browser.js';
import { BUILT, startProcess } from '../tests/support/process.js';
import { runPageOn } from '../tests/support/run-page.js';
import { scratchFolder } from '../tests/support/server.js';
import { makeDataset, runGates, tryThreePrompts } from '../tests/support/walkthrough.js';
import { findChromium } from './chromium.js';
import { build, ROOT } from './setup.js';

const WINDOW = { viewport: { width: 1440, height: 900 }, reducedMotion: 'reduce' };

/** Saves the page, or the `clip` rectangle of it, as docs/images/<name>.png. */
async function takePicture(page, name, clip) {
  const path = join(ROOT, 'docs/images', `${name}.png`);
  await page.screenshot({ path, clip, animations: 'disabled' });
  const shrunk = spawnSync('convert', [path, '-strip', '+dither', '-colors', '256', `PNG8:${path}`]);
  const hint = shrunk.status === 0 ? '' : ' With ImageMagick installed, it would be smaller.';
  console.log(`Wrote ${path}, ${Math.round(statSync(path).size / 1000)} kB.${hint}`);
}

/** A rectangle in the middle of the window, from `top` down to `bottom`. */
function centred(width, top, bottom) {
  return { x: (WINDOW.viewport.width - width) / 2, y: top, width, height: bottom - top };
}

async function writeComment(page, text) {
  await page.keyboard.type(text);
  await page.keyboard.press('Control+Enter');
  await page.getByRole('article').getByText(text.slice(-20)).waitFor();
}

/** The owner makes a link for `role`, and a guest joins through it in a browser of their own. */
async function invite(owner, role, name) {
  await owner.button('Share').click();
  await owner.page.getByRole('radio', { name: new RegExp(`^${role}`) }).check();
  await owner.button('Create link').click();
  const link = await owner.page.getByRole('textbox', { name: `${role} link` }).inputValue();
  await owner.page.keyboard.press('Escape');

  const guest = runPageOn(await newPerson(owner.page.context().browser(), WINDOW));
  await guest.page.goto(link);
  await guest.page.getByLabel('Your name').fill(name);
  await guest.button('Join').click();
  return guest;
}

async function findSession({ page }) {
  await page.getByRole('link', { name: /pull up order 1042/ }).waitFor();
  await page.getByRole('link', { name: 'See the session' }).waitFor();
  await takePicture(page, 'sessions', centred(1280, 52, 478));
  await page.getByRole('link', { name: 'See the session' }).click();
  await page.getByText(/I've refunded/).waitFor();
  await page.getByRole('link', { name: /^Experiment on/ }).waitFor();
  await takePicture(page, 'session', centred(1440, 46, 830));
}

async function createRun({ page, button }) {
  await page.getByRole('link', { name: 'Compare this session' }).click();
  const prompt = page.getByLabel('Variant’s system prompt');
  await prompt.fill((await prompt.inputValue()).replace(LAX_RULE, STRICT_RULE));
  await page.getByLabel('What should the change fix?').fill('No refunds that the policy excludes');
  await page.getByRole('group', { name: 'Edit 1 of the prompt' }).waitFor();
  await page.getByText(/Likely cost/).waitFor();
  const section = page.getByRole('group', { name: 'System prompt', exact: true });
  await section.evaluate((element) => element.scrollIntoView({ block: 'center' }));
  const { y, height } = await section.boundingBox();
  await takePicture(page, 'form', centred(880, y + 2, y + height + 12));
  await button('Create comparison').click();
}

async function showSecondTurn({ page, row }) {
  const url = new URL(page.url());
  url.searchParams.set('turn', '1');
  await page.goto(url.href);
  await row(2)
    .getByText(/Shall I/)
    .waitFor();
  await page.mouse.move(0, 0);
}

async function playRun(owner) {
  await owner.button('Start').click();
  await owner.progress.getByText('Complete').waitFor();
  await showSecondTurn(owner);
  await owner.page.locator('canvas').waitFor();
  await takePicture(owner.page, 'run');
}

async function discuss(owner) {
  const reviewer = await invite(owner, 'Reviewer', 'Reviewer');
  await reviewer
    .cell('Control', 2)
    .getByText(/I've refunded/)
    .click({ clickCount: 3 });
  await reviewer.button('Comment on the selection').click();
  await reviewer.button('wrong tool').click();
  await reviewer.page.getByRole('textbox', { name: 'Comment' }).focus();
  await writeComment(
    reviewer.page,
    'Delivered 47 days ago, and our window is 30. It never looked at the policy.',
  );

  await owner.page.getByRole('tab', { name: 'Comments' }).click();
  await owner.button('Reply…').click();
  await writeComment(owner.page, 'With the new prompt it checks first, and offers store credit instead.');

  await owner.page.getByTitle('Show it in the run').click();
  await owner.page.mouse.move(0, 0);
  await owner.page.getByText('is writing').first().waitFor({ state: 'hidden' });
  await reviewer
    .cell('Variant', 2)
    .getByText(/Shall I/)
    .hover();
  await owner.page.locator('[data-pointer=Reviewer]').waitFor();
  await takePicture(owner.page, 'review');
  await reviewer.page.close();
}

async function vote(owner) {
  const { page } = await invite(owner, 'Blind voter', 'Voter');
  await page.getByRole('heading', { name: 'Turn 1:' }).waitFor();
  await page.keyboard.press('t');
  for (const turn of [2, 3]) {
    await page.getByRole('heading', { name: `Turn ${turn}:` }).waitFor();
    if (turn === 2) await takePicture(page, 'vote', centred(1120, 52, 670));
    const left = await page.getByRole('region', { name: 'Left answer' }).innerText();
    await page.keyboard.press(left.includes('store credit') ? 'ArrowLeft' : 'ArrowRight');
  }
  await page.getByText('Your votes are in').waitFor();
  await page.close();

  await owner.page.getByRole('link', { name: 'Vote', exact: true }).click();
  await owner.button('Reveal votes').click();
  await owner.button('Reveal').click();
  await owner.page.getByRole('heading', { name: 'Variant preferred' }).waitFor();
  await owner.page.getByRole('link', { name: 'Open the run' }).click();
  await owner.button('Write the decision').waitFor();
}

/** The parts of the window that the pictures of whole pages keep. */
const CLIPS = {
  feedback: centred(1280, 52, 900),
  dataset: centred(1280, 52, 900),
  experiment: centred(1280, 96, 630),
};

async function followFeedbackToGate({ page }, dataDir) {
  const show = async (name, part) => {
    await part?.scrollIntoViewIfNeeded();
    await page.mouse.move(0, 0);
    await takePicture(page, name, part ? await part.boundingBox() : CLIPS[name]);
  };
  await makeDataset(page, show);
  await tryThreePrompts(page, show);
  const { file, before, after } = await runGates(page, dataDir, show);
  copyFileSync(file, join(ROOT, 'docs/examples/refunds.jsonl'));
  console.log(before.stdout, before.stderr, after.stderr);
}

async function decide(owner) {
  const { page, button } = owner;
  await showSecondTurn(owner);
  await button('Write the decision').click();
  await page.getByRole('textbox', { name: 'Decision' }).click();
  await page.keyboard.type(
    'The new prompt checks the refund policy first. Ship it, if it still gives the refunds that are due.',
  );
  await page.getByText('Saved', { exact: true }).waitFor();
  await takePicture(page, 'decision', centred(1440, 46, 600));
  await button('Report').click();
  await page.getByRole('menuitem', { name: 'Copy for a pull request' }).waitFor();
}

build();
const dataDir = scratchFolder();
const server = await startProcess({ dataDir, entry: BUILT, args: ['--demo'] });
const browser = await chromium.launch({ executablePath: findChromium() });
try {
  const owner = runPageOn(await newPerson(browser, WINDOW));
  await logIn(owner.page, server);
  await findSession(owner);
  await createRun(owner);
  await playRun(owner);
  await discuss(owner);
  await vote(owner);
  await decide(owner);
  await owner.page.keyboard.press('Escape');
  await followFeedbackToGate(owner, dataDir);
} finally {
  await browser.close();
  await server.kill();
  rmSync(dataDir, { recursive: true, force: true });
}
