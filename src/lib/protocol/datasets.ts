import { z } from 'zod';
import { caseConversation } from './case-conversation.js';
import { check } from './checks.js';
import { id, isoTime } from './common.js';
import { MAX_CASES, MAX_CORRECTION_LENGTH, MAX_DATASET_NAME, MAX_NOTE_LENGTH } from './dataset-limits.js';
import { MAX_CHECKS } from './experiment-limits.js';
import { armName } from './run.js';

export const datasetName = z.string().trim().min(1).max(MAX_DATASET_NAME);
const note = z.string().max(MAX_NOTE_LENGTH);
const checks = z.array(check).max(MAX_CHECKS);

/** A session to copy, or a line of a dataset's file. */
export const caseInput = caseConversation.partial().extend({
  /** Unique in its dataset. By default it is the session's id. */
  id: id.optional(),
  /** The session that is copied, or with `messages` the one that was. */
  sessionId: id.optional(),
  /** In place of `sessionId`: a run, whose own recording is copied if its session has been deleted. */
  runId: id.optional(),
  /** A gate fails if a required case does, whatever the pass rate. */
  required: z.boolean().optional(),
  note: note.optional(),
  checks: checks.optional(),
});
export type CaseInput = z.infer<typeof caseInput>;

export const newCases = z.object({
  cases: z.array(caseInput).max(MAX_CASES).default([]),
  /** Gives each copied session the checks that `POST /api/check-proposals` suggests for it, after its own. */
  proposeChecks: z.boolean().optional(),
});
export type NewCases = z.infer<typeof newCases>;
export const newDataset = newCases.extend({ name: datasetName, note: note.optional() });
export type NewDataset = z.infer<typeof newDataset>;

export const datasetEdit = z.object({ name: datasetName.optional(), note: note.optional() });
export type DatasetEdit = z.infer<typeof datasetEdit>;

export const caseEdit = z.object({
  id: id.optional(),
  required: z.boolean().optional(),
  note: note.optional(),
  checks: checks.optional(),
  conversation: caseConversation.optional(),
  /** The `revision` that was edited. If the case has changed since, the edit is refused. */
  revision: z.string().optional(),
});
export type CaseEdit = z.infer<typeof caseEdit>;

export const dataset = z
  .object({
    id: z.string(),
    name: z.string(),
    note: z.string(),
    /** Every change to the cases makes a new version. The same cases always have the same number. */
    version: z.number(),
    createdAt: isoTime,
    updatedAt: isoTime,
    caseCount: z.number(),
    /** Cases of a saved set whose sessions could not be copied, or have not been yet. They are not played or exported. */
    withoutCopy: z.number(),
    withoutChecks: z.number(),
  })
  .meta({ id: 'Dataset' });
export type Dataset = z.infer<typeof dataset>;

export const caseSummary = z
  .object({
    id: z.string(),
    /** The session that it copies, which may have been deleted. Null for a case that was written. */
    sessionId: z.string().nullable(),
    required: z.boolean(),
    note: z.string(),
    checks: z.array(check),
    firstMessage: z.string().nullable(),
    /** 0 for a case without a copy. */
    turnCount: z.number(),
    revision: z.string(),
  })
  .meta({ id: 'CaseSummary' });
export type CaseSummary = z.infer<typeof caseSummary>;

export const caseDetail = caseSummary.extend({
  conversation: caseConversation.nullable(),
  hasSession: z.boolean(),
});
export type CaseDetail = z.infer<typeof caseDetail>;

/** What adding or importing cases did. */
export const datasetReceipt = z.object({
  id: z.string(),
  name: z.string(),
  version: z.number(),
  /** How many of the given cases were kept. */
  caseCount: z.number(),
  /** A sentence for each case or check that was not, which names it. */
  refused: z.array(z.string()),
  warnings: z.array(z.string()),
});
export type DatasetReceipt = z.infer<typeof datasetReceipt>;

export const datasetImport = z.object({
  name: datasetName.meta({ description: 'The dataset, which is made if there is none of this name' }),
  mode: z
    .enum(['add', 'replace', 'play'])
    .default('add')
    .meta({
      description:
        '`add` replaces only the cases with the same ids. `replace` removes all others. `play` makes the file a ' +
        'version for an experiment, and replaces the cases only if nobody has changed them since the last play',
    }),
});
export type DatasetImport = z.infer<typeof datasetImport>;

/** `turn` is counted from 1, as in a check. */
const correction = z.object({
  turn: z.int().min(1),
  answer: z.string().trim().min(1).max(MAX_CORRECTION_LENGTH),
});

export const proposalInput = caseInput.pick({ sessionId: true, runId: true }).extend({
  /** With `runId`: the arm whose answers are right. By default the recorded ones are. */
  arm: armName.optional(),
  /** What the agent should have said. By default the session's latest score of `corrected`; null for none. */
  correction: correction.nullish(),
});
export type ProposalInput = z.infer<typeof proposalInput>;

const proposedCheck = z.object({ check, suggested: z.boolean(), reason: z.string() });
export type ProposedCheck = z.infer<typeof proposedCheck>;

export const checkProposals = z.object({
  proposals: z.array(proposedCheck),
  /** The one that was used. */
  correction: z.object({ turn: z.number(), answer: z.string() }).nullable(),
  /** A score that calls the session bad. What it did is then not suggested as what it should do. */
  complaint: z.object({ score: z.string(), comment: z.string().nullable(), turn: z.number() }).nullable(),
  turns: z.array(z.object({ userInput: z.string(), output: z.string() })),
  tools: z.array(z.string()),
});
export type CheckProposals = z.infer<typeof checkProposals>;

/** A case that copies a session. */
export const sessionCase = z.object({ datasetId: z.string(), datasetName: z.string(), caseId: z.string() });
export type SessionCase = z.infer<typeof sessionCase>;

/** One experiment on a dataset. */
export const datasetResult = z.object({
  id: z.string(),
  name: z.string(),
  createdAt: isoTime,
  status: z.string(),
  version: z.number(),
  /** The control first. */
  arms: z.array(
    z.object({
      arm: z.string(),
      label: z.string(),
      commit: z.string().nullable(),
      /** It changes nothing but the code, so its result is the commit's own. */
      isCommitAlone: z.boolean(),
      /** The runs that passed all their checks, out of those for which that is known. */
      passed: z.number(),
      of: z.number(),
      passRate: z.number().nullable(),
    }),
  ),
  /** For each arm. */
  runs: z.number(),
});
export type DatasetResult = z.infer<typeof datasetResult>;
