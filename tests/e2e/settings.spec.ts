import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, type Page } from '@playwright/test';
import { expectAccessible, logIn } from '../support/browser.js';
import { sendJson, startLoopback } from '../support/loopback.js';
import { startModelServer, type ModelServer } from '../support/model-server.js';
import { recordSession } from '../support/recording.js';
import { startTestServer, type TestServer } from '../support/server.js';
import { startTownAgent } from '../support/town-agent.js';

const CODER = { id: 'coder', kind: 'acp', command: 'no-such-agent', env: { KEY: 'very-secret' } };

let server: TestServer;
let provider: ModelServer;
const file = () => join(server.dataDir, 'settings.json');
const saved = () => JSON.parse(readFileSync(file(), 'utf8'));

test.beforeEach(async ({ page }) => {
  provider = await startModelServer(({ schema }) => (schema ? { json: { ok: true } } : 'OK'));
  server = await startTestServer({ settings: { agents: [CODER] } });
  await logIn(page, server);
  await page.goto(`${server.url}/settings`);
});

test.afterEach(() => Promise.all([server.dispose(), provider.stop()]));

async function add(page: Page, button: string, fields: Record<string, string>) {
  await page.getByRole('button', { name: button }).click();
  const dialog = page.getByRole('dialog');
  for (const [label, value] of Object.entries(fields)) {
    const field = dialog.getByLabel(label, { exact: true });
    await (label === 'Kind' ? field.selectOption(value) : field.fill(value));
  }
  await dialog.getByRole('button', { name: 'Save' }).click();
  return dialog;
}

async function tested(page: Page, name: string) {
  const entry = page.getByRole('group', { name, exact: true });
  await entry.getByRole('button', { name: 'Test' }).click();
  return entry;
}

test('adds and tests an agent, a provider, the analysis model and a price', async ({ page }) => {
  const agent = await startTownAgent();
  await add(page, 'Add agent', { Id: 'support', Kind: 'town', URL: agent.url });
  await expect(await tested(page, 'support')).toContainText('runs on base-model');
  await agent.stop();
  await expect(await tested(page, 'support')).toContainText('nothing is listening there');
  await expect(await tested(page, 'coder')).toContainText('no-such-agent was not found');
  await expect(page.getByRole('button', { name: 'Edit coder' })).toBeDisabled();

  const baseUrl = `${provider.url}/v1`;
  const dialog = await add(page, 'Add provider', {
    Id: 'local',
    'Base URL': baseUrl,
    'Key variable (optional)': 'HOME',
    Models: 'small, large',
  });
  await expect(dialog.getByRole('alert')).toContainText('This would send HOME to a new address');
  await expectAccessible(page);
  await dialog.getByLabel('Key variable').clear();
  await dialog.getByRole('button', { name: 'Save' }).click();
  await expect(await tested(page, 'local')).toContainText('local/small answered');

  await page.getByRole('combobox', { name: 'Analysis model' }).fill('local/large');
  await expect(await tested(page, 'Analysis model')).toContainText('answered in the JSON');
  await page.getByRole('region', { name: 'Analysis' }).getByRole('button', { name: 'Save' }).click();
  await expect(page.getByText('Not saved yet')).toBeHidden();
  await add(page, 'Add price', { Model: 'small', Input: '0.1', Output: '0.4' });
  await expect(await tested(page, 'small')).toContainText('It applies to local/small');
  await expectAccessible(page);

  await page.getByRole('button', { name: 'Edit support' }).click();
  await page.getByRole('button', { name: 'Remove' }).click();
  await expect.poll(saved).toEqual({
    agents: [CODER],
    providers: [{ id: 'local', kind: 'openai-compatible', baseUrl, models: ['small', 'large'] }],
    analysis: { model: 'local/large' },
    prices: { small: { input: 0.1, output: 0.4 } },
  });
});

