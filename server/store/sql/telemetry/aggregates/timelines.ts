import {
  bucketsBetween,
  EDGE_LENGTH,
  plausibleTimes,
  withoutStrays,
  type Timeline,
} from '../../../../telemetry/aggregates/timeline.js';
import type { SessionScope } from '../../../telemetry-store.js';
import type { Sql } from '../../sql.js';
import { narrowed, type Condition } from '../list/filter.js';
import { pageOfSessions } from '../list/paging.js';

/** The earliest and the latest start times of the matching sessions, each list from the outside in. */
async function edgesOf(sql: Sql, condition: Condition, limit: number): Promise<[number[], number[]]> {
  const starts = async (direction: 'ASC' | 'DESC') =>
    (await pageOfSessions(sql, condition, { key: 's.start_ms', direction }, { limit, offset: 0 })).map(
      ({ key }) => key!,
    );
  const low = await starts('ASC');
  return [low, low.length < limit ? low.toReversed() : await starts('DESC')];
}

/** Buckets that cover the start of every matching session. */
export async function timelineOf(sql: Sql, condition: Condition): Promise<Timeline> {
  const [[first], [last]] = await edgesOf(sql, condition, 1);
  return bucketsBetween(first, last);
}

/**
 * Buckets for a chart. One wrong clock would stretch them to decades, so they leave out times that cannot be right,
 * and a few strays far from all other sessions. A period that the filter gives in full is charted whole.
 */
export async function chartTimelineOf(
  sql: Sql,
  filter: SessionScope,
  condition: Condition,
): Promise<Timeline> {
  if (filter.from !== undefined && filter.to !== undefined) return timelineOf(sql, condition);
  const plausible = narrowed(condition, 's.start_ms BETWEEN ? AND ?', ...plausibleTimes());
  const [low, high] = await edgesOf(sql, plausible, EDGE_LENGTH);
  return low.length > 0 ? bucketsBetween(...withoutStrays(low, high)) : timelineOf(sql, condition);
}
