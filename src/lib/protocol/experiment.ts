import { z } from 'zod';
import { createdBy } from './access.js';
import { replayDifference } from './agents.js';
import { check, checkOutcome } from './checks.js';
import { id, isoTime } from './common.js';
import { config } from './config.js';
import { MAX_CHECKS, MAX_CONCURRENCY, MAX_EXPERIMENT_RUNS, MAX_REPEATS } from './experiment-limits.js';
import { armName, pairSide, variantChange, variantName } from './run.js';

export { check, checkOutcome, type Check, type CheckOutcome } from './checks.js';

export const experimentOptions = z.object({
  name: z.string().max(200).optional(),
  repeats: z.number().int().min(1).max(MAX_REPEATS).default(1),
  checks: z.array(check).max(MAX_CHECKS).default([]),
  /** How many runs play at once. Fewer do if they would have more than 64 arms between them. */
  concurrency: z.number().int().min(1).max(MAX_CONCURRENCY).default(4),
  /** The total cost cap, in dollars: once the runs have spent this much, no further one starts. */
  costCap: z.number().positive().nullish(),
});

export const experimentInput = experimentOptions.extend({
  /** Give either these or `datasetId`. */
  sessionIds: z.array(id).min(1).max(MAX_EXPERIMENT_RUNS).optional(),
  datasetId: id.optional(),
  /** By default the dataset's current one. */
  datasetVersion: z.int().min(1).optional(),
  /** The commit of the build under test, for arms that name no ref. */
  commit: z.string().trim().min(1).max(200).optional(),
  configId: id,
});
export type ExperimentInput = z.infer<typeof experimentInput>;

export const armOutcome = z.object({
  /** One for each of the experiment's checks, then for each of the case's; none if the run did not finish. */
  checks: z.array(checkOutcome),
  /** Whether every check passed. False for an arm that failed; null if unknown or there are no checks. */
  passed: z.boolean().nullable(),
  cost: z.number().nullable(),
  tokens: z.number().nullable(),
  durationMs: z.number().nullable(),
  /** Equal for two arms that gave the same answers and called the same tools. */
  fingerprint: z.string(),
});
export type ArmOutcome = z.infer<typeof armOutcome>;

/** Why a run has no result. More causes may be added. */
export const noResultCause = z.enum([
  'outage',
  'unknown_failure',
  'interrupted',
  'cancelled',
  'skipped',
  'reopened',
  'not_started',
  'run_cost_cap',
  'total_cost_cap',
  'ignored_override',
  'judge_failed',
  'scorer_failed',
  'undecidable',
]);
export type NoResultCause = z.infer<typeof noResultCause>;

/** How closely the control did what the recorded agent did. */
const reproduction = z.object({
  /** The turns that were compared. */
  turns: z.number(),
  /** Those with the same tool calls and arguments, in any order. */
  sameTools: z.number(),
  /** Those with the same text, white space aside. */
  sameText: z.number(),
  /** From 0 to 1: the share of words that the two answers have in common, averaged over the turns. */
  wordOverlap: z.number(),
});
export type Reproduction = z.infer<typeof reproduction>;

const trialStatus = z.enum([
  'queued',
  'running',
  'waiting',
  'completed',
  'failed',
  'interrupted',
  'cancelled',
]);

/** The dataset that an experiment plays. `leftOut` counts its cases that have no conversation. */
export const experimentDataset = z.object({
  id: z.string(),
  name: z.string(),
  version: z.number(),
  leftOut: z.number().optional(),
});
export type ExperimentDataset = z.infer<typeof experimentDataset>;

/** A dataset's case, as it was when the experiment began. */
export const trialCase = z.object({ id: z.string(), required: z.boolean(), checks: z.array(check) });
export type TrialCase = z.infer<typeof trialCase>;
export type ArmOutcomes = { control: ArmOutcome } & Partial<Record<z.infer<typeof variantName>, ArmOutcome>>;

/** The first form is that of a config with one variant. Only the control is in every other. */
const armOutcomes = z.union([
  z.record(pairSide, armOutcome),
  z.partialRecord(armName, armOutcome),
]) as z.ZodType<ArmOutcomes>;

/** One variant against the control, in one run. The fields mean what they do in a trial with one variant. */
const trialComparison = z.object({
  status: trialStatus,
  error: z.string().nullable(),
  score: z.number().nullable(),
  noResult: noResultCause.nullable(),
  drifted: z.boolean(),
  contradicted: z.boolean(),
  brokeSchema: z.array(pairSide),
  /** None of its changes applies to this session, which was played for the sake of the other variants. */
  sameAsControl: z.boolean().optional(),
});
export type TrialComparison = z.infer<typeof trialComparison>;

