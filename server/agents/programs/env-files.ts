import { readdir, readFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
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

/** The variables that a program in `folder` is likely to load for itself, where its environment does not set them. */
export async function variablesInFiles(folder: string): Promise<Environment> {
  return Object.assign(
    {},
    ...(await Promise.all(['.env', '.env.local'].map((name) => read(join(folder, name))))),
  );
}
