import { reportCommits } from '../../src/lib/domain/code-version.js';
import {
  checkLabel,
  describeControl,
  describeCostCaps,
  describeNotCarried,
  describeUnpassedChecks,
  EXPERIMENT_MEASURES,
  formatInterval,
  formatSessionCount,
  sessionOutcome,
  trialsOf,
  type AmountFormat,
} from '../../src/lib/domain/experiment-wording.js';
import type { Difference, Experiment, Trial } from '../../src/lib/protocol/experiment.js';
import { formatDelta, formatShare } from '../../src/lib/domain/format.js';
import { isSimulatedModel } from '../../src/lib/domain/simulated.js';
import { gateProblems } from './ci-gate.js';

export const REPORT_FORMATS = ['md', 'json', 'junit'] as const;
export type ReportFormat = (typeof REPORT_FORMATS)[number];

const markdownText = (text: string) => text.replace(/[\\`*_{}[\]()<>#|~!&$@:]/g, '\\$&').replace(/\s+/g, ' ');

interface Table {
  head: string[];
  rows: string[][];
}

/** How a format writes text that users supplied, and text that must stand out. */
interface Markup {
  text(text: string): string;
  strong(text: string): string;
}

const markdownTable = ({ head, rows }: Table) =>
  [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');

const differenceCells = (difference: Difference, format: AmountFormat) => [
  format(difference.control ?? 0),
  format(difference.variant ?? 0),
  formatDelta(difference.mean, format),
  formatInterval(difference, format),
];

const problemsOf = (trials: Trial[]) =>
  trials
    .filter(
      ({ status, error, noResult, unchanged }) => !unchanged && (status !== 'completed' || error || noResult),
    )
    .map(({ status, error, noResult }) => error ?? noResult?.replaceAll('_', ' ') ?? status);

const MAX_EDIT_CHARS = 500;

function editCell(markup: Markup, text = ''): string {
  if (text.length <= MAX_EDIT_CHARS) return markup.text(text);
  return `${markup.text(text.slice(0, MAX_EDIT_CHARS).toWellFormed())}… (whole in the JSON report)`;
}

function setupTables(experiment: Experiment, markup: Markup): Table[] {
  const changes = experiment.changes.map((change) => [
    markup.text(change.summary),
    editCell(markup, change.before),
    editCell(markup, change.after),
    formatSessionCount(change, experiment),
  ]);
  const notCarried = experiment.notCarried.map((difference) => [
    markup.text(describeNotCarried(difference)),
    difference.arms.join(', '),
    formatSessionCount(difference, experiment),
  ]);
  return [
    { head: ['What the variant changes', 'From', 'To', 'Applied in'], rows: changes },
    { head: ['Not replayed as recorded', 'Arms', 'In'], rows: notCarried },
  ];
}

/** What a report says below the conclusion. */
export function resultSummary(experiment: Experiment, markup: Markup): { notes: string[]; tables: Table[] } {
  const { results, progress, checks, models, repeats } = experiment;
  const { differences, noise, passK } = results;
  const simulated = models.filter(isSimulatedModel);
  const control = describeControl(experiment);
  const caps = describeCostCaps(experiment);
  const notes = [
    ...(results.noResult.runs
      ? [
          `${markup.strong(`No result in ${results.noResult.runs} of ${results.noResult.of} runs.`)} They count for neither arm.`,
        ]
      : []),
    ...results.caveats.map(markup.text),
    ...describeUnpassedChecks(experiment).map(markup.text),
    ...(control ? [control] : []),
    ...reportCommits(experiment.config).map(markdownText),
    `${progress.completed} of ${progress.total} runs completed (${experiment.sessionCount} sessions × ${repeats}).`,
    ...(caps.length ? [`Limits: ${markup.text(caps.join(', '))}.`] : []),
    ...(simulated.length ? [`Simulated, not real models: ${markup.text(simulated.join(', '))}.`] : []),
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
    markup.text(checkLabel(checks[index]!)),
    ...[control, variant].map(({ passed, of }) => `${passed} of ${of}`),
  ]);
  const passRows = Array.from({ length: Math.min(passK.control.length, passK.variant.length) }, (_, k) => [
    `pass^${k + 1}`,
    ...[passK.control, passK.variant].map((values) => formatShare(values[k]!)),
  ]);
  const sessionRows = results.sessions.map((session) => [
    markup.text(session.sessionId),
    sessionOutcome(experiment, session),
    markup.text(problemsOf(trialsOf(experiment, session)).join('; ')),
  ]);
  const tables = [
    ...setupTables(experiment, markup),
    { head: ['Per session', 'Control', 'Variant', 'Difference', '95% interval'], rows: measures },
    { head: ['Check', 'Control', 'Variant'], rows: [...checkRows, ...passRows] },
    { head: ['Session, worst first', 'For the variant', 'Problems'], rows: sessionRows },
  ];
  return { notes, tables: tables.filter(({ rows }) => rows.length > 0) };
}

function markdown(experiment: Experiment): string {
  const { notes, tables } = resultSummary(experiment, {
    text: markdownText,
    strong: (text) => `**${text}**`,
  });
  const blocks = [
    `## ${markdownText(experiment.name)}`,
    `**${experiment.results.sentence}**`,
    notes.map((note) => `- ${note}`).join('\n'),
    ...tables.map(markdownTable),
  ];
  return `${blocks.join('\n\n')}\n`;
}

