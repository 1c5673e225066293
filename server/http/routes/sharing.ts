import { z } from 'zod';
import { actor, linkInput, newLink, runAccess, sharing } from '../../../src/lib/protocol/access.js';
import { SUCCESS, success } from '../../../src/lib/protocol/common.js';
import type { Review } from '../../review/index.js';
import type { Access } from '../../access/index.js';
import { found } from '../../util/errors.js';
import { route } from '../route.js';

export function sharingRoutes({ accessControl, authenticator, links }: Access, { assertRun }: Review) {
  return [
    route({
      method: 'get',
      path: '/api/comparison-run/:runId/access',
      summary: 'What the person asking may do in a run',
      access: { may: 'open', on: 'run' },
      answer: runAccess,
      async handle(context) {
        const { runId } = context.params;
        await assertRun(runId);
        return found((await accessControl.permissionsOn(context.actor, runId)).inRun(runId), `run ${runId}`);
      },
    }),
    route({
      method: 'get',
      path: '/api/comparison-run/:runId/people',
      summary: 'Who can be mentioned in a run',
      access: { may: 'watch', on: 'run' },
      answer: z.array(actor),
      async handle({ params }) {
        await assertRun(params.runId);
        return accessControl.peopleIn(params.runId);
      },
    }),
    route({
      method: 'post',
      path: '/api/comparison-run/:runId/links',
      summary: 'Make a link to a run',
      access: { may: 'share' },
      body: linkInput,
      answer: newLink,
      async handle({ params, body, request, actor: by }) {
        const { id, token } = await links.create(params.runId, body, by);
        return { id, token, url: `${authenticator.originForGuests(request)}/join#${token}` };
      },
    }),
    route({
      method: 'get',
      path: '/api/comparison-run/:runId/links',
      summary: "A run's links, and who joined through each",
      access: { may: 'share' },
      answer: sharing,
      async handle({ params, request }) {
        await assertRun(params.runId);
        return { links: await links.list(params.runId), loopbackOnly: authenticator.isLoopbackOnly(request) };
      },
    }),
    route({
      method: 'delete',
      path: '/api/links/:id',
      summary: "Revoke a link and close its people's sockets",
      access: { may: 'share' },
      answer: success,
      async handle({ params }) {
        await links.revoke(params.id);
        return SUCCESS;
      },
    }),
  ];
}
