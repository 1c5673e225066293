import type { AgentRefs, CodeVersion } from '../../../src/lib/protocol/config.js';
import { AppError } from '../../util/errors.js';
import type { CommitStore } from './commit-store.js';
import {
  findCommit,
  findRepository,
  hasPath,
  listRefs,
  subjectOf,
  usesLargeFileStorage,
  type Repository,
} from './repository.js';
import { nameOf, type ProgramSetting } from './setting.js';

const REFS_NAMED_IN_ERROR = 8;

const NOTES = {
  noSetup:
    'The agent has no setup command, so nothing is installed or built for each commit. ' +
    'A checkout lacks what git ignores, such as node_modules, except for .env files.',
  submodules: 'A checkout leaves submodules empty, unless the setup command fetches them.',
  largeFiles: 'A checkout holds pointers in place of the files in Git LFS.',
};

/** The git repository that holds an agent's program. */
export class AgentRepository {
  readonly #setting: ProgramSetting;
  readonly #store: CommitStore;

  constructor(setting: ProgramSetting, store: CommitStore) {
    this.#setting = setting;
    this.#store = store;
  }

  async refs(): Promise<AgentRefs> {
    try {
      return { problem: null, ...(await listRefs(await findRepository(this.#setting))) };
    } catch (error) {
      if (error instanceof AppError) return { problem: error.message, current: null, refs: [] };
      throw error;
    }
  }

  /** Fixes a ref to its commit. Throws an `invalid` error if the agent could not run it. */
  async pin(ref: string): Promise<CodeVersion> {
    const repository = await findRepository(this.#setting);
    const commit = await findCommit(repository, ref);
    if (!commit) throw await this.#unknownRef(repository, ref);
    if (!(await hasPath(repository, commit, repository.prefix))) {
      const folder = `${repository.prefix}, the folder of ${nameOf(this.#setting)}`;
      throw new AppError('invalid', `"${ref}" does not have ${folder}.`);
    }
    return { ref, ...(await this.#describe(repository, commit)) };
  }

  /** Fixes the working tree as it is now. Null if it is in no repository, or in one with no commit. */
  async pinWorkingTree(): Promise<CodeVersion | null> {
    const repository = await findRepository(this.#setting).catch(() => null);
    const commit = repository && (await findCommit(repository, 'HEAD'));
    if (!repository || !commit) return null;
    const snapshot = await this.#store.snapshot(repository, commit);
    return { ref: null, ...(await this.#describe(repository, commit)), ...(snapshot && { snapshot }) };
  }

  async #describe(repository: Repository, commit: string): Promise<Omit<CodeVersion, 'ref'>> {
    const [subject, hasSubmodules, hasLargeFiles] = await Promise.all([
      subjectOf(repository, commit),
      hasPath(repository, commit, '.gitmodules'),
      usesLargeFileStorage(repository, commit),
    ]);
    const notes = [
      ...(this.#setting.setup ? [] : [NOTES.noSetup]),
      ...(hasSubmodules ? [NOTES.submodules] : []),
      ...(hasLargeFiles ? [NOTES.largeFiles] : []),
    ];
    return { commit, subject, notes };
  }

  async #unknownRef(repository: Repository, ref: string): Promise<AppError> {
    const names = (await listRefs(repository)).refs.map(({ name }) => name);
    const remote = names.find((name) => name.endsWith(`/${ref}`));
    const advice = remote
      ? `Did you mean ${remote}?`
      : `Lockstep fetches nothing.${names.length > 0 ? ` The latest refs there are ${names.slice(0, REFS_NAMED_IN_ERROR).join(', ')}.` : ''}`;
    return new AppError(
      'invalid',
      `There is no branch, tag or commit "${ref}" in the repository of ${nameOf(this.#setting)}. ${advice}`,
    );
  }
}
