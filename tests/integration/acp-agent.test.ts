import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { ArmFailure } from '../../server/agents/failures.js';
import type { AgentSession } from '../../server/agents/agent.js';
import { AcpHost } from '../../server/agents/acp/host.js';
import { AcpAgent } from '../../server/agents/acp/agent.js';
import { acpAgentSetting, serveAcpAgent } from '../support/acp-agent.js';
import { openArm, play } from '../support/agent-session.js';
import { isRunning } from '../support/process.js';
import { scratchFolder } from '../support/server.js';

function setUp(setting: any, otlpUrl: string | null = null) {
  const root = scratchFolder();
  const host = new AcpHost({ root, otlpUrl: () => otlpUrl });
  onTestFinished(async () => {
    await host.close();
    rmSync(root, { recursive: true });
  });
  return { root, host, agent: new AcpAgent(setting, host) };
}

async function askFor(session: AgentSession, what = 'report', more = {}) {
  const turn = play(session, what, more);
  await turn.done;
  return JSON.parse(turn.text());
}

async function overTransport(transport: 'stdio' | 'http' | 'ws') {
  if (transport === 'stdio') return setUp(acpAgentSetting());
  const remote = await serveAcpAgent(transport);
  onTestFinished(remote.stop);
  return setUp({ id: 'coder', kind: 'acp', url: remote.url });
}

describe.each(['stdio', 'http', 'ws'] as const)('an ACP agent over %s', (transport) => {
  it('describes itself, changes model, asks permission, fails and cancels', async () => {
    const { agent, root } = await overTransport(transport);
    expect(await agent.describe(null)).toMatchObject({
      model: 'small',
      models: ['small', 'large'],
      supports: ['model'],
    });
    expect(readdirSync(root)).toEqual([]);

    const session = await openArm(agent, { overrides: { model: 'large' } });
    expect(session.overrides).toMatchObject([{ via: 'session/set_config_option', status: 'confirmed' }]);
    const ask = vi.fn(async () => 'yes');
    const work = play(session, 'work', { ask });
    await work.done;
    expect(ask.mock.calls).toMatchObject([
      [{ kind: 'permission', title: 'write_file', input: { path: 'a.txt' } }],
    ]);
    expect([work.reasoning(), work.text()]).toEqual(['Planning.', 'You chose yes.']);
    expect(work.tools()).toEqual([
      { id: 't1', name: 'write_file', input: { path: 'a.txt' }, output: 'Written', status: 'completed' },
    ]);
    expect(work.events).toContainEqual({ type: 'plan', entries: [{ content: 'Write', status: 'pending' }] });
    expect(work.events.at(-1)).toMatchObject({ usage: { inputTokens: 10, outputTokens: 7 } });

    const refused = play(session, 'refuse').done;
    await expect(refused).rejects.toThrow('coder failed on session/prompt: Out of credit');
    await expect(refused).rejects.not.toBeInstanceOf(ArmFailure);
    const waiting = play(session, 'wait');
    await expect.poll(waiting.text).toBe('Waiting');
    waiting.cancel();
    await expect(waiting.done).rejects.toThrow('Cancelled');
    const unanswered = play(session, 'work', { ask: () => new Promise(() => unanswered.cancel()) });
    await expect(unanswered.done).rejects.toThrow('Cancelled');

    const report = await askFor(session);
    expect(report).toMatchObject({ model: 'large', prompts: 'work\nrefuse\nwait\nwork\nreport\n' });
    expect(report.opened).not.toHaveProperty('sessionId');
  });
});

describe.each(['http', 'ws'] as const)('an ACP agent at a %s address', (scheme) => {
  it('gets its headers, and fails the turn when it goes away', async () => {
    const remote = await serveAcpAgent(scheme);
    const { agent } = setUp({
      id: 'coder',
      kind: 'acp',
      url: remote.url,
      headers: { authorization: 'Bearer abcdefgh' },
    });
    const turn = play(await openArm(agent), 'wait');
    await expect.poll(turn.text).toBe('Waiting');
    expect(new Set(remote.authorizations)).toEqual(new Set(['Bearer abcdefgh']));
    await Promise.all([remote.stop(), expect(turn.done).rejects.toThrow(/coder at .* cannot be reached/)]);
    await expect(agent.describe(null)).rejects.toThrow('nothing is listening there');
  });
});

