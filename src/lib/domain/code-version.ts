import type { CodeVersion, Config } from '../protocol/config.js';
import type { ArmName } from '../protocol/run.js';
import { armPhrase } from './arms.js';
import { capitalize } from './format.js';

export const shortCommit = (commit: string): string => commit.slice(0, 7);

/** Such as `main at 1a2b3c4`, or `the working tree at 1a2b3c4 with uncommitted changes`. */
export function describeCode({ ref, commit, snapshot }: CodeVersion, id = shortCommit(commit)): string {
  if (ref !== null && ref.length >= 4 && commit.startsWith(ref)) return `commit ${id}`;
  const at = `${ref ?? 'the working tree'} at ${id}`;
  return snapshot ? `${at} with uncommitted changes` : at;
}

export const isSameCode = (a: CodeVersion, b: CodeVersion): boolean =>
  (a.snapshot ?? a.commit) === (b.snapshot ?? b.commit);

export function changesCode({ commits: { control, ...variants } = {} }: Pick<Config, 'commits'>): boolean {
  return Object.values(variants).some((code) => !control || !isSameCode(code, control));
}

/** The code of each arm, such as `control: main at 1a2b3c4`. Empty if the config names no ref. */
export const describeCommits = ({ commits = {} }: Pick<Config, 'commits'>): string[] =>
  Object.entries(commits).map(([arm, code]) => `${arm}: ${describeCode(code)}`);

/** Sentences for a report: each arm's whole commit id, and what the checkouts left out. */
export function reportCommits({ commits = {}, ...config }: Pick<Config, 'commits' | 'variants'>): string[] {
  return [
    ...Object.entries(commits).map(
      ([arm, code]) =>
        `${capitalize(armPhrase(config, arm as ArmName))} ran ${describeCode(code, code.commit)}.`,
    ),
    ...new Set(Object.values(commits).flatMap(({ notes }) => notes)),
  ];
}

/** Such as `fix against main`. Null unless there are two arms, and they run different refs. */
export function nameAfterRefs({
  commits: { control, variant, ...others } = {},
}: Pick<Config, 'commits'>): string | null {
  if (!control || !variant || control.ref === variant.ref || Object.keys(others).length > 0) return null;
  return `${variant.ref ?? 'The working tree'} against ${control.ref ?? 'the working tree'}`;
}
