import { armLabel } from '../../../src/lib/domain/arms.js';
import { formatShare, plural } from '../../../src/lib/domain/format.js';
import {
  describeCoverage,
  describeSourceAgreement,
  describeVoteCount,
  FAVOURED,
  SOURCE_LABELS,
  VERDICT_SOURCES,
} from '../../../src/lib/domain/review-wording.js';
import { describeTally, formatKappa, PREFERENCE_LABELS } from '../../../src/lib/domain/vote-wording.js';
import type {
  Disagreement,
  ExperimentVotes,
  ReviewProgress,
  ReviewResults,
  VariantVerdicts,
} from '../../../src/lib/protocol/experiment-review.js';
import type { Experiment } from '../../../src/lib/protocol/experiment.js';
import { toHtml } from '../../review/report/html.js';
import { toMarkdown } from '../../review/report/markdown.js';
import { box, formatTime, heading, line, when, type Block, type Span } from '../../review/report/outline.js';
import { AppError } from '../../util/errors.js';
import { resultSummary, type Markup } from '../report-summary.js';
import { renderReport, unpassedCases, type ReportFormat } from '../report.js';
import { stringifyJson } from '../../../src/lib/domain/json.js';

export interface ReportSources {
  /** Null for a blind reader, whose report then holds only the turnout. */
  sighted: { experiment: Experiment; decision: string } | null;
  votes: ExperimentVotes;
  progress: ReviewProgress;
  /** Where links to runs lead, such as `https://lockstep.example`. */
  origin: string;
}

const BLIND_TITLE = 'Blind review of an experiment';
const MAX_TITLE_CHARS = 80;

function turnoutBlocks(progress: ReviewProgress): Block[] {
  const people = Object.values(progress.people).sort((a, b) => b.votes - a.votes);
  return [
    line(`Turnout: ${describeVoteCount(progress)}; ${describeCoverage(progress, progress.votesPerTurn)}.`),
    ...when<Block>(people.length > 0, {
      kind: 'table',
      numeric: true,
      head: ['Reviewer', 'Votes', 'Assigned turns done'],
      rows: people.map(({ person, votes, assigned, assignedDone }) => [
        person.name,
        `${votes}`,
        assigned ? `${assignedDone} of ${assigned}` : '',
      ]),
    }),
  ];
}

function outcomeSpan(outcome: Disagreement['people']): Span {
  if (!outcome) return '';
  const arm = FAVOURED[outcome];
  return arm === 'tie' ? PREFERENCE_LABELS.tie : { tag: PREFERENCE_LABELS[arm], tone: arm };
}

function verdictBlocks(
  results: VariantVerdicts & Pick<ReviewResults, 'revealedAt' | 'revealedBy'>,
  origin: string,
): Block[] {
  const { verdicts, agreement, disagreements } = results;
  const sources = VERDICT_SOURCES.filter((source) => verdicts[source]);
  const caseRow = ({ sessionId, firstUserMessage, runId, turn, ...outcomes }: Disagreement): Span[] => [
    {
      link: (firstUserMessage || sessionId).slice(0, MAX_TITLE_CHARS).toWellFormed(),
      href: `${origin}/runs/${runId}${turn === null ? '' : `?turn=${turn}`}`,
    },
    ...sources.map((source) => outcomeSpan(outcomes[source])),
  ];
  const notes = [
    ...results.sourceAgreement.map(describeSourceAgreement),
    ...when(
      agreement,
      `Two people who voted on the same turn agreed ${formatShare(agreement?.observed ?? 0)} of the time (mean κ ${formatKappa(agreement?.kappa ?? null)}).`,
    ),
    ...results.caveats,
  ];
  return [
    {
      kind: 'table',
      head: ['According to', 'Verdict'],
      rows: sources.map((source) => [{ strong: SOURCE_LABELS[source] }, verdicts[source]!.sentence]),
    },
    line(`Votes: ${describeTally(results.tally)}, with ${plural(results.tally.tie, 'tie')}.`, {
      aside: `Revealed by ${results.revealedBy.name} on ${formatTime(results.revealedAt)}.`,
    }),
    { kind: 'bar', tally: results.tally },
    ...when<Block>(notes.length > 0, { kind: 'list', items: notes.map((note) => [note]) }),
    ...when<Block>(disagreements.length > 0, {
      kind: 'table',
      numeric: true,
      head: ['Where they differ', ...sources.map((source) => SOURCE_LABELS[source])],
      rows: disagreements.map(caseRow),
    }),
  ];
}

function verdictsByVariant(results: ReviewResults, { config }: Experiment, origin: string): Block[] {
  if (!results.variants) return verdictBlocks(results, origin);
  return results.variants.flatMap((variant) => [
    line({ tag: armLabel(config, variant.arm), tone: variant.arm }, 'against the control'),
    ...verdictBlocks({ ...results, ...variant }, origin),
  ]);
}

/** Empty for an experiment that nobody has reviewed. */
function reviewBlocks({ sighted, votes, progress, origin }: ReportSources): Block[] {
  const decision = sighted?.decision.trim() ?? '';
  const isReviewed = !sighted || votes.revealed || Object.keys(progress.people).length > 0;
  const hidden = line({ aside: 'Votes stay hidden until they are revealed.' });
  return [
    ...when(decision, heading(3, 'Decision'), box('neutral', [{ kind: 'text', text: decision }])),
    ...when(
      isReviewed,
      heading(3, "People's review"),
      ...(votes.revealed && sighted ? verdictsByVariant(votes, sighted.experiment, origin) : [hidden]),
      ...turnoutBlocks(progress),
    ),
  ];
}

/** An experiment's results together with people's review of it. */
export function writeReport(sources: ReportSources, format: ReportFormat | 'html'): string {
  const { sighted, votes } = sources;
  if (!sighted) {
    const outline = [heading(1, BLIND_TITLE), ...reviewBlocks(sources)];
    if (format === 'junit')
      throw new AppError('forbidden', 'The results stay hidden from you until the reveal.');
    if (format === 'json') return `${JSON.stringify({ votes }, null, 2)}\n`;
    return format === 'md' ? toMarkdown(outline) : toHtml(BLIND_TITLE, outline);
  }
  const { experiment, decision } = sighted;
  if (format === 'junit') return renderReport(experiment, format);
  if (format === 'json') return `${stringifyJson({ ...experiment, votes, decision }, 2)}\n`;
  const review = reviewBlocks(sources);
  if (format === 'md')
    return renderReport(experiment, format) + (review.length ? `\n${toMarkdown(review)}` : '');

  const plain: Markup = { text: (text) => text, strong: (text) => text };
  const { notes, tables } = resultSummary(experiment, plain);
  return toHtml(experiment.name, [
    heading(1, experiment.name),
    line({ strong: experiment.results.headline }),
    ...review.map((block) => (block.kind === 'heading' ? heading(2, block.text) : block)),
    heading(2, 'Results'),
    { kind: 'list', items: notes.map((note) => [note]) },
    ...tables.map((table): Block => ({ kind: 'table', numeric: true, ...table })),
    ...unpassedCases(experiment, plain).map((table): Block => ({ kind: 'table', ...table })),
  ]);
}
