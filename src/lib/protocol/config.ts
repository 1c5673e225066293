import { z } from 'zod';
import { dimension, type Dimension } from './agents.js';
import { MAX_VARIANTS } from './arm-names.js';
import { id, isoTime } from './common.js';
import { modelParameters } from './conversation.js';
import { GIT_REF, GIT_REF_ADVICE } from './git-ref.js';

const model = z.string().trim().max(500);
const longText = z.string().max(500_000);

export const MAX_EDITS = 200;

/** `find` is plain text, and every occurrence is replaced. */
export const replacement = z.strictObject({ find: longText.min(1), replace: longText });
export type Replacement = z.infer<typeof replacement>;

/** `append` starts a new paragraph, unless it begins with white space of its own. */
export const promptEdit = z.union([replacement, z.strictObject({ append: longText.min(1) })]);
export type PromptEdit = z.infer<typeof promptEdit>;

type Nullable<Shape extends z.ZodRawShape> = { [Key in keyof Shape]: z.ZodNullable<Shape[Key]> };

/** A parameter that is null is unset. */
export const parameterChanges = z.strictObject(
  Object.fromEntries(
    Object.entries(modelParameters.shape).map(([name, schema]) => [name, schema.nullable()]),
  ) as Nullable<typeof modelParameters.shape>,
);
export type ParameterChanges = z.infer<typeof parameterChanges>;

export const gitRef = z.string().max(500).regex(GIT_REF, GIT_REF_ADVICE);

/** The code that an arm runs, fixed when its run or experiment is created. */
export const codeVersion = z
  .object({
    /** As it was given. Null for the working tree. */
    ref: z.string().nullable(),
    /** For the working tree, the commit that it had checked out. */
    commit: z.string(),
    subject: z.string(),
    /** For a working tree with uncommitted changes: a commit that holds them, kept in Lockstep's data folder. */
    snapshot: z.string().optional(),
    /** What the arm's checkout leaves out. */
    notes: z.array(z.string()),
  })
  .meta({ id: 'CodeVersion' });
export type CodeVersion = z.infer<typeof codeVersion>;

/** What the repository of an agent's program offers as refs. */
export const agentRefs = z.object({
  /** Why no ref can be used, such as that the agent's folder is not in a repository. */
  problem: z.string().nullable(),
  /** The branch that is checked out, if any. */
  current: z.string().nullable(),
  /** Branches, then remote branches, then tags; the latest first within each. */
  refs: z.array(z.object({ name: z.string(), commit: z.string(), subject: z.string() })),
});
export type AgentRefs = z.infer<typeof agentRefs>;

/** What one arm changes, and nothing else. The edits apply in order, after `systemPrompt`. */
export const variant = z.strictObject({
  label: z.string().trim().max(200).optional(),
  agentId: id.optional(),
  /** A git ref in the agent's `cwd`. Without one, the arm runs the working tree. */
  ref: gitRef.optional(),
  model: model.min(1).optional(),
  systemPrompt: longText.optional(),
  promptEdits: z.array(promptEdit).max(MAX_EDITS).optional(),
  /** Direct replay only: edits of the messages other than system messages, tool results included. */
  messageEdits: z.array(replacement).max(MAX_EDITS).optional(),
  removeTools: z.array(id).optional(),
  /** The tools to keep. Use it for an agent that does not list its tools, where `removeTools` cannot work. */
  keepTools: z.array(id).optional(),
  toolDescriptions: z.record(z.string(), longText).optional(),
  parameters: parameterChanges.optional(),
});
export type Variant = z.infer<typeof variant>;

const fields = {
  /** In place of `dimensions` and the `variant…` fields. With an empty list the control plays alone. */
  variants: z.array(variant).max(MAX_VARIANTS, `A config holds at most ${MAX_VARIANTS} variants`).optional(),
  agentId: id.nullish(),
  /** Runs the variant on another agent, such as a second build of the same service. */
  variantAgentId: id.nullish(),
  dimensions: z.array(dimension),
  controlModel: model.nullish(),
  /** As a variant's `ref`, for the control. A variant does not inherit it. */
  controlRef: gitRef.nullish(),
  variantModel: model.nullish(),
  variantSystemPrompt: longText.nullish(),
  variantTools: z.array(id).nullish(),
  variantParameters: modelParameters.nullish(),
  variantToolDescriptions: z.record(z.string(), longText).nullish(),
  hypothesis: z.string().max(10_000).nullish(),
  /** Direct replay only: whether each turn follows the arm's own answers (default) or the recorded ones. */
  history: z.enum(['own', 'recorded']).optional(),
  /** Direct replay only; `error` by default. */
  onToolMiss: z.enum(['error', 'ask', 'simulate']).optional(),
  /** What auto-run does when a recorded message no longer fits; `continue` by default. */
  onDrift: z.enum(['continue', 'pause', 'adapt']).optional(),
  /** Dollars, over all arms of one run. */
  costCap: z.number().positive().nullish(),
};

const FIELD_OF = {
  model: 'variantModel',
  system_prompt: 'variantSystemPrompt',
  tools: 'variantTools',
  parameters: 'variantParameters',
  tool_descriptions: 'variantToolDescriptions',
} as const satisfies Record<Dimension, keyof typeof fields>;

export const configInput = z
  .object({ id: id.optional(), ...fields, dimensions: fields.dimensions.optional() })
  .superRefine((input, context) => {
    if (input.variants) return;
    if (!input.dimensions) {
      context.addIssue({ code: 'custom', path: ['variants'], message: 'Give variants, or else dimensions' });
    }
    for (const changed of input.dimensions ?? []) {
      const field = FIELD_OF[changed];
      const missing = input[field] == null || (field === 'variantModel' && input[field] === '');
      if (missing)
        context.addIssue({ code: 'custom', path: [field], message: `needed to change ${changed}` });
    }
  });
export type ConfigInput = z.infer<typeof configInput>;

export const config = z
  .object({
    id: z.string(),
    ...fields,
    /** By arm. Only in the copy that a run or an experiment keeps, and only if the config names a ref. */
    commits: z.record(z.string(), codeVersion).optional(),
    createdAt: isoTime,
    updatedAt: isoTime,
  })
  .meta({ id: 'Config' });
export type Config = z.infer<typeof config>;