/** One run of an experiment. */
export const trial = z
  .object({
    sessionId: z.string(),
    case: trialCase.optional(),
    repeat: z.number(),
    runId: z.string().nullable(),
    firstUserMessage: z.string().nullable(),
    /** `waiting` means that a person must act on the run's page. */
    status: trialStatus,
    error: z.string().nullable(),
    /** From -1 to 1, in the first variant's favour; null if nothing could decide. */
    score: z.number().nullable(),
    /** A recorded message no longer fitted an arm's replies, so later turns are less comparable. */
    drifted: z.boolean(),
    /** Telemetry showed that an arm ignored an override. */
    contradicted: z.boolean(),
    /** The cost so far in dollars, for all arms together. */
    spent: z.number(),
    arms: armOutcomes.nullable(),
    /** Each variant's own result, once a run with several has been scored. `noResult` is set if any has none. */
    variants: z.partialRecord(variantName, trialComparison).optional(),
    /** Why the run has no result. It stays set during a retry, until there is a result. */
    noResult: noResultCause.nullable(),
    /** None of the variant's changes applies to its session, so it was not played. Its status is `cancelled`. */
    unchanged: z.boolean().optional(),
    /** A queued retry: when it was requested, and the trial's status before that. */
    retry: z.object({ askedAt: isoTime, from: trialStatus }).optional(),
    /** The part of `spent` that paid for turns or runs that retries replaced. */
    spentEarlier: z.number().optional(),
    /** A turn was resent to an agent that may still have the first copy in its history. */
    resent: z.boolean().optional(),
    /** The arms whose answer broke the output schema, which counts as their own failure. */
    brokeSchema: z.array(armName).optional(),
    /** The first warning on any of its turns, such as an answer given although the model call failed. */
    warning: z.string().optional(),
    /** The tools that failed for the control where the original's did not. */
    failedTools: z.array(z.string()).optional(),
    reproduction: reproduction.nullish(),
    /** How the recording does on the same checks. Only a session's first repeat has it. */
    original: armOutcome.pick({ checks: true, passed: true }).optional(),
    /** Checks were added after this run ended, and it has not been scored on them yet. */
    scoring: z.boolean().optional(),
    /** Indexes into the experiment's `changes` (only those that applied) and `notCarried`. */
    changes: z.array(z.number()).optional(),
    notCarried: z.array(z.number()).optional(),
  })
  .meta({ id: 'Trial' });
export type Trial = z.infer<typeof trial>;

/**
 * Variant minus control, averaged within each session and then over sessions. `low` and `high` are the 95% interval.
 * With several variants it is wider, so that the intervals of all of them hold together.
 */
export const difference = z
  .object({
    sessions: z.number(),
    control: z.number().nullable(),
    variant: z.number().nullable(),
    mean: z.number(),
    low: z.number().nullable(),
    high: z.number().nullable(),
  })
  .meta({ id: 'Difference' });
export type Difference = z.infer<typeof difference>;

const byArm = <T extends z.ZodType>(value: T) => z.object({ control: value, variant: value });

/** One variant against the control, over all sessions. */
export const comparisonResults = z.object({
  verdict: z.enum(['better', 'worse', 'undecided']),
  sentence: z.string(),
  /**
   * Whether too many runs have no result, or those runs could overturn the verdict. The verdict is then `undecided`.
   */
  withheld: z.boolean(),
  noResult: z.object({
    runs: z.number(),
    /** All runs except those of `unchangedSessions`. */
    of: z.number(),
    /** How many of the runs with no result can be retried. */
    retryable: z.number(),
    /** Each `sentence` is among the caveats too. `example` is the error of one such run. */
    causes: z.array(
      z.object({
        cause: noResultCause,
        runs: z.number(),
        sentence: z.string(),
        example: z.string().nullable(),
      }),
    ),
  }),
  /** Sessions that were not played, since none of the variant's changes applies to them. */
  unchangedSessions: z.number(),
  /** How closely the control reproduced the originals, over all runs. */
  reproduction: reproduction.nullable(),
  /** For `undecided`: about how many more sessions would settle it. */
  moreSessions: z.number().nullable(),
  /** What scores a run. With `none`, only an arm's failure can. */
  decidedBy: z.enum(['checks', 'judge', 'none']),
  /** The number of sessions with a positive, zero and negative mean score. */
  wins: z.number(),
  ties: z.number(),
  losses: z.number(),
  /** Null where no session has the measure for both arms. `checks` is the share passed. */
  differences: z.object({
    score: difference.nullable(),
    checks: difference.nullable(),
    cost: difference.nullable(),
    tokens: difference.nullable(),
    durationMs: difference.nullable(),
  }),
  /** For each check, how many runs passed it out of those where that is known. */
  checks: z.array(byArm(z.object({ passed: z.number(), of: z.number() }))),
  /** The chance that k runs of a session all pass every check, from k = 1. */
  passK: byArm(z.array(z.number())),
  /**
   * The noise floor: how repeats of the control differ. The first two are shares of pairs, and the rest are mean
   * absolute differences.
   */
  noise: z
    .object({
      answersDiffer: z.number(),
      outcomesDiffer: z.number().nullable(),
      cost: z.number().nullable(),
      tokens: z.number().nullable(),
      durationMs: z.number().nullable(),
    })
    .nullable(),
  /** Worst regression first. `trials` are positions in the experiment's `trials`. */
  sessions: z.array(
    z.object({
      sessionId: z.string(),
      score: z.number().nullable(),
      /** For the variant; null if no run could be scored. */
      outcome: z.enum(['win', 'tie', 'loss']).nullable(),
      trials: z.array(z.number()),
    }),
  ),
  /** What a reader should know before trusting `sentence`. */
  caveats: z.array(z.string()),
});
export type ComparisonResults = z.infer<typeof comparisonResults>;

