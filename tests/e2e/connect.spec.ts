import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { gzipSync } from 'node:zlib';
import { expect, type Page } from '@playwright/test';
import { GUIDE_GROUPS } from '../../src/lib/features/connect/setup-guides.js';
import { expectAccessibleInBothThemes, test } from '../support/explorer-test.js';
import { gate } from '../support/loopback.js';
import { jsonLines, otlpSpan, send, traceRequest } from '../support/otlp.js';

const fixture = (name: string) => readFileSync(new URL(`../fixtures/imports/${name}`, import.meta.url));

const chat = (sessionId: string, content: string) => ({
  sessionId,
  messages: [
    { role: 'user', content },
    { role: 'assistant', content: 'Noted.' },
  ],
});

/** Holds files over the page, and gives the function that lets go of them. */
async function dragOver(page: Page, files: Record<string, string | Buffer>) {
  const contents = Object.entries(files).map(([name, bytes]) => [name, [...Buffer.from(bytes)]] as const);
  const dataTransfer = await page.evaluateHandle((all) => {
    const transfer = new DataTransfer();
    for (const [name, bytes] of all) transfer.items.add(new File([Uint8Array.from(bytes)], name));
    return transfer;
  }, contents);
  await page.dispatchEvent('main', 'dragenter', { dataTransfer });
  return (event: 'drop' | 'dragleave') => page.dispatchEvent('main', event, { dataTransfer });
}

test('the copied command sends the first span, and refused requests are explained', async ({
  page,
  context,
  server,
}) => {
  await context.grantPermissions(['clipboard-read', 'clipboard-write']);
  await page.goto(`${server.url}/connect`);
  await expect(page.getByText('Waiting for the first span')).toBeVisible();

  const refusals = page.getByRole('region', { name: 'Refused requests' }).getByRole('listitem');
  for (let times = 0; times < 2; times++)
    await send(`${server.otlpUrl}/traces`, {}, { 'user-agent': 'lost/1' });
  await expect(refusals).toHaveText([/404.*\/traces.*2 times.*takes OTLP at \/v1\/traces.*From lost\/1/s]);
  await expect(page.getByText('Waiting for the first span')).toBeVisible();

  await page.getByRole('listitem').filter({ hasText: 'Send one span by hand' }).getByRole('button').click();
  const command = await page.evaluate(() => navigator.clipboard.readText());
  expect(command.startsWith(`curl ${server.otlpUrl}/v1/traces `)).toBe(true);
  await promisify(execFile)('sh', ['-c', command], { env: { PATH: process.env.PATH } });
  await expect(page.getByRole('region', { name: 'Receivers' })).toContainText(/has arrived\s+1 span /);

  await send(`${server.otlpUrl}/v1/traces`, traceRequest(otlpSpan(), otlpSpan({ name: 'odd', spanId: '1' })));
  await expect(refusals.first()).toContainText(/In part.*The span "odd" was skipped/s);
  await expectAccessibleInBothThemes(page);

  await page.getByRole('link', { name: 'Open the latest session' }).click();
  await expect(page.getByRole('article')).toContainText(/Is this on\?.*It is\./s);
});

test("every library's set-up names this server, and has an address of its own", async ({ page, server }) => {
  await page.goto(`${server.url}/connect`);
  const libraries = page.getByRole('tablist', { name: 'Your instrumentation' }).getByRole('tab');
  for (const { label, guides } of GUIDE_GROUPS) {
    await page.getByRole('tab', { name: label }).click();
    await expect(libraries).toHaveText(guides.map((guide) => guide.label));
    for (const tab of await libraries.all()) {
      await tab.click();
      await expect(page.getByRole('tabpanel', { name: await tab.innerText() })).toContainText(server.otlpUrl);
    }
  }
  await page.reload();
  await expect(page.getByRole('tab', { selected: true })).toHaveText(['JavaScript', 'Langfuse']);
});

test('files dropped on any page are imported, each with its own outcome', async ({ page, server }) => {
  const files = {
    'chats.jsonl': `${jsonLines(chat('first', 'Where is my parcel?'))}{broken\n${jsonLines(chat('second', 'Hello'))}`,
    'table.csv': 'name,age\nx,1\n',
    'jaeger.json.gz': gzipSync(fixture('jaeger.json')),
  };
  await expect(page.getByRole('button', { name: 'Import' }).first()).toBeVisible();
  const leave = await dragOver(page, files);
  await expect(page.getByText('Drop to import')).toBeVisible();
  await leave('dragleave');
  await expect(page.getByText('Drop to import')).toBeHidden();

  await (
    await dragOver(page, files)
  )('drop');
  const dialog = page.getByRole('dialog', { name: 'Import' });
  await expect(dialog.getByRole('status').filter({ hasText: /^(Imported|Failed)/ })).toHaveText([
    'Imported 2 sessions, 4 spans',
    'Failed',
    /Imported 1 session/,
  ]);
  await expect(dialog.getByRole('listitem')).toHaveText([
    /Line 2: This is not JSON/,
    'Text that is not JSON (1)',
  ]);
  await expect(dialog.getByText(/^Read as/)).toHaveText([
    'Read as Messages.',
    'Read as Jaeger. Nothing was left out.',
  ]);
  await expect(dialog.getByRole('alert')).toContainText(
    'This looks like a table with the columns "name", "age"',
  );
  await expectAccessibleInBothThemes(page);

  await dialog.getByRole('link', { name: 'Show sessions' }).click();
  await expect(page.getByRole('link', { name: 'Where is my parcel?' })).toBeVisible();
  expect(await server.api.get('/api/sessions')).toHaveLength(3);
});

test('a chosen file shows its progress, and the export button gives it back', async ({ page, server }) => {
  const upload = gate();
  await page.route('**/api/import?*', (route) => upload.opened.then(() => route.continue()));
  await page.goto(`${server.url}/connect`);
  const choosing = page.waitForEvent('filechooser');
  await page.getByRole('button', { name: 'Import' }).click();
  const buffer = fixture('langfuse.json');
  await (await choosing).setFiles({ name: 'langfuse.json', mimeType: 'application/json', buffer });
  await expect(page.getByRole('progressbar', { name: 'Importing langfuse.json' })).toBeVisible();

  await page.getByRole('button', { name: 'Continue in the background' }).click();
  await expect(page.getByRole('dialog')).toBeHidden();
  upload.open();
  await page.getByRole('link', { name: 'Open the session' }).click();
  await expect(page.getByRole('article')).toContainText(/Where is order 7\?.*It left today\./s);

  await page.goBack();
  const downloading = page.waitForEvent('download');
  await page.getByRole('link', { name: 'Export everything' }).click();
  expect(readFileSync(await (await downloading).path(), 'utf8')).toContain('Where is order 7?');
});
