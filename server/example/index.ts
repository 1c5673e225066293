import { spawn } from 'node:child_process';
import { AppError } from '../util/errors.js';
import { nodeArguments } from '../util/launch.js';
import { PACKAGE_ROOT } from '../util/package.js';
import type { StartReport } from './main.js';

export { DEMO_PRICES, demoFeedback, demoSuggestion, recordDemoSessions } from './demo.js';

export interface ExampleAgentOptions {
  otlpUrl: string;
  ingestToken?: string;
  /** By default a free port. */
  port?: number;
  /** How long a simulated model takes to write a word; 0 for no pauses. */
  paceMs?: number;
  /** Holds the agent's system prompt, which people can edit as they would their own agent's. */
  promptFile?: string;
}

export interface RunningExampleAgent {
  url: string;
  stop(): Promise<void>;
}

/** Runs the example agent as a child process, which ends when this one does. */
export async function startExampleAgent(options: ExampleAgentOptions): Promise<RunningExampleAgent> {
  const { otlpUrl, ingestToken, port = 0, paceMs, promptFile } = options;
  const flags = ['--port', String(port), '--otlp-url', otlpUrl];
  if (paceMs !== undefined) flags.push('--pace-ms', String(paceMs));
  if (promptFile !== undefined) flags.push('--prompt-file', promptFile);
  // OpenTelemetry settings in the user's shell are meant for the user's own agent.
  const inherited = Object.entries(process.env).filter(([name]) => !/^(OTEL_|LOCKSTEP_TOKEN$)/.test(name));

  const child = spawn(process.execPath, [...nodeArguments(new URL('main.js', import.meta.url)), ...flags], {
    cwd: PACKAGE_ROOT,
    env: { ...Object.fromEntries(inherited), ...(ingestToken && { LOCKSTEP_INGEST_TOKEN: ingestToken }) },
    stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
  });
  const ended = new Promise<string>((resolve) => {
    child.once('exit', (code, signal) => resolve(`it exited with ${code ?? signal}.`));
    child.once('error', ({ message }) => resolve(message));
  });
  async function stop(): Promise<void> {
    child.kill();
    await ended;
  }

  const reported = new Promise<StartReport>((resolve) => child.once('message', resolve));
  const report = await Promise.race([reported, ended.then((error) => ({ error }))]);
  if ('url' in report) return { url: report.url, stop };
  await stop();
  throw new AppError('unavailable', `The example agent did not start: ${report.error}`);
}
