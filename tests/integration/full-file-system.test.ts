import { execFileSync, spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { appendFileSync, mkdtempSync, rmSync, statfsSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { DiskReserve } from '../../server/store/disk-reserve.js';
import { startProcess } from '../support/process.js';
import { recordSession } from '../support/recording.js';
import { startTownAgent } from '../support/town-agent.js';

const MEGABYTE = 1024 * 1024;
const freeBytes = (folder: string) => statfsSync(folder).bavail * statfsSync(folder).bsize;

function newFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'lockstep-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

test('on a roomy disk the reserve is small', ({ skip }) => {
  const path = join(newFolder(), 'reserve');
  skip(freeBytes(tmpdir()) < 2048 * MEGABYTE, 'this disk is not roomy');
  const reserve = new DiskReserve(path);
  expect([reserve.release(), reserve.isInUse]).toEqual([false, false]);
  reserve.close();
  expect(statSync(path).size).toBe(MEGABYTE);
});

test('on a full file system the server starts, reads, deletes and then stores again', async ({ skip }) => {
  const disk = newFolder();
  const mounted = spawnSync('mount', ['-t', 'tmpfs', '-o', 'size=256m', 'tmpfs', disk]).status === 0;
  skip(!mounted, 'mounting a tmpfs needs root on Linux');
  const dataDir = join(disk, 'data');
  const start = () => startProcess({ dataDir, args: ['--agent-url', agent.url] });
  const agent = await startTownAgent();
  let server;
  onTestFinished(async () => {
    await Promise.all([server?.kill('SIGKILL'), agent.stop()]);
    execFileSync('umount', [disk]);
  });
  function fill() {
    expect(() => appendFileSync(join(disk, 'other'), Buffer.alloc(256 * MEGABYTE))).toThrow(/ENOSPC/);
    expect(freeBytes(disk)).toBe(0);
  }
  const send = (id: string) => recordSession(server, id, [randomBytes(100_000).toString('base64')]);
  const status = () => server.api.get('/api/telemetry-status');

  // Telemetry fills the last 16 MB, and another program takes what is left.
  server = await start();
  appendFileSync(join(disk, 'other'), Buffer.alloc(freeBytes(disk) - 16 * MEGABYTE));
  let sent = 0;
  await expect(async () => {
    for (; sent < 300; sent++) await send(`s${sent}`);
  }).rejects.toThrow(/503/);
  fill();
  expect((await server.api.request('DELETE', '/api/session?sessionId=s0')).status).toBe(200);

  // A clean stop takes the reserve back, and the next start needs it.
  await server.kill();
  fill();
  server = await start();
  expect(await status()).toMatchObject({ sessions: sent - 1 });
  expect((await server.api.get('/api/session?sessionId=s1')).turns).toHaveLength(1);
  await expect(send('refused')).rejects.toThrow(/503.*disk is full/);

  await server.api.patch('/api/settings', { retention: { maxSizeMb: 2 } });
  await expect.poll(async () => (await status()).bytes).toBeLessThanOrEqual(2 * MEGABYTE);
  await expect.poll(() => send('after').then(() => 'stored', String)).toBe('stored');

  // The same after a kill, which leaves the write-ahead logs to be recovered.
  await server.kill();
  rmSync(join(disk, 'other'));
  server = await start();
  await expect
    .poll(() => statSync(join(dataDir, 'disk-reserve'), { throwIfNoEntry: false })?.size)
    .toBe(64 * MEGABYTE);
  await server.kill('SIGKILL');
  fill();
  server = await start();
  await server.api.post('/api/reset-database');
  expect(await status()).toMatchObject({ sessions: 0, spans: 0 });
});
