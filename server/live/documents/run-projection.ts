import { isDeepStrictEqual } from 'node:util';
import * as Y from 'yjs';
import type { ArmName, ArmTurn, LiveRun } from '../../../src/lib/protocol/run.js';
import type { RunEvent } from '../../replay/run-reader.js';

type Fields = Y.Map<unknown>;
export type RunUpdate = Exclude<RunEvent, { type: 'deleted' }>;

/** A copy that Yjs can encode. Yjs keeps only 64 bits of a bigint, so a larger one becomes a string. */
function encodable(value: unknown): unknown {
  if (typeof value === 'bigint') return BigInt.asIntN(64, value) === value ? value : String(value);
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(encodable);
  const entries = Object.entries(value).filter(([, item]) => item !== undefined);
  return Object.fromEntries(entries.map(([key, item]) => [key, encodable(item)]));
}

function child<Type>(map: Fields, key: string, Kind: new () => Type): Type {
  return (map.get(key) as Type | undefined) ?? map.set(key, new Kind());
}

function setFields(map: Fields, fields: object): void {
  for (const [key, value] of Object.entries(encodable(fields) as object)) {
    if (!isDeepStrictEqual(map.get(key), value)) map.set(key, value);
  }
}

function setItem(list: Y.Array<unknown>, index: number, item: unknown): void {
  if (index < list.length) list.delete(index);
  list.insert(index, [item]);
}

/** Replaces only what lies between the unchanged start and the unchanged end. */
function setList(list: Y.Array<unknown>, items: unknown[]): void {
  const current = list.toArray();
  const wanted = items.map(encodable);
  const shorter = Math.min(current.length, wanted.length);
  let start = 0;
  while (start < shorter && isDeepStrictEqual(current[start], wanted[start])) start++;
  let end = 0;
  while (start + end < shorter && isDeepStrictEqual(current.at(-1 - end), wanted.at(-1 - end))) end++;
  if (start + end < current.length) list.delete(start, current.length - start - end);
  if (start + end < wanted.length) list.insert(start, wanted.slice(start, wanted.length - end));
}

function setText(turn: Fields, key: string, value: string, sameAttempt: boolean): void {
  const text = turn.get(key);
  const grows = sameAttempt && text instanceof Y.Text && value.startsWith(text.toString());
  if (!grows) turn.set(key, new Y.Text(value));
  else if (value.length > text.length) text.insert(text.length, value.slice(text.length));
}

/** Writes a run into a Y.Doc, touching only what changed. */
export class RunProjection {
  readonly #doc: Y.Doc;
  readonly #run: Fields;
  /** Streamed tokens are buffered here, so that all those of one tick become one Yjs item. */
  readonly #streamed = new Map<Y.Text, string>();
  /** Each comment's place in the document's list. */
  #commentIndexes = new Map<string, number>();

  constructor(doc: Y.Doc, run: LiveRun) {
    this.#doc = doc;
    this.#run = doc.getMap('run');
    doc.transact(() => this.#setRun(run));
  }

  apply(change: RunUpdate): void {
    if (change.type === 'text') {
      const text = this.#turns(change.arm).get(change.index).get(change.field) as Y.Text;
      this.#streamed.set(text, (this.#streamed.get(text) ?? '') + change.text);
      return;
    }
    this.#doc.transact(() => {
      this.flushText();
      if (change.type === 'reset') this.#setRun(change.run);
      else if (change.type === 'turn') this.#setTurn(change.arm, change.index, change.turn);
      else if (change.type === 'line') {
        setItem(child(this.#run, 'script', Y.Array), change.index, encodable(change.line));
      } else if (change.type === 'cleared') {
        const turns = this.#turns(change.arm);
        const { from = 0 } = change;
        turns.delete(from, turns.length - from);
      } else {
        setFields(this.#run, { status: change.status, queue: change.queue });
        for (const [arm, head] of Object.entries(change.arms)) setFields(this.#arm(arm as ArmName), head);
      }
    });
  }

  setComments(comments: { id: string }[]): void {
    this.#doc.transact(() => setList(child(this.#run, 'comments', Y.Array), comments));
    this.#commentIndexes = new Map(comments.map(({ id }, index) => [id, index]));
  }

  /** Adds, replaces or, given null, removes one comment, without reading the others. */
  setComment(id: string, comment: object | null): void {
    const list = child(this.#run, 'comments', Y.Array);
    const indexes = this.#commentIndexes;
    const index = indexes.get(id) ?? list.length;
    if (comment) {
      const item = encodable(comment);
      if (indexes.has(id) && isDeepStrictEqual(list.get(index), item)) return;
      indexes.set(id, index);
      this.#doc.transact(() => setItem(list, index, item));
    } else if (indexes.delete(id)) {
      list.delete(index);
      for (const [other, place] of indexes) if (place > index) indexes.set(other, place - 1);
    }
  }

  flushText(): void {
    if (this.#streamed.size === 0) return;
    this.#doc.transact(() => {
      for (const [text, tokens] of this.#streamed) text.insert(text.length, tokens);
    });
    this.#streamed.clear();
  }

  #setRun({ status, queue, script, arms }: LiveRun): void {
    setFields(this.#run, { status, queue });
    setList(child(this.#run, 'script', Y.Array), script);
    child(this.#run, 'comments', Y.Array);
    child(this.#run, 'arms', Y.Map);
    for (const [name, { turns, ...head }] of Object.entries(arms)) {
      const arm = name as ArmName;
      setFields(this.#arm(arm), head);
      const shown = this.#turns(arm);
      if (shown.length > turns.length) shown.delete(turns.length, shown.length - turns.length);
      turns.forEach((turn, index) => this.#setTurn(arm, index, turn));
    }
  }

  #arm(name: ArmName): Fields {
    return child<Fields>(child<Fields>(this.#run, 'arms', Y.Map), name, Y.Map);
  }

  #turns(arm: ArmName): Y.Array<Fields> {
    return child<Y.Array<Fields>>(this.#arm(arm), 'turns', Y.Array);
  }

  #setTurn(arm: ArmName, index: number, latest: ArmTurn): void {
    const { output, reasoning, toolCalls, ...rest } = latest;
    const turns = this.#turns(arm);
    if (index === turns.length) turns.push([new Y.Map()]);
    const turn = turns.get(index);
    const sameAttempt = turn.get('attempt') === rest.attempt;
    // A retry drops the optional fields of the earlier attempt, such as `failureSide`.
    for (const key of [...turn.keys()]) if (latest[key as keyof ArmTurn] === undefined) turn.delete(key);
    setFields(turn, rest);
    setText(turn, 'output', output, sameAttempt);
    setText(turn, 'reasoning', reasoning, sameAttempt);
    setList(child(turn, 'toolCalls', Y.Array), toolCalls);
  }
}
