import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { describe, expect, it, onTestFinished } from 'vitest';
import { MAX_MESSAGE_BYTES } from '../../server/agents/town/client.js';
import { TownAgent } from '../../server/agents/town/agent.js';
import { openArm, play } from '../support/agent-session.js';
import { startTownAgent, type TownAgentOptions, type TownTurn } from '../support/town-agent.js';

async function setUp(options: TownAgentOptions = {}, setting = {}) {
  const remote = await startTownAgent(options);
  onTestFinished(remote.stop);
  const agent = new TownAgent({ id: 'shop', kind: 'town', name: 'Shop', url: remote.url, ...setting });
  return { remote, agent };
}

describe('a Town agent', () => {
  it('describes itself, and refuses what it cannot take', async () => {
    const { agent } = await setUp({ models: ['big'] });
    const description = await agent.describe();
    expect(description).toMatchObject({
      model: 'base-model',
      tools: [{ name: 'lookup' }, { name: 'refund' }],
      models: ['base-model', 'big'],
    });
    expect(() => agent.check({ model: 'anything', tools: [] }, description)).not.toThrow();
    expect(() => agent.check({ tools: ['fly'] }, description)).toThrow('Shop has no tool "fly"');
    expect(() => agent.check({ parameters: {} }, description)).toThrow('no way to change its parameters');
  });

  it.each([
    [true, 'confirmed'],
    [false, 'unconfirmed'],
    [{ model: 'other' }, 'contradicted'],
  ])('with the echo %j reports an override as %s', async (echo, status) => {
    const { agent, remote } = await setUp({ echo });
    const session = await openArm(agent, { overrides: { model: 'big' } });
    expect(remote.sessions[0].overrides).toEqual({ model: 'big' });
    expect(session.overrides).toMatchObject([{ dimension: 'model', status }]);
  });

  it('keeps nothing of a closed session in memory', async () => {
    const { agent } = await setUp();
    const closed = await openArm(agent).then(async (session) => {
      await play(session, 'Hello').done;
      await session.close();
      return new WeakRef(session);
    });
    setFlagsFromString('--expose-gc');
    const collectGarbage = runInNewContext('gc');
    await expect.poll(() => (collectGarbage(), closed.deref() === undefined), { interval: 200 }).toBe(true);
  });

  it('sends overrides under the field that the setting names', async () => {
    const { agent, remote } = await setUp({}, { overridesField: 'changes' });
    await openArm(agent, { overrides: { systemPrompt: '', tools: [] } });
    expect(remote.sessions[0].meta).toEqual({ changes: { systemPrompt: '', tools: [] } });
  });

  it('streams text, reasoning, tools and usage, with large integers exact', async () => {
    const { agent } = await setUp({
      script(turn) {
        turn.think('Hm.');
        turn.tool('lookup', { order: 9007199254740993n }, { found: true });
        turn.update({ sessionUpdate: 'available_commands_update' });
        turn.say('Found 🙂');
        turn.usage(7, 3);
      },
    });
    const turn = play(await openArm(agent), 'Hi');
    await turn.done;
    expect([turn.reasoning(), turn.text()]).toEqual(['Hm.', 'Found 🙂']);
    expect(turn.tools()).toMatchObject([
      { name: 'lookup', input: { order: 9007199254740993n }, output: { found: true }, status: 'completed' },
    ]);
    expect(turn.events.at(-1)).toMatchObject({ usage: { inputTokens: 7, outputTokens: 3 } });
  });

  it('keeps text that trails the answer to the prompt', async () => {
    const { agent } = await setUp({
      countUpdates: false,
      script: (turn) => void sleep(100).then(() => turn.say('Late.')),
    });
    const turn = play(await openArm(agent), 'Hi');
    await turn.done;
    expect(turn.text()).toBe('Late.');
  });

  it('goes on with an earlier session by its id', async () => {
    const { agent, remote } = await setUp();
    const first = await openArm(agent);
    await play(first, 'One').done;
    await first.close();
    await play(await openArm(agent, { resumeSessionId: first.id }), 'Two').done;
    expect(remote.sessions).toMatchObject([{ prompts: ['One', 'Two'] }]);
    const forgotten = await openArm(agent, { resumeSessionId: 'gone' });
    await expect(play(forgotten, 'Three').done).rejects.toThrow('Session not found');
  });

  it('tells the agent of a cancel', async () => {
    const { agent, remote } = await setUp({ script: (turn) => (turn.say('So'), turn.hang()) });
    const turn = play(await openArm(agent), 'Hi');
    await expect.poll(turn.text).toBe('So');
    turn.cancel();
    await expect(turn.done).rejects.toThrow('Cancelled');
    expect(remote.sessions[0].cancels).toBe(1);
  });

  const hangingAfter = (act: (turn: TownTurn) => void) => (turn: TownTurn) => (act(turn), turn.hang());
  it.each<[string, (turn: TownTurn) => unknown, RegExp]>([
    [
      'an error',
      () => Promise.reject(new Error('Out of credit')),
      /Shop failed on session\/prompt: Out of credit/,
    ],
    [
      'a proxy page',
      (turn) => turn.respond(502, '<h1>Bad gateway</h1>'),
      /Shop .* HTTP 502: <h1>Bad gateway/,
    ],
    ['an answer that is not JSON-RPC', (turn) => turn.respond(200, 'OK'), /Shop .* makes no sense: OK/],
    [
      'an event that is not JSON',
      hangingAfter((turn) => turn.raw('data: {oops\n\n')),
      /Shop .* not JSON: \{oops/,
    ],
    ['a malformed update', (turn) => turn.update({ sessionUpdate: 'tool_call' }), /Shop .* toolCallId/],
    ['a dropped stream', hangingAfter((turn) => turn.drop()), /event stream of Shop .* dropped/],
    ['a crash', hangingAfter((turn) => turn.drop('all')), /Shop .* dropped/],
    [
      'an endless event',
      hangingAfter((turn) => turn.raw(`data: ${'x'.repeat(MAX_MESSAGE_BYTES)}`)),
      /over 16 MiB/,
    ],
  ])('fails the turn on %s, sends it once, and can go on', async (_name, script, cause) => {
    const { agent, remote } = await setUp({ script });
    const session = await openArm(agent);
    await expect(play(session, 'One').done).rejects.toThrow(cause);
    remote.script = (turn) => turn.say('Fine.');
    const next = play(session, 'Two');
    await next.done;
    expect(next.text()).toBe('Fine.');
    expect(remote.sessions[0].prompts).toEqual(['One', 'Two']);
  });

  it('fails a turn that stalls', async () => {
    const { agent } = await setUp({ script: (turn) => turn.hang() }, { stallSeconds: 0.3 });
    await expect(play(await openArm(agent), 'Hi').done).rejects.toThrow(
      'Shop stalled: it sent nothing for 0.3 s',
    );
  });

  it('says so when the agent is down', async () => {
    const { agent, remote } = await setUp();
    const session = await openArm(agent);
    await remote.stop();
    const down = /Shop at http:\/\/127.0.0.1:\d+ failed: nothing is listening there/;
    await expect(agent.describe()).rejects.toMatchObject({
      kind: 'unavailable',
      message: expect.stringMatching(down),
    });
    await expect(play(session, 'Hi').done).rejects.toThrow(down);
  });
});
