import { rmSync } from 'node:fs';
import { BUILT, startProcess } from '../../support/process.js';
import { scratchFolder } from '../../support/server.js';
import { startTownAgent } from '../../support/town-agent.js';

/** The built server as a process of its own. `probe` reads its resource use, one call at a time. */
export async function startProbedProcess(options: { dataDir: string; args?: string[]; env?: object }) {
  const server = await startProcess({
    ...options,
    entry: ['--import', new URL('probe.js', import.meta.url).href, ...BUILT],
  });
  const { stdin, stdout } = server.child;
  return {
    ...server,
    probe: (question: 'cpuMs' | 'memory' | 'startProfile' | 'saveProfile', argument?: string) =>
      new Promise<any>((resolve) => {
        stdout.on('data', function answered(text: string) {
          const [, json] = /^probe (.*)/m.exec(text) ?? [];
          if (!json) return;
          stdout.off('data', answered);
          resolve(JSON.parse(json));
        });
        stdin.write(`${JSON.stringify([question, argument])}\n`);
      }),
  };
}

/** The same in a folder of its own, with a scripted agent. */
export async function startProbedServer() {
  const agent = await startTownAgent();
  const server = await startProbedProcess({ dataDir: scratchFolder(), args: ['--agent-url', agent.url] });
  return {
    ...server,
    agent,
    async dispose() {
      await server.kill();
      await agent.stop();
      rmSync(server.dataDir, { recursive: true, force: true });
    },
  };
}
