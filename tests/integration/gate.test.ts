import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from 'vitest';
import { gateOf } from '../../server/experiments/gate/index.js';
import { jsonLines } from '../support/otlp.js';
import { sendJson, startLoopback } from '../support/loopback.js';
import { recordSession } from '../support/recording.js';
import { runCli } from '../support/process.js';
import { scratchFolder, startTestServer } from '../support/server.js';
import { startTownAgent } from '../support/town-agent.js';

const folder = scratchFolder();
const inFolder = (name: string) => join(folder, name);
const read = (name: string) => readFileSync(inFolder(name), 'utf8');
const refunds = (order: string) => ({ type: 'tool_called', tool: 'refund', arguments: { order } });
const caseOf = (id: string, order: string, check: object, more = {}) => ({
  id,
  messages: [{ role: 'user', content: order }],
  checks: [check],
  ...more,
});
const LATE = 'late <&> | #1';
const CASES = [
  caseOf('faulty', 'faulty', refunds('faulty'), { required: true }),
  caseOf('recent', 'recent', refunds('recent')),
  caseOf('small', 'small', refunds('small')),
  caseOf(LATE, 'late', { type: 'tool_not_called', tool: 'refund' }),
];

let agent, server;
/** The build under test refunds every order but these. */
let declines: string[];
beforeAll(async () => {
  agent = await startTownAgent({
    script(turn) {
      if (declines.includes(`outage:${turn.text}`)) throw new Error('HTTP 429 rate limit');
      const refuses =
        { never: true, fixed: turn.text === 'late' }[turn.model] ?? declines.includes(turn.text);
      if (!refuses) turn.tool('refund', { order: turn.text }, 'done');
      turn.say(refuses ? 'No.' : 'Refunded.');
    },
  });
  server = await startTestServer({ agentUrl: agent.url });
});
beforeEach(() => void (declines = []));
afterAll(async () => {
  await Promise.all([server.dispose(), agent.stop()]);
  rmSync(folder, { recursive: true });
});

async function compare(file: object, flags: string[] = [], cases = jsonLines(...CASES)) {
  writeFileSync(inFolder('cases.jsonl'), cases);
  writeFileSync(
    inFolder('gate.json'),
    JSON.stringify({ dataset: 'cases.jsonl', config: { variants: [] }, ...file }),
  );
  const outputs = ['report.md', 'report.xml', 'report.json'].flatMap((name) => ['-o', inFolder(name)]);
  const result = await runCli([
    'compare',
    inFolder('gate.json'),
    '--data-dir',
    server.dataDir,
    ...outputs,
    ...flags,
  ]);
  return { ...result, md: read('report.md'), xml: read('report.xml'), json: JSON.parse(read('report.json')) };
}

test('one build fails on a case, names it and its check, and is then the baseline of the next', async () => {
  const first = await compare({}, ['--commit', 'abc123']);
  expect(first.code).toBe(1);
  expect(agent.prompts).toHaveLength(4);
  expect(first.stderr).toContain('The control passed 3 of 4 runs (75%), and the minimum is 100%.');
  expect(first.md).toContain(
    '| late \\<\\&\\> \\| \\#1 | Failed\\: Never calls refund. It called refund with',
  );
  expect(first.xml).toContain('tests="4" failures="1" errors="0"');
  expect(first.xml).toContain(
    'name="late &#60;&#38;&#62; | #1"><failure message="Failed: Never calls refund.',
  );
  expect(first.json).toMatchObject({
    commit: 'abc123',
    dataset: { name: 'cases' },
    gate: { outcome: 'failed' },
  });
  expect(gateOf(first.json, { minPassRate: 0.75 }).outcome).toBe('passed');
  expect(gateOf(first.json, { minPassRate: 0.75, baseline: first.json }).outcome).toBe('passed');
  expect(gateOf(first.json, { minPassRate: 0, baseline: { name: 'Other', trials: [] } }).outcome).toBe(
    'error',
  );

  // The pass rate stays the same, so only the baseline can tell.
  writeFileSync(inFolder('main.json'), read('report.json'));
  declines = ['late', 'small'];
  const second = await compare({ minPassRate: 0.75, baseline: 'main.json' });
  expect(second.code).toBe(1);
  expect(second.json.gate).toMatchObject({
    failures: ['1 case passed in the baseline and failed now: small.'],
    baseline: [{ commit: 'abc123', regressed: ['small'], fixed: [LATE] }],
  });
  expect(second.xml).toContain(
    'name="small"><failure message="It passed in the baseline. Failed: Calls refund with',
  );

  declines = ['late'];
  const third = await compare({ baseline: 'main.json' });
  expect(third.code).toBe(0);
  expect(third.md).toContain('**The gate passed.**');
  expect(third.xml).toContain('tests="4" failures="0" errors="0"');
});

