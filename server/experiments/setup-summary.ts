import { isDeepStrictEqual } from 'node:util';
import type { ReplayDifference } from '../../src/lib/protocol/agents.js';
import { hasSeveralVariants } from '../../src/lib/domain/arms.js';
import { VARIANT_NAMES, type VariantName } from '../../src/lib/protocol/arm-names.js';
import type { Experiment, Trial } from '../../src/lib/protocol/experiment.js';
import type { ArmName, RunDetail, VariantChange } from '../../src/lib/protocol/run.js';
import { armEntries } from '../replay/by-arm.js';
import type { ExperimentRecord, StoredExperiment } from '../store/experiment-store.js';

// An experiment's runs mostly share the same changes and differences, and an edit's text can be long. So the
// experiment stores each one once, and trials refer to them by position.

type SetupSummary = Required<Pick<ExperimentRecord, 'models' | 'changes' | 'notCarried'>>;

/** Returns the change's position in `changes`, adding it if it is new. */
function addChange(
  changes: SetupSummary['changes'],
  { kind, summary, before, after }: VariantChange,
  arm: VariantName | undefined,
): number {
  // An edit's `before` is part of the edit. For other changes, `before` comes from the session and may vary.
  const isEdit = kind === 'prompt_edit' || kind === 'message_edit';
  const position = changes.findIndex(
    (it) =>
      it.arm === arm &&
      it.kind === kind &&
      it.summary === summary &&
      it.after === after &&
      (!isEdit || it.before === before),
  );
  if (position === -1) return changes.push({ kind, summary, before, after, arm }) - 1;
  if (changes[position]!.before !== before) changes[position] = { kind, summary, after, arm };
  return position;
}

/**
 * Messages can contain session-specific text, so their number per subject is capped. The last one represents the rest.
 */
const MESSAGES_PER_SUBJECT = 5;

function addDifference(
  list: SetupSummary['notCarried'],
  { kind, subject, message }: ReplayDifference,
  arms: ArmName[],
) {
  const alike = list.filter(
    (it) => it.kind === kind && it.subject === subject && isDeepStrictEqual(it.arms, arms),
  );
  const same = alike.find((it) => it.message === message);
  if (same) return list.indexOf(same);
  if (alike.length < MESSAGES_PER_SUBJECT)
    return list.push({ kind, subject, message, arms, varies: false }) - 1;
  const position = list.indexOf(alike.at(-1)!);
  list[position] = { ...list[position]!, varies: true };
  return position;
}

/**
 * Merges a run's models, changes and differences into the experiment's lists, and returns the trial's positions in
 * them.
 */
export function addSetups(
  experiment: ExperimentRecord,
  setups: RunDetail['setups'],
): { merged: SetupSummary; references: Pick<Trial, 'changes' | 'notCarried'> } {
  const arms = armEntries(setups);
  const merged = {
    models: [...new Set([...experiment.models, ...arms.flatMap(([, { model }]) => model ?? [])])],
    changes: [...(experiment.changes ?? [])],
    notCarried: [...(experiment.notCarried ?? [])],
  };
  const applied = VARIANT_NAMES.flatMap((arm) =>
    (setups[arm]?.changes ?? []).flatMap((change) => {
      const position = addChange(
        merged.changes,
        change,
        hasSeveralVariants(experiment.config) ? arm : undefined,
      );
      return change.applies ? position : [];
    }),
  );
  const armsWith = ({ kind, subject, message }: ReplayDifference) =>
    arms.flatMap(([name, { differences = [] }]) =>
      differences.some((it) => it.kind === kind && it.subject === subject && it.message === message)
        ? name
        : [],
    );
  const notCarried = arms
    .flatMap(([, { differences = [] }]) => differences)
    .map((difference) => addDifference(merged.notCarried, difference, armsWith(difference)));
  return { merged, references: { changes: [...new Set(applied)], notCarried: [...new Set(notCarried)] } };
}

/** Counts the sessions in which each change applied, and in which each difference from the recording occurred. */
export function countSetups({
  experiment,
  trials,
}: StoredExperiment): Pick<Experiment, 'sessionsTried' | 'changes' | 'notCarried'> {
  const counted = <T>(things: T[], key: 'changes' | 'notCarried') => {
    const sessions = things.map(() => new Set<string>());
    for (const trial of trials)
      for (const position of trial[key] ?? []) sessions[position]!.add(trial.sessionId);
    return things.map((thing, position) => ({ ...thing, sessions: sessions[position]!.size }));
  };
  const started = trials.filter(({ changes, unchanged }) => changes || unchanged);
  return {
    sessionsTried: new Set(started.map(({ sessionId }) => sessionId)).size,
    changes: counted(experiment.changes ?? [], 'changes'),
    notCarried: counted(experiment.notCarried ?? [], 'notCarried').filter(({ sessions }) => sessions > 0),
  };
}
