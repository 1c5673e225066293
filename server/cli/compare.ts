import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, extname } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { Command, InvalidArgumentError, Option } from 'commander';
import { reportCommits } from '../../src/lib/domain/code-version.js';
import { describeControl } from '../../src/lib/domain/experiment-wording.js';
import { tryParseJson } from '../../src/lib/domain/json.js';
import { gitRef } from '../../src/lib/protocol/config.js';
import type { Experiment } from '../../src/lib/protocol/experiment.js';
import { GIT_REF_ADVICE } from '../../src/lib/protocol/git-ref.js';
import type { SettingsView } from '../../src/lib/protocol/settings-view.js';
import { AppError, messageOf } from '../util/errors.js';
import { agentAt, DEFAULT_AGENT_NAME, DEFAULT_HOST } from '../defaults.js';
import { gateProblems } from '../experiments/ci-gate.js';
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
  readExperimentFile,
  type ExperimentFile,
  type ExperimentFlags,
} from './experiment-file.js';

const EXIT = { passed: 0, regression: 1, error: 2 };
const POLL_MS = 250;
const BAR_WIDTH = 24;
const FORMAT_OF: Record<string, ReportFormat> = { '.json': 'json', '.xml': 'junit' };

interface Flags extends ConnectionOptions, ExperimentFlags {
  format?: ReportFormat;
  output?: string;
  failOnLoss?: boolean;
  agentUrl?: string;
  otlpPort: number;
  demo?: boolean;
}

function parseRef(text: string): string {
  if (gitRef.safeParse(text).success) return text;
  throw new InvalidArgumentError(`${GIT_REF_ADVICE}.`);
}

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

async function runExperiment(server: Connection, file: ExperimentFile): Promise<Experiment> {
  const { name, repeats, checks, concurrency, costCap } = file;
  if (checks.length === 0 && !(await server.json<SettingsView>('GET', '/api/settings')).analysis?.model) {
    throw new AppError(
      'invalid',
      'Nothing would judge these runs. Add "checks" or --check, or set an analysis model.',
    );
  }
  const sessionIds = await gatherSessions(server, file);
  const config = await server.json<{ id: string }>('POST', '/api/comparison-config', file.config);
  const body = { name, repeats, checks, concurrency, costCap, sessionIds, configId: config.id };
  const path = `/api/experiments/${(await server.json<{ id: string }>('POST', '/api/experiments', body)).id}`;
  // Cancel the experiment when a CI job is cancelled, so that the server stops spending money.
  const cancel = () => void server.json('POST', `${path}/cancel`).catch(() => process.exit(EXIT.error));
  process.on('SIGINT', cancel).on('SIGTERM', cancel);
  try {
    return await pollUntilDone(server, path);
  } finally {
    process.off('SIGINT', cancel).off('SIGTERM', cancel);
  }
}

async function compare(path: string | undefined, flags: Flags): Promise<number> {
  const file = await readExperimentFile(path, flags);
  const { server, stop } = await connectOrStart(flags);
  const experiment = await runExperiment(server, file).finally(stop);

  const regressed =
    experiment.verdict === 'worse' || (flags.failOnLoss === true && experiment.results.losses > 0);
  const format = flags.format ?? FORMAT_OF[extname(flags.output ?? '')] ?? 'md';
  const report = renderReport(experiment, format, regressed);
  if (flags.output) {
    await mkdir(dirname(flags.output), { recursive: true });
    await writeFile(flags.output, report);
    const { sentence, caveats } = experiment.results;
    console.error(
      [sentence, ...caveats, describeControl(experiment) ?? [], reportCommits(experiment.config)]
        .flat()
        .join('\n'),
    );
  } else process.stdout.write(report);

  if (regressed) return EXIT.regression;
  const problems = gateProblems(experiment);
  for (const problem of problems) console.error(`lockstep: ${problem}`);
  return problems.length > 0 ? EXIT.error : EXIT.passed;
}

export function compareCommand(): Command {
  return withConnectionOptions(new Command('compare'))
    .description(
      'run an experiment, on a running server or by itself; exits 1 for a regression and 2 for an error',
    )
    .argument(
      '[file]',
      'the experiment; by default lockstep.experiment.json, which may be missing if a ref is given',
    )
    .option('--control-ref <ref>', 'the branch, tag or commit that the control runs, such as main', parseRef)
    .option('--ref <ref>', 'the one that the variant runs; by default the working tree', parseRef)
    .option('--agent <id>', 'the agent to replay against; by default the first in the settings')
    .option('--session <id>', "a session to play, in place of the file's; can be repeated", collect)
    .option('--set <name>', "a saved set of sessions, in place of the file's")
    .option('--import <file>', "a file of sessions, in place of the file's; can be repeated", collect)
    .option('--latest <count>', 'so many of the most recent sessions; 20 if nothing names any', Number)
    .option('--repeats <count>', 'how many times each session is played', Number)
    .option('--check <json>', "a check to add to the file's; can be repeated", collectCheck)
    .addOption(
      new Option('--format <format>', "by default Markdown, or the output's own").choices(REPORT_FORMATS),
    )
    .option('-o, --output <file>', 'where to write the report; by default standard output')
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
