import { z } from 'zod';
import { success, SUCCESS } from '../../../src/lib/protocol/common.js';
import { MAX_SCORES_AT_ONCE } from '../../../src/lib/protocol/score-rules.js';
import {
  labelInput,
  score,
  scoreInput,
  scoreOverview,
  scoreQuery,
  scoreReceipt,
  scoreSummary,
} from '../../../src/lib/protocol/scores.js';
import { sessionFilter } from '../../../src/lib/protocol/telemetry.js';
import type { Scores } from '../../scores/index.js';
import { AppError } from '../../util/errors.js';
import { route } from '../route.js';

const { properties, required } = z.toJSONSchema(scoreInput, { io: 'input' });
/** Documents a score, but lets anything through: the service checks each one, so that it can refuse it by name. */
const unchecked = z.unknown().meta({ type: 'object', properties, required });

export function scoreRoutes({ scores }: { scores: Scores }) {
  return [
    route({
      method: 'post',
      path: '/api/scores',
      summary: 'Score a session or a trace, which need not have arrived yet',
      access: { may: 'ingest' },
      body: unchecked,
      answer: z.object({ id: z.string() }),
      async handle({ body, actor }) {
        const { ids, refused } = await scores.record([body], { source: 'api', author: actor });
        if (refused[0]) throw new AppError('invalid', refused[0].reason);
        return { id: ids[0]! };
      },
    }),
    route({
      method: 'post',
      path: '/api/scores/batch',
      summary: 'Send many scores. A bad one is refused, and the others are kept',
      access: { may: 'ingest' },
      body: z.object({ scores: z.array(unchecked).max(MAX_SCORES_AT_ONCE) }),
      answer: scoreReceipt,
      handle: ({ body, actor }) => scores.record(body.scores, { source: 'api', author: actor }),
    }),
    route({
      method: 'get',
      path: '/api/scores',
      summary: 'Scores, oldest first',
      access: { may: 'browse' },
      query: scoreQuery,
      answer: z.array(score),
      handle: ({ query }) => scores.list(query),
    }),
    route({
      method: 'delete',
      path: '/api/scores/:id',
      summary: 'Delete a score',
      access: { may: 'curate' },
      answer: success,
      async handle({ params, actor }) {
        await scores.remove(params.id, actor);
        return SUCCESS;
      },
    }),
    route({
      method: 'put',
      path: '/api/labels',
      summary: 'Give or take back your own label on sessions or turns',
      access: { may: 'curate' },
      body: labelInput,
      answer: z.object({ count: z.number() }),
      handle: async ({ body, actor }) => ({ count: await scores.label(actor, body) }),
    }),
    route({
      method: 'get',
      path: '/api/score-names',
      summary: 'The names of scores, with the values that each has taken',
      access: { may: 'browse' },
      answer: z.array(scoreSummary),
      handle: () => scores.names(),
    }),
    route({
      method: 'get',
      path: '/api/score-overview',
      summary: 'The scores of the sessions that match a filter, over time',
      access: { may: 'browse' },
      query: sessionFilter,
      answer: scoreOverview,
      handle: ({ query }) => scores.overview(query),
    }),
  ];
}
