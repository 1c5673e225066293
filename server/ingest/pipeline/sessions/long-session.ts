import { isDeepStrictEqual } from 'node:util';
import { parseJson, stringifyJson } from '../../../../src/lib/domain/json.js';
import { sizeOfEntry, type FragmentEntry } from '../../../store/sql/telemetry/fragments.js';
import {
  deleteTimes,
  forgetLongSessions,
  insertTimes,
  type FragmentTimes,
} from '../../../store/sql/telemetry/long-sessions.js';
import type { LongState } from '../../../store/sql/telemetry/sessions.js';
import type { Fragment } from '../../../telemetry/fragment.js';
import { addReporters, passedGateway, reachOf } from '../../../telemetry/session/resume.js';
import { addTrace, onlyEndsLater, summarizeTraces } from '../../../telemetry/session/trace-summary.js';
import { keepsItsSteps, listFragments, type SessionChange } from './changes.js';
import { FactCounts } from './facts.js';
import { applyEdits, wholeOf } from './fragment-edits.js';
import { assembleFrom } from './passes.js';
import type { SessionWriter, StageDeps } from './session-writer.js';

/** While all of a session is counted, this many facts are held before they are written. */
const MAX_PENDING_FACTS = 10_000;

/** Whether a trace that was read again gave what it gave before, as most do when the settings change. */
function isUnchanged(after: Fragment, before: Fragment): boolean {
  const lists = ['calls', 'tools', 'openings', 'setups', 'retrievals'] as const;
  if (!onlyEndsLater(after, before) || lists.some((list) => after[list]?.length !== before[list]?.length))
    return false;
  const asStored = (fragment: Fragment) => parseJson(stringifyJson(lists.map((list) => fragment[list])));
  return isDeepStrictEqual(asStored(after), asStored(before));
}

/** Adds fragments to what the session keeps about them. Returns their times, or null if a call passed the gateway. */
async function enter(
  { tx, loader }: StageDeps,
  change: SessionChange,
  entries: FragmentEntry[],
  { traces, reporters }: LongState,
  onFragment: (fragment: Fragment) => void | Promise<void>,
): Promise<FragmentTimes[] | null> {
  const times: FragmentTimes[] = [];
  async function add(entry: FragmentEntry, fragment: Fragment) {
    change.isPlayed ||= passedGateway(fragment);
    addTrace(traces, fragment);
    addReporters(reporters, fragment);
    const reach = reachOf(fragment);
    if (reach) times.push({ ...reach, trace: entry.trace, size: sizeOfEntry(entry) });
    await onFragment(fragment);
  }
  for (const entry of entries)
    if (change.written.has(entry.trace)) await add(entry, change.written.get(entry.trace)!);
  for await (const loaded of loader.each(entries.filter(({ trace }) => !change.written.has(trace))))
    await add(...loaded);
  if (change.isPlayed) {
    await forgetLongSessions(tx.sql, [change.id]);
    return null;
  }
  await insertTimes(tx.sql, change.id, times);
  return times;
}

/**
 * Reads all of a session that has become long, whose edits are written, and assembles it. Returns false if it has to be
 * assembled whole instead.
 */
export async function makeLong(
  deps: StageDeps,
  writer: SessionWriter,
  change: SessionChange,
): Promise<boolean> {
  const { sql } = deps.tx;
  const long: LongState = { traces: summarizeTraces([]), reporters: { calls: [], tools: [] } };
  const facts = new FactCounts();
  const times = await enter(deps, change, [...change.entries!.values()], long, async (fragment) => {
    facts.count(fragment, 1);
    if (facts.size >= MAX_PENDING_FACTS) await facts.save(sql, change.id);
  });
  if (!times) return false;
  await facts.save(sql, change.id);
  await assembleFrom(deps, writer, change, long, 0);
  return true;
}

/** Writes a long session's edits, and assembles what they affect. Returns false if it has to be assembled whole instead. */
export async function updateLong(
  deps: StageDeps,
  writer: SessionWriter,
  change: SessionChange,
): Promise<boolean> {
  const { tx, loader } = deps;
  const long = change.stored!.assembly!.long!;
  const facts = new FactCounts();
  const edits = new Map(change.edits.flatMap((edit) => (keepsItsSteps(edit) ? [] : [[edit.trace, edit]])));
  let changedMs = change.isStale ? 0 : Infinity;

  const outgoing = { traces: [] as number[], lastMs: Infinity };
  for await (const [{ trace }, before] of loader.each(
    [...edits.values()].flatMap((edit) => edit.before ?? []),
  )) {
    const after = wholeOf(edits.get(trace)!);
    if (after && isUnchanged(after, before)) {
      edits.delete(trace);
      continue;
    }
    facts.count(before, -1);
    const reach = reachOf(before);
    if (!reach) continue;
    outgoing.traces.push(trace);
    outgoing.lastMs = Math.min(outgoing.lastMs, reach.lastMs);
    changedMs = Math.min(changedMs, reach.firstMs);
  }
  await deleteTimes(tx.sql, change.id, outgoing.traces, outgoing.lastMs);
  await applyEdits(deps, [change]);

  // A running summary cannot take anything back, so a trace that left or shrank has all the heads read again.
  if (change.entries) long.traces = summarizeTraces(await loader.heads([...change.entries.values()]));
  else for (const { head } of change.edits) addTrace(long.traces, head!);

  const incoming = [...edits.values()].flatMap((edit) => edit.after ?? []);
  const times = await enter(deps, change, incoming, long, (fragment) => facts.count(fragment, 1));
  if (!times) {
    await listFragments(tx, [change]);
    return false;
  }
  for (const { firstMs } of times) changedMs = Math.min(changedMs, firstMs);
  changedMs = Math.min(changedMs, await facts.save(tx.sql, change.id));
  await assembleFrom(deps, writer, change, long, changedMs);
  return true;
}
