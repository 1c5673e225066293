import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  writeFileSync,
} from 'node:fs';
import { devNull } from 'node:os';
import { dirname, join } from 'node:path';
import { scratchFolder } from './server.js';

export const AGENT_PROGRAM = readFileSync(new URL('agent-program.mjs', import.meta.url), 'utf8');

export function writeFiles(folder: string, files: Record<string, string>) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
  }
}

/**
 * A repository with the agent in `service/`. `main` answers "No." and `fix`, which is checked out, "Please wait."
 * Delete `scratch` afterwards.
 */
export function agentRepository() {
  const scratch = realpathSync(scratchFolder());
  const root = join(scratch, 'my shop');
  const startsFile = join(scratch, 'starts');
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: '1' };
  const author = ['-c', 'user.name=Test', '-c', 'user.email=test@localhost'];
  const git = (...args: string[]) =>
    execFileSync('git', [...author, ...args], { cwd: root, env, encoding: 'utf8', stdio: 'pipe' }).trim();
  const write = (files: Record<string, string>) => writeFiles(root, files);
  function commit(subject: string, files: Record<string, string>) {
    write(files);
    git('add', '--all');
    git('commit', '--message', subject);
    return git('rev-parse', 'HEAD');
  }

  mkdirSync(root);
  git('init', '--initial-branch=main');
  const first = commit('Start', { '.gitignore': '.env\n.venv/\n' });
  const main = commit('Add the agent', { 'service/agent.mjs': AGENT_PROGRAM, 'service/answer.txt': 'No.' });
  git('switch', '--create', 'fix');
  const fix = commit('Be polite', { 'service/answer.txt': 'Please wait.' });

  const program = {
    id: 'shop',
    command: process.execPath,
    args: ['agent.mjs'],
    cwd: join(root, 'service'),
    env: { STARTS_FILE: startsFile },
  };
  return {
    scratch,
    root,
    commits: { first, main, fix },
    git,
    write,
    commit,
    program,
    /** The agent in `settings.json`. Its gateway forwards to `modelUrl`, where by default nothing listens. */
    setting: (more: object = {}, modelUrl = 'http://127.0.0.1:1/v1') => ({
      ...program,
      kind: 'http',
      protocol: 'json',
      url: 'http://127.0.0.1:{port}/chat',
      body: { message: '{message}' },
      answer: 'text',
      ...more,
      env: { ...program.env, OPENAI_BASE_URL: modelUrl, ...(more as { env?: object }).env },
    }),
    /** The process id of each start so far. */
    starts: () =>
      existsSync(startsFile) ? readFileSync(startsFile, 'utf8').trim().split('\n').map(Number) : [],
    /** A digest of every file, those in `.git` too. */
    contents: () =>
      Object.fromEntries(
        readdirSync(root, { recursive: true, encoding: 'utf8' }).map((name) => {
          const path = join(root, name);
          return [
            name,
            lstatSync(path).isFile() && createHash('sha1').update(readFileSync(path)).digest('hex'),
          ];
        }),
      ),
  };
}
