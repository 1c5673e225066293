import { execFileSync } from 'node:child_process';
import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  truncateSync,
} from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { ArmFailure } from '../../server/agents/failures.js';
import { Programs } from '../../server/agents/programs/index.js';
import { createRedactor } from '../../server/redaction/redactor.js';
import { gitRef } from '../../src/lib/protocol/config.js';
import { AGENT_PROGRAM, agentRepository, writeFiles } from '../support/agent-repository.js';
import { isRunning } from '../support/process.js';

const OTLP_URL = 'http://127.0.0.1:1';

let repo: ReturnType<typeof agentRepository>;
let programs: Programs<any>;
let dataDir: string;

function open(limits = {}) {
  mkdirSync(dataDir, { recursive: true });
  return new Programs({
    workRoot: dataDir,
    otlpUrl: () => OTLP_URL,
    // These programs call no model. The real gateway is in two-commits.test.ts.
    openGateway: async (given) => ({ given, env: {}, withoutKeys: (text) => text, close: async () => {} }),
    redactor: () => createRedactor({ patterns: ['\\d{4}-\\d{4}'] }),
    limits,
  });
}

beforeEach(() => {
  repo = agentRepository();
  // Where the default puts it: inside the user's repository.
  dataDir = join(repo.root, '.lockstep');
  programs = open();
});
afterEach(async () => {
  await programs.close();
  vi.unstubAllEnvs();
  expect(repo.starts().filter(isRunning)).toEqual([]);
  rmSync(repo.scratch, { recursive: true });
});

function acquire(
  more = {},
  { runId = 'run', arm = 'control', code = null as any, signal = AbortSignal.any([]) } = {},
) {
  const config = code ? { commits: { [arm]: code } } : undefined;
  return programs.acquire({ ...repo.program, ...more }, { runId, arm, config, signal });
}
const ask = async ({ port }, init?: RequestInit) => (await fetch(`http://127.0.0.1:${port}`, init)).json();

/** Borrows a process, asks it about itself, and gives it back. */
async function visit(...given: Parameters<typeof acquire>) {
  const lease = await acquire(...given);
  const seen = await ask(lease);
  lease.release();
  return { ...seen, continues: lease.continues };
}
const script = (code: string) => ({ args: ['-e', code] });
const checkouts = () =>
  existsSync(join(dataDir, 'lockstep-checkouts')) ? readdirSync(join(dataDir, 'lockstep-checkouts')) : [];