describe('an ACP program', () => {
  it('gives each arm its own process and folders, and each override its mapped way in', async () => {
    const workspace = scratchFolder();
    onTestFinished(() => rmSync(workspace, { recursive: true }));
    mkdirSync(join(workspace, 'conf'));
    writeFileSync(join(workspace, 'conf/agent.json'), '{"tools":{"quiet":true}}');
    vi.stubEnv('LOCKSTEP_TOKEN', 'owner-token');
    onTestFinished(() => void vi.unstubAllEnvs());
    const overrides = {
      systemPrompt: {
        args: ['--prompt={value}'],
        env: { PROMPT_FILE: '{file}' },
        meta: { x: { prompt: '{value}' } },
        mode: 'custom',
      },
      tools: {
        files: { 'conf/agent.json': { tools: { core: '{value}' } } },
        env: { RULES: { '{removed}': 'deny' } },
        meta: { x: { off: '{removed}' } },
      },
    };
    const setting = acpAgentSetting({
      workspace,
      home: true,
      inheritEnv: true,
      overrides,
      tools: ['read', 'write', 'run'],
    });
    const { agent, root } = setUp(setting, 'http://127.0.0.1:1');
    const systemPrompt = '--be "brief" $(date) $& {file}\n';
    const sessions = await Promise.all([
      openArm(agent),
      openArm(agent, { arm: 'variant', overrides: { systemPrompt, tools: ['read'] } }),
    ]);
    const [control, variant] = await Promise.all(sessions.map((session) => askFor(session)));

    expect(control).toMatchObject({
      flags: [],
      files: { prompt: null, settings: '{"tools":{"quiet":true}}' },
    });
    expect(variant).toMatchObject({
      flags: [`--prompt=${systemPrompt}`],
      mode: 'custom',
      opened: { _meta: { x: { prompt: systemPrompt, off: ['write', 'run'] } } },
      files: { prompt: systemPrompt, settings: '{"tools":{"quiet":true,"core":["read"]}}' },
    });
    expect(variant.env.RULES).toBe('{"write":"deny","run":"deny"}');
    expect(variant.env.HOME).toBe(join(root, 'run/variant/home'));
    expect(variant.env.OTEL_EXPORTER_OTLP_ENDPOINT).toBe('http://127.0.0.1:1');
    expect(variant.env.LOCKSTEP_TOKEN).toBeUndefined();
    expect(variant.pid).not.toBe(control.pid);
    expect(variant.cwd).not.toBe(control.cwd);
    expect(existsSync(join(workspace, 'prompts.log'))).toBe(false);
    expect(sessions[1].overrides.map(({ via }) => via)).toEqual([
      '--prompt, PROMPT_FILE, _meta.x, the mode custom',
      'RULES, conf/agent.json, _meta.x',
    ]);
  });

  it('uses the older model call, the standard prompt field and images where the agent has them', async () => {
    const { agent } = setUp(
      acpAgentSetting({ permissions: 'reject' }, ['--old-models', '--standard-prompt']),
    );
    const session = await openArm(agent, { overrides: { model: 'huge', systemPrompt: 'Be brief.' } });
    expect(session.overrides[0]).toMatchObject({
      via: 'session/set_model',
      status: 'unconfirmed',
      detail: expect.stringContaining('does not list'),
    });
    const images = [{ type: 'image', url: 'data:image/png;base64,AAAA', mediaType: null }];
    expect(await askFor(session, 'report', { images })).toMatchObject({
      model: 'huge',
      opened: { systemPrompt: { mode: 'override', content: [{ text: 'Be brief.' }] } },
      prompt: [{ text: 'report' }, { type: 'image', mimeType: 'image/png', data: 'AAAA' }],
    });
    const work = play(session, 'work');
    await work.done;
    expect(work.text()).toBe('You chose no.');
  });

  it.each([
    [{ model: 'huge' }, 'coder did not take the model "huge". It offers small, large.'],
    [{ systemPrompt: 'Be brief.' }, 'coder has no way to change its system prompt.'],
  ])('refuses %j, which it would ignore', async (overrides, cause) => {
    await expect(openArm(setUp(acpAgentSetting()).agent, { overrides })).rejects.toThrow(cause);
  });

  it('says why it could not start', async () => {
    const { agent } = setUp(acpAgentSetting({ command: '/no/such/program' }));
    await expect(agent.describe(null)).rejects.toThrow('coder could not be started: program was not found.');
  });

  it('explains a crash without its secrets, and loads the session for the next turn', async () => {
    const { agent } = setUp(acpAgentSetting({ env: { AGENT_SECRET: 'hunter2-hunter2' } }));
    const session = await openArm(agent, { overrides: { model: 'large' } });
    const family = await askFor(session, 'spawn');
    const crashed = play(session, 'crash').done;
    await expect(crashed).rejects.toThrow('coder exited with code 3. It said: Fatal: [hidden] was refused');
    await expect(crashed).rejects.toBeInstanceOf(ArmFailure);
    expect(await askFor(session)).toMatchObject({
      model: 'large',
      opened: { sessionId: session.id },
      prompts: 'spawn\ncrash\nreport\n',
    });
    expect(family.filter(isRunning)).toEqual([]);
  });

  it('is ended if it stalls and ignores the cancel, and says when it cannot go on', async () => {
    const session = await openArm(setUp(acpAgentSetting({ stallSeconds: 2 }, ['--forgetful'])).agent);
    await expect(play(session, 'ignore').done).rejects.toThrow('coder stalled');
    await expect(play(session, 'Hi').done).rejects.toThrow('cannot load an earlier session');
  });

  it('leaves no process behind when its session closes', async () => {
    const session = await openArm(setUp(acpAgentSetting()).agent);
    const family = await askFor(session, 'spawn');
    expect(family.filter(isRunning)).toHaveLength(3);
    await session.close();
    expect(family.filter(isRunning)).toEqual([]);
  });
});

describe('an ACP agent that needs a login', () => {
  const needing = (methods: string, more = {}) =>
    setUp(
      acpAgentSetting(
        more,
        methods.split(' ').map((id) => `--login=${id}`),
      ),
    ).agent.describe(null);

  it.each([
    ['terminal key', {}],
    ['browser key', { authMethod: 'key' }],
  ])('is logged in when it offers "%s" and the setting has %o', async (methods, more) => {
    expect(await needing(methods, more)).toMatchObject({ model: 'small' });
  });

  it.each([
    ['browser key', {}, 'Authentication required. Set "authMethod" in its settings to one of: browser, key.'],
    ['terminal', {}, 'Log in with its own command'],
    ['browser', {}, 'coder failed on authenticate: Authentication required: no browser'],
    ['key', { authMethod: 'kye' }, 'coder has no login method "kye"'],
  ])('says what to do when it offers "%s" and the setting has %o', async (methods, more, advice) => {
    await expect(needing(methods, more)).rejects.toThrow(advice);
  });
});