/** What an arm achieved by itself. Cost and time are means for a run. */
const armStanding = z.object({
  /** The share of runs that passed all their checks, of the `decidedRuns` in which that is known. */
  passRate: z.number().nullable(),
  decidedRuns: z.number(),
  cost: z.number().nullable(),
  durationMs: z.number().nullable(),
});
export type ArmStanding = z.infer<typeof armStanding>;

export const variantResult = armStanding.extend({
  arm: variantName,
  /** The config's label for it. */
  label: z.string().nullable(),
  ...comparisonResults.pick({
    verdict: true,
    sentence: true,
    withheld: true,
    wins: true,
    ties: true,
    losses: true,
  }).shape,
  /** Its whole comparison with the control. Absent for an only variant, which `results` itself describes. */
  comparison: comparisonResults.optional(),
});
export type VariantResult = z.infer<typeof variantResult>;

/** The comparison is the first variant's, except that `noResult` counts the runs in which any variant has none. */
export const experimentResults = comparisonResults.extend({
  /** The conclusion about all arms. With one variant it equals `sentence`. */
  headline: z.string(),
  control: armStanding,
  /** Best first: by pass rate, then by mean score, then by cost. */
  variants: z.array(variantResult),
});
export type ExperimentResults = z.infer<typeof experimentResults>;

export type SessionResult = ExperimentResults['sessions'][number];

export const experimentSummary = z
  .object({
    id: z.string(),
    name: z.string(),
    createdAt: isoTime,
    createdBy,
    /** `capped`: it stopped at its total cost cap. */
    status: z.enum(['running', 'completed', 'cancelled', 'capped']),
    sessionCount: z.number(),
    progress: z.object({
      total: z.number(),
      /** The sum of the next four. */
      done: z.number(),
      completed: z.number(),
      failed: z.number(),
      interrupted: z.number(),
      cancelled: z.number(),
      /** Those of `cancelled` that were not played, since the variant changes nothing in their session. */
      unchanged: z.number(),
      running: z.number(),
      waiting: z.number(),
      spent: z.number(),
    }),
    verdict: experimentResults.shape.verdict,
    withheld: experimentResults.shape.withheld,
    /** Present unless there is exactly one variant. Best first. `verdict` and `withheld` are the first variant's. */
    variants: z
      .array(variantResult.pick({ arm: true, label: true, verdict: true, withheld: true, passRate: true }))
      .optional(),
  })
  .meta({ id: 'ExperimentSummary' });
export type ExperimentSummary = z.infer<typeof experimentSummary>;

/** One of the variant's changes, and the number of sessions in which it applied. */
export const experimentChange = variantChange.omit({ applies: true, turns: true }).extend({
  sessions: z.number(),
  /** Present if there are several variants. */
  arm: variantName.optional(),
});
export type ExperimentChange = z.infer<typeof experimentChange>;

/** Something that these arms did not get as it was recorded, and the number of sessions affected. */
export const notCarried = replayDifference.omit({ turns: true }).extend({
  arms: z.array(armName),
  /** Whether this entry also represents other messages on the same subject. */
  varies: z.boolean(),
  sessions: z.number(),
});
export type NotCarried = z.infer<typeof notCarried>;

export const experiment = experimentSummary.extend({
  config,
  dataset: experimentDataset.optional(),
  commit: z.string().optional(),
  repeats: z.number(),
  checks: z.array(check),
  concurrency: z.number(),
  /** The total cost cap. The config's own is for each run. */
  costCap: z.number().nullable(),
  /** The models that the arms ran on. */
  models: z.array(z.string()),
  /** The sessions that have been tried so far, over which `changes` and `notCarried` are counted. */
  sessionsTried: z.number(),
  changes: z.array(experimentChange),
  notCarried: z.array(notCarried),
  runIds: z.array(z.string()),
  trials: z.array(trial),
  /** While the experiment is running, these cover the runs so far. */
  results: experimentResults,
});
export type Experiment = z.infer<typeof experiment>;
