import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, extname } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { Command, InvalidArgumentError, Option } from 'commander';
import { checksOf } from '../../src/lib/domain/check-results.js';
import { reportCommits } from '../../src/lib/domain/code-version.js';
import { describeControl } from '../../src/lib/domain/experiment-wording.js';
import { tryParseJson } from '../../src/lib/domain/json.js';
import type { Check } from '../../src/lib/protocol/checks.js';
import { gitRef } from '../../src/lib/protocol/config.js';
import type { Dataset, DatasetReceipt } from '../../src/lib/protocol/datasets.js';
import type { Experiment } from '../../src/lib/protocol/experiment.js';
import { GIT_REF_ADVICE } from '../../src/lib/protocol/git-ref.js';
import type { RunDetail } from '../../src/lib/protocol/run.js';
import type { SettingsView } from '../../src/lib/protocol/settings-view.js';
import { AppError, messageOf } from '../util/errors.js';
import { agentAt, DEFAULT_AGENT_NAME, DEFAULT_HOST } from '../defaults.js';
import { git } from '../agents/programs/git.js';
import { gateOf, type Gate } from '../experiments/gate/index.js';
import { describeCase, describeGate, describeOutcome } from '../experiments/gate/wording.js';
import { caveatsOfAll } from '../experiments/report-summary.js';
import { renderReport, REPORT_FORMATS, type ReportFormat } from '../experiments/report.js';
import { DataFolder } from '../store/data-folder.js';
import { parseHttpUrl, parsePort } from './arguments.js';
import {
  connect,
  Connection,
  runningServerUrl,
  withConnectionOptions,
  type ConnectionOptions,
} from './connection.js';
import {
  gatherSessions,
  readBaseline,
  readExperimentFile,
  uploadDataset,
  type ExperimentFile,
  type ExperimentFlags,
} from './experiment-file.js';

const EXIT = { passed: 0, failed: 1, error: 2 };
const POLL_MS = 250;
const TELEMETRY_WAIT_MS = 10_000;
const BAR_WIDTH = 24;
const FORMAT_OF: Record<string, ReportFormat> = { '.json': 'json', '.xml': 'junit' };

interface Flags extends ConnectionOptions, ExperimentFlags {
  format?: ReportFormat;
  output?: string[];
  commit?: string;
  failOnLoss?: boolean;
  agentUrl?: string;
  otlpPort: number;
  demo?: boolean;
}

function parseRef(text: string): string {
  if (gitRef.safeParse(text).success) return text;
  throw new InvalidArgumentError(`${GIT_REF_ADVICE}.`);
}

/** A model's text must not start a line of its own, which a CI runner could take as a command, nor move the cursor. */
const printable = (text: string) => text.replace(/\p{Cc}+/gu, ' ');

const collect = (text: string, earlier: string[] = []) => [...earlier, text];

/** A check is JSON as in the file, or just the type of one that takes nothing else. */
function collectCheck(text: string, earlier: unknown[] = []): unknown[] {
  const check = /^\w+$/.test(text) ? { type: text } : tryParseJson(text);
  if (check !== undefined) return [...earlier, check];
  throw new InvalidArgumentError('Must be JSON, such as {"type":"contains","text":"refund"}.');
}

/** Connects to a running server, or starts a temporary one that the caller must stop. */
async function connectOrStart(flags: Flags): Promise<{ server: Connection; stop?: () => Promise<void> }> {
  const folder = DataFolder.at(flags.dataDir);
  if (flags.url || runningServerUrl(folder)) {
    if (flags.agentUrl)
      throw new AppError(
        'invalid',
        '--agent-url cannot change the agent of a server that is already running.',
      );
    return { server: connect(flags) };
  }
  // A temporary node would take over the other nodes' work, and give them its settings and token.
  if (process.env.LOCKSTEP_DATABASE_URL)
    throw new AppError(
      'invalid',
      'LOCKSTEP_DATABASE_URL is set, and no server is running on this data folder. Give --url of a server that uses the database, or unset the variable to use the folder alone.',
    );
  const start = flags.demo ? (await import('../demo.js')).serveDemo : (await import('../serve.js')).serve;
  const agents = () => agentAt(flags.agentUrl, DEFAULT_AGENT_NAME);
  const options = {
    folder,
    host: DEFAULT_HOST,
    port: 0,
    otlpPort: flags.otlpPort,
    agentName: DEFAULT_AGENT_NAME,
    agents,
  };
  const { url, token, stop } = await start(options);
  return { server: new Connection(url, token), stop };
}

