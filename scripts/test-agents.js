import { fail, install, tool } from './setup.js';
import { ACP_AGENTS, AGENTS_FOLDER, HTTP_AGENTS, installAgent } from './test-agent-packages.js';

const names = Object.keys({ ...ACP_AGENTS, ...HTTP_AGENTS });
const wanted = process.argv.length > 2 ? process.argv.slice(2) : names;
if (!wanted.every((name) => names.includes(name))) {
  fail(`Usage: npm run test:agents -- ${names.map((name) => `[${name}]`).join(' ')}`);
}

install();
wanted.forEach(installAgent);

const speaksAcp = (name) => name in ACP_AGENTS;
const files = new Set(wanted.map((name) => `tests/agents/${speaksAcp(name) ? 'comparison' : name}.test.ts`));
tool(['vitest', 'run', '--project', 'agents', ...files], {
  LOCKSTEP_TEST_AGENTS: AGENTS_FOLDER,
  LOCKSTEP_TEST_AGENT_NAMES: wanted.filter(speaksAcp).join(','),
});
