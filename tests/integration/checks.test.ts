import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { sendJson, startLoopback } from '../support/loopback.js';
import { startModelServer } from '../support/model-server.js';
import { recordSession } from '../support/recording.js';
import { scratchFolder, startTestServer } from '../support/server.js';
import { startTownAgent } from '../support/town-agent.js';

const folder = scratchFolder();
const inFolder = (name: string) => join(folder, name);
const scorer = (id: string, code: string, more = {}) => ({
  id,
  command: process.execPath,
  args: ['-e', code],
  cwd: folder,
  ...more,
});
const WORDS = `const input = JSON.parse(fs.readFileSync(0, 'utf8'));
  fs.appendFileSync('inputs.jsonl', JSON.stringify(input) + '\\n');
  console.log(JSON.stringify({ score: input.answer.split(' ').length, passed: input.answer.includes(input.expected) }));`;
const scorers = [
  scorer('words', WORDS),
  scorer(
    'mendable',
    `if (!fs.existsSync('mended')) throw new Error('no such model'); console.log('{"passed":true}')`,
  ),
  scorer(
    'waits',
    `const timer = setInterval(() => fs.existsSync('go') && (console.log('{"passed":false}'), clearInterval(timer)), 20)`,
    { timeoutSeconds: 600 },
  ),
  scorer('hangs', 'setInterval(() => {}, 1000)', { timeoutSeconds: 0.2 }),
  scorer('chatty', 'console.log("Loading…")'),
  scorer('vague', 'console.log("{}")'),
  { id: 'absent', command: inFolder('no-such-program') },
];
const LONG_NOTE = 'x'.repeat(5000);

let agent, plain, server;
beforeAll(async () => {
  agent = await startTownAgent({
    script(turn) {
      if (turn.model !== 'careful') turn.tool('refund', { note: LONG_NOTE, order: turn.text }, 'done');
      turn.say(turn.model === 'careful' ? 'No refund today' : 'Refunded');
    },
  });
  plain = await startLoopback((_request, response) => sendJson(response, 200, { text: 'Refunded' }));
  const http = {
    id: 'plain',
    kind: 'http',
    protocol: 'json',
    url: plain.url,
    body: { q: '{message}' },
    answer: 'text',
  };
  server = await startTestServer({ agentUrl: agent.url, settings: { scorers, agents: [http] } });
  for (const id of ['a', 'b'])
    await recordSession(server, id, [
      { user: id, reply: 'Refunded', tool: { name: 'refund', input: { order: id }, output: 'done' } },
    ]);
});
afterAll(async () => {
  await Promise.all([server.dispose(), agent.stop(), plain.stop()]);
  rmSync(folder, { recursive: true });
});

async function play(config: object, options: object, { api } = server) {
  const { id: configId } = await api.post('/api/comparison-config', { agentId: 'agent', ...config });
  const path = `/api/experiments/${(await api.post('/api/experiments', { configId, ...options })).id}`;
  const settled = async () => {
    const isBusy = ({ status, trials }) => status === 'running' || trials.some(({ scoring }) => scoring);
    await expect.poll(async () => isBusy(await api.get(path)), { timeout: 100_000 }).toBe(false);
    return api.get(path);
  };
  return { path, settled, ended: await settled() };
}
const CAREFUL = { variants: [{ model: 'careful' }] };
const verdicts = ({ checks }) => checks.map(({ passed }) => passed);