function progressLine({ progress, trials }: Experiment, url: string): string {
  const filled = Math.round((BAR_WIDTH * progress.done) / progress.total);
  const unfinished = progress.done - progress.completed - progress.unchanged;
  const waiting = trials.find(({ status }) => status === 'waiting');
  return [
    `[${'#'.repeat(filled).padEnd(BAR_WIDTH, '-')}] ${progress.done}/${progress.total} runs`,
    ...(unfinished ? [`${unfinished} did not finish`] : []),
    ...(progress.unchanged ? [`${progress.unchanged} with nothing to change`] : []),
    ...(waiting ? [`waiting for a person at ${url}/runs/${waiting.runId}`] : []),
  ].join(', ');
}

async function pollUntilDone(server: Connection, path: string): Promise<Experiment> {
  let shown = '';
  for (;;) {
    const experiment = await server.json<Experiment>('GET', path);
    const line = progressLine(experiment, server.url);
    const ended = experiment.status !== 'running' && experiment.progress.done === experiment.progress.total;
    if (line !== shown) process.stderr.write(process.stderr.isTTY ? `\r\x1b[K${line}` : `${line}\n`);
    shown = line;
    if (ended) {
      if (process.stderr.isTTY) process.stderr.write('\n');
      return experiment;
    }
    await delay(POLL_MS);
  }
}

const readsToolCalls = (check: Check) =>
  check.type.includes('tool') || check.type === 'scorer' || 'tool' in check;

/**
 * An agent's exporter sends its telemetry in batches, so tool calls that only telemetry shows come after the answer. A
 * turn's first calls may have come without its last, so the wait is never cut short.
 */
async function waitForToolCalls(server: Connection, path: string, ended: Experiment): Promise<Experiment> {
  const runId = ended.trials.find(
    (trial) => trial.runId && checksOf(ended, trial).some(readsToolCalls),
  )?.runId;
  if (!runId) return ended;
  const { setups } = await server.json<RunDetail>('GET', `/api/comparison-run/${runId}`);
  if (!Object.values(setups).some(({ agent }) => agent.capabilities.hidesToolCalls)) return ended;
  console.error('Waiting for telemetry that shows the agent’s tool calls.');
  await delay(TELEMETRY_WAIT_MS);
  return server.json<Experiment>('GET', path);
}

/** Refuses a gate that could decide nothing, before it spends anything. */
async function requireJudging(
  server: Connection,
  file: ExperimentFile,
  dataset?: DatasetReceipt,
): Promise<void> {
  if (file.checks.length > 0) return;
  if (dataset) {
    const query = `/api/datasets/${dataset.id}`;
    const { version, caseCount, withoutChecks } = await server.json<Dataset>('GET', query);
    if (version !== dataset.version || withoutChecks < caseCount) return;
  }
  if (file.minPassRate !== undefined || file.baseline !== undefined || file.config.variants?.length === 0)
    throw new AppError(
      'invalid',
      'A pass rate needs checks. Add "checks" or --check, or give the cases their own.',
    );
  if ((await server.json<SettingsView>('GET', '/api/settings')).analysis?.model) return;
  throw new AppError(
    'invalid',
    'Nothing would judge these runs. Add "checks" or --check, or set an analysis model.',
  );
}

async function runExperiment(
  server: Connection,
  file: ExperimentFile,
  commit: string | undefined,
): Promise<{ experiment: Experiment; refused: string[] }> {
  const { name, repeats, checks, concurrency, costCap } = file;
  const dataset = file.dataset === undefined ? undefined : await uploadDataset(server, file.dataset);
  const refused = dataset?.refused ?? [];
  for (const sentence of refused) console.error(`${file.dataset}: ${sentence}`);
  await requireJudging(server, file, dataset);
  const played = dataset
    ? { datasetId: dataset.id, datasetVersion: dataset.version }
    : { sessionIds: await gatherSessions(server, file) };
  const config = await server.json<{ id: string }>('POST', '/api/comparison-config', file.config);
  const body = { name, repeats, checks, concurrency, costCap, commit, ...played, configId: config.id };
  const path = `/api/experiments/${(await server.json<{ id: string }>('POST', '/api/experiments', body)).id}`;
  // Cancel the experiment when a CI job is cancelled, so that the server stops spending money.
  const cancel = () => void server.json('POST', `${path}/cancel`).catch(() => process.exit(EXIT.error));
  process.on('SIGINT', cancel).on('SIGTERM', cancel);
  const ended = await pollUntilDone(server, path).finally(() =>
    process.off('SIGINT', cancel).off('SIGTERM', cancel),
  );
  return { experiment: await waitForToolCalls(server, path, ended), refused };
}

