import { z } from 'zod';
import { check } from '../../../src/lib/protocol/checks.js';
import { MAX_CHECKS } from '../../../src/lib/protocol/experiment-limits.js';
import type { Experiments } from '../../experiments/index.js';
import type { Scorers } from '../../experiments/checks/scorers.js';
import { route } from '../route.js';

export function checkRoutes({ scorers, experiments }: { scorers: Scorers; experiments: Experiments }) {
  return [
    route({
      method: 'get',
      path: '/api/scorers',
      summary: 'The scorer programs that a check can name. Only the settings file can change them',
      access: { may: 'browse' },
      answer: z.array(z.object({ id: z.string() })),
      handle: async () => scorers.ids().map((id) => ({ id })),
    }),
    route({
      method: 'post',
      path: '/api/experiments/:id/checks',
      summary: 'Add checks to an experiment that has ended, and score its runs on them without replaying',
      access: { may: 'replay' },
      body: z.object({ checks: z.array(check).min(1).max(MAX_CHECKS) }),
      answer: z.object({
        added: z.number().meta({ description: 'Checks that the experiment already has are not counted' }),
        scoring: z.boolean().meta({ description: 'True if some trials are still marked `scoring`' }),
      }),
      handle: ({ params, body }) => experiments.addChecks(params.id, body.checks),
    }),
  ];
}
