import type { CodeVersion } from '../protocol/config.js';

export const shortCommit = (commit: string): string => commit.slice(0, 7);

/** Such as `main at 1a2b3c4`, or `the working tree at 1a2b3c4 with uncommitted changes`. */
export function describeCode({ ref, commit, snapshot }: CodeVersion): string {
  if (ref !== null && commit.startsWith(ref)) return `commit ${shortCommit(commit)}`;
  const at = `${ref ?? 'the working tree'} at ${shortCommit(commit)}`;
  return snapshot ? `${at} with uncommitted changes` : at;
}

export const isSameCode = (a: CodeVersion, b: CodeVersion): boolean =>
  (a.snapshot ?? a.commit) === (b.snapshot ?? b.commit);
