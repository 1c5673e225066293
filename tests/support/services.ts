import { execFileSync, spawn, type ChildProcess } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { chownSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import pg from 'pg';
import { freePort } from './ports.js';

/** A server program that can be stopped and started again, on the same port and files. */
async function service(folder: string, ready: RegExp, launch: () => ChildProcess, signal: NodeJS.Signals) {
  let child: ChildProcess | undefined;
  const start = () =>
    new Promise<void>((resolve, reject) => {
      let output = '';
      child = launch();
      const read = (text: Buffer) => ready.test((output = output.slice(-4000) + text)) && resolve();
      child.stdout!.on('data', read);
      child.stderr!.on('data', read);
      child.on('error', reject).on('exit', () => reject(new Error(output)));
    });
  /** Stops the server as a crash would. */
  async function stop() {
    if (!child || child.exitCode !== null || child.signalCode !== null) return;
    child.kill(signal);
    await once(child, 'exit');
  }
  await start();
  return { start, stop, dispose: () => stop().then(() => rmSync(folder, { recursive: true, force: true })) };
}

/** `LOCKSTEP_TEST_POSTGRES_BIN`, or else the newest of Debian's builds. */
export function postgresPrograms() {
  const root = '/usr/lib/postgresql';
  return (
    process.env.LOCKSTEP_TEST_POSTGRES_BIN ??
    join(root, String(Math.max(...readdirSync(root).map(Number))), 'bin')
  );
}

/** Creates an empty database on the server that `url` names, and returns its URL. */
async function createDatabase(url: string, name = `t${randomUUID().replaceAll('-', '')}`) {
  const client = new pg.Client(url);
  await client.connect();
  await client.query(`CREATE DATABASE ${name}`).finally(() => client.end());
  return Object.assign(new URL(url), { pathname: name }).href;
}

/** A PostgreSQL server of the test's own, on loopback. `settings` are as in `postgresql.conf`. */
export async function startPostgres(
  settings: Record<string, string | number> = {},
  bin = postgresPrograms(),
) {
  const folder = mkdtempSync(join(tmpdir(), 'lockstep-postgres-'));
  // PostgreSQL refuses to run as root.
  const user = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : undefined;
  if (user) chownSync(folder, user.uid, user.gid);
  const options = { ...user, cwd: folder };
  const init = ['-D', folder, '-U', 'lockstep', '-A', 'trust', '-E', 'UTF8', '--locale=C.UTF-8', '--no-sync'];
  execFileSync(join(bin, 'initdb'), init, options);
  const port = await freePort();
  const all = { port, listen_addresses: '127.0.0.1', unix_socket_directories: '', ...settings };
  const args = ['-D', folder, ...Object.entries(all).flatMap(([name, value]) => ['-c', `${name}=${value}`])];
  const launch = () => spawn(join(bin, 'postgres'), args, options);
  const url = `postgres://lockstep@127.0.0.1:${port}/postgres`;
  const server = await service(folder, /ready to accept connections/, launch, 'SIGQUIT');
  return { ...server, url, port, createDatabase: () => createDatabase(url) };
}

/** A Redis server of the test's own, on loopback. It keeps nothing over a restart. */
export async function startRedis() {
  const folder = mkdtempSync(join(tmpdir(), 'lockstep-redis-'));
  const port = await freePort();
  const args = ['--port', String(port), '--bind', '127.0.0.1', '--save', '', '--dir', folder];
  const server = await service(folder, /Ready to accept/, () => spawn('redis-server', args), 'SIGKILL');
  return { ...server, url: `redis://127.0.0.1:${port}`, port };
}

/** nginx in one process, with `site` as its `http` block. Paths in it are relative to a scratch folder. */
export async function startNginx(site: string) {
  const folder = mkdtempSync(join(tmpdir(), 'lockstep-nginx-'));
  const scratch = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map(
    (use) => `${use}_temp_path ${use};`,
  );
  const config = `daemon off; master_process off; pid nginx.pid; error_log stderr notice; events {}
    http { access_log off; ${scratch.join(' ')} ${site} }`;
  writeFileSync(join(folder, 'nginx.conf'), config);
  const env = { PATH: `${process.env.PATH}${delimiter}/usr/sbin` };
  const launch = () => spawn('nginx', ['-p', folder, '-c', 'nginx.conf', '-e', 'stderr'], { env });
  // nginx reports its limits once its ports are open.
  return service(folder, /getrlimit/, launch, 'SIGKILL');
}
