import { resolve } from 'node:path';
import { z } from 'zod';

/** The fields of an agent's setting that start its program. They come only from the settings file. */
export const programFields = {
  command: z.string().min(1).optional(),
  args: z.array(z.string()).optional(),
  /** The program's working folder. Refs are looked up in the repository that holds it. */
  cwd: z.string().min(1).optional(),
  env: z.record(z.string(), z.string()).optional(),
  /** A shell command that prepares a new checkout, such as `uv sync` or `npm ci`. */
  setup: z.string().min(1).optional(),
  /** False gives the program only PATH and `env`. */
  inheritEnv: z.boolean().optional(),
  /** False leaves the program's telemetry settings alone. */
  telemetry: z.boolean().optional(),
  /** How long the program may take to open its port. */
  startSeconds: z.number().positive().max(3600).optional(),
};

export type ProgramSetting = z.infer<z.ZodObject<typeof programFields>> & { id: string; name?: string };

export const nameOf = ({ id, name }: ProgramSetting): string => name ?? id;

export const folderOf = ({ cwd = '.' }: ProgramSetting): string => resolve(cwd);
