import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { fail, npm, ROOT, run } from './setup.js';

// Real agents to test against. They are not dependencies, so they are installed outside the project.
// `npm` and `pip` list packages. `optional` keeps npm's optional dependencies, where some ship their binaries.

/** Tested by tests/agents/comparison.test.ts. An `offline` agent may call its maker, so it runs with no network. */
export const ACP_AGENTS = {
  qwen: { npm: '@qwen-code/qwen-code@0.15.10' },
  'qwen-current': { npm: '@qwen-code/qwen-code@0.24.4', needsNode22: true, offline: true },
  gemini: { npm: '@google/gemini-cli@0.72.0' },
  claude: {
    npm: '@agentclientprotocol/claude-agent-acp@0.117.1',
    optional: true,
    needsNode22: true,
    offline: true,
  },
  opencode: { npm: 'opencode-ai@1.19.5', optional: true, offline: true },
};

/** Each is tested by the file of its name in tests/agents. */
// prettier-ignore
export const HTTP_AGENTS = {
  langgraph: { pip: 'langgraph==1.3.6 langgraph-cli[inmem]==0.4.40 langgraph-api==0.16.7 langchain==1.7.1 langchain-anthropic==1.9.3' },
  'pydantic-ai': { pip: 'pydantic-ai-slim[openai,ag-ui]==2.85.0 uvicorn==0.58.0 opentelemetry-exporter-otlp-proto-http==1.46.1 opentelemetry-instrumentation-asgi==0.67b1' },
  adk: { pip: 'google-adk[a2a]==2.17.1 a2a-sdk==1.4.1 uvicorn==0.58.0' },
  'openai-agents': { pip: 'openai-agents==0.30.0 fastapi==0.170.4 uvicorn==0.58.0' },
  'ai-sdk': { npm: 'ai@6.0.347 @ai-sdk/openai@3.0.141 zod@4.6.7 hono@4.13.28 @hono/node-server@2.1.13' },
  scores: { pip: 'langfuse==5.4.0 openinference-instrumentation==0.1.86 opentelemetry-sdk==1.46.2' },
  example: { pip: readFileSync(join(ROOT, 'docs/examples/shop/requirements.txt'), 'utf8').trim().replace(/\s+/g, ' ') },
};

/** Each is played by the file of its name in tests/recorder/python/players. */
// prettier-ignore
export const PYTHON_PLAYERS = {
  'python-crewai': { pip: 'crewai==1.15.44 openinference-instrumentation-crewai==1.1.21 openinference-instrumentation-openai==0.1.81 opentelemetry-sdk==1.46.2 opentelemetry-exporter-otlp-proto-http==1.46.2' },
  'python-google-adk': { pip: 'google-adk==2.17.1 opentelemetry-exporter-otlp-proto-http==1.45.2' },
  'python-langfuse': { pip: 'langfuse==5.4.0 openai==3.76.1' },
  'python-langgraph': { pip: 'langchain==1.7.1 langgraph==1.3.6 langchain-openai==1.8.11 openinference-instrumentation-langchain==0.1.90 opentelemetry-sdk==1.46.2 opentelemetry-exporter-otlp-proto-http==1.46.2' },
  'python-llamaindex': { pip: 'llama-index-core==0.14.26 llama-index-llms-openai==0.9.1 openinference-instrumentation-llama-index==4.6.1 opentelemetry-sdk==1.46.2 opentelemetry-exporter-otlp-proto-http==1.46.2' },
  'python-logfire': { pip: 'logfire==6.2.0 openai==3.76.1' },
  'python-mlflow': { pip: 'mlflow==3.19.0 openai==3.76.1 opentelemetry-exporter-otlp-proto-http==1.46.2' },
  'python-openai-agents': { pip: 'openai-agents==0.30.0 openinference-instrumentation-openai-agents==2.6.0 opentelemetry-sdk==1.46.2 opentelemetry-exporter-otlp-proto-http==1.46.2' },
  'python-otel': { pip: 'openai==3.76.1 opentelemetry-instrumentation-genai-openai==1.3b0 opentelemetry-sdk==1.46.2 opentelemetry-exporter-otlp-proto-http==1.46.2' },
  'python-pydantic-ai': { pip: 'pydantic-ai-slim[openai]==2.85.0 opentelemetry-sdk==1.46.2 opentelemetry-exporter-otlp-proto-http==1.46.2' },
  'python-smolagents': { pip: 'smolagents[openai]==1.26.0 openinference-instrumentation-smolagents==0.1.43 opentelemetry-sdk==1.46.2 opentelemetry-exporter-otlp-proto-http==1.46.2' },
  'python-strands': { pip: 'strands-agents[openai]==1.70.0 opentelemetry-exporter-otlp-proto-http==1.45.2' },
};

