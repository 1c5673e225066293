import { z } from 'zod';
import { createdBy } from './access.js';
import {
  agentSummary,
  inputQuestion,
  overrideReport,
  permissionQuestion,
  planEntry,
  replayDifference,
  toolResultQuestion,
  toolResultSource,
} from './agents.js';
import { ARM_NAMES, VARIANT_NAMES } from './arm-names.js';
import { id, isoTime, json } from './common.js';
import { codeVersion, config } from './config.js';
import { imagePart, measures, metrics, modelParameters, toolCall, toolDefinition } from './conversation.js';

export const armName = z.enum(ARM_NAMES);
export type ArmName = z.infer<typeof armName>;

export const variantName = z.enum(VARIANT_NAMES);

/** The two sides of one comparison. `variant` stands for whichever variant is compared with the control. */
export const pairSide = z.enum(['control', 'variant']);
export type PairSide = z.infer<typeof pairSide>;

export const armToolCall = toolCall
  .extend({
    id: z.string(),
    status: z.enum(['running', 'completed', 'failed']),
    source: toolResultSource,
    /** Input or output was cut to a string of a few kilobytes; the tool-call route has the whole value. */
    clipped: z.boolean(),
    /** How much of the turn's `output` came before this call, so that a page can interleave them. */
    outputOffset: z.number(),
    /** In a recorded turn: the call was made by an agent that the main one had handed work to. */
    bySubAgent: z.boolean().optional(),
  })
  .meta({ id: 'ArmToolCall' });
export type ArmToolCall = z.infer<typeof armToolCall>;

/** Why a recorded user message may not fit what this arm said before it. */
export const drift = z.object({ reason: z.string(), method: z.enum(['rules', 'model']) });
export type Drift = z.infer<typeof drift>;

/** `arm`: it looped, threw or broke its output schema. `outside`: a provider, the network or Lockstep failed it. */
export const failureSide = z.enum(['arm', 'outside']);
export type FailureSide = z.infer<typeof failureSide>;

export const armTurn = z
  .object({
    /** The message that this arm was sent, after any edit or adaptation. */
    userInput: z.string(),
    output: z.string(),
    reasoning: z.string(),
    plan: z.array(planEntry),
    status: z.enum(['streaming', 'completed', 'failed', 'cancelled', 'interrupted', 'skipped']),
    /** From 1, counting those before a restart too. */
    attempt: z.number(),
    /** Earlier attempts since the arm last started afresh. A stateful agent may still hold their prompts. */
    retries: z.number(),
    error: z.string().nullable(),
    /** For a failed turn, which side failed. Only the arm's own failure can lose a comparison. */
    failureSide: failureSide.optional(),
    /** Caveats about this answer, such as that it was cut at the token limit. */
    warnings: z.array(z.string()).optional(),
    /** The answer is not what its request's output schema demands. The run goes on, but this is the arm's failure. */
    brokeSchema: z.boolean().optional(),
    /** In a turn of the control: the tools that failed where the original's did not. */
    failedTools: z.array(z.string()).optional(),
    /** What a streaming turn is waiting out, such as a rate limit. */
    notice: z.string().nullable(),
    /** Who sent or skipped it; null for auto-run. */
    sentBy: z.string().nullable(),
    startedAt: isoTime,
    toolCalls: z.array(armToolCall),
    metrics: measures,
    traceId: z.string().nullable(),
    /** Before a fork's branch point, so left out of verdicts. */
    inherited: z.boolean(),
    drift: drift.nullable(),
    /** Why the check for drift was weaker than the settings ask for. */
    driftWarning: z.string().optional(),
    /** The recorded message, where a model adapted it into `userInput`. */
    adaptedFrom: z.string().nullable(),
    /** How many provider requests the requests route holds for this turn. */
    requestCount: z.number(),
    /** Permissions and tool results that people gave during the turn. */
    answers: z.array(z.object({ question: z.string(), answer: z.string(), by: z.string() })),
  })
  .meta({ id: 'ArmTurn' });
