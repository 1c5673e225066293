import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { install, ROOT } from './setup.js';

install();

const [pagesPort = '5173', apiPort = '4000'] = [
  process.env.LOCKSTEP_DEV_PORT,
  process.env.LOCKSTEP_DEV_API_PORT,
];
const serve = [
  'serve',
  '--demo',
  '--no-open',
  '--port',
  apiPort,
  '--public-url',
  `http://localhost:${pagesPort}`,
];
const children = [
  ['node_modules/vite/bin/vite.js', 'dev', '--port', pagesPort, '--strictPort', '--clearScreen', 'false'],
  [
    'node_modules/tsx/dist/cli.mjs',
    'watch',
    '--clear-screen=false',
    '--include',
    'server/**/*.ts',
    'server/cli/main.ts',
    ...serve,
    ...process.argv.slice(2),
  ],
].map(([script, ...args]) =>
  spawn(process.execPath, [join(ROOT, script), ...args], {
    cwd: ROOT,
    stdio: ['ignore', 'inherit', 'inherit'],
  }),
);

// A second signal would make tsx kill the server before it has stopped.
const stop = () => children.forEach((child) => child.killed || child.kill());
for (const child of children) child.on('exit', stop);
process.on('SIGINT', stop).on('SIGTERM', stop);
