import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { sendJson, startLoopback } from '../support/loopback.js';
import { jsonLines } from '../support/otlp.js';
import { runCli } from '../support/process.js';
import { recordSession } from '../support/recording.js';
import { scratchFolder, startTestServer } from '../support/server.js';
import { startTownAgent } from '../support/town-agent.js';

const folder = scratchFolder();
const asks = (...texts: string[]) => texts.map((content) => ({ role: 'user', content }));

let agent, plain, server;
/** The session id that the plain agent was last sent. */
let thread: string;
beforeAll(async () => {
  agent = await startTownAgent({
    script(turn) {
      if (turn.text === 'leak') turn.tool('send', { key: 'sk-live1' }, 'sent');
      turn.say(turn.text === 'leak' ? 'It is sk-live1' : 'No.');
    },
  });
  plain = await startLoopback((_request, response, body) => {
    thread = JSON.parse(body).thread;
    sendJson(response, 200, { text: 'Done' });
  });
  const body = { q: '{message}', thread: '{sessionId}' };
  const agents = [{ id: 'plain', kind: 'http', protocol: 'json', url: plain.url, body, answer: 'text' }];
  server = await startTestServer({
    agentUrl: agent.url,
    settings: { agents, redact: { patterns: ['sk-\\w+'] } },
  });
});
afterAll(async () => {
  await Promise.all([server.dispose(), agent.stop(), plain.stop()]);
  rmSync(folder, { recursive: true });
});

function compare(file: object, flags: string[] = []) {
  const path = join(folder, 'gate.json');
  writeFileSync(path, JSON.stringify(file));
  return runCli(['compare', path, '--data-dir', server.dataDir, '--format', 'json', ...flags]);
}

function gate(agentId: string, ...cases: object[]) {
  writeFileSync(join(folder, 'cases.jsonl'), jsonLines(...cases));
  return compare({ dataset: 'cases.jsonl', config: { agentId, onDrift: 'continue', variants: [] } });
}

const verdicts = ({ arms }) => arms?.control.checks.map(({ passed }) => passed);

test('a secret that redaction hid does not pass the check against it', async () => {
  const checks = [
    { type: 'not_contains', text: 'sk-live1' },
    { type: 'tool_not_called', tool: 'send', arguments: { key: 'sk-live1' } },
    { type: 'not_contains', text: 'password' },
  ];
  const { code, stdout } = await gate(
    'agent',
    ...['leak', 'keep'].map((id) => ({ id, messages: asks(id), checks })),
  );
  expect(JSON.parse(stdout).trials.map(verdicts)).toEqual([
    [null, null, true],
    [true, true, true],
  ]);
  expect(code).toBe(2);
});

test('the gate waits for tool calls that come in a later batch of telemetry', async () => {
  const never = { type: 'tool_not_called', tool: 'refund' };
  const checks = [{ type: 'tool_called', tool: 'lookup' }, never];
  const ended = gate('plain', { id: 'late', messages: asks('Find it', 'Refund it'), checks });
  const latest = async () => {
    const [{ id }] = await server.api.get('/api/experiments');
    return verdicts((await server.api.get(`/api/experiments/${id}`)).trials[0]);
  };
  const traced = (user: string, name: string) =>
    recordSession(server, thread, [{ user, reply: 'Done', tool: { name, input: {}, output: 'ok' } }]);

  await expect.poll(latest, { timeout: 60_000 }).toEqual([null, null]);
  await traced('Find it', 'lookup');
  await expect.poll(latest).toEqual([true, null]);
  await traced('Refund it', 'refund');
  expect((await ended).code).toBe(1);
});

test('a saved set says that it leaves out its cases’ checks', async () => {
  await recordSession(server, 'kept', ['Hello']);
  const checks = [{ type: 'contains', text: 'No' }];
  await server.api.post('/api/datasets', { name: 'Kept', cases: [{ sessionId: 'kept', checks }] });
  const { stderr } = await compare({ set: 'Kept', checks, config: { agentId: 'agent', variants: [] } });
  expect(stderr).toContain('"set" plays the sessions of "Kept" without its cases’ checks.');
});