test('adds an Azure deployment, keeps it through an edit, and suggests what a provider lists', async ({
  page,
}) => {
  const dialog = page.getByRole('dialog');
  await page.getByRole('button', { name: 'Add provider' }).click();
  await dialog.getByLabel('Id', { exact: true }).fill('work');
  await dialog.getByLabel('Kind').selectOption('Azure OpenAI');
  await dialog.getByLabel('Base URL').fill(provider.url);
  await dialog.getByLabel('Key variable').fill('LOCKSTEP_KEY_WORK');
  await dialog.getByLabel('Models').fill('support = gpt-5.5, gpt-4o');
  await dialog.getByLabel('API', { exact: true }).selectOption('Chat Completions');
  await expectAccessible(page);
  await dialog.getByRole('button', { name: 'Save' }).click();
  await expect(await tested(page, 'work')).toContainText('LOCKSTEP_KEY_WORK is not set in');

  await page.getByRole('button', { name: 'Edit work' }).click();
  await dialog.getByLabel('Retries').fill('0');
  await dialog.getByRole('button', { name: 'Save' }).click();
  await expect
    .poll(() => saved().providers)
    .toMatchObject([
      { kind: 'azure', models: ['gpt-4o'], deployments: { support: 'gpt-5.5' }, api: 'chat', retries: 0 },
    ]);

  await add(page, 'Add provider', { Id: 'local', 'Base URL': `${provider.url}/v1` });
  await expect(dialog).toBeHidden();
  await page.getByRole('combobox', { name: 'Analysis model' }).focus();
  await expect(page.locator('datalist option[value="local/large"]').first()).toBeAttached();
  await expect(await tested(page, 'local')).toContainText('local/small answered');
  expect(provider.requests).toMatchObject([{ stream: true, tools: [{ name: 'ping' }] }]);

  await server.api.patch('/api/settings', { sessionKeys: ['app.ticket'] });
  const local = page.getByRole('group', { name: 'local', exact: true });
  await expect(local).toContainText('2 models');
  await expect(local).toContainText('local/small answered');
});

test('saves one section without losing what is typed in another, and follows the file', async ({ page }) => {
  const section = (name: string) => page.getByRole('region', { name });
  await page.getByLabel('Patterns').fill('sk-\\w+');
  await page.getByLabel('Keep for (days)').fill('30');
  await section('Retention').getByRole('button', { name: 'Save and delete' }).click();
  await expect(section('Retention').getByRole('button')).toBeHidden();
  await recordSession(server, 'leaky', ['My key is <b>sk-abc</b>']);
  await page.getByRole('button', { name: 'Try on recent data' }).click();
  await expect(section('Redaction').getByRole('insertion').first()).toContainText(
    'My key is <b>[REDACTED]</b>',
  );
  await section('Redaction').getByRole('button', { name: 'Save' }).click();
  await expect
    .poll(saved)
    .toMatchObject({ retention: { maxAgeDays: 30 }, redact: { patterns: ['sk-\\w+'] } });

  writeFileSync(file(), JSON.stringify({ agents: [{ ...CODER, kind: 'telepathic' }] }));
  await expect(page.getByRole('alert')).toContainText('agents[0].kind');
  await expect(page.getByRole('button', { name: 'Add agent' })).toBeDisabled();
  writeFileSync(file(), JSON.stringify({ agents: [CODER], sessionKeys: ['app.ticket'] }));
  await expect(page.getByLabel('Session attributes')).toHaveValue('app.ticket');
  await expect(page.getByRole('alert')).toBeHidden();
});

test('tests an HTTP agent before saving it, and shows the request and the reply', async ({ page }) => {
  const agent = await startLoopback((request, response) =>
    sendJson(response, 200, { reply: { text: `Hello, <b>${request.headers['x-customer']}</b>` } }),
  );
  await page.getByRole('button', { name: 'Add agent' }).click();
  const dialog = page.getByRole('dialog');
  const send = () => dialog.getByLabel('Test message').press('Enter');
  await dialog.getByLabel('Id', { exact: true }).fill('shop');
  await dialog.getByLabel('URL').fill(`${agent.url}/chat`);
  await dialog.getByLabel('It speaks').selectOption('json');
  await dialog.getByLabel('Headers').fill('x-customer: {userId}');
  await dialog.getByLabel('Body').fill('{ "q": {message} }');
  await send();
  await expect(dialog.getByRole('alert')).toContainText('Put each placeholder inside quotes');

  await dialog.getByLabel('Body').fill('{ "q": "{message}" }');
  await dialog.getByLabel('Path to the answer').fill('reply.txt');
  await send();
  await expect(dialog.getByRole('alert')).toContainText('reply.txt');
  await expect(dialog).toContainText('{"reply":{"text":');

  await dialog.getByLabel('Path to the answer').fill('reply.text');
  await send();
  await expect(dialog.getByRole('status')).toHaveText('The agent answered.');
  await expect(dialog.locator('pre').first()).toHaveText('Hello, <b>lockstep-test</b>');
  await expect(dialog).toContainText(`POST ${agent.url}/chat`);
  await expect(dialog).toContainText('{"q":"Hello"}');
  await expectAccessible(page);
  expect(saved().agents).toHaveLength(1);

  await dialog.getByRole('button', { name: 'Save' }).click();
  await expect(dialog).toBeHidden();
  expect(saved().agents[1]).toEqual({
    ...{ id: 'shop', kind: 'http', protocol: 'json', url: `${agent.url}/chat`, answer: 'reply.text' },
    ...{ headers: { 'x-customer': '{userId}' }, body: { q: '{message}' } },
  });
  await agent.stop();
  await tested(page, 'shop');
  await send();
  await expect(dialog.getByRole('alert')).toContainText('nothing is listening there');
});
