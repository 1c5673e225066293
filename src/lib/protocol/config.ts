import { z } from 'zod';
import { dimension, type Dimension } from './agents.js';
import { id, isoTime } from './common.js';
import { modelParameters } from './conversation.js';

const model = z.string().trim().max(500);
const longText = z.string().max(500_000);

const fields = {
  agentId: id.nullish(),
  /** Runs the variant on another agent, such as a second build of the same service. */
  variantAgentId: id.nullish(),
  dimensions: z.array(dimension),
  controlModel: model.nullish(),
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

export const configInput = z.object({ id: id.optional(), ...fields }).superRefine((input, context) => {
  for (const changed of input.dimensions) {
    const field = FIELD_OF[changed];
    const missing = input[field] == null || (field === 'variantModel' && input[field] === '');
    if (missing) context.addIssue({ code: 'custom', path: [field], message: `needed to change ${changed}` });
  }
});
export type ConfigInput = z.infer<typeof configInput>;

export const config = z
  .object({ id: z.string(), ...fields, createdAt: isoTime, updatedAt: isoTime })
  .meta({ id: 'Config' });
export type Config = z.infer<typeof config>;
