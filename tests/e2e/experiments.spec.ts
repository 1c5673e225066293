import { expect, test as plain } from '@playwright/test';
import { logIn } from '../support/browser.js';
import { recordSession } from '../support/recording.js';
import { expectAccessibleInBothThemes, test } from '../support/run-page.js';
import { startTestServer } from '../support/server.js';
import { gate } from '../support/town-agent.js';

plain('the demo goes from a selection of sessions to a conclusion', async ({ page }) => {
  const server = await startTestServer({ demo: true, paceMs: 0 });
  try {
    await logIn(page, server);
    const sessions = await server.api.get('/api/sessions?tool=issue_refund');
    await page.goto(
      `${server.url}/experiments/new?${sessions.map((it) => `session=${it.session_id}`).join('&')}`,
    );
    await expect(page.getByLabel('Never calls the tool')).toHaveValue('issue_refund');
    await expect(page.getByText(/Likely cost on simulated-large: about \$/)).toBeVisible();
    await expectAccessibleInBothThemes(page);
    await page.getByRole('button', { name: 'Start the experiment' }).click();

    const conclusion = page.getByRole('region', { name: 'Conclusion' });
    await expect(page.getByRole('button', { name: 'Report' })).toBeVisible();
    await expect(conclusion).toContainText('The variant is better: it won 7, tied 4 and lost 0');
    await expect(conclusion).toContainText('simulated models');
    await expect(page.getByRole('row', { name: /pass\^2/ })).toBeVisible();
    await expect(page.getByRole('region', { name: 'By session' }).locator('canvas')).toBeVisible();
    await expectAccessibleInBothThemes(page);
  } finally {
    await server.dispose();
  }
});

test('progress is live, the worst session comes first and opens its room', async ({ stack, page }) => {
  const slow = gate();
  stack.agent.script = async (turn) => {
    if (turn.text === 'slow') await turn.hold(slow);
    if (turn.model === 'new-model' && turn.text.includes('broken')) throw new Error('out of <b>order</b>');
    turn.say(turn.model === 'new-model' && turn.text === 'rude' ? 'No.' : 'Please wait.');
  };
  for (const text of ['fine', 'slow', 'rude', '<i>broken</i>'])
    await recordSession(stack.server, text, [text]);
  await page.goto(`${stack.server.url}/experiments/new?session=fine&session=slow&session=rude&session=ghost`);
  await page.getByRole('button', { name: 'Add a session' }).click();
  await page.getByRole('dialog').getByRole('button', { name: '<i>broken</i>' }).click();
  await page.getByLabel('Variant’s model').fill('new-model');
  await page.getByRole('button', { name: 'Add a check' }).click();
  await page.getByRole('menuitem', { name: 'Says', exact: true }).click();
  await page.getByLabel('Says').fill('please');
  await page.getByLabel('Repeats of each session').fill('1');
  await page.getByLabel('Name', { exact: true }).fill('Manners');

  const start = page.getByRole('button', { name: 'Start the experiment' });
  await start.click();
  await expect(page.getByRole('alert')).toContainText('ghost');
  await page.getByRole('button', { name: 'Leave out ghost' }).click();
  await start.click();
  await expect(page.getByRole('status').filter({ hasText: '2 of 4 runs complete' })).toContainText(
    'Failed: 1',
  );
  slow.open();
  const conclusion = page.getByRole('region', { name: 'Conclusion' });
  await expect(conclusion).toContainText(
    'Cannot tell yet: the variant won 0, tied 2 and lost 2 of 4 sessions',
  );
  await expect(conclusion).toContainText('1 of 4 runs failed in one arm');

  const rows = page.getByRole('region', { name: 'Sessions' }).locator('tbody tr');
  await expect(rows).toContainText([
    'The variant fails: Says "please"',
    'out of <b>order</b>',
    'fine',
    'slow',
  ]);
  await page.getByRole('button', { name: 'Report' }).click();
  const download = page.waitForEvent('download');
  await page.getByRole('menuitem', { name: 'JUnit' }).click();
  expect((await download).suggestedFilename()).toBe('experiment.xml');

  await rows.getByRole('link', { name: 'rude' }).click();
  await expect(page.getByText('No.', { exact: true })).toBeVisible();
  await page.goto(`${stack.server.url}/experiments`);
  await page.getByRole('link', { name: 'Manners' }).click();
  await page.getByRole('link', { name: 'Run again…' }).click();
  await expect(page.getByRole('list', { name: 'Chosen sessions' }).getByRole('listitem')).toHaveCount(4);
  await expect(page.getByLabel('Says')).toHaveValue('please');
  await expect(page.getByLabel('Variant’s model')).toHaveValue('new-model');
});

