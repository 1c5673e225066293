import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { agentRepository, writeFiles } from '../support/agent-repository.js';
import { startModelServer, type ModelServer } from '../support/model-server.js';
import { isRunning, runCli, startProcess } from '../support/process.js';
import { recordSession, sessionTraces } from '../support/recording.js';
import { createRun, runAt } from '../support/replay.js';
import { startTestServer, type TestServer } from '../support/server.js';

const SESSIONS = ['a', 'b', 'c', 'd', 'e', 'f'];
const POLITE = { type: 'contains', text: 'please' };
const SLOW = { timeout: 60_000 };

const repo = agentRepository();
const short = (commit: string) => commit.slice(0, 7);
let server: TestServer;
let models: ModelServer;

beforeAll(async () => {
  models = await startModelServer();
  const { command, args, cwd, env, ...plain } = repo.setting();
  const agents = [
    repo.setting(),
    repo.setting(
      { id: 'asks', env: { ASKS_MODEL: '1', OPENAI_API_KEY: 'dummy' } },
      models.provider().baseUrl,
    ),
    repo.setting({ id: 'broken', setup: 'echo No such package; exit 1' }),
    { ...plain, id: 'remote', url: 'http://127.0.0.1:1/chat' },
  ];
  server = await startTestServer({ settings: { agents } });
  for (const id of SESSIONS) await recordSession(server, id, [`order ${id}`]);
});
afterAll(async () => {
  await server.dispose();
  await models.stop();
  expect(repo.starts().filter(isRunning)).toEqual([]);
  rmSync(repo.scratch, { recursive: true });
});

async function play(run: ReturnType<typeof runAt>, status = 'completed') {
  await run.post('start', { autoRun: true });
  await expect.poll(run.get, SLOW).toMatchObject({ status });
  return run.get();
}

test('a run plays and records the commits that its refs had when it was created', async () => {
  repo.git('branch', 'moving', 'fix');
  const variants = [{ ref: 'moving', model: 'large' }];
  const run = await createRun(server, ['Hello'], {
    agentId: 'asks',
    dimensions: undefined,
    controlRef: 'main',
    variants,
  });
  repo.git('branch', '--force', 'moving', 'main');

  const { setups, controlResponse, variantResponse, changesCode } = await play(run);
  expect(changesCode).toBe(true);
  expect([controlResponse, variantResponse]).toEqual([
    'No. small heard: Hello',
    'Please wait. large heard: Hello',
  ]);
  expect(setups.control.code).toMatchObject({ ref: 'main', commit: repo.commits.main });
  expect(setups.variant.changes[0]).toMatchObject({
    kind: 'code',
    summary: `Runs moving at ${short(repo.commits.fix)}, not main at ${short(repo.commits.main)}`,
  });
  expect(await server.api.get(`${run.path}/report?format=md`)).toContain(`moving at ${repo.commits.fix}`);

  const fork = runAt(server, (await run.post('fork', { turn: 0 })).runId);
  expect((await fork.get()).config.commits.variant.commit).toBe(repo.commits.fix);
});

test('a ref that cannot run is refused before the start, and a client cannot supply commits', async () => {
  const starts = repo.starts().length;
  const create = (config: object) =>
    createRun(server, ['Hello'], { dimensions: undefined, variants: [{}], ...config });
  await expect(create({ controlRef: '--upload-pack=x' })).rejects.toThrow(
    /400.*Must be the name of a branch/,
  );
  await expect(create({ variants: [{ ref: 'mian' }] })).rejects.toThrow(
    /400.*no branch, tag or commit \\"mian/,
  );
  await expect(create({ agentId: 'remote', controlRef: 'main' })).rejects.toThrow(
    /400.*remote cannot run the git ref/,
  );
  await expect(create({ agentId: 'model', controlRef: 'main' })).rejects.toThrow(
    /400.*cannot run the git ref/,
  );

  const commits = { control: { ref: null, commit: '--help', subject: '', notes: [] } };
  expect((await (await create({ commits })).get()).config.commits).toBeUndefined();
  const config = { controlRef: 'mian', variants: [{}] };
  const preview = await server.api.post('/api/comparison-preview', { sessionIds: SESSIONS, config });
  expect(preview.problems).toMatchObject([
    { message: expect.stringContaining('"mian"'), sessionIds: SESSIONS },
  ]);
  expect(repo.starts()).toHaveLength(starts);
});

