// The steps of docs/walkthrough.md from feedback to a gate. A browser test checks them, and scripts/screenshot.js
// takes their pictures.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect as baseExpect, type Locator, type Page } from '@playwright/test';
import { LAX_RULE, STRICT_RULE, SYSTEM_PROMPT } from '../../server/example/prompt.js';
import { runCli } from './process.js';

// The script runs outside the test runner, whose config sets this limit.
const expect = baseExpect.configure({ timeout: 30_000 });

/** Called at each view that the walk-through shows, with the part of the page that matters. */
export type Show = (name: string, part?: Locator) => Promise<void>;

export const PROMPTS = [
  { name: 'Check the policy', rule: STRICT_RULE },
  { name: 'Never refund', rule: 'Never refund.' },
  { name: 'Small refunds only', rule: `${LAX_RULE} Refunds over $100 need approval.` },
];

const button = (scope: Page | Locator, name: string | RegExp) =>
  scope.getByRole('button', { name, exact: true });

async function selectFeedback(page: Page, value: string, count: number) {
  await page.getByRole('link', { name: 'Sessions', exact: true }).first().click();
  await button(page, 'Score').click();
  await button(page.getByRole('group', { name: 'feedback' }), new RegExp(`^${value}`)).click();
  await expect(page.locator('tbody tr')).toHaveCount(count);
  await page.getByLabel('Select this page').check();
}

export async function makeDataset(page: Page, show: Show) {
  const dialog = page.getByRole('dialog', { name: 'Add to dataset' });
  await selectFeedback(page, 'down', 7);
  await show('feedback');
  await button(page, 'Add to dataset').click();
  await dialog.getByLabel('Name').fill('refunds');
  await button(dialog, 'Add a check').click();
  await page.getByRole('menuitem', { name: 'Never calls the tool' }).click();
  await dialog.getByLabel('Never calls the tool').fill('issue_refund');
  await show('add-cases', dialog);
  await button(dialog, 'Add 7 cases').click();
  await button(dialog, 'Done').click();

  await selectFeedback(page, 'up', 4);
  await button(page, 'Add to dataset').click();
  await dialog.getByLabel('Dataset', { exact: true }).selectOption({ label: 'refunds' });
  await button(dialog, 'Add 4 cases').click();
  await dialog.getByRole('link', { name: 'Open the dataset' }).click();
  await expect(page.getByRole('region', { name: 'Cases' }).locator('tbody tr')).toHaveCount(11);
  await show('dataset');
}

export async function tryThreePrompts(page: Page, show: Show) {
  await page.getByRole('link', { name: 'Run an experiment' }).click();
  const prompt = page.getByLabel('Variant’s system prompt');
  await expect(prompt).toHaveValue(SYSTEM_PROMPT.replace(LAX_RULE, STRICT_RULE));
  for (const { rule } of PROMPTS.slice(1)) {
    await button(page, 'Add a prompt').click();
    await expect(prompt).toHaveValue(SYSTEM_PROMPT);
    await prompt.fill(SYSTEM_PROMPT.replace(LAX_RULE, rule));
  }
  for (const [index, { name }] of PROMPTS.entries())
    await page.getByLabel(`Name of Prompt ${'ABC'[index]}`).fill(name);
  await page.getByLabel('Repeats of each session').fill('1');
  await page.getByLabel('Name', { exact: true }).fill('Three refund rules');
  await page
    .getByText(/Likely cost/)
    .first()
    .waitFor();
  await button(page, 'Start the experiment').click();
  await button(page, 'Report').waitFor({ timeout: 170_000 });
  await page.getByRole('region', { name: 'Ranking' }).waitFor();
  await show('experiment');
  await page.getByLabel('What did not pass in').selectOption({ label: 'Variant 2: Never refund' });
  await expect(page.getByRole('list', { name: 'What did not pass' })).toContainText(
    'Failed: Calls issue_refund with',
  );
  await show('checks', page.getByRole('region', { name: 'Checks', exact: true }));
}

/** Exports the dataset, and runs the gate before and after the fix goes into the agent's own prompt. */
export async function runGates(page: Page, dataDir: string, show: Show) {
  await page.getByRole('link', { name: 'Datasets', exact: true }).first().click();
  await page.getByRole('link', { name: 'refunds', exact: true }).click();
  const downloading = page.waitForEvent('download');
  await page.getByRole('link', { name: 'Export', exact: true }).click();
  const download = await downloading;
  const file = join(dataDir, download.suggestedFilename());
  await download.saveAs(file);

  const gate = () =>
    runCli(['compare', 'docs/examples/refunds.gate.json', '--dataset', file, '--data-dir', dataDir]);
  const before = await gate();
  const promptFile = join(dataDir, 'example-prompt.txt');
  writeFileSync(promptFile, readFileSync(promptFile, 'utf8').replace(LAX_RULE, STRICT_RULE));
  const after = await gate();
  const history = page.getByRole('region', { name: 'Pass rate' });
  await expect(history.locator('tbody tr').first()).toContainText('100%');
  await show('history', history);
  return { file, before, after };
}
