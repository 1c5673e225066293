import { existsSync } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { basename, delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import { unavailable } from '../../util/failures.js';
import type { Environment } from '../process/environment.js';
import { editableFolders } from './editable-installs.js';
import { envFilesIn, loadedEnvFiles, secretsInFiles } from './env-files.js';
import { baseEnvironment, fill, referencedValues } from './environment.js';
import { within } from './folders.js';
import { secretArguments, secretsIn } from './output.js';
import { isIgnored, type Repository } from './repository.js';
import { folderOf, nameOf, type ProgramSetting } from './setting.js';

/** Where a program runs: in the user's own folder, or in a checkout of one commit. */
export type Place = { checkout: null } | { checkout: string; repository: Repository };

export interface Launch {
  command: string;
  args: string[];
  cwd: string;
  env: Environment;
  /** What to hide in its output. */
  secrets: string[];
}

/**
 * Points a path into the user's repository at the checkout, or else every arm would run the working tree. What git
 * ignores, such as `.venv/bin/python`, stays the user's unless the setup command has made one in the checkout.
 */
async function relocate(path: string, place: Place): Promise<string> {
  if (place.checkout === null || !isAbsolute(path)) return path;
  const { root } = place.repository;
  // The data folder, and with it the checkout, may lie inside the repository.
  if (within(place.checkout, path) !== null) return path;
  const real = await realpath(path).catch(() => path);
  // The last part is kept as it is if possible: a virtual environment's `python` is a link that leads out of it.
  const realParent = join(await realpath(dirname(path)).catch(() => dirname(path)), basename(path));
  const inner = within(root, path) ?? within(root, realParent) ?? within(root, real);
  if (inner === null) return path;
  const moved = join(place.checkout, inner);
  return existsSync(moved) || !(await isIgnored(place.repository, inner)) ? moved : path;
}

/** Relocates the paths in an argument or a variable: one alone, after `--flag=`, or in a list such as PYTHONPATH. */
async function relocateAll(text: string, place: Place): Promise<string> {
  const [, flag = '', value = ''] = /^(-[\w-]+=)?(.*)$/s.exec(text)!;
  const paths = await Promise.all(value.split(delimiter).map((path) => relocate(path, place)));
  return flag + paths.join(delimiter);
}

/** An editable install in the user's Python environment would import the working tree, so the checkout goes first. */
async function pythonPath(command: string, env: Environment, place: Place): Promise<Environment> {
  if (place.checkout === null) return {};
  const installed = await editableFolders(command, env.PATH);
  const moved = await Promise.all(installed.map((folder) => relocate(folder, place)));
  const given = env.PYTHONPATH ? [await relocateAll(env.PYTHONPATH, place)] : [];
  const all = [...given, ...moved.filter((folder, index) => folder !== installed[index])];
  return all.length > 0 ? { PYTHONPATH: all.join(delimiter) } : {};
}

/** The `.env` files that the program could load: those of its own folder or the nearest above, and of the repository's top. */
export async function envFilesOf(setting: ProgramSetting, repository?: Repository): Promise<string[]> {
  const own = repository ? resolve(repository.root, repository.prefix) : folderOf(setting);
  const folders = [own, ...loadedEnvFiles(own).map(dirname), ...(repository ? [repository.root] : [])];
  return (await Promise.all([...new Set(folders)].map(envFilesIn))).flat();
}

/** Turns a setting into a command line and an environment for one place. */
export async function launchAt(
  setting: ProgramSetting,
  place: Place,
  { port, otlpUrl }: { port: number; otlpUrl: string | null },
): Promise<Launch> {
  const repository = place.checkout === null ? undefined : place.repository;
  const cwd = place.checkout === null ? folderOf(setting) : resolve(place.checkout, place.repository.prefix);
  if (!existsSync(cwd)) {
    const problem = repository
      ? `its checkout lacks ${repository.prefix}`
      : `its folder ${cwd} does not exist`;
    throw unavailable(`${nameOf(setting)} could not be started: ${problem}.`);
  }
  const expand = (text: string) => relocateAll(fill(setting, text, port), place);
  const { command = '', args: givenArgs = [], env: givenEnv = {} } = setting;
  const args = await Promise.all(givenArgs.map(expand));
  const env: Environment = { ...baseEnvironment(setting, cwd, otlpUrl), PORT: String(port) };
  for (const [name, value] of Object.entries(givenEnv)) env[name] = await expand(value);
  const program = /[/\\]/.test(command)
    ? await relocate(resolve(folderOf(setting), command), place)
    : command;
  return {
    command: program,
    args,
    cwd,
    env: { ...env, ...(await pythonPath(program, env, place)) },
    secrets: [
      ...secretsIn(process.env),
      ...secretsIn(env),
      ...secretArguments(args),
      ...referencedValues(setting),
      ...(await secretsInFiles(await envFilesOf(setting, repository))),
    ],
  };
}