test('an experiment can be cancelled, and then deleted', async ({ stack, page }) => {
  stack.agent.script = (turn) => turn.hang();
  await recordSession(stack.server, 'endless', ['Hello']);
  const config = await stack.server.api.post('/api/comparison-config', { dimensions: [] });
  const body = { name: 'Endless', sessionIds: ['endless'], configId: config.id, repeats: 3, concurrency: 1 };
  const { id } = await stack.server.api.post('/api/experiments', body);
  await page.goto(`${stack.server.url}/experiments/${id}`);
  await page.getByRole('button', { name: 'Cancel' }).click();
  await expect(page.getByText('Cancelled: 3')).toBeVisible();
  await page.getByRole('button', { name: 'More about this experiment' }).click();
  await page.getByRole('menuitem', { name: 'Delete this experiment…' }).click();
  await page.getByRole('button', { name: 'Delete', exact: true }).click();
  await expect(page).toHaveURL(/\/experiments$/);
  await expect(page.getByRole('link', { name: 'Endless' })).toHaveCount(0);
});

test('a rate-limited control gives no conclusion, until one click has retried its runs', async ({
  stack,
  page,
}) => {
  const { server, models } = stack;
  const sessionIds = ['a', 'b', 'c', 'd', 'e', 'f', 'g', 'h'];
  for (const id of sessionIds) {
    const system = id === 'h' ? 'You sell shoes.' : 'You sell coats. Be <b>curt</b>.';
    const tool = { name: 'lookup', input: { id }, output: 'Shipped' };
    await recordSession(server, id, [
      { user: `Where is order ${id}?`, system },
      { user: 'Thanks', system, tool },
    ]);
  }
  const isEdited = (request) => JSON.stringify(request.body).includes('Say please');
  const refusal = { error: { status: 429, message: 'Slow down', headers: { 'retry-after': '0' } } };
  models.script = (request) => (isEdited(request) ? 'Please wait.' : refusal);
  const { id: configId } = await server.api.post('/api/comparison-config', {
    agentId: 'model',
    controlModel: 'local/small',
    costCap: 5,
    variants: [{ promptEdits: [{ find: 'Be <b>curt</b>.', replace: 'Say please.' }] }],
  });
  const checks = [{ type: 'contains', text: 'please' }];
  const { id } = await server.api.post('/api/experiments', {
    name: 'Manners',
    sessionIds,
    configId,
    checks,
    costCap: 50,
  });
  await page.goto(`${server.url}/experiments/${id}`);

  const conclusion = page.getByRole('region', { name: 'Conclusion' });
  await expect(page.getByRole('button', { name: 'Report' })).toBeVisible();
  await expect(conclusion).toContainText('No conclusion: 7 of 7 runs gave no result.');
  await expect(conclusion).toContainText('Slow down');
  await expect(conclusion).toContainText('1 session was not played');
  await expect(page.getByText('total cost cap $50.00')).toBeVisible();
  await expect(page.getByText('cost cap for each run $5.00')).toBeVisible();
  const changes = page.getByRole('region', { name: 'What the variant changes' });
  await expect(changes).toContainText('Be <b>curt</b>.');
  await expect(changes).toContainText('Applied in 7 of 8 sessions');
  await expectAccessibleInBothThemes(page);

  models.script = (request) => (isEdited(request) ? 'Please wait.' : 'No.');
  await conclusion.getByRole('button', { name: 'Retry 7 runs' }).click();
  await expect(conclusion).toContainText('The variant is better: it won 7, tied 0 and lost 0 of 7 sessions.');
  await expect(conclusion).toContainText('The control is far from the original');
  await expect(conclusion.getByRole('button')).toHaveCount(0);
});
