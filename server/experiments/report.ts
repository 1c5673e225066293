import { stringifyJson } from '../../src/lib/domain/json.js';
import type { Experiment } from '../../src/lib/protocol/experiment.js';
import { casesOf, type GateCase } from './gate/cases.js';
import { gateOf, type Gate } from './gate/index.js';
import { describeCase, describeGate, describeOutcome } from './gate/wording.js';
import { junit } from './junit.js';
import { resultSummary, type Markup, type Table } from './report-summary.js';

export const REPORT_FORMATS = ['md', 'json', 'junit'] as const;
export type ReportFormat = (typeof REPORT_FORMATS)[number];

const markdownText = (text: string) => text.replace(/[\\`*_{}[\]()<>#|~!&$@:]/g, '\\$&').replace(/\s+/g, ' ');

const MARKDOWN: Markup = { text: markdownText, strong: (text) => `**${text}**` };

const markdownTable = ({ head, rows }: Table) =>
  [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');

const markdownList = (items: string[]) => items.map((item) => `- ${item}`).join('\n');

/** Each case that did not pass, with the checks that it did not. Required cases come first. */
export function unpassedCases(experiment: Experiment, markup: Markup): Table[] {
  if (experiment.results.decidedBy !== 'checks') return [];
  const titleOf = ({ id, required }: GateCase) =>
    `${markup.text(id)}${required ? ` ${markup.strong('(required)')}` : ''}`;
  const rows = casesOf(experiment)
    .sort((a, b) => Number(b.required) - Number(a.required))
    .flatMap((it) => describeCase(experiment, it).map((sentence) => [titleOf(it), markup.text(sentence)]));
  return rows.length > 0
    ? [{ head: [experiment.dataset ? 'Case' : 'Session', 'What did not pass'], rows }]
    : [];
}

function markdown(experiment: Experiment, gate?: Gate): string {
  const { notes, tables } = resultSummary(experiment, MARKDOWN);
  const isShown = gate && (gate.judgesCases || gate.refused.length > 0);
  const blocks = [
    `## ${markdownText(experiment.name)}`,
    ...(isShown
      ? [`**${describeOutcome(gate)}**`, markdownList(describeGate(experiment, gate).map(markdownText))]
      : []),
    `**${experiment.results.headline}**`,
    ...(isShown ? unpassedCases(experiment, MARKDOWN).map(markdownTable) : []),
    markdownList(notes),
    ...[...tables, ...(isShown ? [] : unpassedCases(experiment, MARKDOWN))].map(markdownTable),
  ];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}

/** `gate` is given by `lockstep compare`, which knows the rules. JUnit without it follows the default ones. */
export function renderReport(experiment: Experiment, format: ReportFormat, gate?: Gate): string {
  if (format === 'json') return `${stringifyJson({ ...experiment, gate }, 2)}\n`;
  return format === 'md' ? markdown(experiment, gate) : junit(experiment, gate ?? gateOf(experiment));
}
