// However records arrive, the store ends up with what assembling each session whole gives: its turns, its row in the
// list, its similarity terms and its search hits.
import { readdirSync, readFileSync } from 'node:fs';
import { inflateRawSync } from 'node:zlib';
import { afterAll, beforeAll, beforeEach, describe, expect, it } from 'vitest';
import { PASS } from '../../../server/ingest/pipeline/sessions/passes.js';
import type { Sql } from '../../../server/store/sql/sql.js';
import { SIMILARITY_TURNS } from '../../../server/telemetry/search/terms.js';
import { parseJson } from '../../../src/lib/domain/json.js';
import type { Batch } from '../../../src/lib/protocol/records.js';
import { expectAnyArrivalToAssemble, ORDERS, type Delivery } from '../../support/arrivals.js';
import { CAPTURES, decodeRequest } from '../../support/captures.js';
import { fuzzSeeds } from '../../support/fuzz.js';
import { generateTraffic, TENANT_KEY, type TrafficOptions } from '../../support/generated-traffic.js';
import { upload } from '../../support/otlp.js';
import { startTestServer } from '../../support/server.js';
import { ScratchStore } from '../../support/telemetry-store.js';

const FIXTURES = new URL('../../fixtures/', import.meta.url);
const sessionKeys = [TENANT_KEY];
const ALL_ORDERS = Object.keys(ORDERS) as Delivery['order'][];

const scratch = new ScratchStore();
beforeAll(() => scratch.reopen({ sessionKeys }));
beforeEach(() => scratch.store.reset());
afterAll(() => scratch.dispose());

/** Which of the store's shortcuts have left their marks in the database. */
async function shortcutsIn(sql: Sql): Promise<string[]> {
  const bodies = await sql.column<Uint8Array>('SELECT body FROM session_checkpoints');
  const checkpoints = bodies.map((body) => JSON.parse(inflateRawSync(body).toString()));
  const any = async (from: string) => (await sql.value(`SELECT 1 FROM ${from} LIMIT 1`)) !== undefined;
  const marks = {
    checkpoints: checkpoints.length > 1,
    'a checkpoint that names earlier traces': checkpoints.some(({ traceIds }) => traceIds.length > 0),
    'a checkpoint after a repeated question': checkpoints.some(({ known }) => known.repeated > 0),
    'a checkpoint past the similarity terms': await any(
      `session_checkpoints WHERE position >= ${SIMILARITY_TURNS}`,
    ),
    'a fact that is still open': await any('session_facts WHERE traces = 0'),
    'merged records': await any(`turns WHERE plan LIKE '%[[[%'`),
    'a turn in several pieces': await any(`turns WHERE pieces LIKE '% % %'`),
    'a trace in several parts': await any('fragment_parts'),
    'more traces than one pass takes': await any(
      `fragment_times GROUP BY session HAVING count(*) > ${PASS.traces}`,
    ),
    'a long session by size': await any('fragment_times GROUP BY session HAVING count(*) < 16'),
    'calls through the gateway': await any(`sessions WHERE assembly LIKE '%isPlayed%'`),
  };
  return Object.entries(marks).flatMap(([name, isSeen]) => (isSeen ? name : []));
}

async function deliver(records: Batch, delivery: Delivery): Promise<string[]> {
  const seen = new Set<string>();
  const inspect = async (sql: Sql) => (await shortcutsIn(sql)).forEach((name) => seen.add(name));
  await expectAnyArrivalToAssemble(scratch, records, { sessionKeys, inspect, ...delivery });
  return [...seen];
}

