import type { Check } from '../../src/lib/protocol/checks.js';
import type { CaseEdit, CaseInput, NewCases } from '../../src/lib/protocol/datasets.js';
import { MAX_CHECKS } from '../../src/lib/protocol/experiment-limits.js';
import { Warnings } from '../ingest/importers/warnings.js';
import type { CaseWrite, StoredCase } from '../store/dataset-store.js';
import { AppError } from '../util/errors.js';
import { LOST_REQUESTS, newCase, withCopy, withRevision, writtenCopy } from './cases.js';
import type { DatasetDeps } from './deps.js';
import { keyOf } from './messages.js';
import { proposalsFor } from './proposals.js';
import { sentence, type FileCases } from './read-file.js';

const distinct = (checks: Check[]) => [...new Map(checks.map((it) => [keyOf(it), it])).values()];

/** Puts the name of the case before the message of an `invalid` error. */
async function about<Result>(name: string, work: () => Result | Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof AppError) || error.kind !== 'invalid') throw error;
    throw new AppError('invalid', sentence(`${name}: ${error.message}`));
  }
}

/**
 * Builds the cases of a request. A mistake in the request refuses all of it. A session that cannot be played is only
 * left out, since whoever selected many could not have known.
 */
export async function prepareCases(
  deps: DatasetDeps,
  { cases: inputs, proposeChecks }: NewCases,
): Promise<FileCases> {
  const nameOf = ({ id, sessionId }: CaseInput, index: number) =>
    (id ?? sessionId) ? `Case "${id ?? sessionId}"` : `Case ${index + 1}`;
  const [unknown] = await deps.telemetry.missing(
    inputs.flatMap((it) => (it.messages ? [] : (it.sessionId ?? []))),
  );
  if (unknown !== undefined) throw new AppError('not_found', `There is no session "${unknown}".`);
  for (const [index, input] of inputs.entries())
    await about(nameOf(input, index), () => deps.validateChecks(input.checks ?? []));

  const [refused, warnings] = [new Warnings(), new Warnings()];
  const cases: CaseWrite[] = [];
  for (const [index, input] of inputs.entries()) {
    const name = nameOf(input, index);
    try {
      const { write, lostRequests } = await about(name, () => newCase(deps, input));
      if (lostRequests) warnings.add(`${name}: ${LOST_REQUESTS}.`);
      if (!proposeChecks || input.messages) cases.push(write);
      else {
        const { proposals, complaint, correction } = await proposalsFor(deps, {
          sessionId: input.sessionId,
          runId: input.runId,
        });
        if (complaint && !correction)
          warnings.add(`${name} is scored ${complaint.score}, so no check was taken from what it did.`);
        const suggested = proposals.flatMap((it) => (it.suggested ? it.check : []));
        cases.push(
          withRevision({ ...write, checks: distinct([...write.checks, ...suggested]).slice(0, MAX_CHECKS) }),
        );
      }
    } catch (error) {
      if (!(error instanceof AppError) || error.kind === 'unavailable') throw error;
      if (input.messages || input.sessionId === undefined) throw error;
      refused.add(error.message);
    }
  }
  if (cases.length === 0 && inputs.length > 0)
    throw new AppError('invalid', refused.list().slice(0, 5).join(' '));
  return { cases, refused: refused.list(), warnings: warnings.list() };
}

/** A session that is added again gives its case more checks. The copy stays, since someone may have edited it. */
export async function mergeCases(
  added: FileCases,
  stored: (caseId: string) => Promise<StoredCase | null>,
): Promise<FileCases> {
  const merged = new Map<string, CaseWrite>();
  const warnings = new Warnings();
  added.warnings.forEach((warning) => warnings.add(warning));
  for (const write of added.cases) {
    const earlier = merged.get(write.id) ?? (await stored(write.id));
    if (!earlier) {
      merged.set(write.id, write);
      continue;
    }
    const isCopied = write.copy !== undefined && write.copy.measured.length > 0;
    if (!isCopied || (earlier.sessionId ?? earlier.id) !== write.sessionId)
      throw new AppError('conflict', `Another case has the id "${write.id}".`);
    const checks = distinct([...earlier.checks, ...write.checks]);
    if (checks.length > MAX_CHECKS)
      throw new AppError('invalid', `Case "${write.id}" would have more than ${MAX_CHECKS} checks.`);
    const marks = { checks, required: earlier.required || write.required, note: write.note || earlier.note };
    merged.set(write.id, withRevision({ ...(earlier.copyKey === null ? write : earlier), ...marks }));
    if (earlier.copyKey !== null)
      warnings.add(
        `Case "${write.id}" was already there. It keeps its conversation, and gets any new checks.`,
      );
  }
  return { ...added, cases: [...merged.values()], warnings: warnings.list() };
}

export async function editedCase(
  deps: DatasetDeps,
  stored: StoredCase,
  { revision = stored.revision, conversation, ...edit }: CaseEdit,
): Promise<{ write: CaseWrite; warnings: string[] }> {
  if (revision !== stored.revision)
    throw new AppError('conflict', 'Someone has changed this case since you opened it. Nothing was saved.');
  const name = `Case "${stored.id}"`;
  await about(name, () => deps.validateChecks(edit.checks ?? []));
  const fields = { ...stored, ...edit, id: (edit.id ?? stored.id).toWellFormed(), replaces: stored.id };
  if (!conversation) return { write: withRevision(fields), warnings: [] };

  const { copy, lostRequests } = await about(name, () => writtenCopy(deps, conversation));
  const earlier = stored.copyKey === null ? null : await deps.store.copy(stored.copyKey);
  // What was measured holds only for the messages that were recorded.
  if (earlier && keyOf(earlier.conversation.messages) === keyOf(copy.conversation.messages))
    copy.measured = earlier.measured;
  return { write: withCopy(fields, copy), warnings: lostRequests ? [`${name}: ${LOST_REQUESTS}.`] : [] };
}
