import type { ScoreSummary } from '../../../../src/lib/protocol/scores.js';
import { groupBy } from '../../../util/group-by.js';
import type { Connection } from '../telemetry/connection.js';
import { fromSessions, hasScores } from './joins.js';

/** A summary lists this many labels. Its count includes the others. */
export const MAX_LABELS_LISTED = 50;
/** A session's row lists this many names. */
export const MAX_NAMES_IN_ROW = 50;

/** The scores that share a name and a label. */
export interface Group {
  name: string;
  label: string | null;
  count: number;
  /** How many of them have a number, and the mean of those. */
  numbers: number;
  mean: number | null;
}

export const GROUP_COLUMNS = 'name, label, count(*) AS count, count(number) AS numbers, avg(number) AS mean';

export function summarize(groups: Group[]): Omit<ScoreSummary, 'name'> {
  const labels = new Map<string, number>();
  for (const { label, count } of groups)
    if (label !== null) labels.set(label, (labels.get(label) ?? 0) + count);
  const total = (of: (group: Group) => number) => groups.reduce((sum, group) => sum + of(group), 0);
  const numbers = total((group) => group.numbers);
  return {
    count: total((group) => group.count),
    mean: numbers === 0 ? null : total((group) => (group.mean ?? 0) * (group.numbers / numbers)),
    labels: Array.from(labels, ([value, count]) => ({ value, count }))
      .sort((a, b) => b.count - a.count || (a.value < b.value ? -1 : 1))
      .slice(0, MAX_LABELS_LISTED),
  };
}

/** The most used first. */
export function summarizeByName(groups: Group[]): ScoreSummary[] {
  return Array.from(
    groupBy(groups, ({ name }) => name),
    ([name, own]) => ({ name, ...summarize(own) }),
  ).sort((a, b) => b.count - a.count || (a.name < b.name ? -1 : 1));
}

/** The `scores` of each session's row in the list. A session without any has no entry. */
export function scoresOfRows(sql: Connection, sessions: number[]): Map<number, { scores: ScoreSummary[] }> {
  if (!hasScores(sql)) return new Map();
  const scored = fromSessions(
    's.id AS session, c.name, c.label, c.number',
    's.id IN (SELECT value FROM json_each(?))',
  );
  const ids = JSON.stringify(sessions);
  const groups = sql.all<Group & { session: number }>(
    `SELECT session, ${GROUP_COLUMNS} FROM (${scored}) GROUP BY session, name, label`,
    ids,
    ids,
  );
  return new Map(
    Array.from(
      groupBy(groups, ({ session }) => session),
      ([session, own]) => [session, { scores: summarizeByName(own).slice(0, MAX_NAMES_IN_ROW) }],
    ),
  );
}
