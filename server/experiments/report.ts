import {
  checkLabel,
  EXPERIMENT_MEASURES,
  formatInterval,
  formatShare,
  trialsOf,
  type AmountFormat,
} from '../../src/lib/protocol/experiment-wording.js';
import type { Difference, Experiment, SessionResult, Trial } from '../../src/lib/protocol/experiment.js';
import { formatDelta } from '../../src/lib/protocol/format.js';
import { isSimulatedModel } from '../../src/lib/protocol/simulated.js';

export const REPORT_FORMATS = ['md', 'json', 'junit'] as const;
export type ReportFormat = (typeof REPORT_FORMATS)[number];

const markdownText = (text: string) => text.replace(/[\\`*_{}[\]()<>#|~!&$@:]/g, '\\$&').replace(/\s+/g, ' ');

const table = (head: string[], rows: string[][]) =>
  rows.length
    ? [[head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n')]
    : [];

const differenceCells = (difference: Difference, format: AmountFormat) => [
  format(difference.control ?? 0),
  format(difference.variant ?? 0),
  formatDelta(difference.mean, format),
  formatInterval(difference, format),
];

const outcomeOf = ({ outcome }: SessionResult) => outcome ?? 'not scored';

const problemsOf = (trials: Trial[]) =>
  trials
    .filter(({ status, error }) => status !== 'completed' || error)
    .map(({ status, error }) => error ?? status);

function markdown(experiment: Experiment): string {
  const { name, results, progress, checks, models, repeats } = experiment;
  const { differences, noise, passK } = results;
  const simulated = models.filter(isSimulatedModel);
  const notes = [
    `${progress.completed} of ${progress.total} runs completed (${experiment.sessionCount} sessions × ${repeats}).`,
    ...(simulated.length ? [`Simulated, not real models: ${markdownText(simulated.join(', '))}.`] : []),
    ...results.caveats,
    ...(noise
      ? [
          `Noise floor: two runs of control answered differently ${formatShare(noise.answersDiffer)} of the time.`,
        ]
      : []),
    ...(noise?.outcomesDiffer != null
      ? [`They disagreed on passing ${formatShare(noise.outcomesDiffer)} of the time.`]
      : []),
  ];
  const measures = EXPERIMENT_MEASURES.flatMap(({ key, label, format }) =>
    differences[key] ? [[label, ...differenceCells(differences[key], format)]] : [],
  );
  const checkRows = results.checks.map(({ control, variant }, index) => [
    markdownText(checkLabel(checks[index]!)),
    ...[control, variant].map(({ passed, of }) => `${passed} of ${of}`),
  ]);
  const passRows = Array.from({ length: Math.min(passK.control.length, passK.variant.length) }, (_, k) => [
    `pass^${k + 1}`,
    ...[passK.control, passK.variant].map((values) => formatShare(values[k]!)),
  ]);
  const sessionRows = results.sessions.map((session) => [
    markdownText(session.sessionId),
    outcomeOf(session),
    markdownText(problemsOf(trialsOf(experiment, session)).join('; ')),
  ]);
  const blocks = [
    `## ${markdownText(name)}`,
    `**${results.sentence}**`,
    notes.map((note) => `- ${note}`).join('\n'),
    ...table(['Per session', 'Control', 'Variant', 'Difference', '95% interval'], measures),
    ...table(['Check', 'Control', 'Variant'], [...checkRows, ...passRows]),
    ...table(['Session, worst first', 'For the variant', 'Problems'], sessionRows),
  ];
  return `${blocks.join('\n\n')}\n`;
}

// XML 1.0 has no way to write most control characters.
const xml = (text: string) =>
  text
    .replace(/[^\t\n\r -\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu, '\ufffd')
    .replace(/[<>&"\n\r\t]/g, (it) => `&#${it.charCodeAt(0)};`);

/** A lost session is noise until the verdict says otherwise, so it fails only along with the whole. */
function junit(experiment: Experiment, regressed: boolean): string {
  const { name, results } = experiment;
  const cases = [
    { name: 'verdict', kind: regressed ? 'failure' : null, message: results.sentence },
    ...results.sessions.map((session) => {
      const problems = problemsOf(trialsOf(experiment, session));
      const lost = regressed && outcomeOf(session) === 'loss';
      const message = [`For the variant: ${outcomeOf(session)}.`, ...problems].join(' ');
      return { name: session.sessionId, kind: problems.length ? 'error' : lost ? 'failure' : null, message };
    }),
  ];
  const count = (wanted: string) => cases.filter(({ kind }) => kind === wanted).length;
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    '<testsuites>',
    `  <testsuite name="${xml(name)}" tests="${cases.length}" failures="${count('failure')}" errors="${count('error')}">`,
    ...cases.map(({ name, kind, message }) => {
      const body = kind ? `<${kind} message="${xml(message)}"/>` : `<system-out>${xml(message)}</system-out>`;
      return `    <testcase classname="lockstep" name="${xml(name)}">${body}</testcase>`;
    }),
    '  </testsuite>',
    '</testsuites>',
    '',
  ].join('\n');
}

export function renderReport(
  experiment: Experiment,
  format: ReportFormat,
  regressed = experiment.verdict === 'worse',
): string {
  if (format === 'json') return `${JSON.stringify(experiment, null, 2)}\n`;
  return format === 'md' ? markdown(experiment) : junit(experiment, regressed);
}