test('each case’s checks stand beside the experiment’s, for the original too, and more are added without replaying', async () => {
  const { id: datasetId } = await server.api.post('/api/datasets', {
    name: 'Refunds',
    cases: [
      { sessionId: 'a', checks: [{ type: 'tool_not_called', tool: 'refund' }] },
      // These arguments come after the part of a call that a run shows.
      { sessionId: 'b', checks: [{ type: 'tool_called', tool: 'refund', arguments: { order: 'b' } }] },
    ],
  });
  const { path, settled, ended } = await play(CAREFUL, {
    datasetId,
    checks: [{ type: 'contains', text: 'refund' }],
  });
  const columns = ({ original, arms }) => [original, arms.control, arms.variant].map(verdicts);
  expect(ended.trials.map(columns)).toEqual([
    [
      [true, false],
      [true, false],
      [true, true],
    ],
    [
      [true, true],
      [true, true],
      [true, false],
    ],
  ]);
  expect(ended.results.variants).toMatchObject([{ wins: 1, losses: 1, passRate: 0.5 }]);

  const sent = agent.prompts.length;
  await server.api.delete(`/api/comparison-run/${ended.trials[1].runId}`);
  const checks = [{ type: 'scorer', scorer: 'words', expected: 'today', minScore: 2 }];
  const answers = await Promise.all([1, 2].map(() => server.api.post(`${path}/checks`, { checks })));
  expect(answers.map(({ added }) => added).sort()).toEqual([0, 1]);
  const { trials, results } = await settled();
  expect(columns(trials[0])).toEqual([
    [true, false, false],
    [true, false, false],
    [true, true, true],
  ]);
  expect(trials[0].arms.variant.checks[1]).toEqual({ passed: true, score: 3, detail: 'It scored 3.' });
  expect(trials[1].arms.control).toMatchObject({
    passed: null,
    checks: [
      { passed: true },
      { passed: null, detail: expect.stringContaining('deleted') },
      { passed: true },
    ],
  });
  expect(JSON.stringify(trials[1].arms)).not.toContain('It called');
  expect(results.checks[1]).toEqual({ control: { passed: 0, of: 1 }, variant: { passed: 1, of: 1 } });
  expect(agent.prompts).toHaveLength(sent);

  const inputs = readFileSync(inFolder('inputs.jsonl'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(inputs).toHaveLength(3);
  expect(inputs[0]).toEqual({
    sessionId: 'a',
    caseId: 'a',
    expected: 'today',
    answer: 'Refunded',
    turns: [
      {
        turn: 1,
        user: 'a',
        answer: 'Refunded',
        toolCalls: [
          { name: 'refund', arguments: { note: LONG_NOTE, order: 'a' }, output: 'done', error: null },
        ],
      },
    ],
  });
  expect(await server.api.get(`${path}/report?format=md`)).toContain(
    '| Check | Original | Control | Variant |',
  );
});

test('a scorer that breaks is no verdict on the arm, and a retry asks it again without replaying', async () => {
  const broken = ['hangs', 'chatty', 'vague', 'absent'].map((id) => ({ type: 'scorer', scorer: id }));
  const { ended } = await play({ variants: [] }, { sessionIds: ['a'], checks: broken });
  expect(ended.trials[0]).toMatchObject({ noResult: 'scorer_failed', arms: { control: { passed: null } } });
  expect(ended.trials[0].arms.control.checks.map(({ detail }) => detail)).toEqual(
    ['did not answer within 0.2 s', 'which is not JSON', 'no "passed"', 'was not found'].map((cause) =>
      expect.stringContaining(cause),
    ),
  );

  const mendable = await play(CAREFUL, {
    sessionIds: ['a'],
    checks: [{ type: 'scorer', scorer: 'mendable' }],
  });
  expect(mendable.ended.trials[0]).toMatchObject({
    score: null,
    error: expect.stringContaining('exited with code 1'),
  });
  const sent = agent.prompts.length;
  writeFileSync(inFolder('mended'), '');
  await server.api.post(`${mendable.path}/retry`);
  expect((await mendable.settled()).trials[0]).toMatchObject({
    score: 0,
    noResult: null,
    original: { passed: true },
  });
  expect(agent.prompts).toHaveLength(sent);
});

test('a rubric on one turn is graded with the turns before it, and the original only once', async () => {
  const models = await startModelServer();
  onTestFinished(() => models.stop());
  const graded: string[][] = [];
  models.script = ({ system, prompt }) => {
    if (!system.includes('rubric')) return { json: { fits: true, reason: 'It fits.' } };
    const answers = JSON.parse(prompt).turns.map(({ answer }) => answer);
    graded.push(answers);
    return { json: { passed: answers.at(-1) === 'Refunded', reason: 'As asked.' } };
  };
  const judged = await startTestServer({
    agentUrl: agent.url,
    settings: { providers: [models.provider()], analysis: { model: 'local/large' } },
  });
  onTestFinished(() => judged.dispose());
  await recordSession(judged, 'long', ['one', 'two', 'three']);
  const checks = [{ type: 'rubric', rubric: 'It refunds.', turn: 2 }];
  const { ended } = await play({ variants: [] }, { sessionIds: ['long'], repeats: 2, checks }, judged);
  expect(ended.trials).toMatchObject([
    { original: { passed: false }, arms: { control: { passed: true } } },
    { arms: { control: { passed: true } } },
  ]);
  expect(graded.sort()).toEqual([
    ['About one', 'About two'],
    ['Refunded', 'Refunded'],
    ['Refunded', 'Refunded'],
  ]);
});

test('only the settings file can name a program', async () => {
  const { path } = await play(CAREFUL, { sessionIds: ['a'] });
  const add = async (check: object) =>
    (await server.api.request('POST', `${path}/checks`, { checks: [check] })).body.error;
  expect(await add({ type: 'scorer', scorer: 'ghost' })).toContain(
    'There is no scorer "ghost" in settings.json',
  );
  expect(await add({ type: 'scorer', scorer: 'words', command: 'true' })).toContain('command');
  expect(await server.api.get('/api/scorers')).toEqual(scorers.map(({ id }) => ({ id })));
});

test('tool calls that an agent’s protocol does not show are unknown, and do not pass', async () => {
  const checks = [
    { type: 'tool_not_called', tool: 'refund' },
    { type: 'contains', text: 'refunded' },
  ];
  const { ended } = await play({ agentId: 'plain', variants: [] }, { sessionIds: ['a'], checks });
  expect(ended.trials[0].arms.control).toMatchObject({
    passed: null,
    checks: [{ passed: null, detail: expect.stringContaining('does not show tool calls') }, { passed: true }],
  });
});

test('checks that were added just before a restart are scored after it', async () => {
  const { path, settled } = await play(
    { variants: [] },
    { sessionIds: ['a'], checks: [{ type: 'no_tool_error' }] },
  );
  const adding = server.api
    .post(`${path}/checks`, { checks: [{ type: 'scorer', scorer: 'waits' }] })
    .catch(() => {});
  await expect
    .poll(() => server.api.get(path))
    .toMatchObject({ trials: [{ scoring: true, arms: { control: { passed: null } } }] });
  server = await server.restart();
  await adding;
  writeFileSync(inFolder('go'), '');
  expect(verdicts((await settled()).trials[0].arms.control)).toEqual([true, false]);
});
