import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { delimiter, dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '../../support/ports.js';

const START_MS = 300_000;

/** Runs another product's server in `folder`, until `healthUrl` answers. */
async function startPeer(program: string, args: string[], folder: string, env: object, healthUrl: string) {
  mkdirSync(folder);
  const child = spawn(resolve(program), args, {
    cwd: folder,
    // It may start processes of its own, which are ended as a group.
    detached: true,
    stdio: 'ignore',
    env: {
      PATH: dirname(resolve(program)) + delimiter + process.env.PATH,
      HOME: folder,
      DO_NOT_TRACK: 'true',
      ...env,
    },
  });
  await once(child, 'spawn');
  const exited = once(child, 'exit');
  const stop = async () => {
    if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid!, 'SIGTERM');
    await exited;
  };

  const deadline = Date.now() + START_MS;
  while (!(await fetch(healthUrl).catch(() => null))?.ok) {
    if (child.exitCode !== null || Date.now() > deadline) {
      await stop();
      throw new Error(`${program} did not start. Run it by hand to see why.`);
    }
    await sleep(250);
  }
  return { pid: child.pid!, stop };
}

/** `mlflow server` on loopback, with one worker and SQLite in `folder`. */
export async function startMlflow(program: string, folder: string) {
  const port = String(await freePort());
  const url = `http://127.0.0.1:${port}`;
  const args = [
    '--host',
    '127.0.0.1',
    '--port',
    port,
    '--workers',
    '1',
    '--backend-store-uri',
    'sqlite:///mlflow.db',
  ];
  const env = {
    MLFLOW_DISABLE_TELEMETRY: 'true',
    // Its background workers take no part in ingest, and would only compete for the processor.
    MLFLOW_SERVER_ENABLE_JOB_EXECUTION: 'false',
    // It would otherwise fetch a price list.
    MLFLOW_MODEL_CATALOG_URI: '',
  };
  const { stop } = await startPeer(program, ['server', ...args], folder, env, `${url}/health`);
  return { url, stop, headers: { 'x-mlflow-experiment-id': '0' }, file: join(folder, 'mlflow.db') };
}

/** `phoenix serve` on loopback, on PostgreSQL if given, or else with SQLite in `folder`. */
export async function startPhoenix(program: string, folder: string, databaseUrl?: string) {
  const port = String(await freePort());
  const url = `http://127.0.0.1:${port}`;
  const args = [
    '--host',
    '127.0.0.1',
    '--port',
    port,
    '--grpc-port',
    String(await freePort()),
    '--no-internet',
  ];
  const env = {
    PHOENIX_WORKING_DIR: folder,
    PHOENIX_TELEMETRY_ENABLED: 'false',
    PHOENIX_ALLOW_EXTERNAL_RESOURCES: 'false',
    PHOENIX_DISABLE_AGENT_ASSISTANT: 'true',
    PHOENIX_ALLOWED_SANDBOX_PROVIDERS: 'NONE',
    ...(databaseUrl && { PHOENIX_SQL_DATABASE_URL: databaseUrl.replace(/^postgres:/, 'postgresql:') }),
  };
  const peer = await startPeer(program, ['serve', ...args], folder, env, `${url}/healthz`);
  return { ...peer, url, file: join(folder, 'phoenix.db') };
}
