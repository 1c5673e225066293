import { shortCommit } from '../../domain/code-version.js';
import type { DatasetResult } from '../../protocol/datasets.js';
import type { ChartSeries } from '../../ui/plot.js';

export type ArmResult = DatasetResult['arms'][number];

export interface History {
  /** One for each point, oldest first. */
  labels: string[];
  /** The same, short enough for the axis. */
  ticks: string[];
  series: ChartSeries[];
}

/** A build may be named by a tag in place of a hash. */
export const commitLabel = (commit: string): string =>
  /^[0-9a-f]{12,}$/i.test(commit) ? shortCommit(commit) : commit;

export const bestVariant = ({ arms }: DatasetResult): ArmResult | undefined =>
  arms.slice(1).sort((a, b) => (b.passRate ?? -1) - (a.passRate ?? -1))[0];

/** An experiment that did not end covers only some of the cases, so its rate is not comparable. */
const percentOf = ({ status }: DatasetResult, arm: ArmResult | undefined) =>
  status === 'completed' && arm?.passRate != null ? arm.passRate * 100 : null;

export function byExperiment(results: DatasetResult[]): History {
  const series = [
    { label: 'Control', color: 'control', values: results.map((it) => percentOf(it, it.arms[0])) },
    { label: 'Best variant', color: 'variant', values: results.map((it) => percentOf(it, bestVariant(it))) },
  ];
  return {
    labels: results.map(({ name, version }) => `${name}, version ${version}`),
    ticks: results.map((_, index) => String(index + 1)),
    series: series.filter((it, index) => index === 0 || it.values.some((value) => value !== null)),
  };
}

/** Each commit's latest result, in the order in which they were first played. */
export function byCommit(results: DatasetResult[]): History {
  const latest = new Map<string, { label: string; value: number }>();
  for (const result of results) {
    for (const arm of result.arms) {
      const value = percentOf(result, arm);
      if (arm.commit === null || !arm.isCommitAlone || value === null) continue;
      latest.set(arm.commit, { label: `${commitLabel(arm.commit)}, version ${result.version}`, value });
    }
  }
  const points = [...latest.values()];
  return {
    labels: points.map(({ label }) => label),
    ticks: [...latest.keys()].map((commit) => commitLabel(commit).slice(0, 10)),
    series: [
      { label: 'Latest result of each commit', color: 'control', values: points.map(({ value }) => value) },
    ],
  };
}
