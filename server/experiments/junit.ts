import { armLabel, hasSeveralVariants, variantNamesOf } from '../../src/lib/domain/arms.js';
import { reportCommits } from '../../src/lib/domain/code-version.js';
import { experimentFor } from '../../src/lib/domain/comparisons.js';
import {
  describeControl,
  describeNotCarried,
  formatSessionCount,
  sessionOutcome,
  trialsOf,
} from '../../src/lib/domain/experiment-wording.js';
import type { Experiment } from '../../src/lib/protocol/experiment.js';
import { unpassedChecks, type Gate } from './gate/index.js';
import { describeCase, describeGate, describeOutcome } from './gate/wording.js';
import { caveatsOfAll, problemsOf, provenanceOf } from './report-summary.js';

interface TestCase {
  name: string;
  kind: 'failure' | 'error' | 'skipped' | null;
  message: string;
}

// XML 1.0 has no way to write most control characters.
const xml = (text: string) =>
  text
    .replace(/[^\t\n\r -\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu, '\ufffd')
    .replace(/[<>&"\n\r\t]/g, (it) => `&#${it.charCodeAt(0)};`);

const KINDS = {
  passed: null,
  failed: 'failure',
  no_result: 'error',
  error: 'error',
  skipped: 'skipped',
} as const;

/** One test for each case. What belongs to no case gets a test of its own only if it stops the gate. */
function caseTests(experiment: Experiment, gate: Gate): TestCase[] {
  const tests: TestCase[] = gate.cases.map((it) => ({
    name: it.id,
    kind: KINDS[it.status],
    message: [
      ...(it.required ? ['This case is required.'] : []),
      ...(gate.baseline?.some(({ regressed }) => regressed.includes(it.id))
        ? ['It passed in the baseline.']
        : []),
      ...(it.status === 'skipped' ? ['No variant changes anything in it.'] : []),
      ...(it.status === 'passed' ? ['It passed every check.'] : describeCase(experiment, it)),
    ].join(' '),
  }));
  tests.push(
    ...gate.refused.map((message, index): TestCase => ({
      name: `refused ${index + 1}`,
      kind: 'error',
      message,
    })),
  );
  if (gate.outcome !== 'passed' && !tests.some(({ kind }) => kind === 'failure' || kind === 'error'))
    tests.push({
      name: 'gate',
      kind: KINDS[gate.outcome],
      message: describeGate(experiment, gate).join(' '),
    });
  return tests;
}

/** A single lost session may be noise, so it counts as a failure only if the whole experiment regressed. */
function sessionTests(experiment: Experiment, gate: Gate): TestCase[] {
  const comparisons = variantNamesOf(experiment.config).map((arm) => {
    const pair = experimentFor(experiment, arm);
    const name = hasSeveralVariants(experiment.config) ? armLabel(experiment.config, arm) : 'the variant';
    return { name, pair, sessions: new Map(pair.results.sessions.map((it) => [it.sessionId, it])) };
  });
  return experiment.results.sessions.map((session) => {
    const trials = trialsOf(experiment, session);
    const problems = problemsOf(trials);
    const results = comparisons.map((it) => ({ ...it, own: it.sessions.get(session.sessionId)! }));
    const lost = gate.outcome === 'failed' && results.some(({ own }) => own.outcome === 'loss');
    const quiet = trials.some(({ unchanged }) => unchanged) ? 'skipped' : null;
    const outcomes = results.map(({ name, pair, own }) => `For ${name}: ${sessionOutcome(pair, own)}.`);
    return {
      name: session.sessionId,
      kind: problems.length ? 'error' : lost ? 'failure' : quiet,
      message: [...outcomes, ...problems].join(' '),
    };
  });
}

export function junit(experiment: Experiment, gate: Gate): string {
  const summary = [
    experiment.results.headline,
    ...caveatsOfAll(experiment),
    ...unpassedChecks(experiment),
    describeControl(experiment) ?? [],
  ].flat();
  const details = [
    ...(gate.judgesCases ? [describeOutcome(gate), ...describeGate(experiment, gate), ...summary] : []),
    ...provenanceOf(experiment),
    ...reportCommits(experiment.config),
    ...experiment.changes.map(
      (it) =>
        `Change${it.arm ? ` in ${armLabel(experiment.config, it.arm)}` : ''}: ${it.summary} (applied in ${formatSessionCount(it, experiment)})`,
    ),
    ...experiment.notCarried.map(
      (it) => `Not replayed as recorded: ${describeNotCarried(it)} (${formatSessionCount(it, experiment)})`,
    ),
  ];
  const verdict = {
    name: 'verdict',
    kind: KINDS[gate.outcome],
    message: [...summary, ...gate.refused].join(' '),
  };
  const tests = gate.judgesCases ? caseTests(experiment, gate) : [verdict, ...sessionTests(experiment, gate)];
  const count = (wanted: TestCase['kind']) => tests.filter(({ kind }) => kind === wanted).length;
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    '<testsuites>',
    `  <testsuite name="${xml(experiment.name)}" tests="${tests.length}" failures="${count('failure')}" errors="${count('error')}" skipped="${count('skipped')}">`,
    ...tests.map(({ name, kind, message }) => {
      const body = kind ? `<${kind} message="${xml(message)}"/>` : `<system-out>${xml(message)}</system-out>`;
      return `    <testcase classname="lockstep" name="${xml(name)}">${body}</testcase>`;
    }),
    ...(details.length ? [`    <system-out>${xml(details.join('\n'))}</system-out>`] : []),
    '  </testsuite>',
    '</testsuites>',
    '',
  ].join('\n');
}
