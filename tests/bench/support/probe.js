// Preloaded into the built server, so that a benchmark can ask what it has used. See probed-server.ts.
import { writeFileSync } from 'node:fs';
import { Session } from 'node:inspector/promises';
import { createInterface } from 'node:readline';
import { isMainThread } from 'node:worker_threads';

const inspector = new Session();

const answers = {
  cpuMs: () => (process.cpuUsage().user + process.cpuUsage().system) / 1000,
  async memory() {
    await inspector.post('HeapProfiler.collectGarbage');
    return process.memoryUsage();
  },
  async startProfile() {
    await inspector.post('Profiler.enable');
    await inspector.post('Profiler.start');
  },
  async saveProfile(path) {
    writeFileSync(path, JSON.stringify((await inspector.post('Profiler.stop')).profile));
  },
};

if (isMainThread) {
  inspector.connect();
  createInterface(process.stdin).on('line', async (line) => {
    const [question, argument] = JSON.parse(line);
    console.log(`probe ${JSON.stringify((await answers[question](argument)) ?? null)}`);
  });
  process.stdin.unref();
}