const UV = 'uv==0.14.0';
/** Holds the packages that are not named above at the versions of this day. */
const PUBLISHED_BEFORE = '2026-12-31T00:00:00Z';

const caches = process.env.XDG_CACHE_HOME || join(homedir(), '.cache');
export const AGENTS_FOLDER = resolve(
  process.env.LOCKSTEP_TEST_AGENTS || join(caches, 'lockstep-test-agents'),
);

/** Fills an empty folder, unless it already holds exactly what is wanted. */
function installOnce(name, wanted, fill, parent = AGENTS_FOLDER) {
  const folder = join(parent, name);
  const stamp = join(folder, 'installed.json');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === JSON.stringify(wanted)) return folder;
  console.log(`Installing ${name} in ${folder}…`);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  fill(folder);
  writeFileSync(stamp, JSON.stringify(wanted));
  return folder;
}

function findUv() {
  const folder = installOnce('uv', UV, (folder) => {
    if (spawnSync('python3', ['-m', 'venv', folder]).status !== 0) {
      fail('The Python agents need python3, 3.11 or later, with venv (on Debian, the package python3-venv).');
    }
    run(join(folder, 'bin/pip'), ['install', '--quiet', '--disable-pip-version-check', UV]);
  });
  return join(folder, 'bin/uv');
}

function installWithUv(folder, packages) {
  const uv = (...args) => run(findUv(), ['--quiet', '--no-python-downloads', ...args]);
  uv('venv', '--python', 'python3', folder);
  uv('pip', 'install', '--python', folder, '--exclude-newer', PUBLISHED_BEFORE, ...packages);
}

function installWithNpm(folder, packages, optional) {
  const quietly = [
    '--ignore-scripts',
    '--no-audit',
    '--no-fund',
    '--loglevel=error',
    `--before=${PUBLISHED_BEFORE}`,
  ];
  npm(['install', '--prefix', folder, ...quietly, ...(optional ? [] : ['--omit=optional']), ...packages]);
}

/** Installs `{ pip }` or `{ npm }` in a folder of this name, and returns the folder. */
export function installPackages(name, wanted) {
  return installOnce(name, wanted, (folder) => {
    if (wanted.pip) installWithUv(folder, wanted.pip.split(' '));
    else installWithNpm(folder, wanted.npm.split(' '), wanted.optional);
  });
}

export const installAgent = (name) =>
  installPackages(name, ACP_AGENTS[name] ?? HTTP_AGENTS[name] ?? PYTHON_PLAYERS[name]);

/** Installs packages from conda-forge, and returns the folder of their programs. */
export function installProgram(name, wanted, parent) {
  const folder = installOnce(
    name,
    wanted,
    (folder) => {
      if (spawnSync('micromamba', ['--version']).status !== 0) {
        fail(`These tests need ${wanted}. Install micromamba, so that they can fetch it.`);
      }
      const source = ['--override-channels', '--channel', 'conda-forge'];
      const options = ['--yes', '--quiet', '--prefix', join(folder, 'env'), ...source];
      run('micromamba', ['create', ...options, ...wanted.split(' ')]);
    },
    parent,
  );
  return join(folder, 'env/bin');
}

/** Returns the path of Node 22 or later. */
export const findNode22 = () =>
  parseInt(process.versions.node) >= 22
    ? process.execPath
    : join(installProgram('node', 'nodejs=22'), 'node');
