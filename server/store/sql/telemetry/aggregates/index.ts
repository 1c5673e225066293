import { parseScoreCondition } from '../../../../../src/lib/domain/score-filter.js';
import type { ScoreOverview, ScoreSummary } from '../../../../../src/lib/protocol/scores.js';
import type {
  Overview,
  OverviewGrouping,
  OverviewQuery,
  SessionFacets,
} from '../../../../../src/lib/protocol/telemetry.js';
import type { LabelKind } from '../../../../telemetry/aggregates/calls.js';
import { facetOf } from '../../../../telemetry/aggregates/facets.js';
import { overviewOf, type CallSum } from '../../../../telemetry/aggregates/overview.js';
import { scoreOverviewOf } from '../../../../telemetry/aggregates/scores.js';
import type { SessionScope } from '../../../telemetry-store.js';
import type { Sql } from '../../sql.js';
import { EVERY_SESSION, inPeriod, toCondition, type Condition } from '../list/filter.js';
import { scoreVersion, sessionsLabelled } from '../scores/joins.js';
import { scoreNames } from '../scores/reads.js';
import { callAggregator, labelAggregator, scoreAggregator } from './aggregators.js';
import { BucketCache, type Selection } from './buckets.js';
import { chartTimelineOf, timelineOf } from './timelines.js';

/**
 * A score leaves its trace's session when the session that it names arrives, which changes neither the score nor the
 * session that it leaves. So sums that depend on scores are trusted for at most this long.
 */
const SCORE_SUMS_MS = 5 * 60_000;

const stateOfScores = async (sql: Sql) => [await scoreVersion(sql), Math.floor(Date.now() / SCORE_SUMS_MS)];

/** The reads that sum many sessions. They cache their sums, so keep one for each database. */
export class Aggregates {
  readonly #labels = new BucketCache(labelAggregator);
  readonly #calls = new Map<OverviewGrouping | undefined, BucketCache<CallSum>>();
  readonly #scores = new BucketCache(scoreAggregator);
  #names: { version: number; summaries: ScoreSummary[] } | undefined;
  readonly #hasScores: boolean;

  constructor(hasScores: boolean) {
    this.#hasScores = hasScores;
  }

  /** Each facet ignores its own filter, so that the other values can still be chosen. */
  async facets(sql: Sql, filter: SessionScope): Promise<SessionFacets> {
    const timeline = await timelineOf(sql, inPeriod(EVERY_SESSION, filter));
    const sumsOf = async (scope: SessionScope) =>
      this.#labels.sums(sql, await this.#select(sql, scope), timeline);
    const matching = await sumsOf(filter);
    const facet = async (kind: LabelKind) =>
      facetOf(filter[kind] === undefined ? matching : await sumsOf({ ...filter, [kind]: undefined }), kind);
    return {
      total: matching.reduce((total, { sessions }) => total + sessions, 0),
      services: await facet('service'),
      environments: await facet('environment'),
      releases: await facet('release'),
      users: await facet('user'),
      models: await facet('model'),
      tools: await facet('tool'),
    };
  }

  /** A call counts at its session's start, so a range on a chart selects the same sessions as that range in the list. */
  async overview(sql: Sql, { groupBy, ...filter }: OverviewQuery & SessionScope): Promise<Overview> {
    const cache = this.#calls.get(groupBy) ?? new BucketCache(callAggregator(groupBy));
    this.#calls.set(groupBy, cache);
    const selection = await this.#select(sql, filter);
    const condition = await selection.condition();
    const timeline = await chartTimelineOf(sql, filter, condition);
    const charted = await cache.sums(sql, selection, timeline);
    if (charted.length === 0) return overviewOf(timeline, { charted, earlier: [], later: [] }, groupBy);

    const sumsIn = async (period: SessionScope) =>
      cache.sums(
        sql,
        { ...selection, filter: { ...filter, ...period } },
        await timelineOf(sql, inPeriod(condition, period)),
      );
    const earlier = await sumsIn({ to: timeline.bucketStarts[0] });
    const later = await sumsIn({ from: timeline.bucketStarts.at(-1)! + timeline.bucketMs });
    return overviewOf(timeline, { charted, earlier, later }, groupBy);
  }

  /** Uses the same buckets as the overview of model calls, so that the charts line up. */
  async scoreOverview(sql: Sql, filter: SessionScope): Promise<ScoreOverview> {
    const selection = await this.#select(sql, filter);
    const timeline = await chartTimelineOf(sql, filter, await selection.condition());
    const hasAny = this.#hasScores && (await sql.value('SELECT 1 FROM scores LIMIT 1'));
    const sums = hasAny
      ? await this.#scores.sums(sql, { ...selection, scoreState: await stateOfScores(sql) }, timeline)
      : [];
    const filtered = new Set(filter.score?.map((expression) => parseScoreCondition(expression)?.name));
    return scoreOverviewOf(timeline, sums, filtered);
  }

  async scoreNames(sql: Sql): Promise<ScoreSummary[]> {
    const version = await scoreVersion(sql);
    const names =
      this.#names?.version === version ? this.#names : { version, summaries: await scoreNames(sql) };
    return (this.#names = names).summaries;
  }

  async #select(sql: Sql, filter: SessionScope): Promise<Selection> {
    let condition: Promise<Condition> | undefined;
    return {
      filter,
      condition: () => (condition ??= toCondition(sql, filter, this.#hasScores)),
      scoreState:
        this.#hasScores &&
        (filter.score?.length
          ? await stateOfScores(sql)
          : filter.q && (await sessionsLabelled(sql, filter.q))),
    };
  }
}