/** The commit that is checked out here, marked if tracked files differ from it. */
async function currentCommit(): Promise<string | undefined> {
  const describe = ['describe', '--always', '--abbrev=40', '--exclude=*', '--dirty'];
  return (await git('.', describe).catch(() => process.env.GITHUB_SHA)) || undefined;
}

async function writeReports(
  experiment: Experiment,
  gate: Gate,
  { output = [], format }: Flags,
): Promise<void> {
  if (output.length === 0) return void process.stdout.write(renderReport(experiment, format ?? 'md', gate));
  for (const path of output) {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, renderReport(experiment, format ?? FORMAT_OF[extname(path)] ?? 'md', gate));
  }
  const summary = [
    experiment.results.headline,
    caveatsOfAll(experiment),
    describeControl(experiment) ?? [],
    reportCommits(experiment.config),
  ];
  const cases = gate.judgesCases
    ? gate.cases.flatMap((it) => describeCase(experiment, it).map((line) => `  ${it.id}: ${line}`))
    : [];
  console.error([...summary.flat(), ...cases].map(printable).join('\n'));
}

async function compare(path: string | undefined, flags: Flags): Promise<number> {
  const file = await readExperimentFile(path, flags);
  const baseline = file.baseline === undefined ? undefined : await readBaseline(file.baseline);
  const commit = flags.commit ?? (await currentCommit());
  const { server, stop } = await connectOrStart(flags);
  const { experiment, refused } = await runExperiment(server, file, commit).finally(stop);

  const gate = gateOf(experiment, {
    minPassRate: file.minPassRate,
    failOnLoss: flags.failOnLoss,
    baseline,
    refused,
  });
  await writeReports(experiment, gate, flags);
  const lines = gate.judgesCases
    ? [...describeGate(experiment, gate), describeOutcome(gate)]
    : [...gate.failures, ...gate.problems];
  for (const line of lines) console.error(`lockstep: ${printable(line)}`);
  return EXIT[gate.outcome];
}

export function compareCommand(): Command {
  return withConnectionOptions(new Command('compare'))
    .description(
      'run an experiment, on a running server or by itself; exits 1 for a regression or too low a pass rate, and 2 for an error',
    )
    .argument(
      '[file]',
      'the experiment; by default lockstep.experiment.json, which may be missing if a ref or a dataset is given',
    )
    .option('--control-ref <ref>', 'the branch, tag or commit that the control runs, such as main', parseRef)
    .option('--ref <ref>', 'the one that the variant runs; by default the working tree', parseRef)
    .option('--agent <id>', 'the agent to replay against; by default the first in the settings')
    .option('--session <id>', "a session to play, in place of the file's; can be repeated", collect)
    .option('--set <name>', "a saved set of sessions, in place of the file's")
    .option('--import <file>', "a file of sessions, in place of the file's; can be repeated", collect)
    .option('--latest <count>', 'so many of the most recent sessions; 20 if nothing names any', Number)
    .option('--dataset <file>', "a file of cases, in place of the file's sessions")
    .option('--min-pass-rate <share>', 'from 0 to 1; by default 1 if the control plays alone', (text) =>
      text.trim() ? Number(text) : NaN,
    )
    .option('--baseline <file>', "an earlier run's JSON report; a case that passed then must pass now")
    .option('--commit <id>', 'the build under test, for the chart; by default the commit checked out here')
    .option('--repeats <count>', 'how many times each session is played', Number)
    .option('--check <json>', "a check to add to the file's; can be repeated", collectCheck)
    .addOption(
      new Option('--format <format>', "by default Markdown, or the output's own").choices(REPORT_FORMATS),
    )
    .option(
      '-o, --output <file>',
      'where to write the report; by default standard output; can be repeated',
      collect,
    )
    .option('--fail-on-loss', 'count any lost session as a regression, even if it could be chance')
    .option('--agent-url <url>', 'by itself: a Town agent to replay against', parseHttpUrl)
    .option('--otlp-port <port>', "by itself: where to take the agent's telemetry", parsePort, 0)
    .option('--demo', 'by itself: use the example agent and its conversations')
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? EXIT.passed : EXIT.error))
    .action(async (path: string | undefined, flags: Flags) => {
      process.exitCode = await compare(path, flags).catch((error: unknown) => {
        console.error(`lockstep: ${messageOf(error)}`);
        return EXIT.error;
      });
    });
}
