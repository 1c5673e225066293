import { readFileSync } from 'node:fs';
import { expect, type Page } from '@playwright/test';
import { recordSession } from '../support/recording.js';
import { expectAccessibleInBothThemes, test } from '../support/run-page.js';

const refund = (order: string, output: unknown = { amount: 49.99 }) => [
  {
    user: `Refund <b>${order}</b>`,
    tool: { name: 'refund', input: { order }, output },
    reply: 'I refunded $49.99.',
  },
];
const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true });

test('a thumbs-down becomes a case, which is edited, outlives its session and is charted', async ({
  stack,
  page,
}) => {
  const { server, agent } = stack;
  agent.script = (turn) => turn.say(turn.model === 'new-model' ? 'I refunded $24.50.' : 'I refunded $49.99.');
  await recordSession(server, '..', refund('A-1'));
  await server.api.post('/api/scores', {
    sessionId: '..',
    name: 'feedback',
    value: 'down',
    comment: 'Too much',
  });
  await page.goto(`${server.url}/session?id=..`);
  const dialog = page.getByRole('dialog');
  await button(page, 'Add to dataset').click();
  await expect(dialog).toBeVisible();
  await page.mouse.click(5, 5);
  await expect(dialog).toBeHidden();
  await button(page, 'Add to dataset').dblclick();
  await expect(dialog).toContainText('feedback: down');
  await expect(dialog.getByRole('checkbox', { name: /^Calls refund with/ })).not.toBeChecked();
  await dialog.getByLabel('Name', { exact: true }).fill('Refunds');
  await dialog.getByLabel('What it should have said').fill('I refunded $24.50.');
  await expect(dialog.getByRole('checkbox', { name: /^Says "24.50"/ })).toBeChecked();
  await page.reload();
  await button(page, 'Add to dataset').click();
  await dialog.getByRole('checkbox', { name: /^Never says "49.99"/ }).uncheck();
  await expectAccessibleInBothThemes(page);
  await button(page, 'Add 1 case').dblclick();
  await expect(dialog).toContainText('1 case is in Refunds');
  await button(page, 'Done').click();

  await button(page, 'More actions').click();
  await page.getByRole('menuitem', { name: 'Delete session' }).click();
  await expect(dialog.getByRole('list', { name: 'Cases that copy it' })).toContainText('Refunds');
  await button(page, 'Delete').click();
  await expect(page.getByText('Session deleted')).toBeVisible();
  await page.getByRole('link', { name: 'Datasets' }).click();
  await page.getByRole('link', { name: 'Refunds' }).click();
  await page.getByRole('link', { name: 'Refund <b>A-1</b>' }).click();
  await page.getByRole('textbox', { name: 'User', exact: true }).fill('Refund half of A-1');
  await page.getByRole('switch', { name: /^Required/ }).click();
  await page.reload();
  await expect(page.getByText('Its session is not on this server')).toBeVisible();
  await expectAccessibleInBothThemes(page);
  const [{ id }] = await server.api.get('/api/datasets');
  await server.api.patch(`/api/datasets/${id}/case?caseId=..`, { note: 'Meanwhile' });
  await button(page, 'Save').click();
  await expect(page.getByRole('alert')).toContainText('Someone has changed this case');
  await button(page, 'Save over their change').click();
  await expect(page.getByRole('row', { name: /Refund half of A-1 Required/ })).toContainText('Says "24.50"');

  await page.getByRole('link', { name: 'Run an experiment' }).click();
  await page.getByLabel('Variant’s model').fill('new-model');
  await expect(page.getByText('Each case is judged by its own checks')).toBeVisible();
  await button(page, 'Start the experiment').click();
  await expect(page.getByText(/Refunds\s*, version 3/)).toBeVisible();
  await expect(page.getByRole('button', { name: 'Report' })).toBeVisible();
  await page.getByRole('link', { name: 'Refunds' }).click();
  const history = page.getByRole('region', { name: 'Pass rate' });
  await expect(history.getByRole('row').last()).toContainText(/0%\s*\(0 of 2\)\s*100%\s*\(2 of 2\)/);
  for (const [commit, controlModel] of [
    ['1a2b3c4', undefined],
    ['5d6e7f8', 'new-model'],
  ]) {
    const config = await server.api.post('/api/comparison-config', { controlModel, variants: [] });
    await server.api.post('/api/experiments', { datasetId: id, configId: config.id, commit });
  }
  await expect(history.getByRole('row', { name: /5d6e7f8/ })).toContainText('100%');
  await history.getByText('By commit').click();
  await expect(history.getByRole('figure', { name: /by commit/ })).toBeVisible();
  await expectAccessibleInBothThemes(page);

  const [{ id: runId }] = await server.api.get('/api/comparison-runs');
  await page.goto(`${server.url}/runs/${runId}`);
  await button(page, 'More about this run').click();
  await page.getByRole('menuitem', { name: 'Add to dataset…' }).click();
  await dialog.getByLabel('Dataset').selectOption('A new dataset');
  await dialog.getByLabel('Name', { exact: true }).fill('From a run');
  await dialog.getByLabel('Propose checks from').selectOption('control');
  await expect(dialog.getByRole('checkbox', { name: /^Says "24.50"/ })).toBeChecked();
  await button(page, 'Add 1 case').click();
  await page.getByRole('link', { name: 'Open the dataset' }).click();
  await expect(page.getByRole('row', { name: /Refund half of A-1/ })).toContainText('Says "24.50"');
});

