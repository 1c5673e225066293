import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { textIdsOf } from '../../../server/store/sql/telemetry/packing.js';
import { Sqlite } from '../../../server/store/sqlite/database.js';
import { encodeRequest } from '../../bench/support/otlp-client.js';
import { unpackRelease } from '../../releases/releases.js';
import { ON_POSTGRES } from '../../support/database.js';
import { startProcess } from '../../support/process.js';
import { conversation, hexId } from '../../support/telemetry-records.js';
import { startTownAgent } from '../../support/town-agent.js';

const ORIGINAL = 'demo-cancelacion';
const COPIES = 600;
const copyName = (n: number) => `copy-${n}`;

const agent = await startTownAgent();
afterAll(() => agent.stop());

/**
 * A release's data would be upgraded in one step. So this copies the rows of one session many times, in the release's
 * own format, without the search indexes. Returns how many spans there are then.
 */
function multiply(path: string): number {
  const db = new Sqlite(path);
  const all = (query: string, ...values: unknown[]) => db.prepare(query).all(...values) as any[];
  const insert = (table: string, row: object) => {
    const values = Object.values(row);
    return db.prepare(`INSERT INTO ${table} VALUES (${values.map(() => '?')})`).run(values).lastInsertRowid;
  };
  const addUses = db.prepare(`UPDATE texts SET uses = uses + ${COPIES} WHERE id = ?`);
  const [session] = all('SELECT * FROM sessions WHERE session_id = ?', ORIGINAL);
  const traces = all('SELECT * FROM fragments WHERE session = ?', session.id).map((fragment) => ({
    fragment,
    trace: all('SELECT * FROM traces WHERE id = ?', fragment.trace)[0],
    spans: all('SELECT * FROM spans WHERE trace = ?', fragment.trace),
  }));
  db.exec('BEGIN');
  for (const { fragment, spans } of traces)
    for (const id of [fragment.setups, ...spans.flatMap(textIdsOf)]) addUses.run(id);
  for (let n = 0; n < COPIES; n++) {
    const rename = (text: string) => text.replaceAll(ORIGINAL, copyName(n));
    const row = {
      ...session,
      id: null,
      session_id: copyName(n),
      summary: rename(session.summary),
      labels: '{}',
    };
    const copy = insert('sessions', row);
    for (const { fragment, trace, spans } of traces) {
      const traceId = hexId(`${n} ${trace.trace_id}`, 16);
      const id = insert('traces', { ...trace, id: null, trace_id: traceId });
      for (const span of spans)
        insert('spans', { ...span, trace: id, session_id: copyName(n), packed: rename(span.packed) });
      const body = deflateRawSync(
        rename(String(inflateRawSync(fragment.body))).replaceAll(trace.trace_id, traceId),
      );
      insert('fragments', { ...fragment, id: null, session: copy, trace: id, body });
    }
  }
  db.exec(
    "UPDATE state SET value = json_set(value, '$.spans', (SELECT count(*) FROM spans)) WHERE name = 'counts'",
  );
  db.exec('COMMIT');
  const [{ spans }] = all('SELECT count(*) AS spans FROM spans');
  db.close();
  return spans;
}

test.skipIf(ON_POSTGRES).each(['0.1.0', '0.2.0', '0.3.0', '0.4.0'])(
  'the telemetry of %s is upgraded in view, reads whole meanwhile, and survives a kill',
  async (release) => {
    const dataDir = unpackRelease(release);
    const spans = multiply(join(dataDir, 'telemetry.db'));
    const env = { NODE_OPTIONS: '--max-old-space-size=256' };
    const start = () => startProcess({ dataDir, env, args: ['--agent-url', agent.url] });
    let server = await start();
    onTestFinished(() => server.kill().then(() => rmSync(dataDir, { recursive: true })));
    const firstProgress = () =>
      Number(/Upgrading stored telemetry: ([\d,]+)/.exec(server.output.stderr)?.[1].replace(',', ''));
    await expect.poll(firstProgress, { interval: 5 }).toBeGreaterThan(0);
    await server.kill('SIGKILL');
    const killedAt = firstProgress();

    server = await start();
    const status = () => server.api.get('/api/telemetry-status');
    const turnsOf = async (sessionId: string) =>
      (await server.api.get(`/api/session?sessionId=${sessionId}`)).turns.map((turn) => [
        turn.userInput,
        turn.llmOutput,
        turn.toolCalls.map(({ name }) => name),
      ]);

    // The last copies are upgraded last. One is read, and another gets a new turn, before that.
    const late = conversation(
      copyName(COPIES - 2),
      [{ user: 'zeppelin', tool: { name: 'find', result: 'none' } }],
      { startMs: Date.now() + 86_400_000 },
    );
    const [{ rederiving }, notYetUpgraded, sent] = await Promise.all([
      status(),
      turnsOf(copyName(COPIES - 1)),
      fetch(`${server.otlpUrl}/v1/traces`, {
        method: 'POST',
        headers: { 'content-type': 'application/x-protobuf' },
        body: encodeRequest(late) as BodyInit,
      }),
    ]);
    expect(sent.status).toBe(200);
    expect(rederiving).toMatchObject({ upgrade: true });

    await expect
      .poll(status, { timeout: 90_000 })
      .toMatchObject({ rederiving: null, spans: spans + late.length });
    expect(firstProgress()).toBeGreaterThan(killedAt);
    expect((await status()).setAside).toBeUndefined();

    const original = await turnsOf(ORIGINAL);
    expect(original).toHaveLength(4);
    expect(notYetUpgraded).toEqual(original);
    for (const n of [0, COPIES / 2, COPIES - 1]) expect(await turnsOf(copyName(n))).toEqual(original);
    expect(await turnsOf(copyName(COPIES - 2))).toEqual([...original, ['zeppelin', 'Answer 0', ['find']]]);
    const query = encodeURIComponent(original[0][0]);
    expect((await server.api.get(`/api/session-facets?q=${query}`)).total).toBe(COPIES + 1);
  },
  180_000,
);
