import {
  deleteFragments,
  deleteParts,
  encodePart,
  insertParts,
  NO_STEPS,
  saveFragments,
  updateFragment,
  type EncodedPart,
  type FragmentEntry,
  type LaterPart,
} from '../../../store/sql/telemetry/fragments.js';
import { joinFragment, type Fragment, type FragmentPart } from '../../../telemetry/fragment.js';
import { withStandIns } from '../../../telemetry/session/stand-ins.js';
import type { FragmentEdit, SessionChange } from './changes.js';
import type { StageDeps } from './session-writer.js';

/** The fragment after an edit, if the edit gives all of it. */
export const wholeOf = ({ head, parts, before, fromPart }: FragmentEdit): Fragment | undefined =>
  head && (!before || fromPart === 0) ? joinFragment(head, parts.map(withStandIns)) : undefined;

interface Encoded {
  change: SessionChange;
  edit: FragmentEdit;
  /** Unless the stored first part stays. */
  first?: EncodedPart;
  later: [FragmentPart, EncodedPart][];
}

function encode(change: SessionChange, edit: FragmentEdit): Encoded {
  const { before, fromPart, parts } = edit;
  const isFirstNew = !before || fromPart === 0;
  return {
    change,
    edit,
    first: isFirstNew ? encodePart(parts[0]?.part === 0 ? parts[0] : NO_STEPS) : undefined,
    later: parts.filter(({ part }) => part > 0).map((part) => [part, encodePart(part)]),
  };
}

async function removeReplaced({ tx, index, cache }: StageDeps, changes: SessionChange[]): Promise<void> {
  const [fragments, parts]: [number[], number[]] = [[], []];
  for (const { id, edits, entries, stored } of changes) {
    // Releases up to 0.4.0 indexed a session's text by trace. Its turns are about to be indexed in their place.
    if (stored && !stored.assembly) for (const trace of entries!.keys()) index.removeText(id, -trace);
    for (const { before, head, trace, fromPart, isWhole } of edits) {
      if (!before) continue;
      if (isWhole) index.removeAttributes(id, trace);
      if (fromPart === 0) tx.texts.release([before.setups]);
      if (!head) fragments.push(before.id);
      for (const [part, partId] of before.later) if (part >= fromPart) parts.push(partId);
    }
  }
  for (const id of parts) cache.delete(id);
  tx.texts.release(await deleteParts(tx.sql, parts));
  await deleteFragments(tx.sql, fragments);
}

/** Writes the sessions' edits to their fragments and attribute words, and brings `entries` and `written` up to date. */
export async function applyEdits(deps: StageDeps, changes: SessionChange[]): Promise<void> {
  const { tx, index, cache } = deps;
  await removeReplaced(deps, changes);
  const encoded = changes.flatMap((change) =>
    change.edits.flatMap((edit) => (edit.head ? encode(change, edit) : [])),
  );
  const parts = encoded.flatMap(({ first, later }) => [
    ...(first ? [first] : []),
    ...later.map(([, part]) => part),
  ]);
  const setups = (await tx.texts.use(parts.map((part) => part.setups))).values();
  const fragmentIds = (
    await tx.newIds('fragments', encoded.filter(({ edit }) => !edit.before).length)
  ).values();
  const partIds = (await tx.newIds('fragment_parts', encoded.flatMap(({ later }) => later).length)).values();

  const fragmentRows: [FragmentEntry, Uint8Array][] = [];
  const partRows: Parameters<typeof insertParts>[1] = [];
  for (const { change, edit, first, later } of encoded) {
    const { trace, traceId, before, head, fromPart } = edit;
    const entry: FragmentEntry = {
      id: before?.id ?? fragmentIds.next().value!,
      session: change.id,
      sessionId: change.sessionId,
      trace,
      traceId,
      head,
      setups: first ? setups.next().value! : before!.setups,
      firstSize: first ? first.size : before!.firstSize,
      later: before?.later.filter(([part]) => part < fromPart) ?? [],
    };
    for (const [steps, { body, size }] of later) {
      const id = partIds.next().value!;
      entry.later.push([steps.part, id, size] satisfies LaterPart);
      partRows.push([id, setups.next().value!, body]);
      if (size > 0) cache.set(id, withStandIns(steps), { size });
    }
    if (first) fragmentRows.push([entry, first.body]);
    else await updateFragment(tx.sql, entry);

    edit.after = entry;
    change.entries?.set(trace, entry);
    const whole = change.written.get(trace) ?? wholeOf(edit);
    if (whole) change.written.set(trace, whole);
    index.addAttributes(change.id, trace, edit.attributeWords);
  }
  await saveFragments(tx.sql, fragmentRows);
  await insertParts(tx.sql, partRows);
}
