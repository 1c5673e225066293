import type { AnalysisJob } from '$lib/protocol/analysis.js';
import { formatCount } from '$lib/ui/format.js';

export function describeProgress({ total, completed, failed, cancelled }: AnalysisJob['progress']): string {
  return [
    `${formatCount(completed)} of ${formatCount(total)} analysed`,
    ...(failed > 0 ? [`${formatCount(failed)} failed`] : []),
    ...(cancelled > 0 ? [`${formatCount(cancelled)} cancelled`] : []),
  ].join(', ');
}
