import { z } from 'zod';
import { paging, success, SUCCESS } from '../../../src/lib/protocol/common.js';
import { experiment, experimentInput, experimentSummary } from '../../../src/lib/protocol/experiment.js';
import type { Access } from '../../access/index.js';
import type { Experiments } from '../../experiments/index.js';
import { route } from '../route.js';

export function experimentRoutes({ experiments, access }: { experiments: Experiments; access: Access }) {
  const { creators } = access;
  return [
    route({
      method: 'post',
      path: '/api/experiments',
      summary: 'Start running one config over many sessions, or over a dataset',
      access: { may: 'replay' },
      body: experimentInput,
      answer: z.object({ id: z.string() }),
      handle: async ({ actor, body }) => ({
        id: await creators.record(await experiments.create(body), actor),
      }),
    }),
    route({
      method: 'get',
      path: '/api/experiments',
      summary: 'Experiments, newest first',
      access: { may: 'browse' },
      query: z.object(paging(50)),
      answer: z.array(experimentSummary),
      handle: async ({ query }) => creators.nameEach(await experiments.list(query)),
    }),
    route({
      method: 'get',
      path: '/api/experiments/:id',
      summary: "An experiment's progress, runs and results so far",
      access: { may: 'watch', on: 'experiment' },
      answer: experiment,
      handle: async ({ params }) => creators.name(await experiments.get(params.id)),
    }),
    route({
      method: 'post',
      path: '/api/experiments/:id/cancel',
      summary: 'Stop an experiment and its unfinished runs',
      access: { may: 'replay' },
      answer: success,
      handle: ({ params }) => experiments.cancel(params.id).then(() => SUCCESS),
    }),
    route({
      method: 'post',
      path: '/api/experiments/:id/retry',
      summary: 'Play every run that has no result on to its end, and redo failed judgings',
      access: { may: 'replay' },
      answer: success.extend({ retried: z.number() }),
      handle: async ({ params }) => ({ ...SUCCESS, retried: await experiments.retry(params.id) }),
    }),
    route({
      method: 'delete',
      path: '/api/experiments/:id',
      summary: 'Delete an experiment that has ended; its runs stay',
      access: { may: 'delete' },
      answer: success,
      handle: ({ params }) => experiments.delete(params.id).then(() => SUCCESS),
    }),
  ];
}
