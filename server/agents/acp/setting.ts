import { z } from 'zod';
import { address, name, stallSeconds } from '../../../src/lib/protocol/settings.js';

const template = z.record(z.string(), z.json());
const insideFolder = z
  .string()
  .regex(/^(?![/\\]|\w:)(?!(.*[/\\])?\.\.([/\\]|$))./, 'Must stay inside the folder');

/** How one override reaches an ACP agent. Text may hold `{value}`, `{file}` and, for tools, `{removed}`. */
export const delivery = z
  .strictObject({
    args: z.array(z.string()).optional(),
    env: template.optional(),
    /** By path within the arm's working folder. */
    files: z.record(insideFolder, z.json()).optional(),
    mode: name.optional(),
    meta: template.optional(),
  })
  .refine((ways) => Object.keys(ways).length > 0, 'Needs args, env, files, mode or meta');
export type Delivery = z.infer<typeof delivery>;

export const acpAgentSetting = z
  .strictObject({
    id: name,
    kind: z.literal('acp'),
    name: name.optional(),
    command: z.string().min(1).optional(),
    args: z.array(z.string()).optional(),
    env: z.record(z.string(), z.string()).optional(),
    /** False gives the program only PATH and `env`. */
    inheritEnv: z.boolean().optional(),
    /** A folder of which each arm gets a copy to work in. */
    workspace: z.string().min(1).optional(),
    /** Gives each arm a home folder: an empty one, or a copy of this one. */
    home: z.union([z.boolean(), z.string().min(1)]).optional(),
    url: address(/^(https?|wss?)$/).optional(),
    headers: z.record(z.string(), z.string()).optional(),
    /** With a `url`: the working folder on the agent's machine. */
    cwd: z.string().min(1).optional(),
    /** Recognised from the command unless given. */
    preset: z.enum(['qwen', 'gemini', 'opencode', 'claude-code', 'none']).optional(),
    overrides: z
      .strictObject({
        model: delivery.optional(),
        systemPrompt: delivery.optional(),
        tools: delivery.optional(),
      })
      .optional(),
    /** The id of the agent's login method to use. */
    authMethod: name.optional(),
    models: z.array(name).optional(),
    tools: z.array(name).optional(),
    permissions: z.enum(['ask', 'allow', 'reject']).optional(),
    /** False leaves the program's telemetry settings alone. */
    telemetry: z.boolean().optional(),
    stallSeconds,
  })
  .refine(({ command, url }) => !command !== !url, {
    path: ['command'],
    message: 'Give either a command or a url',
  });
export type AcpAgentSetting = z.infer<typeof acpAgentSetting>;
