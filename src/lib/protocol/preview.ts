import { z } from 'zod';
import { replayDifference } from './agents.js';
import { id } from './common.js';
import { configInput } from './config.js';
import { MAX_EXPERIMENT_RUNS } from './experiment-limits.js';
import { armName, variantChange } from './run.js';

/** The part of a session that a run replays: all of it, one turn, or one model call. */
export const replayScope = z.object({
  turn: z.number().int().min(0).optional(),
  spanId: id.optional(),
});
export type ReplayScope = z.infer<typeof replayScope>;

export const previewInput = replayScope.extend({
  /** With `datasetId`, the ids of its cases; by default all of them. */
  sessionIds: z.array(id).min(1).max(MAX_EXPERIMENT_RUNS).optional(),
  datasetId: id.optional(),
  config: configInput,
});
export type PreviewInput = z.infer<typeof previewInput>;

const inSessions = { sessions: z.number() };

/** What a config would do to some sessions. Nothing is stored or sent. */
export const preview = z.object({
  /** How many of the sessions could be planned. The counts below are out of these. */
  sessions: z.number(),
  arms: z.array(
    z.object({
      name: armName,
      models: z.array(z.string()),
      /** Dollars for one run of each priced session that would be played, if the arm uses as many tokens as the recordings did. */
      likelyCost: z.number().nullable(),
      pricedSessions: z.number(),
      /** Each with the number of sessions in which it applies. `turns` is given only for a single session. */
      changes: z.array(variantChange.extend(inSessions)),
      differences: z.array(replayDifference.extend(inSessions)),
      notes: z.array(z.object({ message: z.string(), ...inSessions })),
      /** Sessions in which none of its changes applies.  */
      unchangedSessions: z.number(),
    }),
  ),
  /** Sessions in which no variant changes anything. An experiment does not play them. */
  unchangedSessions: z.number(),
  /** Why the other sessions could not be planned. */
  problems: z.array(z.object({ message: z.string(), sessionIds: z.array(z.string()) })),
});
export type Preview = z.infer<typeof preview>;
