// A fragment's row holds its head and its first part. A long trace has further parts, in rows that never change.

import { isDeepStrictEqual } from 'node:util';
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import type { LRUCache } from 'lru-cache';
import { parseJson, stringifyJson } from '../../../../src/lib/domain/json.js';
import {
  joinFragment,
  type Fragment,
  type FragmentHead,
  type FragmentPart,
  type FragmentSteps,
  type Setup,
} from '../../../telemetry/fragment.js';
import { withStandIns } from '../../../telemetry/session/stand-ins.js';
import { batchesOf } from '../../../util/batches.js';
import type { Sql, SqlValue } from '../sql.js';
import { COMPRESSION } from './read-budget.js';

/** A row in `fragment_parts`. Sizes are the lengths of JSON. */
export type LaterPart = [part: number, id: number, size: number];

/** What is known of a fragment without reading its steps. */
export interface FragmentEntry {
  id: number;
  session: number;
  sessionId: string;
  trace: number;
  traceId: string;
  /** Null in a row from a release up to 0.4.0, whose body is the whole fragment. */
  head: FragmentHead | null;
  /** The shared text that holds the first part's setups. */
  setups: number;
  firstSize: number;
  later: LaterPart[];
}

export const sizeOfEntry = ({ firstSize, later }: FragmentEntry): number =>
  later.reduce((sum, [, , size]) => sum + size, firstSize);

type PackedHead = [
  start: string,
  end: string,
  isNamed: number,
  dialects: string[],
  service: string | null,
  userId: string | null,
  environment?: string | null,
  release?: string | null,
];

function packHead(head: FragmentHead): string {
  const { startTimeUnixNano, endTimeUnixNano, dialects, service, userId, environment, release } = head;
  const isNamed = Number(head.sessionId !== null);
  const packed: PackedHead = [startTimeUnixNano, endTimeUnixNano, isNamed, dialects, service, userId];
  if (environment || release) packed.push(environment ?? null, release ?? null);
  return JSON.stringify(packed);
}

function unpackHead(text: string, traceId: string, sessionId: string): FragmentHead {
  const [start, end, isNamed, dialects, service, userId, environment, release] = JSON.parse(
    text,
  ) as PackedHead;
  return {
    traceId,
    sessionId: isNamed ? sessionId : null,
    link: null,
    startTimeUnixNano: start,
    endTimeUnixNano: end,
    service,
    userId,
    ...(environment && { environment }),
    ...(release && { release }),
    dialects,
  };
}

type EntryRow = Omit<FragmentEntry, 'head' | 'later'> & Record<'head' | 'parts', string | null>;

/**
 * `where` names the fragment `f`. `sessionId` is empty until the session has a row, and `traceId` once the trace has
 * lost its own. A row from an older release has no size, so that is estimated from its body.
 */
export async function findFragments(
  sql: Sql,
  where: string,
  ...values: SqlValue[]
): Promise<FragmentEntry[]> {
  const rows = await sql.all<EntryRow>(
    `SELECT f.id, f.session, f.trace, f.head, f.setups, f.parts, coalesce(s.session_id, '') AS "sessionId",
       coalesce(t.trace_id, '') AS "traceId", coalesce(f.size, length(f.body) * ${COMPRESSION}) AS "firstSize"
     FROM fragments f LEFT JOIN sessions s ON s.id = f.session LEFT JOIN traces t ON t.id = f.trace WHERE ${where}`,
    ...values,
  );
  return rows.map(({ head, parts, ...row }) => ({
    ...row,
    head: head === null ? null : unpackHead(head, row.traceId, row.sessionId),
    later: parts === null ? [] : (JSON.parse(parts) as LaterPart[]),
  }));
}

export interface EncodedPart {
  setups: string;
  body: Uint8Array;
  size: number;
}

export const NO_STEPS: FragmentSteps = { setups: [], calls: [], tools: [], openings: [] };

let lastSetups = { value: NO_STEPS.setups, text: '[]' };

/** The setups (system prompt and tools) are the same in most parts, so they are stored apart. */
function encodeSetups(setups: Setup[]): typeof lastSetups {
  const { value } = lastSetups;
  const isSame = setups.length === value.length && setups.every((setup, at) => setup === value[at]);
  if (!isSame && !isDeepStrictEqual(setups, value))
    lastSetups = { value: setups, text: stringifyJson(setups) };
  return lastSetups;
}

/** A part that a prepare worker has encoded for the writer. JSON also crosses between threads faster than objects. */
export interface PackedPart {
  setups: typeof lastSetups;
  json: string;
  body: Uint8Array;
}

const encodedAhead = new WeakMap<FragmentSteps, EncodedPart>();

export function packPart({ setups, calls, tools, openings, retrievals }: FragmentSteps): PackedPart {
  const json = stringifyJson({ calls, tools, openings, retrievals });
  // Most parts are a few kilobytes, for which zlib's default tables cost more than the compression.
  const body = deflateRawSync(json, { level: 1, windowBits: 12, memLevel: 5, chunkSize: 2048 });
  return { setups: encodeSetups(setups), json, body };
}

const encodingOf = ({ setups, json, body }: PackedPart): EncodedPart => ({
  setups: setups.text,
  body,
  size: json.length,
});

/** Returns a trace's first part, and remembers its encoding so that `encodePart` need not make it again. */
export function unpackPart(packed: PackedPart): FragmentPart {
  const part = Object.assign(parseJson(packed.json) as object, {
    setups: packed.setups.value,
    part: 0,
  }) as FragmentPart;
  encodedAhead.set(part, encodingOf(packed));
  return part;
}

