import { readFileSync } from 'node:fs';
import { expect, test } from '@playwright/test';
import { expectAccessible, logIn } from '../support/browser.js';
import { startTestServer } from '../support/server.js';
import { makeDataset, runGates, tryThreePrompts, type Show } from '../support/walkthrough.js';

const casesIn = (path: string) =>
  Object.fromEntries(
    readFileSync(path, 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line))
      .map(({ id, checks }) => [id, checks]),
  );

test('the demo goes from thumbs-downs to a dataset, three variants, and a failing and a passing gate', async ({
  page,
}) => {
  test.slow();
  const server = await startTestServer({ demo: true, paceMs: 0 });
  const show: Show = async (name) => {
    if (name === 'add-cases' || name === 'checks') await expectAccessible(page);
  };
  try {
    await logIn(page, server);
    await makeDataset(page, show);
    await tryThreePrompts(page, show);
    await expect(page.getByRole('region', { name: 'Ranking' }).locator('tbody tr')).toContainText([
      /Check the policy\s*100%\s*Better/,
      /Never refund\s*64%\s*Cannot tell/i,
      /Small refunds only\s*64%\s*Cannot tell/i,
      /Control\s*36%/,
    ]);
    await expect(page.getByRole('region', { name: 'Conclusion' }).first()).toContainText('simulated models');

    // A check that is added afterwards is scored on the same runs, and what was typed outlives a reload.
    const runs = await server.api.get('/api/comparison-runs');
    const dialog = page.getByRole('dialog', { name: 'Add checks' });
    await page.getByRole('button', { name: 'Add checks…' }).click();
    await dialog.getByRole('button', { name: 'Add a check' }).click();
    await page.getByRole('menuitem', { name: 'Calls the tool', exact: true }).click();
    await dialog.getByLabel('Calls the tool').fill('lookup_order');
    await dialog.getByLabel('With these arguments').fill('{"orderId":');
    await dialog.getByRole('button', { name: 'Score the runs' }).click();
    await expect(dialog).toContainText('This is not a JSON object');
    await dialog.getByLabel('With these arguments').fill('{"orderId": "1042"}');
    await dialog.getByLabel('Where to look').selectOption('Turn 1');
    await page.reload();
    await page.getByRole('button', { name: 'Add checks…' }).click();
    await dialog.getByRole('button', { name: 'Score the runs' }).click();
    const added = page.getByRole('row', { name: /^Calls lookup_order with {"orderId":"1042"} \(turn 1\)/ });
    await expect(added.getByRole('cell')).toHaveText(Array(5).fill('1 of 11'));
    expect(await server.api.get('/api/comparison-runs')).toEqual(runs);

    const { file, before, after } = await runGates(page, server.dataDir, show);
    expect(before).toMatchObject({ code: 1, stderr: expect.stringContaining('passed 4 of 11 runs') });
    expect(before.stdout).toContain('| demo-rain-jacket | Failed\\: Never calls issue\\_refund.');
    expect(before.stdout).toContain('Simulated, not real models');
    expect(after).toMatchObject({ code: 0, stderr: expect.stringContaining('The gate passed.') });
    expect(casesIn('docs/examples/refunds.jsonl')).toEqual(casesIn(file));
  } finally {
    await server.dispose();
  }
});
