import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { fail, install, ROOT, run, tool } from './setup.js';
import { AGENTS_FOLDER, installAgent } from './test-agent-packages.js';

const USAGE = `Usage: npm run test:real-model -- <folder> [--measure] [--scale <times>] [--model <repository>] [--threads <count>] [test file…]
The folder holds data/. See docs/real-model.md.`;

const CHAT_MODEL = 'HuggingFaceTB/SmolLM2-135M-Instruct';
const EMBEDDING_MODEL = 'sentence-transformers/all-MiniLM-L6-v2';
const LLAMA_PACKAGE = 'llama.cpp=9222=cpu*';
const PYTHON_PACKAGES = ['gguf', 'huggingface_hub', 'safetensors', 'ml_dtypes'];

function readArguments() {
  const options = {
    measure: { type: 'boolean' },
    model: { type: 'string', default: CHAT_MODEL },
    scale: { type: 'string', default: '1' },
    threads: { type: 'string' },
  };
  try {
    return parseArgs({ options, allowPositionals: true });
  } catch (error) {
    return fail(`${error.message}\n${USAGE}`);
  }
}

const { values, positionals } = readArguments();
const [given, ...files] = positionals;
const data = given && resolve(process.env.INIT_CWD ?? '.', given);
if (!data || !existsSync(join(data, 'data', 'tau-bench-airline'))) fail(USAGE);
if (!/^[1-9]\d*$/.test(values.threads ?? '1')) fail('--threads takes a whole number above 0.');
if (!(Number(values.scale) > 0)) fail('--scale takes a number above 0.');
if (!/^[\w.-]+\/[\w.-]+$/.test(values.model)) fail(`--model takes a name such as ${CHAT_MODEL}.`);

const caches = process.env.XDG_CACHE_HOME || join(homedir(), '.cache');
const cache = resolve(process.env.LOCKSTEP_REAL_MODEL_CACHE || join(caches, 'lockstep-real-model'));
const works = (command, ...args) => spawnSync(command, args).status === 0;

function findLlamaServer() {
  const prefix = join(cache, 'llama.cpp');
  const installed = join(prefix, 'bin', 'llama-server');
  const found = ['llama-server', installed].find((command) => works(command, '--version'));
  if (found) return found;
  if (!works('micromamba', '--version')) {
    fail("Put llama.cpp's llama-server on the PATH, or install micromamba so that this script can fetch it.");
  }
  console.log(`Installing llama.cpp in ${prefix}…`);
  const source = ['--override-channels', '--channel', 'conda-forge'];
  run('micromamba', ['create', '--yes', '--quiet', '--prefix', prefix, ...source, LLAMA_PACKAGE]);
  return installed;
}

function findPython() {
  const folder = join(cache, 'python');
  const python = join(folder, 'bin', 'python');
  if (works(python, '-c', `import ${PYTHON_PACKAGES.join(', ')}`)) return python;
  if (!works('python3', '-m', 'venv', '--clear', folder)) {
    fail('Converting the models needs python3 with its venv module (on Debian, the package python3-venv).');
  }
  console.log(`Installing the converter's packages in ${folder}…`);
  run(python, ['-m', 'pip', 'install', '--quiet', '--disable-pip-version-check', ...PYTHON_PACKAGES]);
  return python;
}

function findModel(repository) {
  const file = join(cache, `${repository.replace('/', '--')}.gguf`);
  if (existsSync(file)) return file;
  const python = findPython();
  console.log(`Fetching ${repository} from huggingface.co…`);
  run(python, [join(ROOT, 'tests/real-model/support/convert.py'), repository, file], {
    HF_HUB_DISABLE_TELEMETRY: '1',
    HF_HUB_DISABLE_PROGRESS_BARS: '1',
  });
  return file;
}

mkdirSync(cache, { recursive: true });
const setup = {
  server: findLlamaServer(),
  chat: findModel(values.model),
  embedding: findModel(EMBEDDING_MODEL),
  threads: values.threads,
  scale: Number(values.scale),
};
install();
if (!values.measure) installAgent('pydantic-ai');
tool(['vitest', 'run', '--project', values.measure ? 'real-model-rates' : 'real-model', ...files], {
  LOCKSTEP_PUBLIC_DATA: data,
  LOCKSTEP_TEST_AGENTS: AGENTS_FOLDER,
  LOCKSTEP_REAL_MODEL: JSON.stringify(setup),
});
