import { z } from 'zod';
import type { Scorers } from '../../experiments/checks/scorers.js';
import { route } from '../route.js';

export function checkRoutes({ scorers }: { scorers: Scorers }) {
  return [
    route({
      method: 'get',
      path: '/api/scorers',
      summary: 'The scorer programs that a check can name. Only the settings file can change them',
      access: { may: 'browse' },
      answer: z.array(z.object({ id: z.string() })),
      handle: async () => scorers.ids().map((id) => ({ id })),
    }),
  ];
}
