import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { BUILT, startProcess } from '../support/process.js';
import { scratchFolder } from '../support/server.js';

/** The built server, which comes back on the same folder and ports each time that it is killed. */
export async function startVictim(settings: object) {
  const dataDir = scratchFolder();
  writeFileSync(join(dataDir, 'settings.json'), JSON.stringify(settings));
  let running = await startProcess({ dataDir, entry: BUILT });
  const { url, otlpUrl, token, loginUrl, api } = running;
  const args = ['--port', new URL(url).port, '--otlp-port', new URL(otlpUrl).port, '--grpc-port', '0'];
  return {
    url,
    otlpUrl,
    token,
    loginUrl,
    api,
    dataDir,
    /** Gives what the server had logged. */
    async kill() {
      await running.kill('SIGKILL');
      return running.output.stderr;
    },
    /** Starts it and kills it after `ms`, when it may be opening its files or taking up its runs. */
    async killWhileStarting(ms: number) {
      const serve = [...BUILT, 'serve', '--no-open', '--data-dir', dataDir, ...args];
      const child = spawn(process.execPath, serve, { env: {}, stdio: 'ignore' });
      const exited = once(child, 'exit');
      await sleep(ms);
      child.kill('SIGKILL');
      await exited;
    },
    async restart() {
      running = await startProcess({ dataDir, entry: BUILT, args });
    },
    async dispose() {
      await running.kill('SIGKILL');
      rmSync(dataDir, { recursive: true });
    },
  };
}

export type Victim = Awaited<ReturnType<typeof startVictim>>;

export const SOON = { timeout: 30_000, intervals: [50] };

/** Where a load sends its requests. */
export type Target = Pick<Victim, 'url' | 'otlpUrl' | 'token' | 'api'>;

/** One kind of traffic, with its own record of what the server acknowledged. */
export interface Load {
  /** Does one piece of work. It is called again and again, and throws while the server is away. */
  step(): Promise<unknown>;
  /** Runs while the server is down. */
  hangUp?(): void;
  /** Compares the restarted server with the record. */
  verify(): Promise<void>;
  counts(): Record<string, number>;
}
