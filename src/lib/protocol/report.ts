import { z } from 'zod';
import { replayDifference } from './agents.js';
import { comparisonAnalysis } from './analysis.js';
import { isoTime } from './common.js';
import { measures } from './conversation.js';
import { column, comment, earlierVotes, voteResults, voteTurnout } from './review.js';
import { armName, runDetail } from './run.js';

/** A whole review. The JSON report is this, and the other formats are rendered from it. */
export const report = z
  .object({
    version: z.literal(1),
    generatedAt: isoTime,
    /** What a reader must know before trusting the run's results. */
    caveats: z.array(z.string()),
    /** How closely the control reproduced the original. Null until it has answered a recorded turn. */
    reproduction: z
      .object({
        turns: z.number(),
        sameTools: z.number(),
        sameText: z.number(),
        wordOverlap: z.number(),
        summary: z.string(),
      })
      .nullable(),
    /** What each arm could not replay as it was recorded. */
    notCarried: z.array(replayDifference.extend({ arm: armName })),
    decision: z.string(),
    notes: z.array(z.object({ turn: z.number(), text: z.string() })),
    /** Sums over the turns that every arm completed. */
    totals: z.object({ turns: z.array(z.number()), columns: z.partialRecord(column, measures) }),
    /** Null until the reveal. */
    votes: voteResults.nullable(),
    turnout: voteTurnout,
    earlierVotes: z.array(earlierVotes),
    /** Null unless someone ran one. */
    analysis: comparisonAnalysis.nullable(),
    comments: z.array(comment),
    run: runDetail,
  })
  .meta({ id: 'Report' });
export type Report = z.infer<typeof report>;
