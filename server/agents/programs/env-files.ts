import { existsSync } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { parseEnv } from 'node:util';
import type { Environment } from '../process/environment.js';
import { secretsIn } from './output.js';

export const isEnvFile = (path: string): boolean => /^\.env(\.|$)/.test(basename(path));

const read = async (path: string) => parseEnv(await readFile(path, 'utf8').catch(() => '')) as Environment;

/** The paths of `.env`, `.env.local` and their like in a folder. */
export async function envFilesIn(folder: string): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  return entries
    .filter((entry) => isEnvFile(entry.name) && !entry.isDirectory())
    .map(({ name }) => join(folder, name));
}

/** The secrets that a program may load from such files, and then print. */
export async function secretsInFiles(paths: string[]): Promise<string[]> {
  return (await Promise.all(paths.map(read))).flatMap(secretsIn);
}

const LOADED = ['.env', '.env.local'];

/**
 * The files that a program in `folder` is likely to load for itself: its own, or else the nearest above it in its
 * repository, which is where python-dotenv looks next.
 */
export function loadedEnvFiles(folder: string): string[] {
  let nearest: string[] = [];
  for (let at = folder; ; at = dirname(at)) {
    const found = LOADED.map((name) => join(at, name)).filter((path) => existsSync(path));
    if (at === folder && found.length > 0) return found;
    if (nearest.length === 0) nearest = found;
    if (existsSync(join(at, '.git'))) return nearest;
    if (at === dirname(at)) return [];
  }
}

/** The variables of those files, which the program has where its environment does not set them. */
export async function variablesInFiles(folder: string): Promise<Environment> {
  return Object.assign({}, ...(await Promise.all(loadedEnvFiles(folder).map(read))));
}