// XML 1.0 has no way to write most control characters.
const xml = (text: string) =>
  text
    .replace(/[^\t\n\r -\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu, '\ufffd')
    .replace(/[<>&"\n\r\t]/g, (it) => `&#${it.charCodeAt(0)};`);

/** A single lost session may be noise, so it counts as a failure only if the whole experiment regressed. */
function junit(experiment: Experiment, regressed: boolean): string {
  const { name, results } = experiment;
  const gateFailures = gateProblems(experiment);
  const summary = [
    results.sentence,
    ...results.caveats,
    ...describeUnpassedChecks(experiment),
    describeControl(experiment) ?? [],
  ].flat();
  const details = [
    ...reportCommits(experiment.config),
    ...experiment.changes.map(
      (it) => `Change: ${it.summary} (applied in ${formatSessionCount(it, experiment)})`,
    ),
    ...experiment.notCarried.map(
      (it) => `Not replayed as recorded: ${describeNotCarried(it)} (${formatSessionCount(it, experiment)})`,
    ),
  ];
  const cases = [
    {
      name: 'verdict',
      kind: regressed ? 'failure' : gateFailures.length ? 'error' : null,
      message: summary.join(' '),
    },
    ...results.sessions.map((session) => {
      const trials = trialsOf(experiment, session);
      const problems = problemsOf(trials);
      const lost = regressed && session.outcome === 'loss';
      const quiet = trials.some(({ unchanged }) => unchanged) ? 'skipped' : null;
      const message = [`For the variant: ${sessionOutcome(experiment, session)}.`, ...problems].join(' ');
      return { name: session.sessionId, kind: problems.length ? 'error' : lost ? 'failure' : quiet, message };
    }),
  ];
  const count = (wanted: string) => cases.filter(({ kind }) => kind === wanted).length;
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    '<testsuites>',
    `  <testsuite name="${xml(name)}" tests="${cases.length}" failures="${count('failure')}" errors="${count('error')}" skipped="${count('skipped')}">`,
    ...cases.map(({ name, kind, message }) => {
      const body = kind ? `<${kind} message="${xml(message)}"/>` : `<system-out>${xml(message)}</system-out>`;
      return `    <testcase classname="lockstep" name="${xml(name)}">${body}</testcase>`;
    }),
    ...(details.length ? [`    <system-out>${xml(details.join('\n'))}</system-out>`] : []),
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
