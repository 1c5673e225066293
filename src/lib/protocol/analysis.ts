import { z } from 'zod';
import { check } from './checks.js';
import { id, isoTime } from './common.js';
import { measures } from './conversation.js';
import { column, preference } from './review.js';
import { variantName } from './run.js';
import { MAX_SET_SIZE, sessionRow } from './telemetry.js';

const provenance = {
  method: z.enum(['rules', 'model']),
  /** The analysis model; null if `method` is `rules`. */
  model: z.string().nullable(),
  /** What was shortened or left out, one sentence each. */
  cuts: z.array(z.string()),
  createdAt: isoTime,
};

/** The kinds of fault that the analysis model chooses from. More may be added. */
export const findingCategory = z.enum([
  'wrong_action',
  'missed_action',
  'wrong_answer',
  'broke_rule',
  'misunderstood',
  'other',
]);
export type FindingCategory = z.infer<typeof findingCategory>;

export const finding = z
  .object({
    kind: z.enum([
      'tool_failed',
      'repeated_call',
      'loop',
      'turn_failed',
      'unanswered',
      'slow',
      'costly',
      'context_growth',
      /** Something that the analysis model noticed. */
      'observation',
    ]),
    severity: z.enum(['error', 'warning', 'info']),
    message: z.string(),
    /** The turn's index in the session, or in the run if the analysis was made from the run's transcript. */
    turn: z.number(),
    traceId: z.string().nullable(),
    spanId: z.string().nullable(),
    /** The tool whose call it is about. */
    tool: z.string().optional(),
    /** For an `observation`. */
    category: findingCategory.optional(),
  })
  .meta({ id: 'Finding' });
export type Finding = z.infer<typeof finding>;

/** A change to try. It is an edit, not a config, so it still applies if the agent has changed since. */
export const suggestion = z
  .object({
    hypothesis: z.string(),
    /** Text for the system prompt. */
    instruction: z.string().nullable(),
    /** The passage that `instruction` replaces; without one it is appended. */
    replaces: z.string().nullable(),
    removeTools: z.array(z.string()),
  })
  .meta({ id: 'Suggestion' });
export type Suggestion = z.infer<typeof suggestion>;

export const outcome = z.enum(['success', 'partial', 'failure', 'unknown']);
export type Outcome = z.infer<typeof outcome>;

export const sessionAnalysis = z
  .object({
    session_id: z.string(),
    ...provenance,
    /** `transcript` is a run's own copy of an arm, used where its telemetry is missing. */
    source: z.enum(['telemetry', 'transcript']),
    summary: z.string(),
    outcome,
    goal: z.string().nullable(),
    cause: z.string().nullable(),
    findings: z.array(finding),
    suggestion: suggestion.nullable(),
    metrics: measures,
    /** Why the session could not be embedded. The rest of the analysis is still valid. */
    embeddingError: z.string().nullable(),
  })
  .meta({ id: 'SessionAnalysis' });
export type SessionAnalysis = z.infer<typeof sessionAnalysis>;

export const sessionAnalysisState = z.object({
  analysis: sessionAnalysis.nullable(),
  /** Whether the conversation has changed since the analysis. */
  stale: z.boolean(),
  running: z.boolean(),
});
export type SessionAnalysisState = z.infer<typeof sessionAnalysisState>;

export const similarSessions = z.object({
  /** Scores run from 0 to 1. */
  similar: z.array(sessionRow.extend({ score: z.number() })),
  usedVectors: z.boolean(),
});
export type SimilarSessions = z.infer<typeof similarSessions>;

export const batchInput = z.object({
  sessionIds: z.array(id).max(MAX_SET_SIZE),
  background: z.boolean().default(false),
});

export const batchResult = z.object({
  session_id: z.string(),
  status: z.enum(['queued', 'running', 'completed', 'failed', 'cancelled']),
  success: z.boolean(),
  error: z.string().optional(),
  outcome: outcome.optional(),
  findingCount: z.number().optional(),
});
export type BatchResult = z.infer<typeof batchResult>;

export const analysisJob = z
  .object({
    id: z.string(),
    status: z.enum(['running', 'completed', 'cancelled']),
    createdAt: isoTime,
    progress: z.object({
      total: z.number(),
      done: z.number(),
      completed: z.number(),
      failed: z.number(),
      cancelled: z.number(),
    }),
  })
  .meta({ id: 'AnalysisJob' });
export type AnalysisJob = z.infer<typeof analysisJob>;

export const analysisJobDetail = analysisJob.extend({
  results: z.array(batchResult.extend({ firstMessage: z.string().nullable() })),
});
export type AnalysisJobDetail = z.infer<typeof analysisJobDetail>;

/** The sessions of a job that have one kind of failure. */
export const failureGroup = z.object({
  label: z.string(),
  sessions: z.array(
    z.object({
      sessionId: z.string(),
      firstMessage: z.string().nullable(),
      turn: z.number().nullable(),
      /** The finding that put it in this group. */
      message: z.string(),
      /** For a case made from it: checks that fail as long as the fault remains. */
      checks: z.array(check),
    }),
  ),
});
export type FailureGroup = z.infer<typeof failureGroup>;

const judgement = {
  /** Null if the judge was not asked or gave no verdict. */
  verdict: preference.nullable(),
  /** Whether the judge said the same in both orders. If not, the verdict is a tie. */
  consistent: z.boolean().nullable(),
  reason: z.string().nullable(),
};

export const turnComparison = z.object({
  turn: z.number(),
  /** How the arms differ. `tools` takes precedence over `text`. */
  difference: z.enum(['same', 'text', 'tools']),
  ...judgement,
  drifted: z.boolean(),
});
export type TurnComparison = z.infer<typeof turnComparison>;

/** The analysis of one variant against the control. */
const pairAnalysis = z.object({
  runId: z.string(),
  ...provenance,
  ...judgement,
  summary: z.string(),
  hypothesis: z.string().nullable(),
  /** Null without a judge or a hypothesis. */
  hypothesisOutcome: z.enum(['supported', 'contradicted', 'inconclusive']).nullable(),
  hypothesisReason: z.string().nullable(),
  /** Whether the control behaved as the original did; null if that is unknown. */
  reproduction: z.object({ reproduced: z.boolean().nullable(), summary: z.string() }),
  /** What the variant changed, as measured. */
  changes: z.object({ answers: z.string(), tools: z.string(), cost: z.string(), time: z.string() }),
  totals: z.partialRecord(column, measures),
  turns: z.array(turnComparison),
  nextStep: z.string(),
  /** A further change to the variant. */
  suggestion: suggestion.nullable(),
  caveats: z.array(z.string()),
  /** Whether the arms' answers have changed since the analysis. */
  stale: z.boolean(),
  /** How often the revealed votes agree with the judge, on turns with a verdict; null if there are no such votes. */
  agreement: z.object({ votes: z.number(), agreed: z.number(), share: z.number() }).nullable(),
});
export type PairAnalysis = z.infer<typeof pairAnalysis>;

/** The analysis of a run. "Comparison" is the name under which the API was released. */
export const comparisonAnalysis = pairAnalysis
  .extend({
    /** Present if there are several variants. The other fields repeat the first of these. */
    variants: z.array(pairAnalysis.extend({ arm: variantName })).optional(),
  })
  .meta({ id: 'ComparisonAnalysis' });
export type ComparisonAnalysis = z.infer<typeof comparisonAnalysis>;

export const comparisonAnalysisState = z.object({
  analysis: comparisonAnalysis.nullable(),
  running: z.boolean(),
});
export type ComparisonAnalysisState = z.infer<typeof comparisonAnalysisState>;
