// The supervisor is a separate process that starts one agent. When its IPC channel to the server closes, it ends the
// agent and all its descendants. The operating system closes that channel even if the server is killed, which no
// signal handler in the server could cover.
import { spawn, spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf } from '../../util/errors.js';
import { ProcessTree } from './process-tree.js';

export interface SupervisorCommand {
  command: string;
  args: string[];
  cwd: string;
  env: Record<string, string>;
  /** True for a program, such as a web server, that does not take the end of its input as the sign to exit. */
  needsSignal?: boolean;
}

export type SupervisorReport = { failed: string } | { code: number | null; signal: string | null };

const MARKER_VARIABLE = 'LOCKSTEP_AGENT_PROCESS';
const POLL_MS = 50;
/** How long each step of a shutdown waits. An agent whose input has closed may still be flushing its telemetry. */
const GRACE_MS = 1500;

async function waitUntil(done: () => boolean): Promise<void> {
  for (const deadline = Date.now() + GRACE_MS; !done() && Date.now() < deadline;) await sleep(POLL_MS);
}

const report = (message: SupervisorReport) =>
  new Promise((sent) => (process.connected ? process.send?.(message, sent) : sent(null)));

async function supervise(
  { command, args, cwd, env, needsSignal }: SupervisorCommand,
  released: Promise<unknown>,
): Promise<void> {
  const marker = randomUUID();
  const windows = process.platform === 'win32';
  const agent = spawn(command, args, {
    cwd,
    env: { ...env, [MARKER_VARIABLE]: marker },
    stdio: 'inherit',
    detached: !windows,
  });
  const exited = new Promise((resolve, reject) => {
    agent.on('error', reject).on('exit', (code, signal) => resolve(report({ code, signal })));
  });
  await Promise.race([exited, released]);
  if (agent.pid === undefined) return;
  if (windows) return void spawnSync('taskkill', ['/pid', String(agent.pid), '/t', '/f']);

  const tree = new ProcessTree(agent.pid, `${MARKER_VARIABLE}=${marker}`);
  tree.scan();
  if (!needsSignal) await waitUntil(() => agent.exitCode !== null || agent.signalCode !== null);
  tree.signal('SIGTERM');
  await waitUntil(() => tree.scan().length === 0);
  await waitUntil(() => (tree.signal('SIGKILL'), tree.scan().length === 0));
}

const released = new Promise((resolve) => {
  for (const event of ['disconnect', 'SIGTERM', 'SIGINT', 'SIGHUP']) process.on(event, resolve);
});

process.once('message', (message: SupervisorCommand) => {
  void supervise(message, released)
    .catch((error: unknown) => report({ failed: codeOf(error) ?? 'unknown' }))
    .finally(() => process.exit());
});