export type ArmTurn = z.infer<typeof armTurn>;

/** One change that a variant makes. */
export const variantChange = z.object({
  kind: z.enum([
    'agent',
    'model',
    'system_prompt',
    'prompt_edit',
    'message_edit',
    'tools',
    'tool_description',
    'parameter',
    'code',
  ]),
  /** A few words for an arm's header, such as `Without refund_order`. */
  summary: z.string(),
  /** False if it finds nothing to change in this session. */
  applies: z.boolean(),
  /** The session's turns that it changes, from 0, if it leaves some of the played ones as they are. */
  turns: z.array(z.number()).optional(),
  /** For an edit, its whole texts. `before` is empty for an addition. */
  before: z.string().optional(),
  after: z.string().optional(),
});
export type VariantChange = z.infer<typeof variantChange>;

/** What an arm runs on, frozen when the run is created. */
export const armSetup = z.object({
  agent: agentSummary.omit({ isDefault: true, isAssumed: true, lacksProvider: true }),
  model: z.string().nullable(),
  systemPrompt: z.string().nullable(),
  tools: z.array(toolDefinition),
  parameters: modelParameters,
  stateful: z.boolean(),
  runsRealTools: z.boolean(),
  notes: z.array(z.string()),
  /** Dollars, if this arm uses as many tokens as the recording did. */
  likelyCost: z.number().nullable(),
  label: z.string().optional(),
  /** Set if the config names a git ref. */
  code: codeVersion.optional(),
  /** This and `differences` are absent in runs made by an earlier release. */
  changes: z.array(variantChange).optional(),
  differences: z.array(replayDifference).optional(),
});
export type ArmSetup = z.infer<typeof armSetup>;

const questionId = { id: z.string() };
/**
 * What an arm is waiting for. A question with an id takes the `answer` command. To get past drift or the cost cap, a
 * person sends the staged turn.
 */
export const waiting = z.discriminatedUnion('kind', [
  permissionQuestion.extend(questionId),
  toolResultQuestion.extend(questionId),
  inputQuestion.extend(questionId),
  z.object({ kind: z.literal('drift') }),
  z.object({ kind: z.literal('cost_cap'), spent: z.number(), cap: z.number() }),
]);
export type Waiting = z.infer<typeof waiting>;

export const armHead = z.object({
  status: z.enum(['idle', 'streaming', 'waiting', 'failed']),
  autoRun: z.boolean(),
  turnIndex: z.number(),
  error: z.string().nullable(),
  sessionId: z.string().nullable(),
  overrides: z.array(overrideReport),
  waiting: waiting.nullable(),
  /** Drift found in the staged message, before it is sent to this arm. */
  stagedDrift: drift.nullable(),
  /** Only in a run with several variants: this one stopped, and the others go on without it. */
  dropped: z.boolean().optional(),
});
export type ArmHead = z.infer<typeof armHead>;

export const arm = armHead.extend({ turns: z.array(armTurn) }).meta({ id: 'Arm' });
export type Arm = z.infer<typeof arm>;

export const queue = z.object({
  currentIndex: z.number(),
  stagedIndex: z.number(),
  status: z.enum(['idle', 'running', 'completed']),
});
export type Queue = z.infer<typeof queue>;

export const runStatus = z.enum(['pending', 'running', 'completed', 'failed', 'cancelled']);
export type RunStatus = z.infer<typeof runStatus>;

/** One user message to play. Line `i` is turn `i`; lines past the end of `original` were typed. */
export const scriptLine = z.object({
  text: z.string(),
  source: z.enum(['recorded', 'edited', 'typed']),
  by: z.string().nullable(),
});
export type ScriptLine = z.infer<typeof scriptLine>;

/** The run's copy of a recorded turn. As for an arm, `output` is all of its assistant text. */
export const originalTurn = armTurn
  .pick({ userInput: true, output: true, reasoning: true, toolCalls: true, metrics: true, traceId: true })
  .extend({ userImages: z.array(imagePart), error: z.string().nullable() });