export function encodePart(steps: FragmentSteps): EncodedPart {
  const { calls, tools, openings, retrievals } = steps;
  if (calls.length + tools.length + openings.length + (retrievals?.length ?? 0) === 0)
    return { setups: '[]', body: new Uint8Array(), size: 0 };
  return encodedAhead.get(steps) ?? encodingOf(packPart(steps));
}

const headAndParts = ({ head, later }: FragmentEntry) => [
  head && packHead(head),
  later.length > 0 ? JSON.stringify(later) : null,
];

/** Writes whole rows, each with the body of its first part. */
export const saveFragments = (sql: Sql, rows: [FragmentEntry, Uint8Array][]): Promise<void> =>
  sql.insert(
    'fragments (id, session, trace, setups, body, size, head, parts)',
    rows.map(([it, body]) => [
      it.id,
      it.session,
      it.trace,
      it.setups,
      body,
      it.firstSize,
      ...headAndParts(it),
    ]),
    `(id) DO UPDATE SET setups = excluded.setups, body = excluded.body, size = excluded.size,
       head = excluded.head, parts = excluded.parts`,
  );

/** For a fragment whose first part stays. */
export async function updateFragment(sql: Sql, entry: FragmentEntry): Promise<void> {
  await sql.run('UPDATE fragments SET head = ?, parts = ? WHERE id = ?', ...headAndParts(entry), entry.id);
}

export async function deleteFragments(sql: Sql, ids: number[]): Promise<void> {
  if (ids.length > 0) await sql.run('DELETE FROM fragments WHERE id IN ?', ids);
}

export const insertParts = (
  sql: Sql,
  rows: [id: number, setups: number, body: Uint8Array][],
): Promise<void> => sql.insert('fragment_parts (id, setups, body)', rows);

/** Returns the shared texts that the parts used. */
export const deleteParts = async (sql: Sql, ids: number[]): Promise<number[]> =>
  ids.length > 0 ? sql.column('DELETE FROM fragment_parts WHERE id IN ? RETURNING setups', ids) : [];

/** Later parts by their ids. It saves a long trace from being decoded at every arrival. */
export type PartCache = LRUCache<number, FragmentSteps>;

interface BodyRow {
  id: number;
  setups: number;
  body: Uint8Array;
}

/** How much JSON `FragmentLoader.each` decodes at once. */
const BATCH_SIZE = 2 * 1024 * 1024;

export interface FragmentLoaderDeps {
  sql: Sql;
  loadTexts(ids: number[]): Promise<Map<number, string>>;
  cache?: PartCache;
  /** Is applied to every part. By default, large values get stand-ins. */
  prepare?: <T extends FragmentSteps>(steps: T) => T;
}

/** Reads fragments within one transaction. */
export class FragmentLoader {
  readonly #deps: FragmentLoaderDeps;

  constructor(deps: FragmentLoaderDeps) {
    this.#deps = deps;
  }

  /** In the order of `entries`. */
  async all(entries: FragmentEntry[]): Promise<Fragment[]> {
    return (await this.parts(entries)).map((parts, at) => joinParts(entries[at]!, parts));
  }

  /** Like `all`, but it holds only a few at a time. */
  async *each(entries: FragmentEntry[]): AsyncGenerator<[FragmentEntry, Fragment]> {
    for (const batch of batchesOf(entries, BATCH_SIZE, sizeOfEntry)) {
      const fragments = await this.all(batch);
      for (const [at, entry] of batch.entries()) yield [entry, fragments[at]!];
    }
  }

  /** Reads a body only where the head is in it. */
  async heads(entries: FragmentEntry[]): Promise<FragmentHead[]> {
    const heads = entries.flatMap(({ head }) => head ?? []);
    for await (const [, fragment] of this.each(entries.filter(({ head }) => !head)))
      heads.push(Object.assign(fragment, NO_STEPS, { retrievals: [] }));
    return heads;
  }

  /** For each fragment, its first part and then its later ones. */
  async parts(entries: FragmentEntry[]): Promise<FragmentSteps[][]> {
    const { cache } = this.#deps;
    const laterParts = entries.flatMap((entry) => entry.later);
    const cached = new Map(laterParts.map(([, id]) => [id, cache?.get(id)]));
    const missing = laterParts.filter(([, id]) => !cached.get(id));
    const firstIds = entries.filter(({ firstSize }) => firstSize > 0).map(({ id }) => id);
    const first = await this.#read('fragments', firstIds);
    const later = await this.#read(
      'fragment_parts',
      missing.map(([, id]) => id),
    );
    for (const [, id, size] of missing) cache?.set(id, later.get(id), { size });
    return entries.map((entry) => [
      first.get(entry.id) ?? NO_STEPS,
      ...entry.later.map(([, id]) => cached.get(id) ?? later.get(id)!),
    ]);
  }

  async #read(table: string, ids: number[]): Promise<Map<number, FragmentSteps>> {
    if (ids.length === 0) return new Map();
    const { sql, loadTexts, prepare = withStandIns } = this.#deps;
    const rows = await sql.all<BodyRow>(`SELECT id, setups, body FROM ${table} WHERE id IN ?`, ids);
    const texts = await loadTexts([...new Set(rows.map((row) => row.setups))]);
    const setups = new Map(Array.from(texts, ([id, text]) => [id, parseJson(text) as unknown as Setup[]]));
    return new Map(
      rows.map((row) => {
        const steps = parseJson(inflateRawSync(row.body, { chunkSize: 4096 }).toString()) as object;
        return [row.id, prepare(Object.assign(steps, { setups: setups.get(row.setups) }) as FragmentSteps)];
      }),
    );
  }
}

const joinParts = ({ head }: FragmentEntry, parts: FragmentSteps[]): Fragment =>
  head ? joinFragment(head, parts) : (parts[0] as Fragment);
