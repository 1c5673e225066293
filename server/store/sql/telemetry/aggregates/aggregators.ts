import type { OverviewGrouping } from '../../../../../src/lib/protocol/telemetry.js';
import type { Labels, ModelCalls } from '../../../../telemetry/aggregates/calls.js';
import { LabelSum } from '../../../../telemetry/aggregates/facets.js';
import { CallSum } from '../../../../telemetry/aggregates/overview.js';
import { ScoreSum } from '../../../../telemetry/aggregates/scores.js';
import type { Sql } from '../../sql.js';
import { scoresOf } from '../scores/joins.js';

/** A row of `sessions`. Beside its id and start, it has only the columns that the aggregator asked for. */
export interface SummedRow {
  id: number;
  start_ms: number;
  labels: string;
  calls: string;
  error_count: number;
}

export interface Aggregator<Sum> {
  columns: (keyof SummedRow)[];
  start(): Sum;
  /** Adds each session to the sum that is beside it. */
  add(sql: Sql, sessions: [SummedRow, Sum][]): Promise<void>;
  /** The column of `hour_sums` that has whole hours of these sums. */
  stored?: { column: 'labels' | 'calls'; add(sum: Sum, saved: string): void };
}

export const labelAggregator: Aggregator<LabelSum> = {
  columns: ['labels'],
  start: () => new LabelSum(),
  async add(_sql, sessions) {
    for (const [row, sum] of sessions) sum.addSession(JSON.parse(row.labels) as Labels);
  },
  stored: { column: 'labels', add: (sum, saved) => sum.addSaved(saved) },
};

export const callAggregator = (groupBy?: OverviewGrouping): Aggregator<CallSum> => ({
  columns: groupBy ? ['calls', 'error_count', 'labels'] : ['calls', 'error_count'],
  start: () => new CallSum(),
  async add(_sql, sessions) {
    for (const [row, sum] of sessions) {
      const group = groupBy && ((JSON.parse(row.labels) as Labels)[groupBy]?.[0] ?? null);
      sum.addSession(JSON.parse(row.calls) as ModelCalls[], row.error_count, group);
    }
  },
  stored: groupBy ? undefined : { column: 'calls', add: (sum, saved) => sum.addSaved(saved) },
});

export const scoreAggregator: Aggregator<ScoreSum> = {
  columns: [],
  start: () => new ScoreSum(),
  async add(sql, sessions) {
    const sums = new Map(sessions.map(([{ id }, sum]) => [id, sum]));
    const hasMoreScores = await sql.value('SELECT 1 FROM scores LIMIT 1 OFFSET ?', sums.size);
    for (const scores of await scoresOf(sql, [...sums.keys()], hasMoreScores ? 'sessions' : 'scores')) {
      sums.get(scores.session)!.add(scores);
    }
  },
};
