import { formatShare } from '../../domain/format.js';
import type { ScoreOverview } from '../../protocol/scores.js';
import type { ChartSeries } from '../../ui/plot.js';
import { formatLabel, formatNumber, isBoolean, toneOf } from './wording.js';

type Charted = ScoreOverview['scores'][number];

const COLORS = 6;

export interface ScoreChart {
  kind: 'lines' | 'stacked';
  /** The figure above the chart, and what it is. */
  headline: string;
  caption: string;
  series: ChartSeries[];
}

function stackedLabels(score: Charted): ChartSeries[] {
  const series = score.labels.slice(0, COLORS).map(({ value }, rank) => {
    const tone = toneOf(score.name, value);
    return {
      label: formatLabel(score, value),
      color: tone === 'neutral' ? `series-${rank + 1}` : tone,
      values: score.buckets.map(({ labels }) => labels.find((it) => it.value === value)?.count ?? 0),
    };
  });
  const rest = score.buckets.map(({ count }, at) =>
    series.reduce((left, { values }) => left - values[at]!, count),
  );
  return rest.some(Boolean) ? [...series, { label: 'other', color: 'original', values: rest }] : series;
}

/** Numbers are drawn as their mean, and labels and booleans as counts. */
export function chartOf(score: Charted): ScoreChart {
  const { mean, labels, count, buckets } = score;
  if (mean !== null && !isBoolean(score)) {
    const series = [{ label: 'mean', color: 'series-1', values: buckets.map((bucket) => bucket.mean) }];
    return { kind: 'lines', headline: formatNumber(mean), caption: 'mean', series };
  }
  const [share, label] =
    mean === null ? [(labels[0]?.count ?? 0) / count, labels[0]?.value ?? ''] : [mean, 'yes'];
  return { kind: 'stacked', headline: formatShare(share), caption: label, series: stackedLabels(score) };
}
