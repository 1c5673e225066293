import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished, vi } from 'vitest';
import { scratchFolder } from '../../support/server.js';

/** A path among the packages that `npm run test:agents` installed for an agent. */
export function installed(name: string, path: string) {
  const folder = process.env.LOCKSTEP_TEST_AGENTS;
  if (!folder) throw new Error('Run these checks with `npm run test:agents`.');
  return join(folder, name, path);
}

/** Sends every provider's calls to one loopback server, and stops the frameworks from calling anywhere else. */
export const offline = (modelUrl: string) => ({
  OPENAI_API_KEY: 'key-of-the-agent',
  OPENAI_BASE_URL: `${modelUrl}/v1`,
  ANTHROPIC_API_KEY: 'key-of-the-agent',
  ANTHROPIC_BASE_URL: modelUrl,
  GEMINI_API_KEY: 'key-of-the-agent',
  GOOGLE_GEMINI_BASE_URL: modelUrl,
  LANGGRAPH_CLI_NO_ANALYTICS: '1',
  LANGGRAPH_NO_VERSION_CHECK: 'true',
  LANGSMITH_TRACING: 'false',
  OPENAI_AGENTS_DISABLE_TRACING: '1',
  NO_GCE_CHECK: 'true',
});

const uvicorn = (name: string) => ({
  command: installed(name, 'bin/uvicorn'),
  args: ['agent:app', '--port', '{port}'],
});

/** What a team would put in its settings for each agent in `services/`. */
const SETTINGS = {
  langgraph: () => ({
    protocol: 'langgraph',
    url: 'http://127.0.0.1:{port}',
    command: installed('langgraph', 'bin/langgraph'),
    args: ['dev', '--no-browser', '--no-reload', '--port', '{port}'],
  }),
  'pydantic-ai': () => ({ protocol: 'ag-ui', url: 'http://127.0.0.1:{port}/', ...uvicorn('pydantic-ai') }),
  adk: () => ({ protocol: 'a2a', url: 'http://127.0.0.1:{port}', ...uvicorn('adk') }),
  'openai-agents': () => ({
    protocol: 'json',
    url: 'http://127.0.0.1:{port}/chat',
    headers: { 'x-customer': '{userId}' },
    body: { conversation: '{sessionId}', text: '{message}' },
    answer: 'reply.text',
    ...uvicorn('openai-agents'),
  }),
  'ai-sdk': () => ({
    protocol: 'ai-sdk',
    url: 'http://127.0.0.1:{port}/api/chat',
    command: process.execPath,
    args: ['agent.mjs'],
  }),
};

export type ServiceName = keyof typeof SETTINGS;

/** Copies an agent to a scratch folder, and gives the setting with which Lockstep starts it there. */
export function serviceSetting(name: ServiceName, modelUrl: string) {
  const folder = scratchFolder();
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const [cwd, home] = [join(folder, 'project'), join(folder, 'home')];
  cpSync(fileURLToPath(new URL(`../services/${name}`, import.meta.url)), cwd, { recursive: true });
  mkdirSync(home);
  if (name === 'ai-sdk') symlinkSync(installed(name, 'node_modules'), join(cwd, 'node_modules'));
  const env = { ...offline(modelUrl), HOME: home };
  return { id: name, kind: 'http', ...SETTINGS[name](), cwd, env, inheritEnv: false };
}

/** Starts an agent under uvicorn without Lockstep, as in production, and gives its address. */
export async function deploy({ command, cwd, env }: ReturnType<typeof serviceSetting>, otlpUrl: string) {
  const child = spawn(command, ['agent:app', '--port', '0'], {
    cwd,
    env: { ...env, OTEL_EXPORTER_OTLP_ENDPOINT: otlpUrl, OTEL_BSP_SCHEDULE_DELAY: '200' },
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const exited = once(child, 'close');
  onTestFinished(async () => void (child.kill('SIGKILL'), await exited));
  let log = '';
  child.stderr.on('data', (chunk) => (log += chunk));
  return vi.waitUntil(
    () => {
      if (child.exitCode !== null) throw new Error(`The agent ended:\n${log}`);
      return /running on (http\S+)/.exec(log)?.[1];
    },
    { timeout: 120_000 },
  );
}
