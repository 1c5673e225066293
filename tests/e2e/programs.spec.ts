import { rmSync } from 'node:fs';
import { expect, test } from '@playwright/test';
import { agentRepository, writeFiles } from '../support/agent-repository.js';
import { logIn } from '../support/browser.js';
import { startModelServer } from '../support/model-server.js';
import { recordSession } from '../support/recording.js';
import { expectAccessibleInBothThemes, runPageOn } from '../support/run-page.js';
import { startTestServer } from '../support/server.js';

const RECORDED = {
  user: 'Hello',
  model: 'small',
  system: 'You are a helpful agent.',
  tool: { name: 'lookup', input: { order: 1 }, output: 'shipped' },
};

test('one form compares a branch with main, starting from the recorded prompt and tools', async ({
  page,
}) => {
  const repo = agentRepository();
  const models = await startModelServer(({ system }) => `(${system})`);
  const { command, args, cwd, env, ...plain } = repo.setting();
  const setup = `until [ -e '${repo.scratch}/installed' ]; do sleep 0.1; done`;
  const agents = [
    repo.setting({ setup, env: { ASKS_MODEL: '1', OPENAI_API_KEY: 'dummy' } }, models.provider().baseUrl),
    ...['staging', 'production'].map((id) => ({ ...plain, id, url: 'http://127.0.0.1:1/chat' })),
  ];
  const server = await startTestServer({ settings: { agents } });
  const [main, fix] = [repo.commits.main, repo.commits.fix].map((commit) => commit.slice(0, 7));
  try {
    const room = runPageOn(page);
    for (const id of ['one', 'two']) await recordSession(server, id, [RECORDED]);
    await logIn(page, server);
    await page.goto(`${server.url}/compare?session=one`);
    const [prompt, variantRef] = [
      page.getByLabel('Variant’s system prompt'),
      page.getByLabel('Variant’s ref'),
    ];

    await page.getByLabel('Replay against').selectOption('production');
    await expect(page.getByText('Only another agent can be the variant')).toBeVisible();
    await expect(prompt.or(variantRef)).toHaveCount(0);
    await room.button('Compare with staging').click();
    await expect(page.getByText('The variant changes its agent.')).toBeVisible();
    await page.getByLabel('Variant’s agent').selectOption('');

    await page.getByLabel('Replay against').selectOption('shop');
    await expect(prompt).toHaveValue(RECORDED.system);
    await expect(page.getByRole('checkbox', { name: 'lookup' })).toBeChecked();
    const code = page.getByRole('group', { name: 'Code' });
    await expect(code.locator('datalist').last().locator('option')).toHaveCount(2);
    await room.button('Compare my working tree with main').click();
    await expect(code).toContainText(`${main} Add the agent`);
    await expect(page.getByText(`Runs the working tree at ${fix}, not main at ${main}`)).toBeVisible();

    await variantRef.fill('--help');
    await expect(room.button('Create comparison')).toBeDisabled();
    await variantRef.fill('fxi');
    await expect(page.getByText('There is no branch, tag or commit "fxi"')).toBeVisible();
    await variantRef.fill('fix');
    await prompt.fill('You are a careful agent.');
    await expect(page.getByText('The variant changes its code and system prompt.')).toBeVisible();
    await expectAccessibleInBothThemes(page);
    await room.button('Create comparison').click();

    await expect(room.scroller).toContainText(`main at ${main} → fix at ${fix}`);
    await room.start({ auto: true });
    await expect(room.cell('Variant', 1)).toContainText('Setting up its checkout');
    writeFiles(repo.scratch, { installed: '' });
    await expect(room.progress).toContainText('Complete', { timeout: 30_000 });
    await expect(room.cell('Control', 1)).toContainText('No. (You are a helpful agent.)');
    await expect(room.cell('Variant', 1)).toContainText('Please wait. (You are a careful agent.)');

    await page.goto(`${server.url}/experiments/new?session=one&session=two`);
    await expect(variantRef).toHaveValue('fix');
    await expect(prompt).toHaveValue('You are a careful agent.');
    await room.button('Start the experiment').click();
    await expect(page.getByRole('heading', { name: 'fix against main' })).toBeVisible();
    await expect(page.getByText(`control: main at ${main}`)).toBeVisible();
    await expect(page.getByText('Applied in 2 of 2 sessions').first()).toBeVisible({ timeout: 30_000 });
  } finally {
    await server.dispose();
    await models.stop();
    rmSync(repo.scratch, { recursive: true });
  }
});

test('with no agent set, the form offers what can work and asks no Town agent', async ({ page }) => {
  const [models, server] = await Promise.all([startModelServer(), startTestServer()]);
  const asked = new Set<string | null>();
  // The assumed agent's address is not ours, so a request for it must not reach the server.
  await page.route('**/api/agent-config*', (route) => {
    const agentId = new URL(route.request().url()).searchParams.get('agentId');
    asked.add(agentId);
    return agentId === 'model' ? route.continue() : route.abort();
  });
  try {
    const room = runPageOn(page);
    await recordSession(server, 'one', [RECORDED]);
    await logIn(page, server);
    await page.goto(`${server.url}/compare?session=one`);
    await expect(page.getByText('There is nothing to replay against yet')).toBeVisible();
    await expect(page.getByRole('link', { name: 'Add your agent' })).toBeVisible();
    await expect(room.button('Create comparison')).toHaveCount(0);
    await expectAccessibleInBothThemes(page);

    const { id, ...provider } = models.provider();
    await server.api.put(`/api/settings/providers/${id}`, provider);
    await page.reload();
    await expect(page.getByText('No agent of your own is set')).toBeVisible();
    await room.button('Create comparison').click();
    await room.start({ auto: true });
    await expect(room.progress).toContainText('Complete');
    expect([...asked]).toEqual(['model']);
  } finally {
    await server.dispose();
    await models.stop();
  }
});
