import type { AcpAgentSetting, Delivery } from './setting.js';

export type Deliveries = Partial<Record<'model' | 'systemPrompt' | 'tools', Delivery>>;

export interface Preset {
  /** Matches the command, or the package or script that it runs. */
  program: RegExp;
  overrides: Deliveries;
  tools: string[];
  /** The variables that send its telemetry to `endpoint`, or with null turn it off. */
  telemetry?(endpoint: string | null): Record<string, string>;
  /** Its prompt results count only the turn's last model call. */
  partialUsage?: true;
  /** Finds a tool's name in a call's id, for an agent whose calls carry only a title such as "Writing to a.txt". */
  nameInCallId?: RegExp;
  /** Its login method that needs no person, and the variable that holds the key for it. */
  keyLogin?: { method: string; variable: string };
}

const geminiStyleTelemetry =
  (prefix: string) =>
  (endpoint: string | null): Record<string, string> => ({
    [`${prefix}_TELEMETRY_ENABLED`]: String(endpoint !== null),
    ...(endpoint && {
      [`${prefix}_TELEMETRY_TARGET`]: 'local',
      [`${prefix}_TELEMETRY_OTLP_ENDPOINT`]: endpoint,
      [`${prefix}_TELEMETRY_OTLP_PROTOCOL`]: 'http',
      [`${prefix}_TELEMETRY_LOG_PROMPTS`]: 'true',
      [`${prefix}_TELEMETRY_TRACES_ENABLED`]: 'true',
    }),
  });

const opencodeAgent = (fields: Delivery['meta'] & {}): Delivery => ({
  env: { OPENCODE_CONFIG_CONTENT: { agent: { lockstep: { mode: 'primary', ...fields } } } },
  mode: 'lockstep',
});

const PRESETS: Record<Exclude<AcpAgentSetting['preset'], 'none' | undefined>, Preset> = {
  qwen: {
    program: /(^|[/\\])qwen(-code)?(@|\.cmd$|$|[/\\]cli(-entry)?\.js$)/,
    overrides: {
      // If the model were set over ACP, Qwen Code would save it in its settings, and the other arm would inherit it.
      model: { args: ['--model={value}'] },
      systemPrompt: { args: ['--system-prompt={value}'] },
      // An empty list would mean every tool, so we always add "none", which matches no tool.
      tools: { args: ['--core-tools=none,{value}'] },
    },
    tools:
      'list_directory read_file grep_search glob edit write_file run_shell_command todo_write web_fetch'.split(
        ' ',
      ),
    telemetry: geminiStyleTelemetry('QWEN'),
    keyLogin: { method: 'openai', variable: 'OPENAI_API_KEY' },
  },
  gemini: {
    program: /(^|[/\\])gemini(-cli)?(@|\.cmd$|\.js$|$)/,
    overrides: {
      systemPrompt: { env: { GEMINI_SYSTEM_MD: '{file}' } },
      // Not `tools.core`: the tools listed there run without asking permission.
      tools: { files: { '.gemini/settings.json': { tools: { exclude: '{removed}' } } } },
    },
    tools:
      'list_directory read_file grep_search glob replace write_file run_shell_command web_fetch google_web_search'.split(
        ' ',
      ),
    telemetry: geminiStyleTelemetry('GEMINI'),
    keyLogin: { method: 'gemini-api-key', variable: 'GEMINI_API_KEY' },
    nameInCallId: /^.+?(?=__|-\d{13}-\d+$)/,
  },
  opencode: {
    program: /(^|[/\\])opencode(-ai)?(@|\.(cmd|exe)$|$)/,
    overrides: {
      systemPrompt: opencodeAgent({ prompt: '{file:{file}}' }),
      tools: opencodeAgent({ permission: { '{removed}': 'deny' } }),
    },
    tools: 'bash read edit glob grep task todowrite webfetch'.split(' '),
    partialUsage: true,
  },
  'claude-code': {
    program: /(^|[/\\])claude-(agent|code)-acp(@|\.cmd$|$|[/\\]dist[/\\]index\.js$)/,
    overrides: {
      systemPrompt: { meta: { systemPrompt: '{value}' } },
      tools: { meta: { claudeCode: { options: { disallowedTools: '{removed}' } } } },
    },
    tools: 'Bash Read Edit Write Glob Grep Agent Task TodoWrite WebFetch WebSearch'.split(' '),
    telemetry: (endpoint): Record<string, string> =>
      endpoint
        ? { CLAUDE_CODE_ENABLE_TELEMETRY: '1', OTEL_LOG_USER_PROMPTS: '1', OTEL_LOG_TOOL_DETAILS: '1' }
        : {},
  },
};

export function presetOf({ preset, command = '', args = [] }: AcpAgentSetting): Preset | undefined {
  if (preset) return preset === 'none' ? undefined : PRESETS[preset];
  // A launcher such as npx names the program in its first argument.
  const launched =
    /(^|[/\\])(node|nodejs|npx|bunx|pnpx)(\.\w+)?$/.test(command) && args.find((arg) => !arg.startsWith('-'));
  return Object.values(PRESETS).find(({ program }) => program.test(launched || command));
}

export const toolsOf = (setting: AcpAgentSetting): string[] =>
  setting.tools ?? presetOf(setting)?.tools ?? [];

/** Merges the setting's deliveries over the preset's. An agent at a URL loses those that need a local process. */
export function deliveriesOf(setting: AcpAgentSetting): Deliveries {
  const all = Object.entries({ ...presetOf(setting)?.overrides, ...setting.overrides });
  return Object.fromEntries(
    all.filter(([, { args, env, files }]) => setting.command || !(args || env || files)),
  );
}
