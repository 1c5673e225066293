// Reads the user's repository. Nothing in this file writes to it.
import { existsSync } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { join, resolve, sep } from 'node:path';
import type { AgentRefs } from '../../../src/lib/protocol/config.js';
import { AppError } from '../../util/errors.js';
import { isEnvFile } from './env-files.js';
import { asItems, git, GitError, gitOrNull, itemsOf } from './git.js';
import { MAX_LISTED_REFS } from './limits.js';
import { folderOf, nameOf, type ProgramSetting } from './setting.js';

export interface Repository {
  /** The top of its working tree. */
  root: string;
  /** The agent's folder within it: empty, or ending in a slash. */
  prefix: string;
  objects: string;
  /** Lists the commits at which a shallow clone's history ends. */
  shallowFile: string;
  objectFormat: string;
}

/** Throws an `invalid` error unless the agent's folder is in a repository. */
export async function findRepository(setting: ProgramSetting): Promise<Repository> {
  const refuse = (why: string) => new AppError('invalid', `${nameOf(setting)} cannot run a git ref: ${why}`);
  const cwd = await realpath(folderOf(setting)).catch(() => {
    throw refuse(`its folder ${folderOf(setting)} does not exist.`);
  });
  const asked = '--show-toplevel --show-prefix --git-path objects --git-path shallow --show-object-format';
  const answer = await git(cwd, ['rev-parse', ...asked.split(' ')]).catch((error: unknown) => {
    if (!(error instanceof GitError)) throw error;
    throw refuse(
      /not a git repo/.test(error.stderr) ? `its folder ${cwd} is not in a git repository.` : error.message,
    );
  });
  const [root = '', prefix = '', objects = '', shallow = '', objectFormat = ''] = answer.split('\n');
  return {
    root: resolve(root),
    prefix,
    objects: resolve(cwd, objects),
    shallowFile: resolve(cwd, shallow),
    objectFormat,
  };
}

/** The commit that a ref names, or null. The ref is sent as input, so git can never take it for an option. */
export async function findCommit({ root }: Repository, ref: string): Promise<string | null> {
  const answer = await gitOrNull(root, ['cat-file', '--batch-check'], { input: `${ref}^{commit}\n` });
  return /^([0-9a-f]+) commit \d+$/.exec(answer ?? '')?.[1] ?? null;
}

export const subjectOf = ({ root }: Repository, commit: string): Promise<string> =>
  git(root, ['log', '-1', '--no-show-signature', '--format=%s', commit, '--']);

export const hasPath = async ({ root }: Repository, commit: string, path: string): Promise<boolean> =>
  (await gitOrNull(root, ['cat-file', '-e', `${commit}:${path}`])) !== null;

export async function usesLargeFileStorage({ root }: Repository, commit: string): Promise<boolean> {
  const attributes = await gitOrNull(root, ['cat-file', 'blob', `${commit}:.gitattributes`]);
  return attributes?.includes('filter=lfs') ?? false;
}

export async function listRefs({ root }: Repository): Promise<Omit<AgentRefs, 'problem'>> {
  const format = '%(symref)%00%(refname:short)%00%(objectname)%00%(*objectname)%00%(subject)';
  const options = ['--sort=-creatordate', `--count=${MAX_LISTED_REFS}`, `--format=${format}`];
  const [current, ...lists] = await Promise.all([
    gitOrNull(root, ['symbolic-ref', '--quiet', '--short', 'HEAD']),
    ...['heads', 'remotes', 'tags'].map((kind) => git(root, ['for-each-ref', ...options, `refs/${kind}`])),
  ]);
  const refs = lists
    .flatMap((list) => list.split('\n'))
    .map((line) => line.split('\0'))
    .flatMap(([symbolic, name, object = '', tagged, subject = '']) =>
      name && !symbolic ? { name, commit: tagged || object, subject } : [],
    );
  return { current, refs };
}

/**
 * The files that differ from HEAD, staged or not, and those that are neither tracked nor ignored. An untracked `.env`
 * is left out: it holds keys, and every checkout gets a link to it.
 */
export async function changedPaths({ root }: Repository): Promise<string[]> {
  const options = ['--porcelain', '-z', '--untracked-files=all', '--no-renames', '--ignore-submodules=all'];
  const paths = itemsOf(await git(root, ['status', ...options])).flatMap((entry) => {
    const path = entry.slice('XY '.length);
    return entry.startsWith('??') && isEnvFile(path) ? [] : path;
  });
  // A path that ends in a slash is another repository inside this one.
  return [...new Set(paths)].filter((path) => !path.endsWith('/'));
}

export const isTracked = async ({ root }: Repository, path: string): Promise<boolean> =>
  (await git(root, ['ls-files', '--', `:(literal)${path}`])) !== '';

/** Whether git ignores this path of the working tree, or a folder above it. */
export async function isIgnored({ root }: Repository, path: string): Promise<boolean> {
  if (!existsSync(join(root, path))) return false;
  // Git refuses a path that leads through a symbolic link, so the folders are asked about one by one.
  const parts = path.split(sep);
  for (let depth = 1; depth <= parts.length; depth++) {
    const input = asItems([`./${parts.slice(0, depth).join('/')}`]);
    if (await gitOrNull(root, ['check-ignore', '-z', '--stdin'], { input })) return true;
  }
  return false;
}
