import { randomBytes, randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { afterAll, describe, expect, test } from 'vitest';
import * as Y from 'yjs';
import { DataFolder } from '../../server/store/data-folder.js';
import { openStores, type Stores } from '../../server/store/open-stores.js';
import { COLUMNS_NAMING_PEOPLE } from '../../server/store/sql/members/merge.js';
import { addRequests } from '../../server/store/sql/runs/requests.js';
import { scratchFolder } from '../support/server.js';
import { startPostgres } from '../support/services.js';

const postgres = await startPostgres();
const folder = DataFolder.at(scratchFolder());
const databaseUrl = await postgres.createDatabase();
const sqlite = await openStores({ folder });
// Three nodes start together on an empty database.
const nodes = await Promise.all([1, 2, 3].map(() => openStores({ folder, databaseUrl })));
afterAll(async () => {
  await Promise.all([sqlite, ...nodes].map((stores) => stores.close()));
  await postgres.dispose();
  rmSync(folder.root, { recursive: true });
});

const AT = '2026-01-01T00:00:00.000Z';
const OWNER = { kind: 'owner', id: 'owner', name: 'Owner' } as const;
const ODD = 'a\0b\x01\x01?\\u0000 é😀';
/** As long as an id may be, and too random for PostgreSQL to compress into a B-tree's key. */
const longId = () => randomBytes(2047).toString('hex') + '\0é';
const newGuest = () => ({ kind: 'guest', id: randomUUID(), name: ODD }) as const;

describe.each([
  ['SQLite', [sqlite]],
  ['PostgreSQL', nodes],
])('%s', (_name, all) => {
  const [stores] = all;
  /** Does something twelve times at once, spread over the nodes. */
  const atOnce = <Result>(work: (node: Stores, at: number) => Promise<Result>) =>
    Promise.all(Array.from({ length: 12 }, (_, at) => work(all[at % all.length], at)));

  async function newRun(sessionId = 'session') {
    const id = randomUUID();
    await stores.sql.insert('runs (id, source_session_id, unsettled, summary, head)', [
      [id, sessionId, 0, JSON.stringify({ id, firstUserMessage: ODD, createdAt: AT }), '{}'],
    ]);
    return id;
  }
  async function newLink(runId: string) {
    const id = randomUUID();
    const times = { createdAt: AT, expiresAt: null, revokedAt: null };
    await stores.review.access.addLink(
      { id, runId, experimentId: null, role: 'reviewer', createdBy: 'owner', ...times },
      id,
    );
    return id;
  }
  const join = (node: Stores, linkId: string, person = newGuest(), limit = 5) =>
    node.review.access.join({ linkId, person, tokenHash: person.id, at: AT, limit });
  const comment = (runId: string, fields = {}) => ({
    id: randomUUID(),
    runId,
    parentId: null,
    authorId: 'owner',
    anchor: { turn: 0, arm: null, attempt: null, toolCall: null, range: null },
    body: `${ODD}\ud800`,
    labels: [],
    mentions: [],
    idempotencyKey: null,
    createdAt: AT,
    ...fields,
  });
  const vote = (voter, fields = {}): any => ({
    ...{ voter, turn: 0, arm: 'variant', version: 'v', choice: 'tie', reason: ODD, blind: true },
    ...{ ratings: null, answers: {}, ...fields },
  });

  test('limits hold, however many try at once', async () => {
    const runId = await newRun();
    const linkId = await newLink(runId);
    const key = (id: string) => ({
      id,
      personId: 'owner',
      name: ODD,
      scope: 'read' as const,
      createdAt: AT,
      expiresAt: null,
    });
    const admitted = await Promise.all([
      atOnce((node) => join(node, linkId)),
      atOnce((node) => node.review.comments.add(comment(runId), 5)),
      atOnce((node, at) => node.members.credentials.addKey(key(`key${at}`), `key${at}`, 5)),
    ]);
    expect(admitted.map((results) => results.filter(Boolean).length)).toEqual([5, 5, 5]);

    const [first] = await stores.review.comments.list(runId);
    await atOnce((node) => node.review.comments.remove(first.id));
    expect(
      (await atOnce((node) => node.review.comments.add(comment(runId), 5))).filter(Boolean),
    ).toHaveLength(1);
  });

  test('an invitation, an address and a comment’s key are each used once', async () => {
    const invite = { id: 'invite', role: 'member' as const, createdBy: OWNER, createdAt: AT, expiresAt: '9' };
    await stores.members.invites.add(invite, 'invite');
    const account = (email: string) => ({
      person: { kind: 'member' as const, id: randomUUID(), name: 'Member' },
      ...{ email, role: 'member' as const, passwordHash: null, oidcSubject: null },
    });
    const invited = await atOnce((node, at) =>
      node.members.accounts.add(account(`${at}@example.com`), AT, 'invite'),
    );
    expect(invited.sort()).toEqual(['added', ...Array(11).fill('invite_gone')]);
    const named = await atOnce((node) => node.members.accounts.add(account('same@example.com'), AT));
    expect(named.sort()).toEqual(['added', ...Array(11).fill('taken')]);

    const [runId, idempotencyKey] = [await newRun(), longId()];
    const ids = await atOnce((node) => node.review.comments.add(comment(runId, { idempotencyKey }), 100));
    expect(new Set(ids).size).toBe(1);
  });

  test('a vote is either refused or in the reveal, and a round starts once', async () => {
    const runId = await newRun();
    const accepted = await atOnce<unknown>((node, turn) =>
      turn === 6
        ? node.review.votes.reveal([{ runId, versions: [] }], { by: OWNER, at: AT })
        : node.review.votes.cast(runId, [vote(OWNER, { turn })], AT),
    );
    await atOnce((node) => node.review.votes.startRound(runId));
    const { round, reveals, votes } = await stores.review.votes.history(runId);
    expect({ round, reveals }).toEqual({ round: 2, reveals: [{ by: OWNER, at: AT }] });
    // The reveal marks every vote that it saw, since it names no current version.
    expect(votes.map(({ superseded, reason }) => [superseded, reason])).toEqual(
      accepted.filter(Boolean).map(() => [true, ODD]),
    );
  });

  test("compacting notes keeps every node's edits", async () => {
    const runId = await newRun();
    await atOnce(async (node) => {
      const doc = new Y.Doc();
      for (let edit = 0; edit < 5; edit++) {
        const before = Y.encodeStateVector(doc);
        doc.getText('decision').insert(0, 'x');
        await node.notes.append(runId, Y.encodeStateAsUpdate(doc, before));
        await node.notes.compact(runId);
      }
    });
    expect(await stores.notes.texts(runId)).toEqual({ decision: 'x'.repeat(60) });
    expect(await stores.notes.load(runId)).toHaveLength(1);
  });

  test('each change to a dataset gets a version and a place of its own', async () => {
    await stores.datasets.create({ id: 'set', name: ODD, note: '' }, {});
    const put = (id: string): any => [
      { id, sessionId: id, copyKey: 'key', copy: {}, revision: id, checks: [] },
    ];
    const ids = Array.from({ length: 12 }, longId);
    await atOnce((node, at) => node.datasets.change('set', { put: put(ids[at]) }));
    expect(await stores.datasets.named(ODD)).toMatchObject({ version: 13, caseCount: 12 });
    expect(await stores.datasets.case('set', ids[3])).toMatchObject({ id: ids[3] });
    expect(await stores.copies.casesOf([ids[3]])).toEqual([
      { datasetId: 'set', datasetName: ODD, caseId: ids[3] },
    ]);
  });

  test('the longest ids and the oddest text read back exactly', async () => {
    const sessionId = longId();
    const runId = await newRun(sessionId);
    expect(await stores.copies.runsOf([sessionId])).toEqual([runId]);

    const request = { url: ODD, body: { text: `${ODD}\udc00`.repeat(2000) } };
    const key = { arm: 'control' as const, index: 0, attempt: 1 };
    await stores.sql.transaction((tx) => addRequests(tx, runId, [{ ...key, json: JSON.stringify(request) }]));
    expect(await stores.runs.requests(runId, key)).toEqual([request]);

    const written = comment(runId, { labels: [ODD] });
    await stores.review.comments.add(written, 1);
    expect(await stores.review.comments.list(runId)).toMatchObject([{ body: written.body, labels: [ODD] }]);
    expect(await stores.sql.column('SELECT label FROM scores WHERE session_id = ?', sessionId)).toEqual([
      ODD,
    ]);
    const item = { id: runId, personId: 'owner', fromId: 'owner', createdAt: AT, kind: 'mention' as const };
    await atOnce((node) => node.inbox.addForComment([{ ...item, runId, commentId: written.id }]));
    const page = { limit: 9, offset: 0 };
    expect(await stores.inbox.list('owner', [runId], page)).toMatchObject([
      { title: ODD, excerpt: written.body },
    ]);

    await atOnce((node) => node.runs.saveConfig({ id: sessionId, name: ODD } as any));
    expect(await stores.runs.latestConfig()).toEqual({ id: sessionId, name: ODD });

    const analysis: any = { session_id: sessionId, outcome: 'success', cause: ODD, findings: [] };
    await atOnce((node) => node.analysis.sessions.save({ analysis, digest: '', embedded: null, runId }));
    expect(await stores.analysis.sessions.list(page)).toEqual([analysis]);

    const queue = { name: ODD, rubric: [], reviewsPerSession: 2, sessionIds: [sessionId, sessionId] };
    await stores.labelQueues.add('queue', queue, OWNER, AT);
    await atOnce((node, at) =>
      node.labelQueues.mark('queue', sessionId, 'owner', at === 5 ? 'finished' : 'skipped'),
    );
    expect(await stores.labelQueues.entries('queue', page)).toEqual([{ sessionId, finishedBy: [OWNER] }]);
  });

  test("a guest's rows go to the member, whose own stay where both have one", async () => {
    const runId = await newRun();
    const [linkId, guest, member] = [await newLink(runId), newGuest(), newGuest()];
    for (const [person, choice] of [
      [guest, 'control'],
      [member, 'variant'],
    ] as const) {
      await join(stores, linkId, person);
      await stores.review.votes.cast(runId, [vote(person, { choice })], AT);
      await stores.review.comments.add(comment(runId, { authorId: person.id, idempotencyKey: 'key' }), 9);
    }
    await stores.review.votes.cast(runId, [vote(guest, { turn: 1 })], AT);
    await stores.members.accounts.merge(guest.id, member.id);
    expect((await stores.review.votes.history(runId)).votes).toMatchObject([
      { voter: member, choice: 'variant' },
      { voter: member, turn: 1 },
    ]);
    expect(await stores.review.comments.list(runId)).toMatchObject([{ author: member }, { author: member }]);
  });
});

test('merging people knows every column that names one, and every unique key on it', async () => {
  const columns = await sqlite.sql.all<{ name: string; column: string }>(
    `SELECT tables.name, keys."from" AS "column" FROM sqlite_master tables, pragma_foreign_key_list(tables.name) keys
     WHERE keys."table" = 'people'`,
  );
  const found = {};
  for (const { name, column } of columns) {
    const keys = await sqlite.sql.column<string>(
      `SELECT (SELECT group_concat(name) FROM pragma_index_info(list.name)) FROM pragma_index_list(?) list
       WHERE "unique" ORDER BY 1`,
      name,
    );
    found[`${name}.${column}`] = keys
      .map((key) => key.split(','))
      .filter((key) => key.includes(column))
      .map((key) => key.filter((other) => other !== column));
  }
  expect(COLUMNS_NAMING_PEOPLE).toEqual(found);
});

test('PostgreSQL has every table and column of review.db', async () => {
  const inSqlite = await sqlite.sql.column<string>(
    `SELECT tables.name || '.' || columns.name FROM sqlite_master tables, pragma_table_info(tables.name) columns
     WHERE tables.type = 'table' AND tables.name NOT IN ('home', 'sqlite_sequence')`,
  );
  const inPostgres = await nodes[0].sql.column<string>(
    "SELECT table_name || '.' || column_name FROM information_schema.columns WHERE table_schema = 'public'",
  );
  expect(inSqlite.filter((name) => !inPostgres.includes(name))).toEqual([]);
});
