import { join } from 'node:path';

/** Settings that both take, which keep them from calling out. */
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

/** Real coding agents, each set up to talk only to the given loopback servers. */
export const REAL_AGENTS = {
  qwen: (modelUrl: string, otlpUrl: string) => ({
    program: installed('qwen', '@qwen-code/qwen-code/cli.js'),
    models: ['small', 'large'],
    settingsFile: '.qwen/settings.json',
    settings: {
      ...quiet(otlpUrl),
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
  }),

  gemini: (modelUrl: string, otlpUrl: string) => ({
    program: installed('gemini', '@google/gemini-cli/bundle/gemini.js'),
    models: ['gemini-2.5-flash-lite', 'gemini-2.5-pro'],
    settingsFile: '.gemini/settings.json',
    settings: {
      ...quiet(otlpUrl),
      telemetry: { ...quiet(otlpUrl).telemetry, traces: true },
      security: { auth: { selectedType: 'gemini-api-key' } },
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
