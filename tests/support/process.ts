import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { nodeArguments } from '../../server/util/launch.js';
import type { ServiceUrls } from '../../server/util/service-url.js';
import { servicesFor } from './database.js';
import { freePort } from './ports.js';
import { apiClient } from './server.js';

export const BUILT = [fileURLToPath(new URL('../../dist/server/cli/main.js', import.meta.url))];
export const CLI = process.env.LOCKSTEP_USE_BUILD
  ? BUILT
  : nodeArguments(new URL('../../server/cli/main.js', import.meta.url));

// No provider key or token of whoever runs the tests may reach the server.
const { PATH, HOME, TMPDIR, SystemRoot } = process.env;

function launch(entry: string[], args: string[], env = {}, through: string[] = []) {
  const [command, ...rest] = [...through, process.execPath, ...entry, ...args];
  const child = spawn(command, rest, {
    env: { PATH, HOME, TMPDIR, SystemRoot, ...env },
  });
  const output = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream].setEncoding('utf8').on('data', (text) => (output[stream] += text));
  }
  return { child, output, exited: once(child, 'close').then(([code]) => code as number | null) };
}

/** Runs a `lockstep` command, and kills it as soon as its standard error matches. */
export async function killCliAt(progress: RegExp, args: string[], env = {}) {
  const { child, output, exited } = launch(CLI, args, env);
  child.stderr.on('data', () => progress.test(output.stderr) && child.kill('SIGKILL'));
  await exited;
  if (child.signalCode !== 'SIGKILL') throw new Error(`lockstep ended by itself: ${output.stderr}`);
  return output;
}

/** Runs a `lockstep` command to its end. */
export async function runCli(args: string[], env = {}) {
  const { output, exited } = launch(CLI, args, env);
  return { code: await exited, ...output };
}

interface Options extends ServiceUrls {
  dataDir: string;
  args?: string[];
  env?: object;
  /** Arguments for `node`; `CLI` by default. */
  entry?: string[];
  /** A command that runs `node`, such as a shell that sets a limit first. */
  through?: string[];
}

/** Starts `lockstep serve` as a separate process, and reads its URLs and token from its output. */
export async function startProcess({ dataDir, args = [], env, entry = CLI, through, ...given }: Options) {
  const { databaseUrl, redisUrl } = { ...(await servicesFor(dataDir, given)), ...given };
  const ports = ['--port', `${await freePort()}`, '--otlp-port', `${await freePort()}`, '--grpc-port', '0'];
  const { child, output, exited } = launch(
    entry,
    ['serve', '--no-open', '--data-dir', dataDir, ...ports, ...args],
    { LOCKSTEP_DATABASE_URL: databaseUrl, LOCKSTEP_REDIS_URL: redisUrl, ...env },
    through,
  );
  const [, loginUrl, url, token, otlpUrl] = await new Promise<string[]>((resolve, reject) => {
    child.stdout.on('data', () => {
      const banner = /((http\S+)\/login#token=(\S+))[^]*ENDPOINT=(\S+)\n/.exec(output.stdout);
      if (banner) resolve(banner);
    });
    void exited.then((code) => reject(new Error(`lockstep exited with ${code}: ${output.stderr}`)));
  });
  const kill = (signal: NodeJS.Signals = 'SIGTERM') => (child.kill(signal), exited);
  return {
    url,
    token,
    loginUrl,
    otlpUrl,
    dataDir,
    output,
    child,
    pid: child.pid!,
    api: apiClient(url, token),
    kill,
  };
}

/** A zombie counts as ended. Nothing reaps zombies in a container that has no init process. */
export function isRunning(pid: number) {
  try {
    process.kill(pid, 0);
    return !existsSync('/proc') || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}
