import type { ComparisonAnalysis } from '../../../src/lib/protocol/analysis.js';
import { DECISION, turnNote } from '../../../src/lib/protocol/documents.js';
import { stringifyJson } from '../../../src/lib/domain/json.js';
import type { Report } from '../../../src/lib/protocol/report.js';
import { describeReproduction, reproductionOf } from '../../../src/lib/domain/reproduction.js';
import type { Comment, ReportFormat } from '../../../src/lib/protocol/review.js';
import type { RunDetail } from '../../../src/lib/protocol/run.js';
import { totalsOf } from '../../../src/lib/domain/run-totals.js';
import { analysisSection } from './analysis.js';
import { caveatsOf } from './caveats.js';
import { changesSection, notCarriedSection } from './changes.js';
import { toHtml } from './html.js';
import { toMarkdown } from './markdown.js';
import { armsOf, metricsSection, openingSection, settingsSection, titleOf, votesSection } from './summary.js';
import { turnsSection } from './turns.js';

export interface ReportSources extends Pick<Report, 'votes' | 'turnout' | 'earlierVotes'> {
  run: RunDetail;
  comments: Comment[];
  analysis: ComparisonAnalysis | null;
  /** The decision and the turns' notes, by their names in the notes document. */
  texts: Record<string, string>;
}

export interface ReportOptions {
  format: ReportFormat;
  /** Whether Markdown and HTML hold the answers. JSON always does. */
  transcript: boolean;
}

export function writeReport(sources: ReportSources, { format, transcript }: ReportOptions): string {
  const { run, comments, votes, turnout, earlierVotes, analysis, texts } = sources;
  const notes = run.script.map((_line, turn) => ({ turn, text: texts[turnNote(turn)] ?? '' }));
  const reproduction = reproductionOf(run);
  const report: Report = {
    version: 1,
    generatedAt: new Date().toISOString(),
    caveats: caveatsOf(run),
    reproduction: reproduction && { ...reproduction, summary: describeReproduction(reproduction) },
    notCarried: armsOf(run).flatMap(
      (arm) => run.setups[arm]?.differences?.map((each) => ({ arm, ...each })) ?? [],
    ),
    decision: texts[DECISION] ?? '',
    notes: notes.filter(({ text }) => text.trim()),
    totals: totalsOf(run),
    votes,
    turnout,
    earlierVotes,
    analysis,
    comments,
    run,
  };
  // Escaping `<` does not change the parsed value, and makes the JSON safe to paste into an HTML page.
  if (format === 'json') return `${stringifyJson(report, 2).replaceAll('<', '\\u003c')}\n`;

  const sections = [
    openingSection,
    changesSection,
    notCarriedSection,
    votesSection,
    analysisSection,
    metricsSection,
    settingsSection,
  ];
  const outline = [...sections.flatMap((section) => section(report)), ...turnsSection(report, transcript)];
  return format === 'md' ? toMarkdown(outline) : toHtml(titleOf(run), outline);
}
