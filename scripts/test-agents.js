import { fail, install, run, tool } from './setup.js';
import { ACP_AGENTS, AGENTS_FOLDER, findNode22, HTTP_AGENTS, installAgent } from './test-agent-packages.js';

const names = Object.keys({ ...ACP_AGENTS, ...HTTP_AGENTS });
const wanted = process.argv.length > 2 ? process.argv.slice(2) : names;
if (!wanted.every((name) => names.includes(name))) {
  fail(`Usage: npm run test:agents -- ${names.map((name) => `[${name}]`).join(' ')}`);
}

install();
wanted.forEach(installAgent);

const speaksAcp = (name) => name in ACP_AGENTS;
const files = new Set(wanted.map((name) => `tests/agents/${speaksAcp(name) ? 'comparison' : name}.test.ts`));
const needs = (what) => wanted.some((name) => ACP_AGENTS[name]?.[what]);
const vitest = ['vitest', 'run', '--project', 'agents', ...files];
const env = {
  LOCKSTEP_TEST_AGENTS: AGENTS_FOLDER,
  LOCKSTEP_TEST_AGENT_NAMES: wanted.filter(speaksAcp).join(','),
  ...(needs('needsNode22') && { LOCKSTEP_TEST_NODE_22: findNode22() }),
};

if (needs('offline')) {
  // A Linux network namespace of its own, in which only loopback exists.
  const withLoopback = ['sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];
  run('unshare', ['--map-root-user', '--net', ...withLoopback, 'npm', 'exec', '--no', '--', ...vitest], env);
} else tool(vitest, env);