export type OriginalTurn = z.infer<typeof originalTurn>;

export const runSummary = z
  .object({
    id: z.string(),
    /** A `review` is a recorded session opened for discussion. It has no config and no arms. */
    kind: z.enum(['comparison', 'review']),
    configId: z.string().nullable(),
    sourceSessionId: z.string(),
    /** It plays a dataset's case, so `sourceSessionId` may name no session, or one that differs from the case. */
    isCase: z.boolean().optional(),
    firstUserMessage: z.string(),
    status: runStatus,
    createdAt: isoTime,
    createdBy,
    updatedAt: isoTime,
    turnCount: z.number(),
    /** The session's turn, from 0, that is this run's turn 0. Pages number turns from it. Absent means 0. */
    firstTurn: z.number().optional(),
    /** Set if this run replays only this one model call. */
    spanId: z.string().optional(),
    queue,
    hypothesis: z.string().nullable(),
    dimensions: config.shape.dimensions,
    /** Set if a variant runs other code than the control. */
    changesCode: z.boolean().optional(),
    controlModel: z.string().nullable(),
    variantModel: z.string().nullable(),
    controlSessionId: z.string().nullable(),
    variantSessionId: z.string().nullable(),
    /** Totals, without inherited or skipped turns. */
    controlMetrics: measures.nullable(),
    variantMetrics: measures.nullable(),
    /** The arm's latest completed answer. */
    controlResponse: z.string().nullable(),
    variantResponse: z.string().nullable(),
    /** Present if there are several variants, since the fields above describe only the first. */
    variants: z
      .array(
        z.object({
          arm: variantName,
          label: z.string().nullable(),
          model: z.string().nullable(),
          sessionId: z.string().nullable(),
          metrics: measures.nullable(),
        }),
      )
      .optional(),
    /** The first turn at which any arm drifted; summaries flag it and all later turns. */
    firstDriftTurn: z.number().nullable(),
    parent: z.object({ runId: z.string(), turn: z.number() }).nullable(),
    experimentId: z.string().nullable(),
  })
  .meta({ id: 'RunSummary' });
export type RunSummary = z.infer<typeof runSummary>;

export const runDetail = runSummary.extend({
  controlMetrics: metrics.nullable(),
  variantMetrics: metrics.nullable(),
  userMessages: z.array(z.string()),
  script: z.array(scriptLine),
  config: config.nullable(),
  originalModel: z.string().nullable(),
  original: z.array(originalTurn),
  setups: z.partialRecord(armName, armSetup),
  arms: z.partialRecord(armName, arm),
});
export type RunDetail = z.infer<typeof runDetail>;

/** The run as the API gives it, with the names of its live documents. */
export const run = runDetail.extend({ room: z.string(), notesRoom: z.string() }).meta({ id: 'Run' });
export type Run = z.infer<typeof run>;

/** The part of a run that changes. The run document holds these keys, and `comments`. */
export type LiveRun = Pick<RunDetail, 'status' | 'queue' | 'script' | 'arms'>;

/** One call that direct replay or the gateway made to a provider, without its headers. */
export const providerRequest = z.object({ url: z.string(), body: json });
export type ProviderRequest = z.infer<typeof providerRequest>;

/** The results that an external program reports when it drives a run's agents itself. */
const reportedMetrics = measures.extend({ toolCalls: z.array(toolCall.partial().required({ name: true })) });
export const runReport = z.object({
  status: runStatus,
  controlSessionId: id.nullish(),
  variantSessionId: id.nullish(),
  controlMetrics: reportedMetrics.partial().nullish(),
  variantMetrics: reportedMetrics.partial().nullish(),
  controlResponse: z.string().nullish(),
  variantResponse: z.string().nullish(),
});
export type RunReport = z.infer<typeof runReport>;
