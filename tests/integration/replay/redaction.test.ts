import { afterAll, beforeAll, expect, test } from 'vitest';
import { storedText } from '../../support/database.js';
import { openDocument } from '../../support/live.js';
import { startModelServer } from '../../support/model-server.js';
import { createRun } from '../../support/replay.js';
import { startTestServer } from '../../support/server.js';
import { startTownAgent } from '../../support/town-agent.js';

const [KEY, PASSWORD] = ['sk-4f9a77c2e1', 'open-sesame'];
const SECRETS = /4f9a|77c2e1|open-sesame/;

let agent, models, server;
beforeAll(async () => {
  [agent, models] = await Promise.all([startTownAgent(), startModelServer()]);
  const redact = { keys: ['password'], patterns: ['sk-[0-9a-f]{10}'] };
  server = await startTestServer({
    agentUrl: agent.url,
    settings: { providers: [models.provider()], redact },
  });
});
afterAll(async () => {
  await server.dispose();
  await Promise.all([agent.stop(), models.stop()]);
});

/** Plays a turn with a viewer watching, and checks that no secret reached them, the API or the file. */
async function play(config: object, status: string) {
  const run = await createRun(
    server,
    [{ user: 'Log in', tool: { name: 'login', input: {}, output: 'ok' } }],
    config,
  );
  const viewer = await openDocument(server.url, (await run.get()).room, server.token);
  await run.post('start', { autoRun: true });
  const ended = { arms: { control: { turns: [{ status }] }, variant: { turns: [{ status }] } } };
  const done = await run.reaches(ended);
  await expect.poll(viewer.run).toMatchObject(ended);
  viewer.close();

  const stored = await storedText(server.dataDir);
  for (const text of [stored, Buffer.concat(viewer.received).toString('latin1'), JSON.stringify(done)]) {
    expect(text.includes('[REDACTED]')).toBe(true);
    expect(SECRETS.exec(text)?.[0]).toBeUndefined();
  }
  return { run, done, turn: done.arms.control.turns[0] };
}

test("an agent's text, reasoning, plan and tools are redacted, even when a secret comes in pieces", async () => {
  agent.script = (turn) => {
    turn.think(`Use ${KEY}`);
    turn.update({
      sessionUpdate: 'plan',
      entries: [{ content: `Try ${KEY}`, status: 'pending', priority: 'low' }],
    });
    turn.tool('login', { password: PASSWORD }, JSON.stringify({ password: PASSWORD, key: KEY }));
    for (const letter of `The key is ${KEY}.`) turn.say(letter);
  };
  expect((await play({}, 'completed')).turn).toMatchObject({
    output: 'The key is [REDACTED].',
    reasoning: 'Use [REDACTED]',
    plan: [{ content: 'Try [REDACTED]' }],
    toolCalls: [{ input: { password: '[REDACTED]' } }],
  });
});

test('so is a turn that fails, and its error', async () => {
  agent.script = (turn) => {
    throw new Error(`${turn.text} refused ${KEY}`);
  };
  expect((await play({}, 'failed')).turn.error).toContain('refused [REDACTED]');
});

test("so are direct replay's requests and traces", async () => {
  models.script = ({ last }) =>
    last.role === 'user'
      ? { text: `Using ${KEY}`, toolCalls: [{ name: 'login', input: { password: PASSWORD } }] }
      : 'In.';
  const { run, done } = await play({ agentId: 'model', controlModel: 'small' }, 'completed');
  for (const path of [
    `${run.path}/requests?arm=control&turn=0`,
    `/api/traces/${done.arms.control.turns[0].traceId}`,
  ]) {
    const text = JSON.stringify(await server.api.get(path));
    expect(text).toContain('Using [REDACTED]');
    expect(text).not.toMatch(SECRETS);
  }
});