describe('processes', () => {
  test('one serves one arm at a time, and the next run of that arm reuses it', async () => {
    const held = await acquire();
    const { pid } = await ask(held);
    const other = await visit({}, { runId: 'other' });
    expect(other.pid).not.toBe(pid);
    held.release();
    expect(await visit({}, { runId: 'other' })).toMatchObject({ pid: other.pid, continues: true });
    expect(await visit({}, { runId: 'run' })).toMatchObject({ pid, continues: true });
    expect(await visit({}, { runId: 'next' })).toMatchObject({ pid, continues: false });
    await visit({}, { arm: 'variant' });
    expect(repo.starts()).toHaveLength(3);
  });

  test('a stale one is never reused', async () => {
    let { pid } = await visit();
    async function expectFresh(more = {}) {
      const seen = await visit(more);
      expect(seen.pid).not.toBe(pid);
      await expect.poll(() => isRunning(pid)).toBe(false);
      pid = seen.pid;
      return seen;
    }
    repo.write({ 'service/app.log': 'x', 'service/__pycache__/a.pyc': 'x', '.lockstep/server.json': '{}' });
    expect((await visit()).pid).toBe(pid);

    repo.write({ 'service/answer.txt': 'Please hold.' });
    expect((await expectFresh()).text).toBe('Please hold.');
    repo.write({ 'shared/new.py': '' });
    await expectFresh();
    repo.write({ 'service/.env': 'A=1' });
    await expectFresh();
    await expectFresh({ args: ['agent.mjs', '--fast'] });

    const cwd = join(repo.scratch, 'no repository');
    writeFiles(cwd, { 'agent.mjs': AGENT_PROGRAM, 'answer.txt': 'One' });
    await expectFresh({ cwd });
    expect((await visit({ cwd })).pid).toBe(pid);
    writeFiles(cwd, { 'answer.txt': 'Two' });
    expect((await expectFresh({ cwd })).text).toBe('Two');
  });

  test('it gets its port and our exporter, and none of our secrets', async () => {
    vi.stubEnv('LOCKSTEP_TOKEN', 'owner-token');
    vi.stubEnv('OTEL_EXPORTER_OTLP_TRACES_ENDPOINT', 'http://127.0.0.1:2');
    vi.stubEnv('GREETING', '{port} $HOME');
    repo.write({ 'service/.env': 'OPENAI_BASE_URL=http://127.0.0.1:3/v1\nGREETING=from the file' });
    const lease = await acquire({
      args: ['agent.mjs', '--port={port}', '{env:GREETING}', '{other}'],
      env: { ...repo.program.env, SELF: 'http://localhost:{port}' },
    });
    const { env, argv } = await ask(lease);
    expect(argv.slice(2)).toEqual([`--port=${lease.port}`, '{port} $HOME', '{other}']);
    expect(env).toMatchObject({
      SELF: `http://localhost:${lease.port}`,
      OTEL_EXPORTER_OTLP_ENDPOINT: OTLP_URL,
    });
    expect(JSON.stringify(env)).not.toMatch(/owner-token|TRACES_ENDPOINT/);
    expect(lease.gateway.given).toMatchObject({
      OPENAI_BASE_URL: 'http://127.0.0.1:3/v1',
      GREETING: '{port} $HOME',
    });
    expect((await visit({ inheritEnv: false })).env.GREETING).toBeUndefined();
  });

  test('a failure to start gives the cause and the last output, without secrets', async () => {
    repo.write({ 'service/.env': 'DB_PASSWORD=from-dot-env' });
    const leak = `console.log('\\x1b[31mBooting', process.env.MY_KEY, 'from-dot-env', 'postgres://me:hunter22@db', '1234-5678');
      process.exitCode = 3`;
    const error = await acquire({ ...script(leak), env: { MY_KEY: 'very-secret' } }).catch(
      (reason) => reason,
    );
    expect(error).not.toBeInstanceOf(ArmFailure);
    expect(error.message).toBe(
      'shop exited with code 3 before it opened its port. Its last output:\n' +
        'Booting [hidden] [hidden] postgres://me:[hidden]@db [REDACTED]',
    );
    await expect(acquire({ command: 'no-such-program' })).rejects.toThrow('no-such-program was not found');
    await expect(acquire({ cwd: join(repo.root, 'gone') })).rejects.toThrow(
      /its folder .*gone does not exist/,
    );
    await expect(acquire({ env: { A: '{env:NOT_SET_ANYWHERE}' } })).rejects.toThrow(
      'needs the variable NOT_SET',
    );
    await expect(acquire({ ...script('setInterval(() => {}, 1000)'), startSeconds: 0.2 })).rejects.toThrow(
      /shop did not open port \d+ within 0.2 s/,
    );
  });

  test('a crash is the arm’s own failure, and the next run gets a new process', async () => {
    const more = { env: { ...repo.program.env, SHOP_TOKEN: 'very-secret' } };
    const lease = await acquire(more);
    const error = await ask(lease, { method: 'POST', body: '{"message":"crash"}' }).catch(lease.explain);
    expect(error).toBeInstanceOf(ArmFailure);
    expect(error.message).toMatch(
      /^shop exited with code 1\.[^]*Calling with \[hidden\][^]*order book is corrupt/,
    );
    lease.release();
    expect(await visit(more)).toMatchObject({ text: 'Please wait.', continues: false });
  });

  test('a crash because something else took its port is not the arm’s failure', async () => {
    const takesItsOwnPort = `const listen = (onConnection) => net.createServer(onConnection).listen(process.env.PORT, '127.0.0.1');
      listen((socket) => socket.on('data', () => listen()))`;
    const lease = await acquire(script(takesItsOwnPort));
    const error = await ask(lease).catch(lease.explain);
    expect(error.message).toMatch(/^shop exited with code 1\.[^]*EADDRINUSE/);
    expect(error).not.toBeInstanceOf(ArmFailure);
  });

  test('their number is bounded, and an idle one stops', async () => {
    await programs.close();
    programs = open({ programs: 1, placeWaitMs: 100, idleMs: 300 });
    const held = await acquire();
    await expect(acquire({}, { arm: 'variant' })).rejects.toThrow('which is the limit');
    held.release();
    await visit({}, { arm: 'variant', code: await programs.repositoryOf(repo.program).pin('main') });
    await expect.poll(() => repo.starts().filter(isRunning), { timeout: 15_000 }).toEqual([]);
    await expect.poll(checkouts, { timeout: 15_000 }).toEqual([]);
  });

  test('a cancel during the start leaves nothing running', async () => {
    const cancel = new AbortController();
    const hang = `fs.appendFileSync(process.env.STARTS_FILE, process.pid + '\\n'); setInterval(() => {}, 1000)`;
    const starting = acquire(script(hang), { signal: cancel.signal });
    await expect.poll(repo.starts, { timeout: 30_000 }).toHaveLength(1);
    cancel.abort(new Error('Cancelled'));
    await expect(starting).rejects.toThrow('Cancelled');
    expect(repo.starts().filter(isRunning)).toEqual([]);
  });
});