test('a required case fails the gate whatever the pass rate', async () => {
  declines = ['late', 'faulty'];
  const { code, json } = await compare({}, ['--min-pass-rate', '0.5']);
  expect([code, json.gate.failures]).toEqual([1, ['1 required case failed: faulty.']]);
});

test('a refused line or check, a case without checks and a run with no result each keep the gate shut', async () => {
  declines = ['late', 'outage:recent'];
  const misspelt = caseOf('misspelt', 'x', { type: 'tool_caled', tool: 'refund' });
  const { code, json, xml, md } = await compare(
    { minPassRate: 0 },
    [],
    `${jsonLines(...CASES, misspelt)}{"id": "cut`,
  );
  expect([code, json.gate.failures]).toEqual([2, []]);
  expect(json.gate.refused).toEqual([
    expect.stringMatching(/misspelt.*tool_caled/),
    expect.stringMatching(/line 6/i),
  ]);
  expect(xml).toContain('tests="7" failures="0" errors="4"');
  expect(xml).toMatch(/name="recent"><error message="No result: .*429/);
  expect(xml).toContain('name="misspelt"><error message="It has no check');
  expect(md).toContain('tool\\_caled');

  const only = (...ids: string[]) => {
    const trials = json.trials.filter((trial) => ids.includes(trial.case.id));
    return { ...json, trials, results: { ...json.results, noResult: { runs: 0 } } };
  };
  const outcome = (experiment, refused: string[] = []) =>
    gateOf(experiment, { minPassRate: 0, refused }).outcome;
  expect(outcome(only('small'))).toBe('passed');
  expect([
    outcome(only('small'), ['Line 6']),
    outcome(only('small', 'recent')),
    outcome(only('small', 'misspelt')),
  ]).toEqual(['error', 'error', 'error']);
});

test('with several variants each must reach the minimum, and the report ranks them', async () => {
  const variants = [
    { label: 'Never | refund', model: 'never' },
    { label: 'Fixed', model: 'fixed' },
  ];
  const { code, json, md, xml } = await compare({ config: { variants }, minPassRate: 0.9 });
  expect(code).toBe(1);
  expect(json.gate.failures).toEqual([
    'Variant 1 passed 1 of 4 runs (25%), and the minimum is 90%.',
    '1 required case failed: faulty.',
  ]);
  expect(md).toMatch(
    /\| Variant 2\\: Fixed \| 100% .*\n\| Variant 1\\: Never \\\| refund \| 25% .*\n\| Control \| 75% /,
  );
  expect(xml).toContain('tests="4" failures="3"');
  expect(xml).toContain('name="small"><failure message="Variant 1: Never | refund – Failed: Calls refund');
});

test('the gate waits for the telemetry of an agent whose replies show no tool calls', async () => {
  let thread = '';
  const plain = await startLoopback((_request, response, body) => {
    thread = JSON.parse(body).thread;
    sendJson(response, 200, { text: 'Refunded.' });
  });
  onTestFinished(() => plain.stop());
  const setting = {
    kind: 'http',
    protocol: 'json',
    url: plain.url,
    body: { q: '{message}', thread: '{sessionId}' },
    answer: 'text',
  };
  await server.api.put('/api/settings/agents/plain', setting);
  const comparing = compare(
    { name: 'Late', config: { agentId: 'plain', variants: [] } },
    [],
    jsonLines(CASES[3]),
  );
  await expect
    .poll(() => server.api.get('/api/experiments?limit=1'))
    .toMatchObject([{ name: 'Late', status: 'completed' }]);
  await recordSession(server, thread, [
    { user: 'late', reply: 'Refunded.', tool: { name: 'refund', input: {}, output: 'done' } },
  ]);
  const { code, xml } = await comparing;
  await server.api.delete('/api/settings/agents/plain');
  expect([code, xml]).toEqual([1, expect.stringContaining('It called refund')]);
});

test('a baseline that is not a report is refused before anything is played', async () => {
  const sent = agent.prompts.length;
  const { code, stderr } = await runCli([
    'compare',
    '--dataset',
    inFolder('cases.jsonl'),
    '--baseline',
    inFolder('gate.json'),
    '--data-dir',
    server.dataDir,
  ]);
  expect([code, stderr, agent.prompts.length]).toEqual([
    2,
    expect.stringContaining('is not a JSON report'),
    sent,
  ]);
});
