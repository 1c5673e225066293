import { execFileSync, spawnSync } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { openDocument } from '../support/live.js';
import { gate, startModelServer } from '../support/model-server.js';
import { startProcess } from '../support/process.js';
import { recordSession, sendTraces, sessionTraces } from '../support/recording.js';
import { createRun } from '../support/replay.js';
import { scratchFolder } from '../support/server.js';
import { startTownAgent } from '../support/town-agent.js';

// Linux can forbid a running process to write to any file, and allow it again, which stands in for a full disk.
describe.runIf(spawnSync('prlimit', ['--version']).status === 0)('while nothing can be written', () => {
  let agent, models, server;
  const limitFiles = (size: string) => execFileSync('prlimit', [`--pid=${server.pid}`, `--fsize=${size}:`]);
  const fill = () => limitFiles('0');
  const free = () => limitFiles('unlimited');
  const logs = (text: string) => expect.poll(() => server.output.stderr).toContain(text);

  beforeAll(async () => {
    [agent, models] = await Promise.all([startTownAgent(), startModelServer()]);
    const dataDir = scratchFolder();
    writeFileSync(join(dataDir, 'settings.json'), JSON.stringify({ providers: [models.provider()] }));
    server = await startProcess({ dataDir, args: ['--agent-url', agent.url] });
  });
  afterEach(() => {
    free();
    agent.prompts.length = 0;
    server.output.stderr = '';
  });
  afterAll(async () => {
    await Promise.all([server.kill(), agent.stop(), models.stop()]);
    rmSync(server.dataDir, { recursive: true });
  });

  test('every kind of write answers 503, reads go on, and each write then works once', async () => {
    const run = await createRun(server, ['one']);
    const traces = sessionTraces('late', ['hello']);
    const writes: [string, string, object][] = [
      ['POST', `${run.path}/comments`, { turn: 0, body: 'Kept?' }],
      ['POST', `${run.path}/links`, { role: 'viewer' }],
      ['POST', `${run.path}/start`, { autoRun: true }],
      ['POST', '/api/comparison-config', { dimensions: [] }],
      ['POST', '/api/import', JSON.parse(sessionTraces('imported', ['hello']))],
      ['PATCH', '/api/settings', { sessionKeys: ['chat.id'] }],
    ];
    fill();
    await expect(sendTraces(server, traces)).rejects.toThrow(/503.*free space/);
    for (const write of writes) {
      const { status, text } = await server.api.request(...write);
      expect([write[1], status, text]).toEqual([write[1], 503, expect.stringMatching(/disk/)]);
    }
    expect(await run.get()).toMatchObject({ status: 'pending' });
    expect(await server.api.get('/api/sessions')).toHaveLength(1);
    expect(await server.api.get('/api/settings')).toMatchObject({ problem: null });
    expect(agent.prompts).toEqual([]);

    free();
    await sendTraces(server, traces);
    for (const write of writes) expect((await server.api.request(...write)).status).toBe(200);
    await run.reaches({ status: 'completed' });
    expect(await server.api.get(`${run.path}/comments`)).toHaveLength(1);
    expect(await server.api.get('/api/sessions')).toHaveLength(3);
    expect(agent.prompts).toHaveLength(2);
  });

  test('a note is not called saved, and is stored when there is room', async () => {
    const { notesRoom } = await (await createRun(server, ['one'])).get();
    const writer = await openDocument(server.url, notesRoom, server.token);
    fill();
    writer.doc.getText('decision').insert(0, 'Ship it');
    expect([await writer.saved(), await writer.closed]).toEqual([false, 4503]);
    free();
    await expect.poll(writer.saved).toBe(true);
    writer.close();
    const reader = await openDocument(server.url, notesRoom, server.token);
    expect(reader.text('decision')).toBe('Ship it');
    reader.close();
  });

  test('an answer that was paid for is kept, and the run then plays on', async () => {
    const held = gate();
    agent.script = (turn) => turn.hold(held).then(() => turn.say(`Heard ${turn.text}`));
    const run = await createRun(server, ['one', 'two']);
    await run.post('start', { autoRun: true });
    await expect.poll(() => agent.prompts.length).toBe(2);
    fill();
    held.open();
    await logs('could not be saved yet');
    free();
    const turns = [{ output: 'Heard one' }, { output: 'Heard two' }];
    await run.reaches({ status: 'completed', arms: { control: { turns }, variant: { turns } } });
    expect(agent.prompts).toHaveLength(4);
  });

  test('so does a run whose next message was being checked for drift', async () => {
    const held = gate();
    models.script = () => held.opened.then(() => ({ json: { fits: true, reason: 'It fits.' } }));
    await server.api.patch('/api/settings', { analysis: { model: 'local/large' } });
    const run = await createRun(server, ['one', 'two']);
    await run.post('start', { autoRun: true });
    await expect.poll(() => models.requests.length).toBe(2);
    fill();
    held.open();
    await logs('drift');
    free();
    await run.reaches({ status: 'completed' });
    expect([agent.prompts.length, models.requests.length]).toEqual([4, 2]);
  });

  async function startIdenticalArms(checks: { type: string; [field: string]: string }[]) {
    const sessionIds = Array.from({ length: 8 }, (_, index) => `same-${checks[0].type}-${index}`);
    for (const id of sessionIds) await recordSession(server, id, ['one']);
    const { id: configId } = await server.api.post('/api/comparison-config', { variants: [{}] });
    const { id } = await server.api.post('/api/experiments', { sessionIds, configId, checks });
    const path = `/api/experiments/${id}`;
    const get = () => server.api.get(path);
    return { path, ended: () => expect.poll(get).toMatchObject({ status: 'completed' }).then(get) };
  }

  test('an experiment keeps the gradings that it paid for, and goes on to its end', async () => {
    const held = gate();
    agent.script = (turn) => turn.say('Fine');
    models.requests.length = 0;
    models.script = () => held.opened.then(() => ({ json: { passed: true, reason: 'It is.' } }));
    await server.api.patch('/api/settings', { analysis: { model: 'local/large' } });
    const experiment = await startIdenticalArms([{ type: 'rubric', rubric: 'Is it fine?' }]);
    await expect.poll(() => models.requests.length).toBe(4);
    fill();
    held.open();
    await logs("An experiment's progress could not be saved yet");
    free();
    expect(await experiment.ended()).toMatchObject({ progress: { completed: 8 }, results: { ties: 8 } });
    // Each session is graded for both arms and for the original.
    expect(models.requests).toHaveLength(24);
  });

  test('a turn that the disk fails is no loss for its arm', async () => {
    agent.script = (turn) => turn.say('Fine');
    // The disk fills as the first arm opens its session, so that this turn cannot be noted as sent.
    agent.onSession = () => {
      agent.onSession = () => {};
      fill();
    };
    const started = startIdenticalArms([{ type: 'contains', text: 'Fine' }]);
    await logs('A finished turn could not be saved yet');
    free();
    const experiment = await started;
    const { verdict, progress, results } = await experiment.ended();
    expect([verdict, results.wins, results.losses, progress.done]).toEqual(['undecided', 0, 0, 8]);
    expect(results.noResult.runs).toBeGreaterThan(0);
    await server.api.post(`${experiment.path}/retry`);
    expect(await experiment.ended()).toMatchObject({ progress: { completed: 8 }, results: { ties: 8 } });
  });
});