test('a failed setup and a crash each fail the turn with the last output', async () => {
  const firstTurn = async (message: string, config: object) => {
    const run = await createRun(server, [message], { dimensions: undefined, variants: [], ...config });
    await run.post('start', { autoRun: true });
    await expect.poll(async () => (await run.get()).arms.control.turns[0]?.status, SLOW).toBe('failed');
    return (await run.get()).arms.control.turns[0];
  };
  expect(await firstTurn('Hello', { agentId: 'broken', controlRef: 'main' })).toMatchObject({
    failureSide: 'outside',
    error: expect.stringMatching(/setup command of broken exited with code 1[^]*No such package/),
  });
  expect(await firstTurn('crash', {})).toMatchObject({
    failureSide: 'arm',
    error: expect.stringMatching(/shop exited with code 1[^]*The order book is corrupt/),
  });
});

test('an experiment keeps the working tree that it started with, and reuses one process for each arm', async () => {
  const starts = repo.starts().length;
  repo.write({ 'service/answer.txt': 'Please hold.' });
  const config = await server.api.post('/api/comparison-config', { controlRef: 'main', variants: [{}] });
  const input = { sessionIds: SESSIONS, configId: config.id, checks: [POLITE], concurrency: 1 };
  const path = `/api/experiments/${(await server.api.post('/api/experiments', input)).id}`;
  repo.write({ 'service/answer.txt': 'Go away.' });

  await expect.poll(() => server.api.get(path), SLOW).toMatchObject({ status: 'completed' });
  expect(await server.api.get(path)).toMatchObject({
    verdict: 'better',
    results: { wins: 6 },
    changes: [{ summary: expect.stringContaining('with uncommitted changes, not main'), sessions: 6 }],
  });
  expect(repo.starts()).toHaveLength(starts + 2);
  repo.git('restore', '.');
});

test('one line of lockstep compare, with no file and no server, says that the branch is better', async () => {
  const dataDir = join(repo.scratch, 'standalone');
  writeFiles(dataDir, {
    'settings.json': JSON.stringify({ agents: [repo.setting()] }),
    'sessions.jsonl': SESSIONS.map((id) => sessionTraces(id, [`order ${id}`])).join('\n'),
  });
  const before = repo.contents();
  const flags = ['--data-dir', dataDir, '--check', JSON.stringify(POLITE)];
  const better = await runCli([
    'compare',
    '--control-ref',
    'main',
    '--import',
    join(dataDir, 'sessions.jsonl'),
    ...flags,
  ]);
  expect(better, better.stderr).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('The variant is better'),
  });
  expect(better.stdout).toContain('## The working tree against main');
  expect(better.stdout).toContain(`The control ran main at ${repo.commits.main}.`);
  expect(repo.contents()).toEqual(before);
  expect(
    existsSync(join(dataDir, 'lockstep-checkouts')) ? readdirSync(join(dataDir, 'lockstep-checkouts')) : [],
  ).toEqual([]);
});

test('the file names refs too, and the flags take precedence', async () => {
  const [file, report] = ['experiment.json', 'report.xml'].map((name) => join(repo.scratch, name));
  writeFiles(repo.scratch, {
    'experiment.json': JSON.stringify({
      latest: 1,
      checks: [POLITE],
      config: { controlRef: 'fix', variants: [{ ref: 'fix' }] },
    }),
  });
  const flags = ['--ref', 'main', '--session', 'a', '--session', 'b', '--fail-on-loss', '-o', report];
  expect(await runCli(['compare', file, '--data-dir', server.dataDir, ...flags])).toMatchObject({ code: 1 });
  expect(readFileSync(report, 'utf8')).toContain('tests="3" failures="3"');
  expect(readFileSync(report, 'utf8')).toContain(`The variant ran main at ${repo.commits.main}.`);
});

test('no program or setup command outlives a killed server, and the next one deletes its checkouts', async () => {
  const dataDir = join(repo.scratch, 'killed');
  const agents = [
    repo.setting(),
    repo.setting({ id: 'slow', setup: 'sleep 600 & echo $! >> "$STARTS_FILE"; wait' }),
  ];
  writeFiles(dataDir, { 'settings.json': JSON.stringify({ agents }) });
  const starts = repo.starts().length;
  const doomed = await startProcess({ dataDir });
  try {
    const config = { dimensions: undefined, controlRef: 'main', variants: [{ agentId: 'slow' }] };
    void (await createRun(doomed, ['Hello'], config)).post('start').catch(() => {});
    await expect.poll(() => repo.starts().slice(starts).filter(isRunning), SLOW).toHaveLength(2);
  } finally {
    await doomed.kill('SIGKILL');
  }
  await expect.poll(() => repo.starts().slice(starts).filter(isRunning), SLOW).toEqual([]);

  expect(readdirSync(join(dataDir, 'lockstep-checkouts'))).toHaveLength(2);
  const next = await startTestServer({ dataDir });
  await expect.poll(() => existsSync(join(dataDir, 'lockstep-checkouts'))).toBe(false);
  await next.stop();
});
