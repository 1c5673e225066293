import { createHash } from 'node:crypto';
import { readdir, realpath, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { envFilesIn, loadedEnvFiles } from './env-files.js';
import type { ProgramFolders } from './folders.js';
import { gitOrNull, itemsOf } from './git.js';
import { MAX_WATCHED_FILES } from './limits.js';
import { folderOf, type ProgramSetting } from './setting.js';

const STATS_AT_ONCE = 256;

/** Folders that hold installed packages, or that a running program writes to. */
const NOT_SOURCE = new Set([
  '.git',
  'node_modules',
  '.venv',
  'venv',
  '__pycache__',
  '.langgraph_api',
  '.next',
]);
const NOT_CODE = /\.(log|pid|pyc|db|sqlite3?)(-wal|-shm|-journal)?$/;

async function walk(folder: string, isOurs: (path: string) => boolean, files: string[]): Promise<string[]> {
  for (const entry of await readdir(folder, { withFileTypes: true }).catch(() => [])) {
    const path = join(folder, entry.name);
    if (files.length > MAX_WATCHED_FILES) break;
    if (!entry.isDirectory()) files.push(path);
    else if (!NOT_SOURCE.has(entry.name) && !isOurs(path)) await walk(path, isOurs, files);
  }
  return files;
}

/** The files of the whole repository that git does not ignore, since a program may import from outside its folder. */
async function sourceFiles(cwd: string, isOurs: (path: string) => boolean): Promise<string[]> {
  const list = (...which: string[]) => gitOrNull(cwd, ['ls-files', '-z', ...which, ':/']).catch(() => null);
  const lists = await Promise.all([
    list('--cached', '--recurse-submodules'),
    list('--others', '--exclude-standard'),
  ]);
  const listed = lists.flatMap(itemsOf);
  // The folder is in no repository, or in one that ignores it.
  if (listed.every((path) => path.startsWith('../'))) return walk(cwd, isOurs, []);
  return listed
    .filter((path) => !path.split('/').some((part) => NOT_SOURCE.has(part)))
    .map((path) => join(cwd, path))
    .filter((path) => !isOurs(path));
}

/** A text that changes when any of these files is written, added or removed. */
export async function fingerprintOf(paths: string[]): Promise<string> {
  const hash = createHash('sha256');
  const sorted = paths.toSorted();
  for (let start = 0; start < sorted.length; start += STATS_AT_ONCE) {
    const lines = sorted.slice(start, start + STATS_AT_ONCE).map(async (path) => {
      const stats = await stat(path, { bigint: true }).catch(() => null);
      return stats?.isFile() ? `${path} ${stats.size} ${stats.mtimeNs} ${stats.ctimeNs}\n` : '';
    });
    hash.update((await Promise.all(lines)).join(''));
  }
  return hash.digest('hex');
}

/** The files that the command line names, which may be ignored by git or lie outside the folder. */
export const namedFiles = (setting: ProgramSetting): string[] =>
  [setting.command ?? '', ...(setting.args ?? [])]
    .map((word) => resolve(folderOf(setting), word))
    .filter((path) => !NOT_CODE.test(path));

/** The fingerprint of a program that runs in the user's own folder. Null if there are too many files to tell. */
export async function workingTreeFingerprint(
  setting: ProgramSetting,
  folders: ProgramFolders,
): Promise<string | null> {
  const cwd = await realpath(folderOf(setting)).catch(() => folderOf(setting));
  const files = await sourceFiles(cwd, folders.oursIn(cwd));
  if (files.length > MAX_WATCHED_FILES) return null;
  const code = files.filter((path) => !NOT_CODE.test(path));
  return fingerprintOf([...code, ...(await envFilesIn(cwd)), ...loadedEnvFiles(cwd), ...namedFiles(setting)]);
}
