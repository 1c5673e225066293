import { armsOf, type ArmSpec } from '../../src/lib/domain/arms.js';
import { describeCode, isSameCode } from '../../src/lib/domain/code-version.js';
import type { CodeVersion, Config, ConfigInput } from '../../src/lib/protocol/config.js';
import type { VariantChange } from '../../src/lib/protocol/run.js';
import { AppError } from '../util/errors.js';
import type { ReplayDeps } from './deps.js';
import type { PlannedArm } from './planning.js';

type Commits = Pick<Config, 'commits'>;

const AS_RECORDED =
  'The model, prompt and tools shown are those of the recording. The code of an arm may use others.';

async function pinArm({ agents }: Pick<ReplayDeps, 'agents'>, { agentId, ref }: ArmSpec) {
  const { repository, summary } = agents.get(agentId);
  if (ref === null) return (await repository?.pinWorkingTree()) ?? null;
  if (repository) return repository.pin(ref);
  throw new AppError(
    'invalid',
    `${summary.name} cannot run the git ref "${ref}". That needs an HTTP agent with a "command" in settings.json, so that Lockstep can start it from a checkout.`,
  );
}

/**
 * Fixes the code of every arm, if the config names a ref. A config that has its commits keeps them, so the runs of an
 * experiment and the forks of a run play the same code even if a branch moves.
 */
export async function pinCommits<Given extends ConfigInput & Commits>(
  deps: Pick<ReplayDeps, 'agents'>,
  config: Given,
): Promise<Given & Commits> {
  const arms = armsOf(config);
  if (config.commits || arms.every(({ ref }) => ref === null)) return config;
  const commits: Record<string, CodeVersion> = {};
  for (const arm of arms) {
    const code = await pinArm(deps, arm);
    if (code) commits[arm.name] = code;
  }
  return { ...config, commits };
}

function codeChange(code: CodeVersion, control: CodeVersion | undefined): VariantChange | null {
  const runs = `Runs ${describeCode(code)}`;
  if (!control) return { kind: 'code', summary: runs, applies: true };
  if (!isSameCode(code, control))
    return { kind: 'code', summary: `${runs}, not ${describeCode(control)}`, applies: true };
  if (code.ref === control.ref) return null;
  return { kind: 'code', summary: `${runs}, the same code as the control`, applies: false };
}

/** Adds to an arm's plan the code that it runs. For a variant, other code than the control's is a change. */
export function withCode(arm: PlannedArm, { commits }: Commits): PlannedArm {
  const code = commits?.[arm.name];
  if (!code) return arm;
  const { setup } = arm.plan;
  const change = arm.name === 'control' ? null : codeChange(code, commits.control);
  const added = change ? [change] : [];
  return {
    ...arm,
    changes: [...added.map((it) => ({ ...it, key: 'ref:' as const })), ...arm.changes],
    plan: {
      ...arm.plan,
      setup: {
        ...setup,
        code,
        changes: [...added, ...(setup.changes ?? [])],
        notes: [...setup.notes, AS_RECORDED, ...code.notes],
      },
    },
  };
}
