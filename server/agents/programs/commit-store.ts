import { createHash, randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { cp, lstat, mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { AppError } from '../../util/errors.js';
import type { ProgramFolders } from './folders.js';
import { asItems, git, gitOrNull } from './git.js';
import { MAX_SNAPSHOT_BYTES, SNAPSHOT_DAYS } from './limits.js';
import { changedPaths, type Repository } from './repository.js';

const MEGABYTE = 1024 * 1024;

/** With a fixed author and time, the same files always make the same commit. */
const SNAPSHOT_AUTHOR = Object.fromEntries(
  ['AUTHOR', 'COMMITTER'].flatMap((role) => [
    [`GIT_${role}_NAME`, 'Lockstep'],
    [`GIT_${role}_EMAIL`, 'lockstep@localhost'],
    [`GIT_${role}_DATE`, '2000-01-01T00:00:00Z'],
  ]),
);

/** Makes a repository that reads its objects from `sources`, and writes only to itself. */
async function initBorrowing(gitDir: string, repository: Repository, sources: string[]): Promise<void> {
  await mkdir(gitDir, { recursive: true });
  await git(gitDir, [
    'init',
    '--quiet',
    '--bare',
    '--template=',
    `--object-format=${repository.objectFormat}`,
  ]);
  await writeFile(join(gitDir, 'objects', 'info', 'alternates'), `${sources.join('\n')}\n`);
  if (existsSync(repository.shallowFile)) await cp(repository.shallowFile, join(gitDir, 'shallow'));
}

/**
 * Takes snapshots of working trees and makes checkouts, all in the data folder. `git worktree` and `git stash` would
 * write to the user's repository, so these are repositories of our own that borrow its objects.
 */
export class CommitStore {
  readonly #stores = new Map<string, Promise<string>>();
  readonly #folders: ProgramFolders;

  constructor(folders: ProgramFolders) {
    this.#folders = folders;
  }

  /** Returns a commit that holds the working tree as it is now, or null if that is the same as `head`. */
  async snapshot(repository: Repository, head: string): Promise<string | null> {
    const { root } = repository;
    const isOurs = this.#folders.oursIn(root);
    const changed = (await changedPaths(repository)).filter((path) => !isOurs(join(root, path)));
    if (changed.length === 0) return null;
    const present = await this.#filesAmong(root, changed);

    const store = await this.#storeOf(repository);
    const index = join(store, `index-${randomUUID()}`);
    const env = { GIT_DIR: store, GIT_WORK_TREE: root, GIT_INDEX_FILE: index, ...SNAPSHOT_AUTHOR };
    const run = (args: string[], paths?: string[]) =>
      git(root, args, { env, input: paths && asItems(paths) });
    try {
      await run(['read-tree', head]);
      await run(['update-index', '--force-remove', '-z', '--stdin'], changed);
      await run(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], present);
      const tree = await run(['write-tree']);
      if (tree === (await run(['rev-parse', `${head}^{tree}`]))) return null;
      return await run(['commit-tree', '--no-gpg-sign', '-p', head, '-m', 'Uncommitted changes', tree]);
    } finally {
      await rm(index, { force: true });
    }
  }

  /** Checks `commit` out into a new folder. Returns false if it no longer exists. */
  async checkOut(repository: Repository, commit: string, folder: string): Promise<boolean> {
    const snapshots = join(await this.#storeOf(repository), 'objects');
    await initBorrowing(join(folder, '.git'), repository, [repository.objects, snapshots]);
    await git(join(folder, '.git'), ['config', 'core.bare', 'false']);
    if ((await gitOrNull(folder, ['cat-file', '-e', commit])) === null) return false;
    await git(folder, ['checkout', '--quiet', '--detach', '--no-recurse-submodules', commit], {
      env: { GIT_LFS_SKIP_SMUDGE: '1' },
    });
    return true;
  }

  /** Deletes the snapshots that are older than the limit. */
  async prune(): Promise<void> {
    for (const name of await readdir(this.#folders.snapshots).catch(() => [])) {
      const store = join(this.#folders.snapshots, name);
      await gitOrNull(store, ['prune', `--expire=${SNAPSHOT_DAYS}.days.ago`], { env: { GIT_DIR: store } });
    }
  }

  /** The paths that are files or links now. Throws if they are too large to keep. */
  async #filesAmong(root: string, paths: string[]): Promise<string[]> {
    const files: { path: string; size: number }[] = [];
    for (const path of paths) {
      const stats = await lstat(join(root, path)).catch(() => null);
      if (stats?.isFile() || stats?.isSymbolicLink()) files.push({ path, size: stats.size });
    }
    if (files.reduce((sum, { size }) => sum + size, 0) > MAX_SNAPSHOT_BYTES) {
      const largest = files.reduce((a, b) => (b.size > a.size ? b : a));
      throw new AppError(
        'too_large',
        `The uncommitted files in ${root} hold over ${MAX_SNAPSHOT_BYTES / MEGABYTE} MB, and the largest is ${largest.path}. ` +
          'Add what the agent does not need to .gitignore, or commit and name a ref.',
      );
    }
    return files.map(({ path }) => path);
  }

  #storeOf(repository: Repository): Promise<string> {
    const name = createHash('sha256').update(repository.objects).digest('hex').slice(0, 16);
    let made = this.#stores.get(name);
    if (!made) {
      const store = join(this.#folders.snapshots, name);
      this.#stores.set(
        name,
        (made = initBorrowing(store, repository, [repository.objects]).then(() => store)),
      );
      made.catch(() => this.#stores.delete(name));
    }
    return made;
  }
}
