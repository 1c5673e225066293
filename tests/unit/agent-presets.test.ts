import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { prepareLaunch } from '../../server/agents/acp/launch.js';
import { deliveriesOf, presetOf } from '../../server/agents/acp/presets.js';
import { acpAgentSetting } from '../../server/agents/acp/setting.js';

const agent = (fields: object) => ({ id: 'coder', kind: 'acp' as const, inheritEnv: false, ...fields });

async function launchOf(fields: object) {
  const folder = mkdtempSync(join(tmpdir(), 'lockstep-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const setting = agent({ tools: ['read', 'bash'], ...fields });
  const overrides = { systemPrompt: 'Be brief.', tools: ['read'] };
  return {
    folder,
    ...(await prepareLaunch('coder', { setting, folder, overrides, fresh: true, otlpUrl: null })),
  };
}

describe('ACP presets', () => {
  it.each([
    ['qwen --acp', 'qwen'],
    ['npx -y @google/gemini-cli@0.72.0 --acp', 'gemini'],
    ['/usr/local/bin/opencode acp', 'opencode'],
    ['npx @zed-industries/claude-code-acp', 'claude-code'],
    ['npx -y @agentclientprotocol/claude-agent-acp', 'claude-code'],
    ['claude-agent-acp', 'claude-code'],
    ['my-agent --model qwen', 'none'],
    ['/home/gemini/agent', 'none'],
  ])('takes %s for %s', (line, preset) => {
    const [command, ...args] = line.split(' ');
    expect(presetOf(agent({ command, args }))).toBe(presetOf(agent({ preset })));
  });

  it("adds one agent to opencode's own config, and chooses it as the mode", async () => {
    const { env, mode, folder } = await launchOf({
      command: 'opencode',
      env: { OPENCODE_CONFIG_CONTENT: '{"share":"disabled"}' },
    });
    const lockstep = {
      mode: 'primary',
      prompt: `{file:${join(folder, 'systemPrompt.txt')}}`,
      permission: { bash: 'deny' },
    };
    expect(JSON.parse(env.OPENCODE_CONFIG_CONTENT)).toEqual({ share: 'disabled', agent: { lockstep } });
    expect(mode).toBe('lockstep');
  });

  it("puts Claude Code's overrides in _meta", async () => {
    const { meta } = await launchOf({ command: 'claude-code-acp' });
    expect(meta).toEqual({
      systemPrompt: 'Be brief.',
      claudeCode: { options: { disallowedTools: ['bash'] } },
    });
  });

  it('offers an agent at an address nothing that needs a process', () => {
    expect(deliveriesOf(agent({ url: 'ws://127.0.0.1:1', preset: 'qwen' }))).toEqual({});
  });

  it.each([
    ['conf/a..b.json', true],
    ['../a', false],
    ['conf/../../a', false],
    ['/a', false],
  ])('allows a mapped file at %s: %s', (path, allowed) => {
    const setting = agent({ command: 'x', overrides: { tools: { files: { [path]: '{value}' } } } });
    expect(acpAgentSetting.safeParse(setting).success).toBe(allowed);
  });
});
