// Whether a call is a side call turns on facts about its whole session. A long session counts the traces that show each
// fact, and notes the earliest call that has turned on it, which is where assembly must go back to if the fact flips.

import { hash } from 'node:crypto';
import type { Sql } from '../../../store/sql/sql.js';
import { loadFacts, saveFacts, type FactRow } from '../../../store/sql/telemetry/long-sessions.js';
import type { Fragment } from '../../../telemetry/fragment.js';
import {
  doubtsAbout,
  factsAbout,
  factsOf,
  isSideCall,
  type Fact,
} from '../../../telemetry/session/side-calls.js';
import { callsOf, type Call } from '../../../telemetry/session/steps.js';

const digestOf = (fact: Fact) => hash('sha256', JSON.stringify(fact), 'base64url').slice(0, 12);

const unseen = (fact: string): FactRow => ({ fact, traces: 0, askedMs: null });

/** Collects changes to the number of traces that show each fact. */
export class FactCounts {
  readonly #changes = new Map<string, number>();

  get size(): number {
    return this.#changes.size;
  }

  count(fragment: Fragment, change: 1 | -1): void {
    for (const fact of factsOf(callsOf([fragment])).map(digestOf))
      this.#changes.set(fact, (this.#changes.get(fact) ?? 0) + change);
  }

  /** Returns the start of the earliest trace with a call that may now belong elsewhere. */
  async save(sql: Sql, session: number): Promise<number> {
    const changes = [...this.#changes].filter(([, change]) => change !== 0);
    this.#changes.clear();
    const stored = await loadFacts(
      sql,
      session,
      changes.map(([fact]) => fact),
    );
    let affectedMs = Infinity;
    const rows = changes.map(([fact, change]) => {
      const row = stored.get(fact) ?? unseen(fact);
      const traces = row.traces + change;
      if (traces === 0 || row.traces === 0) affectedMs = Math.min(affectedMs, row.askedMs ?? Infinity);
      return { ...row, traces };
    });
    await saveFacts(sql, session, rows);
    return affectedMs;
  }
}

/** Finds the side calls among some of a session's calls. `firstMsOf` gives the start of a trace. */
export async function findStoredSideCalls(
  sql: Sql,
  session: number,
  calls: Call[],
  firstMsOf: (traceId: string) => number,
): Promise<Set<Call>> {
  const doubts = doubtsAbout(calls);
  const digests = new Map(doubts.flatMap(factsAbout).map((fact) => [fact, digestOf(fact)]));
  const rows = await loadFacts(sql, session, [...new Set(digests.values())]);
  const asked = new Set<FactRow>();
  function holds(fact: Fact, askedMs: number): boolean {
    const digest = digests.get(fact)!;
    const row = rows.get(digest) ?? unseen(digest);
    rows.set(digest, row);
    if (askedMs < (row.askedMs ?? Infinity)) asked.add(Object.assign(row, { askedMs }));
    return row.traces > 0;
  }
  const sideCalls = doubts.filter((doubt) =>
    isSideCall(doubt, (fact) => holds(fact, firstMsOf(doubt.call.traceId))),
  );
  await saveFacts(sql, session, [...asked]);
  return new Set(sideCalls.map(({ call }) => call));
}
