import { expect } from '@playwright/test';
import { startLangGraphShop } from '../support/http-agents/scripted.js';
import { heard, ORDER, QUESTION } from '../support/http-agents/shop.js';
import { expectAccessibleInBothThemes, test } from '../support/run-page.js';

test('a driver answers an interrupt, and the run warns that the control’s tool failed', async ({ stack }) => {
  const agent = await startLangGraphShop({ lookupFails: true });
  try {
    const setting = { kind: 'http', protocol: 'langgraph', url: agent.url };
    await stack.server.api.put('/api/settings/agents/shop', setting);
    const turns = [{ user: 'order', tool: { name: 'lookup', input: { id: 'A-1' }, output: ORDER } }, 'ask'];
    const run = await stack.open(turns, { agentId: 'shop', dimensions: undefined, variants: [] });
    await run.start({ auto: true });

    const question = run.page.getByRole('group', { name: 'Question from the control' });
    await expect(question).toContainText(QUESTION);
    await expect(run.cell('Control', 1)).toContainText('No such customer');
    await expect(run.page.getByRole('region', { name: 'What is compared' })).toContainText(
      "The control's tools failed where the original's did not: lookup.",
    );
    await expectAccessibleInBothThemes(run.page);
    await question.getByLabel('Your answer').fill('<b>A-1</b>');
    await question.getByRole('button', { name: 'Send answer' }).click();
    await expect(run.cell('Control', 2)).toContainText(heard(['order', 'ask', '<b>A-1</b>']));
  } finally {
    await agent.stop();
  }
});
