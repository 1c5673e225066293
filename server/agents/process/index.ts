import { spawn } from 'node:child_process';
import { basename, resolve } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { nodeArguments } from '../../util/launch.js';
import { settlesWithin } from '../../util/timeouts.js';
import type { SupervisorCommand, SupervisorReport } from './supervisor.js';

const MAX_STDERR_CHARS = 8000;
const REPORT_WAIT_MS = 1000;

const START_FAILURES: Record<string, string> = {
  ENOENT: 'was not found',
  EACCES: 'is not executable',
  E2BIG: 'cannot be given so long an argument; map the override to a {file}',
};

export interface ExitReason {
  /** A phrase to put after the agent's name, such as "exited with code 1". */
  cause: string;
  /** The end of the program's standard error. */
  stderr: string;
  /** True if the program exited with an error of its own. */
  crashed: boolean;
}

export interface Program {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  /** Resolves when the program has ended or could not start: true if it exited with code 0. */
  ended: Promise<boolean>;
  /** Call this once the program's output has closed. */
  exitReason(): Promise<ExitReason>;
  /** Resolves when the program and all its descendants have ended. */
  stop(): Promise<void>;
}

function causeOf(report: SupervisorReport | undefined, command: string): string {
  if (!report) return 'closed its output';
  if ('failed' in report) {
    return `could not be started: ${basename(command)} ${START_FAILURES[report.failed] ?? `failed (${report.failed})`}`;
  }
  return report.signal ? `was ended by ${report.signal}` : `exited with code ${report.code}`;
}

/** Codes from 126 up are not crashes: a shell uses them when its child could not start or was ended by a signal. */
function hasCrashed(report: SupervisorReport | undefined): boolean {
  const code = report && 'code' in report ? report.code : null;
  return code !== null && code > 0 && code < 126;
}

/** Starts an agent's program under a supervisor, which ends it even if this server is killed. */
export function startProgram({ command, ...options }: SupervisorCommand): Program {
  const supervisor = spawn(process.execPath, nodeArguments(new URL('./supervisor.js', import.meta.url)), {
    stdio: ['pipe', 'pipe', 'pipe', 'ipc'],
    // With a process group of its own, it outlives a signal to the server's group and can clean up.
    detached: true,
    windowsHide: true,
  });
  const [stdin, stdout, stderr] = [supervisor.stdin!, supervisor.stdout!, supervisor.stderr!];
  let report: SupervisorReport | undefined;
  let stderrTail = '';
  const exited = new Promise((resolve) => supervisor.on('exit', resolve).on('error', resolve));
  const drained = new Promise((resolve) => stderr.on('close', resolve));
  const reported = new Promise((resolve) =>
    supervisor.on('message', (message: SupervisorReport) => resolve((report = message))),
  );
  // The channel closes after its last message, whereas the exit can be noticed before it.
  const silent = new Promise((resolve) => supervisor.on('disconnect', resolve).on('error', resolve));
  stderr
    .setEncoding('utf8')
    .on('data', (text: string) => (stderrTail = (stderrTail + text).slice(-MAX_STDERR_CHARS)));
  // A failure to send is ignored: it means that the supervisor has died, which the caller sees as closed output.
  supervisor.send({ command: /[/\\]/.test(command) ? resolve(command) : command, ...options }, () => {});

  return {
    stdin,
    stdout,
    stderr,
    ended: Promise.race([reported, silent]).then(() => !!report && 'code' in report && report.code === 0),
    async exitReason() {
      await settlesWithin(Promise.all([exited, drained]), REPORT_WAIT_MS);
      return { cause: causeOf(report, command), stderr: stderrTail, crashed: hasCrashed(report) };
    },
    async stop() {
      stdin.destroy();
      if (supervisor.connected) supervisor.disconnect();
      await exited;
      stdout.destroy();
      stderr.destroy();
    },
  };
}
