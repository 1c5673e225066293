// Ingest speed and disk use against the floor, in one run. Build the server first.
//   node --import tsx tests/bench/ingest.ts [--workload FILE] [--copies 10]
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { BUILT, startProcess } from '../support/process.js';
import { scratchFolder } from '../support/server.js';
import { loadWorkload, post } from './support/workload.js';

const { values } = parseArgs({
  options: { workload: { type: 'string' }, copies: { type: 'string', default: '10' } },
});
const workload = await loadWorkload(values.workload);

/** Linux only. */
function peakMemoryMb(pid: number): number | null {
  const path = `/proc/${pid}/status`;
  return existsSync(path)
    ? Math.round(Number(/VmHWM:\s*(\d+)/.exec(readFileSync(path, 'utf8'))?.[1]) / 1024)
    : null;
}

const dataDir = scratchFolder();
const floor = fork(new URL('support/floor.ts', import.meta.url), [join(dataDir, 'floor.db')], {
  execArgv: ['--import', 'tsx'],
});
try {
  const [floorUrl] = await once(floor, 'message');
  const server = await startProcess({ dataDir, entry: BUILT });
  const sent = { spans: 0, bytes: 0 };
  const seconds = { floor: 0, lockstep: 0 };
  let peakMb;
  try {
    // They take turns, so that whatever else the machine is doing slows both alike.
    for (let copy = 0; copy < Number(values.copies); copy++) {
      const requests = workload.requests(copy);
      seconds.floor += await post(floorUrl, requests);
      // An answer means that sessions, metrics and search are up to date.
      seconds.lockstep += await post(server.otlpUrl, requests);
      for (const { spans, body } of requests) {
        sent.spans += spans;
        sent.bytes += body.length;
      }
    }
    peakMb = peakMemoryMb(server.pid);
    const { spans } = await server.api.get('/api/telemetry-status');
    if (spans !== sent.spans) throw new Error(`Sent ${sent.spans} spans, but ${spans} are stored`);
  } finally {
    await server.kill();
  }
  floor.disconnect();
  await once(floor, 'exit');

  const row = (name: keyof typeof seconds, file: string) => ({
    'spans/s': Math.round(sent.spans / seconds[name]),
    'of the floor': Number((seconds.floor / seconds[name]).toFixed(2)),
    'disk per byte': Number((statSync(join(dataDir, file)).size / sent.bytes).toFixed(3)),
  });
  console.log(`Ingest of ${sent.spans} spans, ${Math.round(sent.bytes / 1e6)} MB (${workload.name})`);
  console.table({
    floor: row('floor', 'floor.db'),
    lockstep: { ...row('lockstep', 'telemetry.db'), 'peak MB': peakMb },
  });
} finally {
  floor.kill();
  rmSync(dataDir, { recursive: true, force: true });
}
