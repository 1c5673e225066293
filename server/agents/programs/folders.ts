import { realpathSync } from 'node:fs';
import { isAbsolute, join, relative, sep } from 'node:path';

/** `path` relative to `folder`, or null if it lies outside. */
export function within(folder: string, path: string): string | null {
  const inner = relative(folder, path);
  return inner.split(sep)[0] === '..' || isAbsolute(inner) ? null : inner;
}

/**
 * Our folders in the data folder. A program that uses Lockstep as a library may make its own project the data folder,
 * so they have names that no project would use.
 */
export class ProgramFolders {
  readonly checkouts: string;
  readonly snapshots: string;
  readonly #root: string;

  constructor(dataFolder: string) {
    // Git gives real paths, and these are compared with them.
    this.#root = realpathSync(dataFolder);
    this.checkouts = join(this.#root, 'lockstep-checkouts');
    this.snapshots = join(this.#root, 'lockstep-snapshots');
  }

  /** Returns a test for the paths under `project` that Lockstep writes, and that are therefore not its code. */
  oursIn(project: string): (path: string) => boolean {
    const folders = within(this.#root, project) === null ? [this.#root] : [this.checkouts, this.snapshots];
    return (path) => folders.some((folder) => path === folder || path.startsWith(folder + sep));
  }
}
