import { parseScoreCondition } from '../../domain/score-filter.js';
import type { SessionRow } from '../../protocol/telemetry.js';

export const MAX_SCORE_COLUMNS = 3;
const COLUMNS_BY_DEFAULT = 2;
/** The value of `column` that asks for none, since a URL without it gets the default ones. */
export const NO_COLUMNS = '-';

/** The scores that get a column: those that the URL asks for, or else those in use and the commonest on this page. */
export function scoreColumns(rows: SessionRow[], params: URLSearchParams): string[] {
  const chosen = params.getAll('column');
  if (chosen.length > 0)
    return [...new Set(chosen)].filter((it) => it !== NO_COLUMNS).slice(0, MAX_SCORE_COLUMNS);
  const counts = new Map<string, number>();
  for (const { name } of rows.flatMap((row) => row.scores ?? []))
    counts.set(name, (counts.get(name) ?? 0) + 1);
  const commonest = [...counts].sort(([, a], [, b]) => b - a).map(([name]) => name);
  const filtered = params
    .getAll('score')
    .flatMap((expression) => parseScoreCondition(expression)?.name ?? []);
  const inUse = new Set([...params.getAll('sortScore'), ...filtered]);
  const count = Math.min(MAX_SCORE_COLUMNS, Math.max(COLUMNS_BY_DEFAULT, inUse.size));
  // In the order of their names, so that columns do not swap places as people label.
  return [...new Set([...inUse, ...commonest])].slice(0, count).sort();
}
