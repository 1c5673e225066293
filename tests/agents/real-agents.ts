import { join } from 'node:path';

/** Settings that Qwen Code and Gemini CLI both take, which keep them from calling out. */
const quiet = (otlpEndpoint: string) => ({
  general: { enableAutoUpdate: false },
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: true, target: 'local', otlpEndpoint, otlpProtocol: 'http', logPrompts: true },
});

function installed(name: string, path: string) {
  const folder = process.env.LOCKSTEP_TEST_AGENTS;
  if (!folder) throw new Error('Run these checks with `npm run test:agents`.');
  return join(folder, name, 'node_modules', path);
}

/** The current Qwen Code and the Claude agent need Node 22. */
const node22 = () => process.env.LOCKSTEP_TEST_NODE_22 ?? process.execPath;

const GEMINI_STYLE_TOOLS = {
  read: 'read_file',
  write: 'write_file',
  shell: 'run_shell_command',
  path: 'file_path',
};

const qwen = (modelUrl: string, otlpUrl: string) => ({
  command: process.execPath,
  args: [installed('qwen', '@qwen-code/qwen-code/cli.js'), '--acp'],
  tools: GEMINI_STYLE_TOOLS,
  models: ['small', 'large'],
  settingsFile: '.qwen/settings.json',
  settings: {
    ...quiet(otlpUrl),
    tools: { approvalMode: 'default' },
    ui: { enableFollowupSuggestions: false },
    memory: { enableManagedAutoMemory: false },
    security: { auth: { selectedType: 'openai' } },
    model: { name: 'small' },
    modelProviders: {
      openai: ['small', 'large'].map((id) => ({
        id,
        name: id,
        envKey: 'OPENAI_API_KEY',
        baseUrl: `${modelUrl}/v1`,
      })),
    },
  },
  env: {
    OPENAI_API_KEY: 'dummy',
    OPENAI_BASE_URL: `${modelUrl}/v1`,
    QWEN_CODE_DISABLE_PRECONNECT: '1',
    QWEN_CODE_NO_RELAUNCH: 'true',
    METADATA_SERVER_DETECTION: 'none',
  },
});

/** Real coding agents, each set up to talk only to the given loopback servers. */
export const REAL_AGENTS = {
  qwen,

  'qwen-current': (modelUrl: string, otlpUrl: string) => ({
    ...qwen(modelUrl, otlpUrl),
    command: node22(),
    args: [installed('qwen-current', '@qwen-code/qwen-code/cli-entry.js'), '--acp'],
  }),

  claude: (modelUrl: string) => ({
    command: node22(),
    args: [installed('claude', '@agentclientprotocol/claude-agent-acp/dist/index.js')],
    tools: { read: 'Read', write: 'Write', shell: 'Bash', path: 'file_path' },
    models: ['claude-haiku-4-5', 'claude-sonnet-4-5'],
    // After each turn it asks the model for a title.
    sideCalls: 1,
    settingsFile: '.claude/settings.json',
    settings: { model: 'claude-haiku-4-5', availableModels: ['claude-haiku-4-5', 'claude-sonnet-4-5'] },
    env: {
      ANTHROPIC_API_KEY: 'dummy',
      ANTHROPIC_BASE_URL: modelUrl,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      DISABLE_TELEMETRY: '1',
      DISABLE_ERROR_REPORTING: '1',
      DISABLE_AUTOUPDATER: '1',
    },
  }),

  opencode: (modelUrl: string) => ({
    command: installed('opencode', `opencode-${process.platform}-${process.arch}/bin/opencode`),
    args: ['acp'],
    // Its one setting "edit" covers every tool that writes.
    tools: { read: 'read', edit: 'edit', write: 'write', shell: 'bash', path: 'filePath' },
    models: ['small', 'large'],
    modelPrefix: 'local/',
    hasTelemetry: false,
    settingsFile: '.config/opencode/opencode.json',
    settings: {
      model: 'local/small',
      autoupdate: false,
      share: 'disabled',
      enabled_providers: ['local'],
      permission: { edit: 'ask' },
      agent: { title: { disable: true } },
      provider: {
        local: {
          npm: '@ai-sdk/openai-compatible',
          options: { baseURL: `${modelUrl}/v1`, apiKey: 'dummy' },
          models: { small: {}, large: {} },
        },
      },
    },
    env: {
      OPENCODE_DISABLE_MODELS_FETCH: '1',
      OPENCODE_DISABLE_AUTOUPDATE: '1',
      OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
      OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
      // It installs a package for plugins at each start.
      npm_config_offline: 'true',
      npm_config_registry: modelUrl,
    },
  }),

  gemini: (modelUrl: string, otlpUrl: string) => ({
    command: process.execPath,
    args: [installed('gemini', '@google/gemini-cli/bundle/gemini.js'), '--acp'],
    tools: GEMINI_STYLE_TOOLS,
    models: ['gemini-2.5-flash-lite', 'gemini-2.5-pro'],
    sendsToolInput: false,
    settingsFile: '.gemini/settings.json',
    settings: {
      ...quiet(otlpUrl),
      telemetry: { ...quiet(otlpUrl).telemetry, traces: true },
      // No login method is chosen here, so it asks Lockstep to authenticate.
      model: { name: 'gemini-2.5-flash-lite' },
      tools: { useRipgrep: false, exclude: ['web_fetch', 'google_web_search'] },
    },
    env: {
      GEMINI_API_KEY: 'dummy',
      GOOGLE_GEMINI_BASE_URL: modelUrl,
      GEMINI_CLI_TRUST_WORKSPACE: 'true',
      GEMINI_CLI_NO_RELAUNCH: 'true',
      METADATA_SERVER_DETECTION: 'none',
    },
  }),
};
