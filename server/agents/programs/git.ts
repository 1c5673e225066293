import { execFile } from 'node:child_process';
import { devNull } from 'node:os';
import { codeOf, AppError } from '../../util/errors.js';
import { excerpt, unavailable } from '../../util/failures.js';
import { inheritedVariables, type Environment } from '../process/environment.js';
import { GIT_SECONDS } from './limits.js';

const MAX_OUTPUT_BYTES = 256 * 1024 * 1024;

/** No hook, file monitor or housekeeping runs, and nothing is fetched, whatever the repository's settings say. */
const QUIET = [`core.hooksPath=${devNull}`, 'core.fsmonitor=false', 'gc.auto=0', 'protocol.allow=never'];

/** Git ran and exited with an error. */
export class GitError extends AppError {
  constructor(
    command: string,
    readonly stderr: string,
  ) {
    super('unavailable', `git ${command} failed: ${excerpt(stderr)}`);
  }
}

export interface GitOptions {
  input?: string;
  env?: Environment;
}

/** Runs git in `cwd` with no shell, and returns its output without the last line break. */
export function git(cwd: string, args: string[], { input, env }: GitOptions = {}): Promise<string> {
  const inherited = Object.entries(inheritedVariables(true, false)).filter(
    ([name]) => !name.startsWith('GIT_') || name.startsWith('GIT_CONFIG_'),
  );
  const options = {
    // Without GIT_OPTIONAL_LOCKS, even `git status` rewrites the index.
    env: { ...Object.fromEntries(inherited), GIT_OPTIONAL_LOCKS: '0', LC_ALL: 'C', ...env },
    maxBuffer: MAX_OUTPUT_BYTES,
    timeout: GIT_SECONDS * 1000,
    windowsHide: true,
  };
  const all = ['-C', cwd, ...QUIET.flatMap((setting) => ['-c', setting]), ...args];
  return new Promise((resolve, reject) => {
    const child = execFile('git', all, options, (error, stdout, stderr) => {
      if (!error) return resolve(stdout.replace(/\n$/, ''));
      if (codeOf(error) === 'ENOENT') return reject(unavailable('git is not installed where Lockstep runs.'));
      reject(new GitError(args[0]!, error.killed ? `it took over ${GIT_SECONDS} s` : stderr));
    });
    // Git may exit without reading its input, and its exit code then tells why.
    child.stdin!.on('error', () => {}).end(input);
  });
}

/** As `git`, but null when git exits with an error, which is how many of its commands say "no". */
export const gitOrNull = (...given: Parameters<typeof git>): Promise<string | null> =>
  git(...given).catch((error: unknown) => {
    if (error instanceof GitError) return null;
    throw error;
  });

/** The items of git's `-z` output. */
export const itemsOf = (output: string | null): string[] => output?.split('\0').filter(Boolean) ?? [];

export const asItems = (items: string[]): string => items.map((item) => `${item}\0`).join('');
