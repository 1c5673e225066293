// Remakes tests/fixtures/exports with the real programs: node --import tsx tests/exporters/record.js [NAME…]
// They run in a network namespace that has only loopback, so none can call its maker. That takes Linux's unshare and ip.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { release, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { run } from '../../scripts/setup.js';
import { AGENTS_FOLDER, installPackages } from '../../scripts/test-agent-packages.js';
import { startModelServer } from '../support/model-server.js';
import { startCodexModel } from './codex-model.js';
import { ANSWERS, QUESTIONS } from './conversation.js';

const HERE = dirname(fileURLToPath(import.meta.url));
const FIXTURES = join(HERE, '../fixtures');

// prettier-ignore
const PACKAGES = {
  phoenix: { pip: 'arize-phoenix==20.26.1 arize-phoenix-client==3.5.0 opentelemetry-sdk<1.45' },
  mlflow: { pip: 'mlflow==3.19.0 openai' },
  libraries: { pip: 'langsmith==0.18.4 langgraph==1.3.6 langchain-openai==1.8.11 braintrust==0.58.0 pytest pydantic-ai-slim[openai]==2.85.0 opentelemetry-sdk==1.46.2 openinference-instrumentation-openai==0.1.81' },
  codex: { npm: '@openai/codex@0.177.4', optional: true },
  'claude-code': { npm: '@anthropic-ai/claude-agent-sdk@0.3.341', optional: true },
};

/** Calls a tool for the first question, whichever the program offers, and then answers. */
function script({ messages, tools, last }) {
  const turn = QUESTIONS.findLastIndex((question) => messages.some(({ text }) => text.includes(question)));
  const inputs = {
    check_stock: { item: 'fig sapling' },
    Bash: { command: 'cat stock.txt' },
  };
  const tool = tools.find(({ name }) => name in inputs);
  const usage = { input: 100, output: 10 };
  if (turn === 0 && tool && !messages.some(({ role }) => role === 'tool') && last.role === 'user')
    return { toolCalls: [{ name: tool.name, input: inputs[tool.name] }], usage };
  return { text: ANSWERS[turn] ?? 'Hello.', usage };
}

async function exec(command, args, cwd, env) {
  const [code] = await once(
    spawn(command, args, { cwd, env, stdio: ['ignore', 'inherit', 'inherit'] }),
    'exit',
  );
  if (code !== 0) throw new Error(`${command} ended with ${code}.`);
}

function copyLog(folder, target) {
  const log = readdirSync(folder, { recursive: true }).find((path) => path.endsWith('.jsonl'));
  writeFileSync(target, readFileSync(join(folder, log)));
}

const CODING_AGENTS = {
  async codex(installed, { home, out, env }) {
    const model = await startCodexModel();
    mkdirSync(join(home, '.codex'));
    writeFileSync(join(home, 'instructions.md'), 'You help at a garden centre.');
    writeFileSync(
      join(home, '.codex/config.toml'),
      `model = "gpt-4.1"\nmodel_provider = "scripted"\nmodel_instructions_file = "${home}/instructions.md"\n` +
        `sandbox_mode = "danger-full-access"\nweb_search = "disabled"\n[analytics]\nenabled = false\n` +
        `[model_providers.scripted]\nname = "Scripted"\nbase_url = "${model.url}/v1"\nenv_key = "OPENAI_API_KEY"\n`,
    );
    const codex = (...args) =>
      exec(join(installed, 'node_modules/.bin/codex'), ['exec', '--skip-git-repo-check', ...args], home, env);
    await codex(QUESTIONS[0]);
    await codex('resume', '--last', QUESTIONS[1]);
    await model.stop();
    copyLog(join(home, '.codex/sessions'), join(out, 'rollout.jsonl'));
  },
  async 'claude-code'(installed, { home, out, env }) {
    const program = join(
      installed,
      `node_modules/@anthropic-ai/claude-agent-sdk-linux-${process.arch}/claude`,
    );
    const options = [
      '--model',
      'claude-haiku-4-5',
      '--system-prompt',
      'You help at a garden centre.',
      '--tools',
      'Bash',
    ];
    await exec(program, ['-p', QUESTIONS[0], ...options], home, env);
    await exec(program, ['-p', QUESTIONS[1], '--continue', ...options], home, env);
    copyLog(join(home, '.claude/projects'), join(out, 'session.jsonl'));
  },
};

async function record(name, modelUrl) {
  const installed = join(AGENTS_FOLDER, `export-${name}`);
  const home = mkdtempSync(join(tmpdir(), 'garden-'));
  const out = join(home, 'out');
  mkdirSync(out);
  writeFileSync(join(home, 'stock.txt'), '4 left in aisle C');
  const env = {
    PATH: `${installed}/bin:${process.env.PATH}`,
    HOME: home,
    LOGNAME: 'gardener',
    OPENAI_API_KEY: 'unused',
    OPENAI_BASE_URL: `${modelUrl}/v1`,
    ANTHROPIC_API_KEY: 'unused',
    ANTHROPIC_BASE_URL: modelUrl,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    DO_NOT_TRACK: 'true',
    MLFLOW_DISABLE_TELEMETRY: 'true',
    PHOENIX_TELEMETRY_ENABLED: 'false',
    PHOENIX_ALLOW_EXTERNAL_RESOURCES: 'false',
    PYTHONDONTWRITEBYTECODE: '1',
    QUESTIONS: JSON.stringify(QUESTIONS),
    CAPTURES: join(FIXTURES, 'captures'),
  };
  if (name in CODING_AGENTS) await CODING_AGENTS[name](installed, { home, out, env });
  else {
    // Exports name the script that made them, so it runs from a copy.
    cpSync(HERE, join(home, 'app'), { recursive: true });
    await exec('python', [join(home, `app/from_${name}.py`)], out, env);
  }

  const target = join(FIXTURES, 'exports', name);
  rmSync(target, { recursive: true, force: true });
  mkdirSync(target, { recursive: true });
  for (const file of readdirSync(out)) {
    const text = readFileSync(join(out, file), 'utf8')
      .replaceAll(installed, '/venv')
      .replaceAll(release(), '0');
    writeFileSync(join(target, `${file}.gz`), gzipSync(text));
  }
  rmSync(home, { recursive: true, force: true });
}

const [first, ...rest] = process.argv.slice(2);
if (first === '--offline') {
  const model = await startModelServer(script);
  for (const name of rest) await record(name, model.url);
  await model.stop();
} else {
  const names = first ? [first, ...rest] : Object.keys(PACKAGES);
  for (const name of names) installPackages(`export-${name}`, PACKAGES[name]);
  const withLoopback = ['sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];
  const again = [process.execPath, ...process.execArgv, process.argv[1], '--offline', ...names];
  run('unshare', ['--map-root-user', '--net', ...withLoopback, ...again]);
}
