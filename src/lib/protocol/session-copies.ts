import { z } from 'zod';

/** The copies to delete along with a session. */
export const deleteOptions = z.object({
  withRuns: z.stringbool().optional().meta({ description: "Its runs and forks, and their arms' sessions" }),
  withCases: z.stringbool().optional().meta({ description: 'The cases that copy it' }),
  withExperiments: z.stringbool().optional().meta({ description: 'The whole experiments that played it' }),
});
export type DeleteOptions = z.infer<typeof deleteOptions>;

/** Something that holds a session's text, or may quote it. */
export const sessionCopy = z.object({
  kind: z.enum(['run', 'session', 'case', 'experiment']),
  id: z.string(),
  /** For a case, the name of its dataset. */
  name: z.string(),
  datasetId: z.string().optional(),
  /** The option that deletes it. If null, it can only be deleted on its own, and `reason` says why. */
  deletedBy: deleteOptions.keyof().nullable(),
  reason: z.string().optional(),
});
export type SessionCopy = z.infer<typeof sessionCopy>;
