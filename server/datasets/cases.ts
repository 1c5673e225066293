import { caseConversation, type CaseConversation } from '../../src/lib/protocol/case-conversation.js';
import type { CaseInput } from '../../src/lib/protocol/datasets.js';
import type { Json } from '../../src/lib/protocol/json.js';
import type { CaseCopy, CaseWrite, StoredCase } from '../store/dataset-store.js';
import { AppError } from '../util/errors.js';
import { validate } from '../util/validate.js';
import { copySession } from './copy-session.js';
import type { DatasetDeps } from './deps.js';
import { digestOfMessages } from './from-recording.js';
import { digestOf } from './messages.js';
import { normalize } from './normalize.js';
import { turnsOf } from './to-recording.js';

const FIRST_MESSAGE_LENGTH = 300;

export const LOST_REQUESTS =
  'its messages or tools were edited, so its recorded requests no longer fit and will be rebuilt from them';

type CaseFields = Omit<CaseWrite, 'revision'>;

export function withRevision(fields: CaseFields): CaseWrite {
  const { id, sessionId, required, note, checks, copyKey } = fields;
  return { ...fields, revision: digestOf([id, sessionId, required, note, checks, copyKey]) };
}

export function withCopy(fields: CaseFields, copy: CaseCopy): CaseWrite {
  const turns = turnsOf(copy.conversation);
  return withRevision({
    ...fields,
    copy,
    copyKey: digestOf([fields.sessionId, copy.conversation]),
    firstMessage: turns[0]?.userInput?.slice(0, FIRST_MESSAGE_LENGTH).toWellFormed() ?? null,
    turnCount: turns.length,
  });
}

export function emptyCase(id: string, { sessionId, required, note, checks }: CaseInput): StoredCase {
  return withRevision({
    id: id.toWellFormed(),
    sessionId: sessionId ?? null,
    required: required ?? false,
    note: note ?? '',
    checks: checks ?? [],
    ...{ firstMessage: null, turnCount: 0, copyKey: null },
  });
}

/** A conversation that did not come through telemetry is redacted here. */
export async function writtenCopy(
  { redactor }: Pick<DatasetDeps, 'redactor'>,
  given: CaseConversation,
): Promise<{ copy: CaseCopy; lostRequests: boolean }> {
  const { conversation, lostRequests } = normalize(given);
  const redacted = (await redactor())?.json(conversation as Json) ?? conversation;
  if (redacted === conversation) return { copy: { conversation, measured: [] }, lostRequests };

  const { recorded, ...rest } = validate(caseConversation, redacted, 'after redaction');
  const safe = normalize({ ...rest, recorded: recorded && { ...recorded, digest: undefined } }).conversation;
  if (safe.recorded && recorded?.digest) safe.recorded.digest = digestOfMessages(safe);
  return { copy: { conversation: safe, measured: [] }, lostRequests };
}

/** Builds a case from its own messages, or else from its session. An `invalid` error's message is part of a sentence. */
export async function newCase(
  deps: DatasetDeps,
  input: CaseInput,
): Promise<{ write: CaseWrite; lostRequests: boolean }> {
  const { id, sessionId, runId, required, note, checks, messages, ...rest } = input;
  if (messages) {
    const { copy, lostRequests } = await writtenCopy(deps, { ...rest, messages });
    const name = id ?? sessionId ?? `case-${digestOf(copy.conversation).slice(0, 8)}`;
    return { write: withCopy(emptyCase(name, input), copy), lostRequests };
  }
  if ((sessionId ?? runId) === undefined)
    throw new AppError('invalid', 'it needs "messages", or a "sessionId" to copy');
  const [extra] = Object.keys(rest);
  if (extra) throw new AppError('invalid', `it has "${extra}" but no "messages"`);
  const { sessionId: copied, copy } = await copySession(deps, input);
  return {
    write: withCopy(emptyCase(id ?? copied, { ...input, sessionId: copied }), copy),
    lostRequests: false,
  };
}

/** The case as a line of its file. */
export function toLine(
  { id, sessionId, required, note, checks }: StoredCase,
  conversation: CaseConversation,
): CaseInput {
  // What a reviewer reads in a diff comes first, and the long parts last.
  return {
    id,
    ...(required && { required }),
    ...(note && { note }),
    checks,
    ...(sessionId !== null && { sessionId }),
    ...caseConversation.parse(conversation),
  };
}