test('a kind of failure becomes a dataset in one click, which takes written cases and a file', async ({
  stack,
  page,
}) => {
  const { server } = stack;
  for (const order of ['A-1', 'A-2'])
    await recordSession(server, order, refund(order, 'Error: no such order'));
  await recordSession(server, 'fine', ['Hello']);
  const { jobId } = await server.api.post('/api/analyze-all-sessions', {
    sessionIds: ['A-1', 'A-2', 'fine'],
    background: true,
  });
  await page.goto(`${server.url}/analyses/${jobId}`);
  const group = page.getByRole('region', { name: 'refund failed' });
  await expect(group.getByRole('link')).toHaveText(['Refund <b>A-1</b>', 'Refund <b>A-2</b>']);
  await expectAccessibleInBothThemes(page);
  await group.getByRole('button', { name: 'Make a dataset' }).dblclick();
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('refund failed');
  await expect(page.getByRole('cell', { name: 'No tool fails' })).toHaveCount(2);
  expect(await server.api.get('/api/datasets')).toHaveLength(1);

  await page.getByRole('link', { name: 'Write a case' }).click();
  await page.getByLabel('Id', { exact: true }).fill('written');
  await page.getByRole('textbox', { name: 'User', exact: true }).fill('Is anyone there?');
  await button(page, 'Save').click();
  await expect(page.getByRole('link', { name: 'Is anyone there?' })).toBeVisible();

  const [download] = await Promise.all([
    page.waitForEvent('download'),
    page.getByRole('link', { name: 'Export' }).click(),
  ]);
  expect(download.suggestedFilename()).toBe('refund failed.jsonl');
  const file = `${readFileSync(await download.path(), 'utf8').replace('anyone', 'somebody')}{"id":"empty","messages":[]}\n`;
  await button(page, 'More actions').click();
  await page.getByRole('menuitem', { name: 'Import cases…' }).click();
  await page
    .getByLabel('File', { exact: true })
    .setInputFiles({ name: 'cases.jsonl', mimeType: 'text/plain', buffer: Buffer.from(file) });
  await button(page, 'Import').click();
  await expect(page.getByRole('dialog')).toContainText('Line 4, case "empty" was left out');
  await button(page, 'Done').click();
  await expect(page.getByRole('link', { name: 'Is somebody there?' })).toBeVisible();
});
