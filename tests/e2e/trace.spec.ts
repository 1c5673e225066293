import { expect } from '@playwright/test';
import { hexId, largeTrace, otlpSpan, postLog, postSpans, turnSpans } from '../support/explorer-data.js';
import { expectAccessibleInBothThemes, mostElementsWhileScrolling, test } from '../support/explorer-test.js';

test('a trace fills in live, hides noise, jumps to errors and details a span', async ({ page, server }) => {
  const at = Date.now();
  const [root, ...children] = turnSpans('s', {
    at,
    user: 'Refund me',
    tool: { name: 'refund', error: 'Declined' },
  });
  const { traceId } = root;
  const events = [{ name: 'retried', attributes: { attempt: 2 } }];
  const noise = otlpSpan({ traceId, parent: root.spanId, name: 'middleware', at, events });
  const rows = page.getByRole('treeitem');

  await page.goto(`${server.url}/traces/${traceId}`);
  await expect(page.getByText('There is no such trace')).toBeVisible();
  await postSpans(server, [...children, noise]);
  await expect(rows.filter({ hasText: 'no parent' })).toHaveCount(4);
  await postSpans(server, [root]);
  await expect(rows).toHaveText([/invoke_agent/, /chat/, /execute_tool/, /chat/]);

  await rows.first().click();
  await page.keyboard.press('ArrowLeft');
  await expect(rows).toHaveCount(1);
  await page.keyboard.press('e');
  await expect(page).toHaveURL(new RegExp(`span=${children[1].spanId}`));
  await expect(page.getByRole('complementary')).toContainText('Declined');
  await page.keyboard.press('j');
  await expect(page.getByRole('tabpanel')).toContainText(/Input.*Refund me.*Output.*Done\./s);
  await expectAccessibleInBothThemes(page);

  await page.getByRole('switch', { name: 'Show 1 framework span' }).click();
  await rows.filter({ hasText: 'middleware' }).click();
  await page.getByRole('tab', { name: 'Events' }).click();
  await expect(page.getByRole('tabpanel')).toContainText(/retried.*attempt\s*2/s);
  await page.getByRole('tab', { name: 'Logs' }).click();
  await postLog(server, noise, 'The pool is nearly full');
  await expect(page.getByRole('tabpanel')).toContainText('The pool is nearly full');

  const { runId } = await server.api.post('/api/review-room', { sessionId: 's' });
  await page.goto(`${server.url}/traces/${traceId}?span=${noise.spanId}&run=${runId}`);
  await expect(page.getByRole('treeitem', { selected: true })).toContainText('middleware');
  await rows.first().click();
  await expect(page.getByRole('link', { name: 'Back to the room' })).toHaveAttribute(
    'href',
    `/runs/${runId}`,
  );
});

test('the whole trace loads by itself up to 200 spans, and on request past that', async ({
  page,
  server,
}) => {
  const traceId = hexId(16);
  const spans = largeTrace(traceId, 201);
  await postSpans(server, spans.slice(0, 200));
  await page.getByRole('link', { name: 'Traces' }).click();
  await page.getByRole('link', { name: /step 0/ }).click();
  await expect(page.getByRole('heading', { name: 'Whole trace' })).toBeVisible();
  await postSpans(server, spans.slice(200));
  await page.getByRole('button', { name: /Load the whole trace/ }).click();
  await expect(page.getByRole('heading', { name: 'Whole trace' })).toBeVisible();
});

test('a 10,000-span trace keeps few elements, and any span can be linked to', async ({ page, server }) => {
  const traceId = hexId(16);
  const spans = largeTrace(traceId, 10_000);
  await postSpans(server, spans);
  await page.goto(`${server.url}/traces/${traceId}`);
  await expect(page.getByText('10,000 spans')).toBeVisible();
  expect(await mostElementsWhileScrolling(page, '[role=tree]')).toBeLessThan(2000);
  await expect(page.getByRole('treeitem', { name: 'step 9999' })).toBeInViewport();

  await page.goto(`${server.url}/traces/${traceId}?span=${spans[7001].spanId}`);
  await expect(page.getByRole('treeitem', { name: 'step 7001', selected: true })).toBeInViewport();
});
