import { expect } from '@playwright/test';
import { hexId, otlpSpan, postSpans, turnSpans } from '../support/explorer-data.js';
import { expectAccessibleInBothThemes, test } from '../support/explorer-test.js';

const MINUTE = 60_000;
const turn = (page, number: number) => page.getByRole('article', { name: `Turn ${number}`, exact: true });
const titles = (page) => page.getByRole('table', { name: 'Sessions' }).getByRole('link');
const highlighted = (page): Promise<string[]> =>
  page.evaluate(() =>
    [...(CSS.highlights.get('found') ?? [])].map(
      ({ startContainer, startOffset, endContainer, endOffset }) => {
        const range = new Range();
        range.setStart(startContainer, startOffset);
        range.setEnd(endContainer, endOffset);
        return range.toString();
      },
    ),
  );

test('a phrase leads to its turn, to the span of its tool, and back after a reload', async ({
  page,
  server,
}) => {
  const at = Date.now() - 10 * MINUTE;
  const attributes = { 'gen_ai.agent.name': 'travel-desk' };
  const tool = { name: 'rebook', output: 'Error: not enough seats' };
  const [, ...steps] = turnSpans('trip', {
    at: at + MINUTE,
    user: 'Go on',
    reply: 'I could not **change** the Zürich flight.',
    tool,
    attributes,
  });
  // Without a root span, each step of the turn is a trace of its own.
  const [plan, execution, answer] = steps.map((span) => ({
    ...span,
    traceId: hexId(16),
    parentSpanId: undefined,
  }));
  const first = turnSpans('trip', { at, user: 'What does the flight change cost?', attributes });
  const retrieval = otlpSpan({
    traceId: first[0]!.traceId,
    parent: first[0]!.spanId,
    name: 'search_policies',
    at: at + 1,
    ms: 5,
    attributes: {
      'openinference.span.kind': 'RETRIEVER',
      'input.value': 'change fee',
      'retrieval.documents.0.document.id': 'fees.md',
      'retrieval.documents.0.document.content': 'A <b>change</b> costs $50.',
      'retrieval.documents.0.document.score': '0.8731',
    },
  });
  await postSpans(server, [
    ...first,
    retrieval,
    plan!,
    { ...execution, name: 'ai.toolCall' },
    answer!,
    ...turnSpans('other', { user: 'The flight to Zurich: any change?' }),
  ]);

  await page.goto(`${server.url}/?q=${encodeURIComponent('"change the zurich flight"')}`);
  await expect(titles(page)).toHaveText(['What does the flight change cost?']);
  await expect(page.getByRole('cell', { name: '1 likely' })).toBeVisible();
  await titles(page).click();
  await expect(page.getByRole('button', { name: 'In 1 turn' })).toBeVisible();
  await expect(turn(page, 2)).toHaveAttribute('aria-current', 'true');
  await expect.poll(() => highlighted(page)).toEqual(['change the Zürich flight']);

  await turn(page, 1)
    .getByRole('button', { name: /Retrieved 1 document/ })
    .click();
  await expect(turn(page, 1).getByRole('listitem')).toHaveText(
    /fees.md\s+score 0.873\s+A <b>change<\/b> costs \$50/,
  );
  await expect(turn(page, 1)).toContainText('travel-desk');
  await expect(turn(page, 2)).toContainText('likely failed');
  await expectAccessibleInBothThemes(page);

  await turn(page, 2)
    .getByRole('button', { name: /rebook/ })
    .click();
  await turn(page, 2).getByRole('link', { name: 'Show in the trace' }).click();
  await expect(page).toHaveURL(new RegExp(`/traces/${execution!.traceId}\\?span=${execution!.spanId}`));
  await expect(page.getByRole('treeitem', { selected: true })).toContainText(/rebook\s+ai.toolCall/);
  await page.reload();
  await page.getByRole('link', { name: 'Session', exact: true }).click();
  await expect(turn(page, 2)).toHaveAttribute('aria-current', 'true');
  await page.reload();
  await page.getByRole('main').getByRole('link', { name: 'Sessions', exact: true }).click();
  await expect(page.getByRole('searchbox')).toHaveValue('"change the zurich flight"');

  // A trace that is opened by its address alone also finds its turn.
  await page.evaluate(() => sessionStorage.clear());
  await page.goto(`${server.url}/traces/${answer!.traceId}`);
  await page.getByRole('link', { name: 'Session', exact: true }).click();
  await expect(turn(page, 2)).toHaveAttribute('aria-current', 'true');
});

