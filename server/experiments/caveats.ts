import type { ExperimentResults, Trial } from '../../src/lib/protocol/experiment.js';
import { formatCount, plural } from '../../src/lib/domain/format.js';
import { TOOLS_FAILED_ADVICE } from '../../src/lib/domain/tool-failures.js';

/** These caveats count only runs that have a result. */
const CAVEATS: [applies: (trial: Trial) => boolean, consequence: string][] = [
  [
    ({ status, score }) => status === 'failed' && score === null,
    'failed by the control’s own doing, which counts as not passing',
  ],
  [
    ({ status, score }) => status === 'failed' && !!score,
    'failed in one arm by its own doing, which counts as a loss for it',
  ],
  [
    ({ status, score }) => status === 'failed' && score === 0,
    'failed in both arms by their own doing, which counts as a tie',
  ],
  [
    ({ status, brokeSchema, score }) => status === 'completed' && brokeSchema?.length === 1 && score !== null,
    'had one arm that broke its output schema, which counts as a loss for it',
  ],
  [({ brokeSchema = [] }) => brokeSchema.length > 1, 'had both arms break their output schema'],
  [({ drifted }) => drifted, 'drifted: a recorded message no longer fitted what an arm had said'],
  [
    ({ resent }) => resent === true,
    'had a turn sent again to an agent that may still have held its first sending',
  ],
  [
    ({ arms }) =>
      Object.values(arms ?? {}).some(({ checks }) => checks.some(({ passed }) => passed === null)),
    'had a check that could not be decided, which was left out',
  ],
];

const withFailedTools = (trials: Trial[]) => trials.filter(({ failedTools }) => failedTools?.length);

/** Adds to a conclusion that the control's tools failed, since a headline is often all that is read. */
export function qualified<Conclusion extends { sentence: string }>(
  conclusion: Conclusion,
  trials: Trial[],
): Conclusion {
  const affected = withFailedTools(trials).length;
  if (affected === 0) return conclusion;
  const runs = `${formatCount(affected)} of ${plural(trials.filter(({ unchanged }) => !unchanged).length, 'run')}`;
  const warning = `Warning: in ${runs}, the control's tools failed where the original's did not.`;
  return { ...conclusion, sentence: `${conclusion.sentence} ${warning}` };
}

function failedToolsCaveat(trials: Trial[]): string[] {
  const tools = new Set(trials.flatMap(({ failedTools = [] }) => failedTools));
  if (tools.size === 0) return [];
  const runs = plural(withFailedTools(trials).length, 'run');
  return [
    `In ${runs}, tools failed for the control and not for the original: ${[...tools].join(', ')}. Checks that passed there may say nothing about the recorded agent. ${TOOLS_FAILED_ADVICE}`,
  ];
}

function warningsCaveat(trials: Trial[], runs: number): string[] {
  const warnings = trials.flatMap(({ warning }) => warning ?? []);
  if (warnings.length === 0) return [];
  const affected = `${formatCount(warnings.length)} of ${plural(runs, 'run')}`;
  return [
    `${affected} had a turn with a warning, and its answer was still scored. The first says: ${warnings[0]}`,
  ];
}

export function caveatsOf(
  trials: Trial[],
  noResult: ExperimentResults['noResult'],
  unchangedSessions: number,
): string[] {
  const withResult = trials.filter((trial) => !trial.noResult);
  const others = CAVEATS.flatMap(([applies, consequence]) => {
    const affected = withResult.filter(applies).length;
    return affected ? [`${formatCount(affected)} of ${plural(noResult.of, 'run')} ${consequence}.`] : [];
  });
  const unchanged = plural(unchangedSessions, 'session was', 'sessions were');
  return [
    ...failedToolsCaveat(trials),
    ...noResult.causes.map(({ sentence }) => sentence),
    ...(unchangedSessions
      ? [`${unchanged} not played, since none of the variant's changes applies there.`]
      : []),
    ...others,
    ...warningsCaveat(withResult, noResult.of),
  ];
}
