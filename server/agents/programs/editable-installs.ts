import { existsSync } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import { delimiter, dirname, isAbsolute, join } from 'node:path';

const namesIn = (folder: string) => readdir(folder).catch((): string[] => []);

/** The `site-packages` folders of the Python environment that a command belongs to, if any. */
async function sitePackagesOf(command: string, path: string): Promise<string[]> {
  const bin = isAbsolute(command)
    ? dirname(command)
    : path.split(delimiter).find((folder) => existsSync(join(folder, command)));
  if (!bin) return [];
  const lib = join(dirname(bin), 'lib');
  const versions = (await namesIn(lib)).filter((name) => name.startsWith('python3'));
  return [lib, ...versions.map((name) => join(lib, name))].map((folder) => join(folder, 'site-packages'));
}

/** Most tools write a `.pth` file that lists folders. Setuptools may write a module that maps each package to its own. */
function foldersNamedIn(name: string, text: string): string[] {
  if (name.endsWith('.pth')) return text.split(/\r?\n/).filter(isAbsolute);
  const mapping = /^MAPPING\b.*$/m.exec(text)?.[0] ?? '';
  return [...mapping.matchAll(/'\w+': '([^']+)'/g)].map(([, path]) => dirname(path!));
}

/** The folders from which a command's Python imports the packages that were installed with `pip install -e` or `uv sync`. */
export async function editableFolders(command: string, path = ''): Promise<string[]> {
  const folders: string[] = [];
  for (const site of await sitePackagesOf(command, path)) {
    for (const name of await namesIn(site)) {
      if (!/\.pth$|^__editable__.*_finder\.py$/.test(name)) continue;
      folders.push(...foldersNamedIn(name, await readFile(join(site, name), 'utf8').catch(() => '')));
    }
  }
  return [...new Set(folders)];
}
