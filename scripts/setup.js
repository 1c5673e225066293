import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

// These scripts run before anything is installed, so they use only what Node has.

export const ROOT = fileURLToPath(new URL('..', import.meta.url));
export const CLI = join(ROOT, 'dist/server/cli/main.js');

/** Reports wrong arguments or a missing tool, and exits. */
export function fail(message) {
  console.error(message);
  process.exit(2);
}

/** Runs a program in the project's folder, and exits with its status if it fails. */
export function run(command, args, env = {}) {
  const { status, error } = spawnSync(command, args, {
    cwd: ROOT,
    stdio: 'inherit',
    env: { ...process.env, ...env },
  });
  if (error) console.error(`Could not run ${command}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

/** Uses the npm that started this script if it can, because that needs no shell on Windows. */
function npmCommand(args) {
  const cli = process.env.npm_execpath;
  return cli?.endsWith('npm-cli.js') ? [process.execPath, [cli, ...args]] : ['npm', args];
}

export const npm = (args, env) => run(...npmCommand(args), env);

/** Runs the package's scripts side by side, and exits once they have ended if any failed. */
export async function scriptsTogether(...names) {
  const children = names.map((name) => spawn(...npmCommand(['run', name]), { cwd: ROOT, stdio: 'inherit' }));
  const endings = await Promise.all(children.map((child) => once(child, 'exit')));
  if (endings.some(([status]) => status !== 0)) process.exit(1);
}

/** Runs a program from node_modules, and never downloads one. */
export const tool = (args, env) => npm(['exec', '--no', '--', ...args], env);

/** The unit and integration test files, as paths from the project's folder. */
export const testFiles = () =>
  ['tests/unit', 'tests/integration']
    .flatMap((folder) =>
      readdirSync(join(ROOT, folder), { recursive: true }).map((file) => join(folder, file)),
    )
    .filter((file) => file.endsWith('.test.ts'));

function changedAt(path) {
  const full = join(ROOT, path);
  if (!existsSync(full)) return 0;
  const stats = statSync(full);
  const inside = stats.isDirectory() ? readdirSync(full).map((name) => changedAt(join(path, name))) : [];
  return Math.max(stats.mtimeMs, ...inside);
}

const isStale = (output, inputs) => changedAt(output) < Math.max(...inputs.map(changedAt));

function sqliteLoads() {
  const check = "new (require('better-sqlite3'))(':memory:')";
  return spawnSync(process.execPath, ['-e', check], { cwd: ROOT }).status === 0;
}

export function install() {
  const [major, minor] = process.versions.node.split('.').map(Number);
  if (major < 20 || (major === 20 && minor < 19)) {
    console.error(`Lockstep needs Node 20.19 or later, and this is ${process.version}.`);
    process.exit(1);
  }
  if (isStale('node_modules/.package-lock.json', ['package-lock.json'])) {
    console.log('Installing dependencies…');
    npm(['ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error']);
  }
  // Only Node 20 needs this. Later versions use a driver that ships its binaries.
  if (major === 20 && !sqliteLoads()) {
    console.log('Preparing SQLite, which can take two minutes on Node 20…');
    npm(['rebuild', 'better-sqlite3', '--ignore-scripts=false', '--loglevel=error']);
  }
}

export function build() {
  const shared = ['package-lock.json', 'src/lib/protocol', 'src/lib/domain'];
  if (isStale('dist/pages/index.html', [...shared, 'src', 'static', 'svelte.config.js', 'vite.config.ts'])) {
    console.log('Building the pages…');
    npm(['run', '--silent', 'build:pages']);
  }
  if (isStale('dist/server/cli/main.js', [...shared, 'server'])) {
    console.log('Building the server…');
    npm(['run', '--silent', 'build:server']);
  }
}
