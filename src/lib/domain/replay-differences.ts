import type { ReplayDifference } from '../protocol/agents.js';
import { formatCount, formatList, formatTurns, plural } from './format.js';
import type { ArmName, RunDetail } from '../protocol/run.js';

export const DIFFERENCES_HEADING = 'Not replayed as recorded';

const TITLES: Record<ReplayDifference['kind'], string> = {
  not_recorded: 'Missing from the recording',
  dropped: 'Left out',
  changed: 'Sent in another form',
};

type CountedDifference = ReplayDifference & { sessions?: number };

export interface DifferenceEntry extends CountedDifference {
  /** The arms that have this difference. Null if all of them do. */
  only: ArmName[] | null;
}

export interface DifferenceGroup {
  title: string;
  entries: DifferenceEntry[];
}

/** Groups the arms' differences by kind. A difference that several arms share is listed once. */
export function groupDifferences(
  arms: { name: ArmName; differences?: CountedDifference[] }[],
): DifferenceGroup[] {
  const shared = new Map<string, { difference: CountedDifference; names: Set<ArmName> }>();
  for (const { name, differences = [] } of arms) {
    for (const difference of differences) {
      const key = JSON.stringify([
        difference.kind,
        difference.message,
        difference.turns,
        difference.sessions,
      ]);
      if (!shared.has(key)) shared.set(key, { difference, names: new Set() });
      shared.get(key)!.names.add(name);
    }
  }
  const entries = [...shared.values()].map(({ difference, names }) => ({
    ...difference,
    only: names.size === arms.length ? null : [...names],
  }));
  return Object.entries(TITLES)
    .map(([kind, title]) => ({ title, entries: entries.filter((entry) => entry.kind === kind) }))
    .filter((group) => group.entries.length > 0);
}

export const differencesOf = ({ setups }: Pick<RunDetail, 'setups'>): DifferenceGroup[] =>
  groupDifferences(Object.entries(setups).map(([name, setup]) => ({ ...setup, name: name as ArmName })));

export const countDifferences = (groups: DifferenceGroup[]): number =>
  groups.reduce((count, { entries }) => count + entries.length, 0);

/**
 * Says where a difference applies, such as `(variant only, turns 2–4)`, or `(3 of 7 sessions)` when there are
 * several sessions. Empty if nothing is known.
 */
export function describePlace({ only, turns, sessions }: DifferenceEntry, outOf = 1): string {
  const where =
    outOf > 1
      ? `${formatCount(sessions)} of ${plural(outOf, 'session')}`
      : turns.length > 0 && formatTurns(turns);
  const parts = [only && `${formatList(only)} only`, where].filter(Boolean);
  return parts.length ? `(${parts.join(', ')})` : '';
}

/** A note for runs that list no differences only because an earlier release did not check for them. */
export const uncheckedNote = ({ setups }: Pick<RunDetail, 'setups'>): string | null =>
  Object.values(setups).some(({ agent, differences }) => agent.capabilities.replaysRequests && !differences)
    ? 'An earlier release made this run, and did not check whether its requests were the recorded ones.'
    : null;