describe('records of real libraries, and imported files', () => {
  const batches: Batch[] = [];
  const join = (): Batch => ({
    spans: batches.flatMap((it) => it.spans),
    logs: batches.flatMap((it) => it.logs),
  });

  beforeAll(async () => {
    batches.push(...CAPTURES.flatMap(({ requests }) => requests.map(decodeRequest)));
    for (const name of readdirSync(new URL('short-captures', FIXTURES)))
      batches.push(
        parseJson(readFileSync(new URL(`short-captures/${name}`, FIXTURES), 'utf8')) as unknown as Batch,
      );
    const server = await startTestServer();
    for (const name of readdirSync(new URL('cases', FIXTURES))) {
      const input = readdirSync(new URL(`cases/${name}`, FIXTURES)).find((file) => file.startsWith('input.'));
      expect((await upload(server, readFileSync(new URL(`cases/${name}/${input}`, FIXTURES)))).status).toBe(
        200,
      );
    }
    for await (const batch of server.app.telemetry.records()) batches.push(batch);
    await server.dispose();
  });

  it.each(fuzzSeeds(1))('in their own sessions (seed %i)', async (seed) => {
    await deliver(join(), { seed, order: 'shuffled', requests: 40, checks: 1 });
  });

  it.each(fuzzSeeds(1))('under one session id (seed %i)', async (seed) => {
    const { spans, logs } = join();
    for (const record of [...spans, ...logs])
      record.resource_attributes = { ...record.resource_attributes, [TENANT_KEY]: 'everything' };
    const seen = await deliver(
      { spans, logs },
      { seed, order: 'slightly out of order', requests: 80, checks: 2, reopens: 1 },
    );
    expect(seen).toEqual(expect.arrayContaining(['checkpoints', 'merged records']));
  });
});

describe('generated traffic', () => {
  /** Each aims at one shortcut, and must be seen to take it. */
  const AIMED: [shortcut: string, TrafficOptions, Delivery['order']][] = [
    [
      'a fact that is still open',
      { odds: { title: 0.4, titleApart: 0.5, forgetful: 0.4, ownPrompt: 0.5, root: 0.5 } },
      'as they end',
    ],
    [
      'a checkpoint that names earlier traces',
      { turns: 70, users: 1, paceMs: 100, odds: { lateReport: 0.15, retrieval: 0.2 } },
      'as they end',
    ],
    ['a checkpoint after a repeated question', { users: 1, odds: { unanswered: 0.5 } }, 'as they end'],
    [
      'a checkpoint past the similarity terms',
      { turns: 70, users: 4, odds: { root: 0.7, tool: 0.5, sharedTrace: 0.3, toolServer: 0.5 } },
      'slightly out of order',
    ],
    [
      'a long session by size',
      { turns: 12, users: 1, odds: { longText: 0.5, tool: 0.7, largeResult: 0.6, image: 0.3 } },
      'slightly out of order',
    ],
    [
      'a turn in several pieces',
      { turns: 8, odds: { longText: 0.6, tool: 1, largeResult: 0.7 } },
      'shuffled',
    ],
    [
      'a trace in several parts',
      { turns: 22, users: 1, odds: { manyCalls: 0.1, sharedTrace: 0.1, root: 0.5 } },
      'as they end',
    ],
    [
      'more traces than one pass takes',
      {
        turns: 200,
        users: 2,
        odds: { tracePerCall: 0.6, tool: 0.4, root: 0.4, movesAway: 0.03, title: 0.1, titleApart: 1 },
      },
      'with some very late or early',
    ],
    [
      'merged records',
      {
        users: 2,
        odds: { secondRecord: 0.7, recordApart: 0.7, tool: 0.6, toolServer: 0.4, retrieval: 0.4, root: 0.4 },
      },
      'slightly out of order',
    ],
    [
      'checkpoints',
      {
        turns: 60,
        users: 6,
        paceMs: 900,
        odds: { root: 0.6, sharedTrace: 0.6, tool: 0.7, toolServer: 0.6, promptLog: 0.3, retrieval: 0.4 },
      },
      'as they end',
    ],
    [
      'calls through the gateway',
      { turns: 60, odds: { gateway: 0.05, root: 0.5, tool: 0.3 } },
      'as they end',
    ],
  ];

  it.each(AIMED)('with %s', async (shortcut, options, order) => {
    const seen: string[] = [];
    for (const seed of fuzzSeeds(1)) {
      await scratch.store.reset();
      const records = generateTraffic(seed, { ...options, only: true });
      seen.push(...(await deliver(records, { seed, order, requests: 50, checks: 8 })));
    }
    expect(seen).toContain(shortcut);
  });

  it.each(fuzzSeeds(5))('with features drawn at random (seed %i)', async (seed) => {
    const order = ALL_ORDERS[seed % ALL_ORDERS.length];
    await deliver(generateTraffic(seed), { seed, order, requests: 50, checks: 5, reopens: 0.3 });
  });
});
