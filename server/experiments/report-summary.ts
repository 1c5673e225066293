import { armLabel, hasSeveralVariants, variantNamesOf } from '../../src/lib/domain/arms.js';
import { columnsOf, formatTally, passKRows, tallyChecks } from '../../src/lib/domain/check-results.js';
import { reportCommits } from '../../src/lib/domain/code-version.js';
import { experimentFor } from '../../src/lib/domain/comparisons.js';
import {
  describeControl,
  describeCostCaps,
  describeNotCarried,
  EXPERIMENT_MEASURES,
  formatInterval,
  formatSessionCount,
  sessionOutcome,
  trialsOf,
  type AmountFormat,
} from '../../src/lib/domain/experiment-wording.js';
import { formatCost, formatDelta, formatDuration, formatShare } from '../../src/lib/domain/format.js';
import { isSimulatedModel } from '../../src/lib/domain/simulated.js';
import type { ArmStanding, Difference, Experiment, Trial } from '../../src/lib/protocol/experiment.js';
import { unpassedChecks } from './gate/index.js';

export interface Table {
  head: string[];
  rows: string[][];
}

/** How a format writes text that users supplied, and text that must stand out. */
export interface Markup {
  text(text: string): string;
  strong(text: string): string;
}

const differenceCells = (difference: Difference, format: AmountFormat) => [
  format(difference.control ?? 0),
  format(difference.variant ?? 0),
  formatDelta(difference.mean, format),
  formatInterval(difference, format),
];

export const problemsOf = (trials: Trial[]): string[] =>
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
    markup.text(
      change.arm ? `${armLabel(experiment.config, change.arm)} – ${change.summary}` : change.summary,
    ),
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

/** One variant against the control. `title` is what the tables call it. */
interface Comparison {
  title: string;
  pair: Experiment;
}

const comparisonsOf = (experiment: Experiment): Comparison[] =>
  variantNamesOf(experiment.config).map((arm) => ({
    title: hasSeveralVariants(experiment.config) ? armLabel(experiment.config, arm) : 'Variant',
    pair: experimentFor(experiment, arm),
  }));

/** A caveat that holds for only some of several variants names each of them. */
export function caveatsOfAll(experiment: Experiment): string[] {
  const comparisons = comparisonsOf(experiment);
  const shared = experiment.results.caveats.filter((it) =>
    comparisons.every(({ pair }) => pair.results.caveats.includes(it)),
  );
  const own = comparisons.flatMap(({ title, pair }) =>
    pair.results.caveats.filter((it) => !shared.includes(it)).map((it) => `${title} – ${it}`),
  );
  return [...shared, ...own];
}

/** Which cases were played, and on which build. */
export const provenanceOf = ({ dataset, commit }: Experiment): string[] => [
  ...(dataset ? [`Dataset "${dataset.name}", version ${dataset.version}.`] : []),
  ...(commit ? [`Commit ${commit}.`] : []),
];

function rankingTable({ config, results }: Experiment, markup: Markup): Table {
  const standing = ({ passRate, cost, durationMs }: ArmStanding) => [
    passRate === null ? '–' : formatShare(passRate),
    formatCost(cost),
    formatDuration(durationMs),
  ];
  const variants = results.variants.map((it) => [
    markup.text(armLabel(config, it.arm)),
    ...standing(it),
    `${it.wins}, ${it.ties}, ${it.losses}`,
    it.withheld ? 'no conclusion' : it.verdict === 'undecided' ? 'cannot tell yet' : it.verdict,
  ]);
  return {
    head: ['Best first', 'Pass rate', 'Cost of a run', 'Time', 'Won, tied, lost', 'Against the control'],
    rows: variants.length > 1 ? [...variants, ['Control', ...standing(results.control), '', '']] : [],
  };
}

function measuresTable({ title, pair }: Comparison, markup: Markup): Table {
  const { differences } = pair.results;
  return {
    head: ['Per session', 'Control', markup.text(title), 'Difference', '95% interval'],
    rows: EXPERIMENT_MEASURES.flatMap(({ key, label, format }) =>
      differences[key] ? [[label, ...differenceCells(differences[key], format)]] : [],
    ),
  };
}

function checksTable(experiment: Experiment, markup: Markup): Table {
  const columns = columnsOf(experiment);
  return {
    head: ['Check', ...columns.map((column) => markup.text(armLabel(experiment.config, column)))],
    rows: [
      ...tallyChecks(experiment).map(({ label, tallies }) => [
        markup.text(label),
        ...tallies.map(formatTally),
      ]),
      ...passKRows(experiment).map(({ label, cells }) => [label, ...cells]),
    ],
  };
}

function sessionsTable(experiment: Experiment, markup: Markup): Table {
  const comparisons = comparisonsOf(experiment);
  const outcomes = comparisons.map(
    ({ pair }) => new Map(pair.results.sessions.map((it) => [it.sessionId, sessionOutcome(pair, it)])),
  );
  const titles =
    comparisons.length > 1 ? comparisons.map(({ title }) => markup.text(title)) : ['For the variant'];
  const rows = experiment.results.sessions.map((session) => [
    markup.text(session.sessionId),
    ...outcomes.map((bySession) => bySession.get(session.sessionId)!),
    markup.text(problemsOf(trialsOf(experiment, session)).join('; ')),
  ]);
  return { head: ['Session, worst first', ...titles, 'Problems'], rows: comparisons.length > 0 ? rows : [] };
}

/** What a report says below the conclusion. */
export function resultSummary(experiment: Experiment, markup: Markup): { notes: string[]; tables: Table[] } {
  const { results, progress, models, repeats } = experiment;
  const { noise } = results;
  const simulated = models.filter(isSimulatedModel);
  const control = describeControl(experiment);
  const caps = describeCostCaps(experiment);
  const notes = [
    ...(results.noResult.runs
      ? [
          `${markup.strong(`No result in ${results.noResult.runs} of ${results.noResult.of} runs.`)} They count for ${results.variants.length === 1 ? 'neither' : 'no'} arm.`,
        ]
      : []),
    ...caveatsOfAll(experiment).map(markup.text),
    ...unpassedChecks(experiment).map(markup.text),
    ...(control ? [control] : []),
    ...provenanceOf(experiment).map(markup.text),
    ...reportCommits(experiment.config).map(markup.text),
    `${progress.completed} of ${progress.total} runs completed${results.variants.length > 1 ? ' in every arm' : ''} (${experiment.sessionCount} ${experiment.dataset ? 'cases' : 'sessions'} × ${repeats}).`,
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
  const tables = [
    rankingTable(experiment, markup),
    ...setupTables(experiment, markup),
    ...comparisonsOf(experiment).map((comparison) => measuresTable(comparison, markup)),
    checksTable(experiment, markup),
    sessionsTable(experiment, markup),
  ];
  return { notes, tables: tables.filter(({ rows }) => rows.length > 0) };
}
