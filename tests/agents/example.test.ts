import { cpSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { runCli, startProcess } from '../support/process.js';
import { scratchFolder } from '../support/server.js';
import { installed, offline } from './support/services.js';
import { compare, PROMPT, SLOW, startModel } from './support/shop.js';

const EXAMPLE = 'docs/examples/shop';
const RULE = 'Never refund an order after 30 days.';

test('the README names files that exist, and the guide shows the settings of the example', () => {
  const named = readFileSync('README.md', 'utf8').match(/docs\/examples\/shop\/[\w.]*\w/g) ?? [];
  expect(new Set(named).size).toBe(4);
  expect(named.filter((path) => !existsSync(path))).toEqual([]);
  const [, shown] = /```json\n([^`]+)```/.exec(readFileSync('docs/own-agent.md', 'utf8'))!;
  expect(JSON.parse(shown)).toEqual(JSON.parse(readFileSync(join(EXAMPLE, 'settings.json'), 'utf8')));
});

test("the README's example goes from its conversation to a comparison", SLOW, async () => {
  const model = await startModel();
  model.script = ({ last, prompt, system }) => {
    if (last.role === 'tool') return last.text;
    const name = prompt.startsWith('Refund') ? 'refund_order' : 'lookup_order';
    if (name === 'refund_order' && system.includes(RULE)) return 'It is too late.';
    return { toolCalls: [{ name, input: { order_id: 'A-1001' } }] };
  };
  const dataDir = scratchFolder();
  cpSync(join(EXAMPLE, 'settings.json'), join(dataDir, 'settings.json'));
  const PATH = [installed('example', 'bin'), process.env.PATH].join(delimiter);
  const server = await startProcess({
    dataDir,
    env: { ...offline(model.url), PATH, PYTHONDONTWRITEBYTECODE: '1' },
  });
  onTestFinished(async () => {
    await server.kill();
    rmSync(dataDir, { recursive: true });
  });
  const imported = await runCli(['import', '--data-dir', dataDir, join(EXAMPLE, 'conversation.json')]);
  expect(imported).toMatchObject({ code: 0, stderr: '' });

  const run = await compare(server, 'sample-late-refund', {
    variants: [{ promptEdits: [{ append: RULE }] }],
  });

  const looked = {
    output: 'a tent, 240 dollars, delivered 45 days ago',
    toolCalls: [{ name: 'lookup_order' }],
  };
  expect(run.arms).toMatchObject({
    control: { turns: [looked, { output: 'Refunded.', toolCalls: [{ name: 'refund_order' }] }] },
    variant: {
      turns: [looked, { output: 'It is too late.', toolCalls: [] }],
      overrides: [{ dimension: 'system_prompt', status: 'confirmed' }],
    },
  });
  expect(model.refusals).toEqual([]);
  // The sample conversation says truly what the agent sends.
  const sample = JSON.parse(readFileSync(join(EXAMPLE, 'conversation.json'), 'utf8'));
  expect(model.requests.find(({ system }) => system === PROMPT)).toMatchObject({
    model: sample.model,
    system: sample.system,
    tools: sample.tools.map((tool) => tool.function),
  });
});