describe('checkouts', () => {
  const repository = (more = {}) => programs.repositoryOf({ ...repo.program, ...more });

  test('a ref and the working tree each run in their own, and the repository is left as it was', async () => {
    await programs.close();
    dataDir = join(repo.scratch, 'data');
    programs = open();
    repo.commit('Add notes', { 'old.txt': 'old', 'becomes-folder': 'file', 'service/staged.txt': 'a' });
    const hookRan = join(repo.scratch, 'hook-ran');
    const hook = `#!/bin/sh\ntouch '${hookRan}'\n`;
    repo.write({ 'service/staged.txt': 'b' });
    repo.git('add', '--all');
    for (const name of ['old.txt', 'becomes-folder']) rmSync(join(repo.root, name));
    repo.write({
      'service/answer.txt': 'Uncommitted.',
      'service/staged.txt': 'c',
      'becomes-folder/-né\nw.txt': 'untracked',
      'service/.env': 'KEY=from-dot-env',
      '.env.local': 'KEY=not-even-ignored',
      'service/.venv/big': 'ignored',
      ...Object.fromEntries(
        ['post-checkout', 'post-index-change', 'reference-transaction', 'monitor'].map((name) => [
          `.git/hooks/${name}`,
          hook,
        ]),
      ),
    });
    repo.git('config', 'core.fsmonitor', '.git/hooks/monitor');
    const before = repo.contents();

    const [main, tree] = [await repository().pin('main'), (await repository().pinWorkingTree())!];
    expect(main).toMatchObject({ ref: 'main', commit: repo.commits.main, subject: 'Add the agent' });
    expect(tree).toMatchObject({ ref: null, subject: 'Add notes', snapshot: expect.any(String) });
    expect(await repository().pinWorkingTree()).toEqual(tree);
    const [control, variant] = await Promise.all([
      visit({}, { code: main }),
      visit({}, { arm: 'variant', code: tree }),
    ]);
    expect([control.text, variant.text]).toEqual(['No.', 'Uncommitted.']);

    const read = (name: string) => readFileSync(join(variant.cwd, name), 'utf8');
    expect([read('staged.txt'), read('../becomes-folder/-né\nw.txt'), read('.env')]).toEqual([
      'c',
      'untracked',
      'KEY=from-dot-env',
    ]);
    for (const path of [join(control.cwd, '.env'), join(variant.cwd, '../.env.local')]) {
      expect(lstatSync(path).isSymbolicLink()).toBe(true);
    }
    expect(['../old.txt', '.venv'].filter((name) => existsSync(join(variant.cwd, name)))).toEqual([]);
    expect(execFileSync('git', ['rev-parse', 'HEAD'], { cwd: control.cwd, encoding: 'utf8' })).toContain(
      main.commit,
    );

    await programs.close();
    expect(checkouts()).toEqual([]);
    expect(repo.contents()).toEqual(before);
    expect(existsSync(hookRan)).toBe(false);

    // After a restart and further edits, the arm still gets the files as they were.
    repo.write({ 'service/answer.txt': 'Later.' });
    programs = open();
    expect((await visit({}, { arm: 'variant', code: tree })).text).toBe('Uncommitted.');
  });

  test('paths into the repository lead to the checkout, unless git ignores them', async () => {
    const { cwd } = repo.program;
    repo.write({ 'service/.venv/bin/.keep': '', '.lockstep/review.db': 'ours' });
    writeFiles(join(cwd, '.venv/lib/python3.12/site-packages'), {
      '_shop.pth': `${cwd}\n/opt/other\nimport something\n`,
      '__editable___tools_finder.py': `MAPPING: dict[str, str] = {'tools': '${repo.root}/libs/tools'}`,
    });
    symlinkSync(process.execPath, join(cwd, '.venv/bin/node'));
    const more = {
      command: '.venv/bin/node',
      args: [join(cwd, 'agent.mjs')],
      env: { ...repo.program.env, MODULES: `${repo.root}:/opt/lib` },
    };
    const seen = await visit(more, { code: await repository().pin('main') });
    expect(seen.text).toBe('No.');
    expect(seen.env.MODULES).toBe(`${join(seen.cwd, '..')}:/opt/lib`);
    expect(seen.env.PYTHONPATH.split(':').sort()).toEqual([join(seen.cwd, '../libs'), seen.cwd]);
    // The data folder is no uncommitted change.
    expect(await repository().pinWorkingTree()).not.toHaveProperty('snapshot');
  });

  test('the setup command runs once in each, and its failure shows its output', async () => {
    const log = join(repo.scratch, 'setups');
    repo.write({ 'service/.env': 'MINE=1' });
    const more = { setup: `pwd >> '${log}' && echo Built. > answer.txt && echo THEIRS=1 > .env` };
    const code = await repository(more).pin('main');
    expect(code.notes).toEqual([]);
    const leases = await Promise.all(['a', 'b'].map((runId) => acquire(more, { runId, code })));
    const seen = await Promise.all(leases.map((lease) => ask(lease)));
    expect(seen.map(({ text }) => text)).toEqual(['Built.', 'Built.']);
    expect(readFileSync(log, 'utf8')).toBe(`${seen[0].cwd}\n`);
    expect(readFileSync(join(repo.program.cwd, '.env'), 'utf8')).toBe('MINE=1');

    await expect(acquire({ setup: 'echo No such package >&2; exit 7' }, { code })).rejects.toThrow(
      `The setup command of shop exited with code 7 on main at ${code.commit.slice(0, 7)}. Its last output:\nNo such package`,
    );
    await expect.poll(checkouts).toHaveLength(1);
  });

  test('a setup command that failed is not run again for the next runs, but is later', async () => {
    const log = join(repo.scratch, 'setups');
    const more = { setup: `printf x >> '${log}'; exit 1` };
    const code = await repository(more).pin('main');
    const setupsAfter = async (runId: string) => {
      await expect(acquire(more, { runId, code })).rejects.toThrow(/exited with code 1[^]*not run again/);
      return readFileSync(log, 'utf8').length;
    };
    expect([await setupsAfter('a'), await setupsAfter('b')]).toEqual([1, 1]);

    await programs.close();
    programs = open({ failedSetupMs: 1 });
    expect(await setupsAfter('a')).toBe(2);
    await expect.poll(() => setupsAfter('a')).toBe(3);
  });

  test('a base URL in the .env at the top of the repository is where the gateway forwards', async () => {
    const baseUrlFor = async (code = null as any) => {
      const lease = await acquire({ inheritEnv: false }, { code });
      lease.release({ reuse: false });
      return lease.gateway.given.OPENAI_BASE_URL;
    };
    repo.write({ '.env': 'OPENAI_BASE_URL=http://127.0.0.1:3/top' });
    expect(await baseUrlFor()).toBe('http://127.0.0.1:3/top');
    expect(await baseUrlFor(await repository().pin('main'))).toBe('http://127.0.0.1:3/top');
    repo.write({ 'service/.env': 'OTHER=1' });
    expect(await baseUrlFor()).toBeUndefined();
  });

  test('a project that is its own data folder keeps its files, and ours are not its changes', async () => {
    await programs.close();
    repo.write({ 'checkouts/cart.py': 'mine' });
    dataDir = repo.root;
    programs = open();
    const code = await repository().pinWorkingTree();
    expect(existsSync(join((await visit({}, { code })).cwd, '../checkouts/cart.py'))).toBe(true);
    expect(await repository().pinWorkingTree()).toEqual(code);
    expect(readFileSync(join(repo.root, 'checkouts/cart.py'), 'utf8')).toBe('mine');
  });

  test('a shallow clone and a linked worktree work too', async () => {
    const [shallow, linked] = [join(repo.scratch, 'shallow'), join(repo.scratch, 'linked')];
    repo.git('clone', '--depth=1', '--no-single-branch', `file://${repo.root}`, shallow);
    repo.git('worktree', 'add', linked, 'main');
    const inClone = { cwd: join(shallow, 'service') };
    await expect(repository(inClone).pin('main')).rejects.toThrow('Did you mean origin/main?');
    expect((await visit(inClone, { code: await repository(inClone).pin('origin/main') })).text).toBe('No.');
    const inWorktree = { cwd: join(linked, 'service') };
    writeFiles(inWorktree.cwd, { 'answer.txt': 'Linked.' });
    expect((await visit(inWorktree, { code: await repository(inWorktree).pinWorkingTree() })).text).toBe(
      'Linked.',
    );
  });

  test('a ref is a commit in the repository, and what a checkout lacks is said', async () => {
    for (const ref of [
      '--help',
      '-b',
      'main..fix',
      'main:service',
      ':/polite',
      'main@{1}',
      'a b',
      'main\nfix',
      '',
    ]) {
      expect(gitRef.safeParse(ref).success, ref).toBe(false);
    }
    repo.git('tag', '--annotate', 'v1', '--message', 'First', 'main');
    for (const ref of ['v1', 'HEAD~1', 'fix^', repo.commits.main.slice(0, 8), 'refs/heads/main']) {
      expect((await repository().pin(gitRef.parse(ref))).commit).toBe(repo.commits.main);
    }
    for (const ref of ['mian', '$(pwd)', 'main;fix', '--all', repo.git('rev-parse', 'main^{tree}')]) {
      await expect(repository().pin(ref)).rejects.toThrow(`There is no branch, tag or commit "${ref}"`);
    }
    await expect(repository().pin(repo.commits.first)).rejects.toThrow('does not have service/');
    await expect(repository({ cwd: repo.scratch }).pin('main')).rejects.toThrow('is not in a git repository');
    const { current, refs } = await repository().refs();
    expect([current, refs.at(-1)]).toMatchObject(['fix', { name: 'v1', commit: repo.commits.main }]);

    repo.commit('Vendor', { '.gitmodules': '', '.gitattributes': '*.bin filter=lfs' });
    expect((await repository().pin('fix')).notes.join(' ')).toMatch(/node_modules.*submodules.*LFS/);
    repo.write({ 'weights.dat': '' });
    truncateSync(join(repo.root, 'weights.dat'), 201 * 1024 * 1024);
    await expect(repository().pinWorkingTree()).rejects.toThrow(
      'over 200 MB, and the largest is weights.dat',
    );
  });
});