test('a selection outlasts Back and a reload, and loses only the sessions that are deleted', async ({
  page,
  server,
}) => {
  await postSpans(
    server,
    ['One', 'Two', 'Three', 'Four'].flatMap((user) => turnSpans(user, { user })),
  );
  const selection = page.getByRole('group', { name: 'Selection' });
  for (const name of ['One', 'Two', 'Three'])
    await page.getByRole('checkbox', { name: `Select ${name}` }).check();
  await page.getByRole('link', { name: 'Four' }).click();
  await expect(turn(page, 1)).toBeVisible();
  await page.goBack();
  await expect(selection).toContainText('3 selected');
  await page.reload();
  await expect(page.getByRole('checkbox', { name: 'Select Two' })).toBeChecked();

  await page.getByRole('link', { name: 'One', exact: true }).click();
  await page.getByRole('button', { name: 'More actions' }).click();
  await page.getByRole('menuitem', { name: 'Delete session' }).click();
  await page.getByRole('button', { name: 'Delete', exact: true }).click();
  await expect(selection).toContainText('2 selected');
  await server.api.delete('/api/session?sessionId=Two');
  await expect(selection).toContainText('1 selected');
  await expect(page.getByRole('checkbox', { name: 'Select Three' })).toBeChecked();
});

test('a refused value is named in plain words', async ({ page, server }) => {
  await page.goto(`${server.url}/?minCost=cheap`);
  await expect(page.getByRole('alert')).toContainText('The filter minCost must be a number.');
  await page.goto(`${server.url}/settings`);
  await page.getByRole('button', { name: 'Add price' }).click();
  const dialog = page.getByRole('dialog');
  await dialog.getByLabel('Input', { exact: true }).fill('1');
  await dialog.getByLabel('Output', { exact: true }).fill('1');
  await dialog.getByLabel('Model').fill(' ');
  await dialog.getByLabel('Model').press('Enter');
  await expect(dialog.getByRole('alert')).toContainText('Model must not be empty.');
  await expect(server.api.get('/api/session-metrics/')).rejects.toThrow(
    'The session id in the address is blank.',
  );
});

test('the overview marks lower bounds, groups by release, and keeps a wrong clock off its charts', async ({
  page,
  server,
}) => {
  const now = Date.now();
  const session = (id: string, at: number, release: string, model = 'base-model') =>
    turnSpans(id, {
      user: id,
      at,
      model,
      attributes: { 'langfuse.release': release, 'langfuse.environment': 'production' },
    });
  await postSpans(server, [
    ...session('old', now - 20 * MINUTE, 'v1'),
    ...session('new', now - 10 * MINUTE, 'v2'),
    ...session('unpriced', now, 'v2', 'house-model'),
    ...session('unset clock', 1000, 'v1'),
  ]);
  await page.goto(`${server.url}/overview`);
  await expect(page.getByRole('region', { name: 'Cost' })).toContainText('≥ $0.36');
  await expect(page.getByText('no price is known for house-model')).toBeVisible();
  await expect(page.getByText('1 session started far from the rest')).toBeVisible();

  await page.getByRole('radiogroup', { name: 'Group by' }).getByText('Release').click();
  const rows = page.getByRole('table', { name: 'By release' }).getByRole('row');
  await expect(rows.filter({ hasText: 'v1' }).getByRole('cell').last()).toHaveText('$0.24');
  await expect(rows.filter({ hasText: 'v2' }).getByRole('cell').last()).toHaveText('≥ $0.12');
  await expectAccessibleInBothThemes(page);

  await rows.getByRole('button', { name: 'v1' }).click();
  await expect(page).toHaveURL(/by=release&release=v1/);
  await expect(titles(page)).toHaveText(['old', 'unset clock']);
  await page.getByRole('button', { name: 'Show the earlier' }).click();
  await expect(titles(page)).toHaveText(['unset clock']);
});
